//! Waits for other processes.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Panics if `holds` is still false after a time that suffices on a busy machine.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(4);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        sleep(Duration::from_millis(200));
    }
}

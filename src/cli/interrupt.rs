//! Ends the process promptly on Ctrl-C and SIGTERM, but never in the middle of writing a file.

use std::sync::Mutex;

use crate::source::lock;

static WRITING: Mutex<()> = Mutex::new(());

/// Holds signals off until the result is dropped.
pub(crate) fn postpone() -> impl Sized {
    lock(&WRITING)
}

/// Without a handler, the first process of a container would ignore both signals.
#[cfg(unix)]
pub(crate) fn watch() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _no_write_in_progress = postpone();
            signal_hook::low_level::exit(128 + signal);
        }
    });
}

#[cfg(not(unix))]
pub(crate) fn watch() {}

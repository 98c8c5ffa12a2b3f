//! Ends the process promptly on Ctrl-C and SIGTERM, but never between two reports, and leaves no temporary file.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use crate::source::lock;

static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Holds signals off until the result is dropped. It lists the files that a signal removes.
pub(crate) fn postpone() -> MutexGuard<'static, Vec<PathBuf>> {
    lock(&TEMPORARY_FILES)
}

/// Without a handler, the first process of a container would ignore both signals.
#[cfg(unix)]
pub(crate) fn watch() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let temporary_files = postpone();
            for path in temporary_files.iter() {
                let _ = std::fs::remove_file(path);
            }
            signal_hook::low_level::exit(128 + signal);
        }
    });
}

#[cfg(not(unix))]
pub(crate) fn watch() {}

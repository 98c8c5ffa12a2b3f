//! Fills inventories. This is the only code that reads a cluster or a dump.

pub mod files;
pub mod live;
pub mod snapshot;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic on another thread is reported there, or when that thread is joined.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

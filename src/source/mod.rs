//! Fills inventories. This is the only code that reads a cluster or a dump.

pub mod files;
pub mod live;
pub mod snapshot;

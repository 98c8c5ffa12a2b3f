//! The snapshot format.

use std::io::Write;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::inventory::Inventory;

/// Writes the inventories as one snapshot. `edit`, if given, sees each JSON value just before it is written.
pub fn write(_inventories: &[Inventory], _edit: Option<&dyn Fn(&mut Value)>, _out: &mut dyn Write) -> Result<()> {
    bail!("snapshots are not built yet")
}

//! One file a command.

pub mod completions;
pub mod manual;
pub mod rbac;
pub mod render;
pub mod scan;
pub mod schema;
pub mod snapshot;
pub mod uids;

//! One file a command.

pub(crate) mod completions;
pub(crate) mod manual;
pub(crate) mod rbac;
pub(crate) mod render;
pub(crate) mod scan;
pub(crate) mod scc;
pub(crate) mod schema;
pub(crate) mod snapshot;
pub(crate) mod uids;
pub(crate) mod what_if;

//! Slim Kubernetes types with only the fields that checks read, and the one table of kinds.

mod condition;
mod custom;
mod event;
mod kinds;
mod labels;
mod meta;
mod namespace;
mod node;
mod openshift;
mod pod;
mod pod_spec;
mod security;
mod shared;
mod storage;
mod time;
mod volume;
mod wire;
mod workloads;

pub use condition::*;
pub use custom::*;
pub use event::*;
pub use kinds::*;
pub use labels::*;
pub use meta::*;
pub use namespace::*;
pub use node::*;
pub use openshift::*;
pub use pod::*;
pub use pod_spec::*;
pub use security::*;
pub use shared::*;
pub use storage::*;
pub use time::*;
pub use volume::*;
pub use workloads::*;

//! What any operator reports of its own resources.

mod ownership;
mod platform_owner;
pub(super) mod resource_unhealthy;

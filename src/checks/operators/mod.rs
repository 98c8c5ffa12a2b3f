//! What any operator reports of its own resources.

mod idle_catalog;
mod ownership;
mod platform_owner;
pub(super) mod resource_unhealthy;

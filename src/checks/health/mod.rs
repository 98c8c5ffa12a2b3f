//! What the checks of things that are broken now have in common.

mod backends;
mod fault;
mod outage;
mod state;
#[cfg(test)]
mod testing;

/// What these checks import, the kit included.
pub mod prelude {
    pub use super::super::kit::prelude::*;
    pub use super::backends::{Backend, Backends, other_ports, under_webhook};
    pub use super::fault::{Ailing, Fault, FaultKind, ailing, is_being_created};
    pub use super::outage::Outage;
    pub use super::state::*;
    #[cfg(test)]
    pub use super::testing::*;
}

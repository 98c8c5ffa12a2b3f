//! What the checks of things that are broken now have in common.

mod backends;
mod fault;
mod label_index;
mod outage;
mod scheduling;
mod state;
#[cfg(test)]
mod testing;

/// What these checks import, the kit included.
pub mod prelude {
    pub use super::super::kit::prelude::*;
    pub use super::backends::{Backend, Backends, other_ports};
    pub use super::fault::{Ailing, Fault, FaultKind, ailing};
    pub use super::label_index::LabelIndex;
    pub use super::outage::Outage;
    pub use super::scheduling::{Obstacle, Placements};
    pub use super::state::*;
    #[cfg(test)]
    pub use super::testing::*;
}

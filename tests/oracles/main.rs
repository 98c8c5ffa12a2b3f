//! Holds our predictions, fixes and confirming commands against a real API server and its controllers.

#![cfg(test)]

mod confirmations;
mod connections;
mod demo;
mod fixes;
mod placement_fixes;
mod pod_fixes;
mod pod_security;
mod policies;
mod sccs;
mod what_if;

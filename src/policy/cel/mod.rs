//! CEL, as the API server evaluates it.
//!
//! The `cel` crate parses, and `kube-cel` has Kubernetes' functions. We walk the tree ourselves, because that crate's
//! interpreter has no cost limit, copies a value at each field that it selects, takes a field of `null` for `false`,
//! and lets one item's error end an `all` or `exists` that another item decides.

mod compile;
mod evaluate;
mod functions;
mod library;
mod projection;
mod reads;
mod spelling;
#[cfg(test)]
mod tests;
mod time;
mod value;

pub(super) use compile::{Compiler, Node};
pub(super) use evaluate::{Activation, Evaluation};
pub(super) use projection::Projection;
pub(super) use reads::Reads;
pub(super) use value::Value;

/// Why an expression has no value. Where there are several reasons, the greatest is told.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Failure {
    /// It never quotes a value of the object, which may be a credential.
    Error(String),
    /// It asks who sent the request, or what they may do.
    UnknownSender,
    UnknownNamespace,
    CostLimit,
}

impl Failure {
    fn no_overload(function: &str, operands: &[&Value]) -> Self {
        let types: Vec<_> = operands.iter().map(|operand| operand.type_name()).collect();
        Self::Error(format!("no such overload: {} on {}", function.trim_matches(['_', '@']), types.join(" and ")))
    }
}

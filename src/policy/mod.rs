//! The team's own checks: validating admission policies, applied to whole objects as they are read.
//!
//! `load` reads and compiles them. For each kind, a `plan` says which of them apply and what they can read. The
//! `evaluator` takes objects from the parsing threads, has `validate` judge them, and keeps each `verdict`.

mod cel;
mod defaults;
mod documents;
mod evaluator;
mod load;
mod matching;
mod message;
mod placement;
mod plan;
mod resource;
pub(crate) mod scalars;
mod validate;
mod verdict;

pub(crate) use evaluator::{Evaluator, Whole};
pub(crate) use load::load;
pub(crate) use plan::Plan;
pub(crate) use resource::{Resource, may_hold_secrets};
pub(crate) use verdict::{Denial, Judged, Outcome, Place, PolicyResult, Unknown, Verdict, Verdicts};

use self::cel::{Node, Reads, Value};
use self::matching::{MatchResources, Selector};

#[derive(Debug)]
pub(crate) struct Policy {
    pub name: String,
    /// The file and line that define it.
    pub place: Place,
    /// Whether the API server would admit an object on which an expression fails.
    pub ignores_failures: bool,
    pub validations: Vec<Validation>,
    /// One that has none gets one without a name, which matches everything.
    pub bindings: Vec<Binding>,
    constraints: MatchResources,
    conditions: Vec<Node>,
    variables: Vec<Node>,
    /// All that were given of its `paramKind`, if it has one.
    parameters: Option<Vec<Parameters>>,
    reads: Reads,
}

#[derive(Debug)]
pub(crate) struct Validation {
    /// The expression as it was written, on one line.
    pub source: String,
    /// It may be empty.
    pub message: String,
    expression: Node,
    message_expression: Option<Node>,
}

#[derive(Debug, Default)]
pub(crate) struct Binding {
    pub name: String,
    resources: MatchResources,
    parameters: Option<ParameterReference>,
    /// What its `paramRef` asks for, such as `ConfigMap shop/limits`.
    pub wanted: String,
}

#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ParameterReference {
    name: String,
    namespace: String,
    selector: Option<Selector>,
    parameter_not_found_action: NotFoundAction,
}

#[derive(Debug, Default, PartialEq, serde::Deserialize)]
enum NotFoundAction {
    Allow,
    #[default]
    Deny,
}

#[derive(Debug)]
struct Parameters {
    name: String,
    namespace: String,
    object: Value,
}

/// Names are unique among those that are loaded.
impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Validation {
    /// What is wrong, in words that are the same for every object. A message expression mostly names its own.
    pub(crate) fn summary(&self) -> Option<String> {
        let outline = self.message_expression.as_ref().map(Node::outline).unwrap_or_default();
        let outline =
            outline.trim_start_matches(|each: char| !each.is_alphanumeric()).trim_end_matches(['…', ':', ' ']);
        let summary = [&*self.message, outline].into_iter().find(|text| !text.is_empty())?;
        Some(summary.trim_end_matches('.').to_owned())
    }
}

impl Policy {
    /// Whether it has to know the labels of namespaces, or more of them.
    pub(crate) fn needs_namespaces(&self) -> bool {
        let mut all = self.bindings.iter().map(|binding| &binding.resources).chain([&self.constraints]);
        self.reads.namespace.is_some() || all.any(|each| each.namespace_selector.needs_more_than_a_name())
    }

    /// Whether an expression selects a field of this name anywhere in the object.
    pub(crate) fn reads_field(&self, name: &str) -> bool {
        self.reads.object.mentions(name)
            || (name == "namespace" && (self.reads.request_namespace || self.reads.namespace.is_some()))
    }

    /// Whether it takes parameters, and none of their kind was given.
    pub(crate) fn lacks_parameters(&self) -> bool {
        self.parameters.as_ref().is_some_and(Vec::is_empty)
    }
}

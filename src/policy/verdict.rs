//! All that is kept of an object once policies have judged it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use derive_more::Display;

use super::Policy;
use crate::model::{ObjectMeta, Ref};
use crate::text::Text;

/// By the policy's name.
pub(crate) type Verdicts = Arc<BTreeMap<&'static str, PolicyResult>>;

#[derive(Debug, PartialEq)]
pub(crate) struct PolicyResult {
    pub policy: &'static Policy,
    /// Whether a kind that it matches was listed, or is in the files.
    pub has_looked: bool,
    /// Whether ReplicaSets were passed over, as their Deployments are judged in their place.
    pub needs_deployments: bool,
    /// Of the objects that did not pass, in order.
    pub verdicts: Vec<Verdict>,
    /// One sentence for each list that failed.
    pub failures: BTreeSet<Text>,
    /// The same for custom kinds that may not be listed, by kind.
    pub forbidden: BTreeMap<String, Text>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Verdict {
    pub object: Arc<Judged>,
    /// Empty if the policy has none.
    pub binding: &'static str,
    pub outcome: Outcome,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Judged {
    pub api_version: String,
    pub kind: String,
    /// Only its name, its owners and its Helm release.
    pub metadata: ObjectMeta,
    /// It is a manifest that names no namespace, and was judged as if in `default`.
    pub is_unplaced: bool,
    /// No server has stored it, so it may lack a default.
    pub is_manifest: bool,
    /// Where it begins, if it is from a file.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[display("{path}:{line}")]
pub(crate) struct Place {
    pub path: Arc<str>,
    pub line: usize,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Denied(Vec<Denial>),
    /// The binding denies what it has no parameters for.
    NoParameters,
    /// The same, but the cluster may have those that it wants.
    ParametersNotGiven(&'static str),
    /// An expression failed, in these words, and no other denies the object.
    Failed(String),
    Unknown(Unknown),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Denial {
    /// The position of the validation that does not hold.
    pub validation: usize,
    /// What its message expression gave, scrubbed.
    pub message: Option<Box<str>>,
}

/// What the verdict depends on, and the input does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unknown {
    Namespace,
    Sender,
    Conversion,
    /// Those that the binding wants.
    Parameters(&'static str),
    /// Whether a pod named its node when it was created.
    Placement,
}

impl Judged {
    pub(crate) fn reference(&self) -> Ref<'_> {
        Ref { namespace: &self.metadata.namespace, kind: &self.kind, name: &self.metadata.name }
    }
}

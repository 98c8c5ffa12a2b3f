//! Makes a change to an inventory, and plays out what the controllers and the scheduler would do about it.

mod apply;
mod caveats;
mod delete;
mod labels;
mod nodes;
mod selector;
mod simulation;
mod statuses;
mod targets;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

pub(crate) use self::apply::Manifests;
pub(crate) use self::caveats::{not_modelled, unreadable};
pub(crate) use self::labels::LabelEdit;
pub(crate) use self::nodes::TaintEdit;
pub(crate) use self::selector::{FieldTest, parse as selector};
pub(crate) use self::simulation::{Curable, Effects, play_out};
pub(crate) use self::statuses::recount;
pub(crate) use self::targets::Targets;
use crate::inventory::Inventory;
use crate::model::{LabelSelector, Node};
use crate::report::Subject;
use crate::text::Text;

/// One command of kubectl.
pub(crate) enum Change {
    Taint { nodes: Targets, edits: Vec<TaintEdit>, overwrite: bool },
    Cordon(Targets),
    Uncordon(Targets),
    Drain(Drain),
    Label { targets: Targets, edits: Vec<LabelEdit>, overwrite: bool },
    Apply(Manifests),
    Delete { targets: Targets, cascades: bool },
}

pub(crate) struct Drain {
    pub nodes: Targets,
    /// Each node is uncordoned before the next is drained.
    pub one_at_a_time: bool,
    pub pods: LabelSelector,
    /// Pods are deleted, which no budget can prevent.
    pub ignores_budgets: bool,
}

/// What a change did to the objects.
#[derive(Default)]
pub(crate) struct Edited {
    /// The start of the answer: "Draining 3 nodes".
    pub action: Text,
    /// The nodes that it names, each as it was before, if it was there.
    nodes: BTreeMap<String, Option<Node>>,
    /// Pods that it deletes, and that their controllers replace.
    deleted_pods: Vec<Subject>,
    /// The workloads and pods of which it asks for new pods.
    applied: BTreeMap<Subject, Applied>,
    /// The workloads whose manifests show no difference.
    unchanged: BTreeSet<Subject>,
    pub consequences: Vec<Text>,
    pub not_examined: Vec<Text>,
    /// Why the input could not show what it does.
    pub problems: Vec<Text>,
}

#[derive(Clone, Copy, PartialEq)]
enum Applied {
    /// It is new, or has a new template.
    Template,
    Replicas,
}

impl Change {
    /// Fails where kubectl or the server would.
    pub(crate) fn make(&self, inventory: &mut Inventory) -> Result<Edited> {
        let mut edited = Edited::default();
        match self {
            Self::Taint { nodes, edits, overwrite } => edited.taint(inventory, nodes, edits, *overwrite)?,
            Self::Cordon(nodes) => edited.cordon(inventory, nodes, "Cordoning", true)?,
            Self::Uncordon(nodes) => edited.cordon(inventory, nodes, "Uncordoning", false)?,
            Self::Drain(drain) => edited.drain(inventory, drain)?,
            Self::Label { targets, edits, overwrite } => edited.label(inventory, targets, edits, *overwrite)?,
            Self::Apply(manifests) => edited.apply(inventory, manifests)?,
            Self::Delete { targets, cascades } => edited.delete(inventory, targets, *cascades)?,
        }
        statuses::count_daemon_nodes(inventory, &edited);
        if matches!(self, Self::Label { .. } | Self::Apply(_) | Self::Delete { .. }) {
            recount(inventory);
        }
        Ok(edited)
    }

    pub(crate) fn cordons(&self) -> bool {
        matches!(self, Self::Cordon(_) | Self::Drain(_))
    }
}

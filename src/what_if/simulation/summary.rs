//! Puts what became of the pods into words.

use itertools::Itertools;

use super::{Fate, Record, Remark, Simulation};
use crate::model::Ref;
use crate::report::PodCounts;
use crate::text::{Text, count, join, list_some, text};
use crate::what_if::Change;

const MAX_NAMED: usize = 5;

impl Simulation<'_, '_> {
    pub(super) fn summarise(&mut self, change: &Change) {
        let (new, evicted): (Vec<_>, Vec<_>) = self.records.iter().partition(|record| record.is_new);
        let [all, new, evicted] = [self.records.iter().collect(), new, evicted].map(|records| counts(&records));
        let is_by_turns = matches!(change, Change::Drain(drain) if drain.one_at_a_time);
        let verb = if matches!(change, Change::Delete { .. }) { "restarts" } else { "evicts" };
        let clauses = [clause(verb, evicted, is_by_turns), clause("would create", new, false)]
            .into_iter()
            .flatten()
            .collect_vec();
        let pods = match change {
            _ if !clauses.is_empty() => join(clauses, "; it "),
            Change::Apply(_) => "starts no pod".into(),
            Change::Delete { .. } => "restarts no pod".into(),
            _ => "evicts no pod".into(),
        };
        let hanging = list_some(self.effects.hanging_nodes.iter().map(|name| Text::node(name)), MAX_NAMED);
        let hang = (all.blocked > 0).then(|| {
            text!(
                " It would hang on {}, because PodDisruptionBudgets block the eviction of {}.",
                hanging,
                count(all.blocked, "pod")
            )
        });
        (self.effects.answer, self.effects.pods) = (text!("{}.{}", pods, hang), all);

        for (remark, subjects) in &self.remarks {
            // A finding says more about those that do not come back.
            let is_told = |subject: &&Ref<'_>| {
                matches!(remark, Remark::Down | Remark::HostPath)
                    && (self.effects.lacks_pods(**subject) || self.effects.displaced.contains(subject))
            };
            let told = subjects.iter().filter(|subject| !is_told(subject)).collect_vec();
            let names = match told.iter().map(|subject| subject.kind).all_equal_value() {
                Ok(_) => text!("{} {}", told[0].kind_text(), list_some(told.iter().map(|each| each.path()), MAX_NAMED)),
                Err(_) => list_some(told, MAX_NAMED),
            };
            let list =
                if *remark >= Remark::Preempted { &mut self.effects.caveats } else { &mut self.effects.consequences };
            list.extend((!names.is_empty()).then(|| text!("{}: {}.", Text::from(remark.lead_in()), names)));
        }
    }
}

fn counts(records: &[&Record]) -> PodCounts {
    let of = |fate| records.iter().filter(|record| record.fate == fate).count();
    PodCounts {
        placed: of(Fate::Placed),
        pending: of(Fate::Pending),
        refused: of(Fate::Refused),
        lost: of(Fate::Lost),
        removed: of(Fate::Removed),
        blocked: of(Fate::Blocked),
    }
}

/// "evicts 41 pods: 38 find a node, 2 do not, 1 is lost".
fn clause(verb: &'static str, pods: PodCounts, is_by_turns: bool) -> Option<Text> {
    let (one_not, several_not) = match pods.placed {
        _ if is_by_turns => ("waits until its node is back", "wait until their node is back"),
        0 => ("finds no node", "find no node"),
        _ => ("does not", "do not"),
    };
    let parts = [
        (pods.placed, "finds a node", "find a node"),
        (pods.pending, one_not, several_not),
        (pods.refused, "is refused by admission", "are refused by admission"),
        (pods.lost, "is lost", "are lost"),
        (pods.removed, "is not replaced", "are not replaced"),
    ];
    let total: usize = parts.iter().map(|(number, ..)| number).sum();
    let parts = parts.into_iter().filter(|(number, ..)| *number > 0);
    let parts =
        parts.map(|(number, one, several)| text!("{} {}", number, Text::from(if number == 1 { one } else { several })));
    (total > 0).then(|| text!("{} {}: {}", Text::from(verb), count(total, "pod"), join(parts, ", ")))
}

impl Remark {
    fn lead_in(self) -> &'static str {
        match self {
            Self::Down => "These would have no ready pod while their pods move",
            Self::EmptyDir => "The evicted pods of these lose what is in their emptyDir volumes",
            Self::HostPath => "The hostPath data of these workloads stays on the old node",
            Self::JobRestarts => {
                "These Jobs restart their work, which counts against backoffLimit unless a podFailurePolicy ignores it"
            }
            Self::DaemonLeaves => "These lose their pods on nodes that they may no longer run on",
            Self::Returns => {
                "These workloads' new pods return to a drained node, because they set nodeName or tolerate the cordon"
            }
            Self::Delayed => {
                "These are evicted only when their tolerationSeconds end. Their new pods may go there again, and be evicted again"
            }
            Self::Preempted => "Pods of lower priority are preempted. The scheduler may pick others than these",
            Self::OperatorRecreates => "It is assumed that an operator recreates these unchanged",
            Self::OperatorMoves => {
                "It is assumed that an operator moves the pods of these PodDisruptionBudgets once their node is \
                 cordoned"
            }
            Self::OtherScheduler => "Another scheduler places these, and is assumed to follow the default one's rules",
        }
    }
}

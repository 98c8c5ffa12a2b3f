//! Links a failed custom resource with the findings on what it owns.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::inventory::MAX_OWNER_DEPTH;

/// What one failed resource owns, directly or through healthy ones.
#[derive(Default)]
pub(super) struct Owned<'a> {
    workloads: Vec<Workload<'a>>,
    pods: Vec<&'a Pod>,
    failed: Vec<&'a Custom>,
}

/// Puts each workload, bare pod and failed resource under the nearest failed resource that manages it, by its
/// reference and group.
pub(super) fn by_owner<'a>(cx: &Context<'a>) -> BTreeMap<(Ref<'a>, &'a str), Owned<'a>> {
    let inventory = cx.inventory;
    let owner_of = |child: &ObjectMeta| inventory.custom_owner(&child.namespace, child.custom_owner()?);
    let failed_owner = |child: &ObjectMeta| {
        let mut owners =
            std::iter::successors(owner_of(child), |owner| owner_of(&owner.metadata)).take(MAX_OWNER_DEPTH);
        owners.find(|owner| owner.summary.is_some()).map(|owner| (owner.reference(), owner.group()))
    };
    let mut all: BTreeMap<_, Owned<'a>> = BTreeMap::new();
    for workload in cx.index.top_workloads() {
        failed_owner(workload.metadata()).inspect(|owner| all.entry(*owner).or_default().workloads.push(workload));
    }
    for pod in cx.all::<Pod>() {
        failed_owner(&pod.metadata).inspect(|owner| all.entry(*owner).or_default().pods.push(pod));
    }
    for custom in inventory.failed_customs() {
        // A namesake of another group shares its owner's finding.
        failed_owner(&custom.metadata)
            .filter(|(owner, _)| *owner != custom.reference())
            .inspect(|owner| all.entry(*owner).or_default().failed.push(custom));
    }
    all
}

impl<'a> Owned<'a> {
    /// Names what is down, and links the finding to it if that explains every fault of the resource.
    pub(super) fn explain(&self, cx: &Context<'a>, draft: Draft, faults: &[&StatusFault]) -> Draft {
        let (jobs, servers): (Vec<Workload<'a>>, Vec<_>) =
            self.workloads.iter().partition(|workload| [Kind::Job, Kind::CronJob].contains(&workload.kind()));
        let pods = servers.iter().flat_map(|workload| cx.index.pods_of(workload.reference())).chain(&self.pods);
        let outage = Outage::of(cx, &pods.copied().collect_vec(), &servers);
        let failed_jobs = jobs.iter().filter(|job| job.condition("Failed").is_some_and(Condition::is_true));
        let failed = self.failed.iter().filter(|child| child.faults()[0].level > FaultLevel::Warning);
        let others = (failed.clone().map(|child| (CheckId::RESOURCE_UNHEALTHY, child.reference())))
            .chain(failed_jobs.map(|job| (CheckId::JOB_FAILED, job.reference())))
            .collect_vec();
        let down = (outage.down.iter().map(|pod| cx.index.subject_of(pod)))
            .chain(outage.short.iter().map(|workload| workload.reference()))
            .chain(others.iter().map(|(_, subject)| *subject))
            .unique()
            .collect_vec();
        let mut draft =
            draft.evidence("failing objects that it owns", list_some(&down, 3)).related(down.iter().copied());

        // An operator often gives a child the name of its parent, so that name points at neither.
        let names = down.iter().map(|part| part.name).filter(|name| *name != draft.subject.name).collect_vec();
        let quoted =
            failed.flat_map(|child| child.faults()).map(|fault| &fault.message).filter(|text| !text.is_empty());
        let is_explained = |fault: &&StatusFault| {
            let is_bare_state = fault.reason.is_empty() && fault.message.is_empty() && is_verdict(&fault.value);
            fault.is_unspecific
                || is_bare_state && !others.is_empty()
                || names_in(&fault.message).any(|name| names.contains(&name))
                || quoted.clone().any(|text| fault.message.contains(text))
        };
        if !faults.iter().all(is_explained) || outage.unexplained.is_some() && !others.is_empty() {
            return draft;
        }
        match others[..] {
            [] if outage.is_seen() => outage.explain(cx, draft),
            [(ref check, subject)] if !outage.is_seen() => draft.caused_by(check.clone(), subject),
            _ => {
                draft.partial_causes =
                    others.iter().map(|(check, subject)| (check.clone(), (*subject).into())).collect();
                draft.partial_causes.extend(outage.findings());
                draft
            }
        }
    }
}

/// A state that says that it went wrong, and not how.
fn is_verdict(state: &str) -> bool {
    ["error", "errored", "failed", "failure", "invalid"].iter().any(|word| state.eq_ignore_ascii_case(word))
}

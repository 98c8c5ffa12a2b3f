//! Words a denial that the objects show, and gives its fix. Both admission checks use it.

use serde_json::json;

use super::quota_fix::{Shortage, raise_quota};
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::quota::Excess;
use crate::control_plane::admission::{Admission, Denial};
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::scc_review::Review;
use crate::diagnosis::typos::likely_meant;

/// A pod that admission refuses.
pub(super) struct Denied<'s, 'a> {
    pub cx: &'s Context<'a>,
    pub next: &'s NextPod<'a>,
    pub admission: &'s Admission<'a>,
    pub scc_review: Option<&'s Review<'a>>,
    /// Starts the finding from its cause, and from sentences that say more.
    pub start: &'s dyn Fn(Text, Text) -> Draft,
}

impl<'a> Denied<'_, 'a> {
    /// `None` for Pod Security, which each check words itself, and for an object that the input would not hold.
    pub(super) fn draft(&self, denial: &Denial<'a>) -> Option<Draft> {
        Some(match denial {
            Denial::Missing(kind, name) => {
                let namespace = if kind.is_namespaced() { self.next.subject.namespace } else { "" };
                let absence =
                    self.cx.absence_of(*kind, namespace, name).filter(|_| !self.next.subject.namespace.is_empty())?;
                self.for_missing(Ref::new(*kind, namespace, name), absence)
            }
            Denial::SelectorConflict { by, demanded, own } => self.for_conflict(*by, demanded, own),
            Denial::Range(fault) => self.for_range(fault),
            Denial::Scc(denial) => self.for_scc(denial)?,
            Denial::PodSecurity => return None,
            Denial::QuotaUnstated { quota, resources, containers } => {
                let (name, resources) = (&quota.metadata.name, join(resources, ", "));
                let detail = text!(
                    "The quota requires {}, which container {} does not set.{}",
                    resources,
                    list_some(containers, 3),
                    self.injected(&containers[0])
                );
                let draft =
                    (self.start)(text!("ResourceQuota {} requires requests or limits that are not set", name), detail)
                        .related([quota.reference()]);
                self.change(
                    draft,
                    text!(
                        "Set {} on every container, init containers included, or add a LimitRange with defaults.",
                        resources
                    ),
                    |_| None,
                )
            }
            Denial::QuotaExceeded(excess) => self.for_excess(excess),
        })
    }

    /// `patch` gives the command for a workload that can be patched.
    pub(super) fn change(
        &self,
        draft: Draft,
        advice: impl Into<Text>,
        patch: impl FnOnce(Workload<'_>) -> Option<Command>,
    ) -> Draft {
        draft.change_if_any(self.next.workload, advice, patch)
    }

    /// A further sentence, if the container is not in the template.
    pub(super) fn injected(&self, container: &str) -> Option<Text> {
        let is_injected = self.next.spec.all_containers().all(|each| each.name != container);
        is_injected.then(|| text!(" Container {} is not in the template: admission injects it.", container))
    }

    pub(super) fn for_missing(&self, object: Ref<'_>, absence: Absence) -> Draft {
        let (noun, field) = match Kind::from_name(object.kind) {
            Some(Kind::PriorityClass) => ("PriorityClass", "priorityClassName"),
            Some(Kind::RuntimeClass) => ("RuntimeClass", "runtimeClassName"),
            _ => ("ServiceAccount", "serviceAccountName"),
        };
        let named = text!("{} {}", Text::from(noun), object.name);
        let draft = (self.start)(text!("{} {}", named, Text::from(absence.phrase())), Text::default())
            .with_faults([named])
            .by_absence(absence);
        let others =
            Kind::from_name(object.kind).map_or(&[][..], |kind| self.cx.inventory.of_kind_in(kind, object.namespace));
        let set = |value: &str| json!({field: value});
        if let Some(meant) = likely_meant(object.name, others.iter().map(|each| each.metadata().name.as_str())) {
            let advice = text!(
                "The name looks like a typo for {}, which exists. If it is, correct {}.",
                meant,
                Text::from(field)
            );
            return self.change(draft, advice, |workload| Some(patch_spec(workload, set(meant))));
        }
        let advice = match noun {
            "PriorityClass" => {
                "Restore the PriorityClass from the chart or manifest that defines it. You can also name another one \
                 in priorityClassName, but that changes which pods may preempt which."
            }
            "RuntimeClass" => {
                "Restore the RuntimeClass from whatever installs that runtime. Without runtimeClassName the pod would start, but not with the isolation or devices that it gives."
            }
            _ => {
                let advice =
                    "Create the ServiceAccount, with whatever roles the workload needs, or correct serviceAccountName.";
                return draft.advise(advice).command(Command::create_account(object.namespace, object.name));
            }
        };
        let draft = draft.evidence("available", list_some(others.iter().map(|each| &each.metadata().name), 5));
        self.change(draft, advice, |_| None)
    }

    fn for_conflict(&self, by: Ref<'_>, demanded: &Label, own: &str) -> Draft {
        let own = Label { key: demanded.key.clone(), value: own.into() };
        let source = if by.is(Kind::Namespace) { "the namespace".into() } else { Text::of(by) };
        let detail = text!("Its nodeSelector has {}, but {} requires {}.", own, by, demanded);
        let draft = (self.start)(text!("the node selector conflicts with that of {}", source), detail).related([by]);
        if self.next.spec.node_selector.get(&own.key).is_none() {
            return draft.advise(
                "Its namespace and its RuntimeClass require different nodes. Correct one of them, or run it in \
                 another namespace.",
            );
        }
        let advice = text!(
            "If it may run on nodes with {}, drop {} from its node selector. Otherwise change the node selector of {}.",
            demanded,
            own.key,
            source
        );
        self.change(draft, advice, |workload| {
            let path = pointer(workload, &format!("nodeSelector/{}", pointer_step(&own.key)));
            Some(Command::on("patch", workload.reference()).json_patch(&json!([{"op": "remove", "path": path}])))
        })
    }

    fn for_excess(&self, Excess { quota, resources, admitted }: &Excess<'_>) -> Draft {
        let copies = self.next.copies;
        let admitted = i32::try_from(*admitted).unwrap_or(copies);
        let shortages: Vec<_> = (resources.iter())
            .map(|over| Shortage {
                resource: over.resource,
                each: over.each,
                used: over.used,
                hard: quota.hard()[over.resource].text.as_str(),
                needed: over.each.saturating_mul(copies.into()),
            })
            .collect();
        let share = (copies > 1).then(|| text!(" That leaves room for {} of its {}.", admitted, count(copies, "pod")));
        let detail = text!("{}{}", join(shortages.iter().map(|each| each.sentence("other pods use")), " "), share);
        let draft = (self.start)(text!("ResourceQuota {} has no room for more pods", quota.metadata.name), detail)
            .related([quota.reference()]);
        let is_full = exhausted(quota).any(|(full, ..)| resources.iter().any(|over| over.resource == full));
        let draft = if is_full { draft.caused_by(CheckId::QUOTA_EXHAUSTED, quota.reference()) } else { draft };
        raise_quota(draft, Command::on("patch", quota.reference()), "/spec/hard", &shortages, copies)
    }
}

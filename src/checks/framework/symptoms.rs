//! Reports an outage, and links what follows from it to its cause.

use super::prelude::*;
use super::unready_pod;
use crate::diagnosis::outage::Cause;
use crate::diagnosis::pod_setup::SetupFailure;
use crate::report::{FixStep, Subject};

/// With more causes than this, an outage is not searched for one behind them all.
const MAX_CAUSES: usize = 100;

impl Cause {
    /// The check that reports it, and how a symptom's `cause` puts it.
    fn check_and_phrase(self) -> (CheckId, &'static str) {
        match self {
            Self::Refused => (CheckId::ADMISSION_REFUSED, "admission refuses the pods"),
            Self::NodeNotReady => (CheckId::NODE_NOT_READY, "pods are on a node that is not ready"),
            Self::Pod(PodFaultKind::CrashLoop) => (CheckId::POD_CRASHLOOP, "pods crash"),
            Self::Pod(PodFaultKind::OutOfMemory) => (CheckId::POD_OOM_KILLED, "pods run out of memory"),
            Self::Pod(PodFaultKind::ImagePull) => (CheckId::POD_IMAGE_PULL, "pods cannot pull an image"),
            Self::Pod(PodFaultKind::ConfigMissing) => {
                (CheckId::POD_CONFIG_MISSING, "pods cannot start because of a configuration error")
            }
            Self::Pod(PodFaultKind::NoSandbox) => {
                (CheckId::POD_NETWORK_FAILED, "the node cannot create the pods' sandbox")
            }
            Self::Pod(PodFaultKind::Unschedulable) => (CheckId::POD_UNSCHEDULABLE, "pods cannot be scheduled"),
            Self::Pod(PodFaultKind::StuckTerminating) => {
                (CheckId::POD_STUCK_TERMINATING, "old pods are stuck terminating")
            }
        }
    }

    /// Names it, once, in a symptom's fix, and describes `shown`. The finding about the subject has the details.
    fn advise(self, draft: Draft, subject: Ref<'_>, shown: Ref<'_>) -> Draft {
        let advice = match self {
            Self::Refused => text!("Fix what makes admission refuse the pods of {}.", subject),
            Self::NodeNotReady => text!("Bring back node {}, which is not ready.", subject.name_text()),
            Self::Pod(PodFaultKind::CrashLoop) => text!("Fix the crash loop of {}.", subject),
            Self::Pod(PodFaultKind::OutOfMemory) => text!("Fix what makes {} run out of memory.", subject),
            Self::Pod(PodFaultKind::ImagePull) => text!("Fix the failing image pull of {}.", subject),
            Self::Pod(PodFaultKind::ConfigMissing) => text!("Fix the configuration error of {}.", subject),
            Self::Pod(PodFaultKind::NoSandbox) => {
                text!("Repair node {}, which cannot create pod sandboxes.", subject.name_text())
            }
            Self::Pod(PodFaultKind::Unschedulable) => text!("Fix what keeps {} from being scheduled.", subject),
            Self::Pod(PodFaultKind::StuckTerminating) => text!("Fix what keeps a pod of {} from terminating.", subject),
        };
        let is_said = draft.fix.0.iter().any(|step| matches!(step, FixStep::Advice(said) if *said == advice));
        if is_said { draft } else { draft.advise(advice).command(Command::on("describe", shown)) }
    }
}

impl Draft {
    /// Links a finding to that of a node which is not ready, and names the node in its fix.
    pub(crate) fn under_unready_node(self, node: &Node) -> Self {
        let node = node.reference();
        Cause::NodeNotReady.advise(self, node, node).caused_by(CheckId::NODE_NOT_READY, node)
    }
}

impl<'a> Outage<'a> {
    /// Whether it has outlived the grace period. `otherwise` stands in if no pod or condition tells when it began.
    pub(crate) fn has_lasted(&self, cx: &Context<'a>, otherwise: Time, grace: i64) -> bool {
        let since = self.down.first().map(|pod| unready_since(cx, pod)).into_iter().chain(self.unavailable_since).min();
        // A node in maintenance may be away for longer than that, and is not yet reported.
        let is_excused = |pod: &&Pod| unready_node(cx, &pod.spec.node_name).is_some_and(is_in_maintenance);
        let awaits_maintenance = self.short.is_empty() && !self.down.is_empty() && self.down.iter().all(is_excused);
        self.has_confirmed_cause || (!awaits_maintenance && cx.has_lasted(since.unwrap_or(otherwise), grace))
    }

    /// A finding with the pods as evidence, linked to their cause. `own_cause` serves if they have none.
    pub(crate) fn draft(
        &self,
        cx: &Context<'a>,
        subject: Ref<'a>,
        own_cause: impl Into<Text>,
        message: impl Into<Text>,
    ) -> Draft {
        let known = self.sorts.iter().filter(|_| self.has_confirmed_cause);
        let phrases: Vec<_> = known.map(|cause| Text::from(cause.check_and_phrase().1)).collect();
        let mut draft = Draft::new(subject, own_cause, message)
            .with_faults(["pods are not ready"])
            .evidence("pods not ready", list_some(self.down.iter().map(|pod| &pod.metadata.name), 3))
            .related(self.down.iter().map(|pod| pod.reference()).filter(|pod| *pod != subject));
        if let Some(pod) = self.culprit() {
            draft = draft
                .evidence("not ready since", unready_since(cx, pod))
                .evidence("last warning", SetupFailure::of(cx, pod).map(|failure| failure.message));
        }
        draft = match (&phrases[..], self.unexplained) {
            (_, Some(pod)) => unready_pod::explain(cx, draft.evidence("other causes", join(&phrases, ", and ")), pod),
            ([], None) => self.culprit().into_iter().fold(draft, |draft, pod| unready_pod::explain(cx, draft, pod)),
            (several, None) => {
                let all = join(several, ", and ");
                if several.len() == 1 {
                    draft.cause = all;
                } else {
                    draft = draft
                        .because("pods are down for several reasons", text!("No single fault explains this: {}.", all));
                }
                draft
            }
        };
        if let Some(workload) = self.short.first() {
            let refused = cx.refused().get(&workload.subject());
            draft = match refused {
                Some(refused) => draft.evidence("pods are refused because", refused.refusal.cause()),
                None => draft
                    .advise(text!(
                        "Fix what stops {} from creating its pods. Its conditions and events show what that is.",
                        workload.reference()
                    ))
                    .command(Command::on("describe", workload.reference())),
            };
        }
        self.explain(cx, draft)
    }

    /// Names the nodes and workloads that are known to be at fault.
    fn advise_on_causes(&self, cx: &Context<'a>, draft: Draft) -> Draft {
        let examples = if self.has_confirmed_cause { self.examples(cx) } else { &[] };
        let known = self.causes.iter().zip(examples);
        known.fold(draft, |draft, (&(cause, subject), shown)| cause.advise(draft, subject, *shown))
    }

    /// The findings that together account for it, as check and subject.
    pub(crate) fn findings(&self) -> impl Iterator<Item = (CheckId, Subject)> {
        self.causes.iter().map(|(cause, subject)| (cause.check_and_phrase().0, (*subject).into()))
    }

    /// Links a finding to what accounts for all these pods, or failing that to their workload's finding. Its fix
    /// names the causes.
    pub(crate) fn explain(&self, cx: &Context<'a>, draft: Draft) -> Draft {
        let mut draft = self.advise_on_causes(cx, draft);
        match self.causes[..] {
            _ if self.unexplained.is_some() || self.causes.len() > MAX_CAUSES => {}
            [(cause, subject)] => draft = draft.caused_by(cause.check_and_phrase().0, subject),
            _ => draft.partial_causes = self.findings().collect(),
        }
        match self.only_subject(cx) {
            Some(workload) if workload != draft.subject.as_ref() => {
                draft.caused_by(CheckId::WORKLOAD_UNAVAILABLE, workload)
            }
            _ => draft,
        }
    }
}

impl<'a> Backend<'a> {
    /// Whether the failure has outlived the grace period of something that was created at that time.
    pub(crate) fn has_lasted(&self, cx: &Context<'a>, created: Time, grace: i64) -> bool {
        match self {
            Self::Down(outage) => outage.has_lasted(cx, created, grace),
            // No pod that is still starting could mend it.
            Self::PortUndeclared => true,
            _ => cx.has_lasted(created, grace),
        }
    }

    /// Links a finding about a client of the Service to the Service's own, or else to its pods'.
    pub(crate) fn explain(&self, cx: &Context<'a>, draft: Draft, service: Ref<'a>) -> Draft {
        match self {
            Self::Down(outage) => outage.explain(cx, draft.caused_by(CheckId::SERVICE_NO_ENDPOINTS, service)),
            Self::SelectsNothing(_) | Self::PortUndeclared => draft.caused_by(CheckId::SERVICE_NO_ENDPOINTS, service),
            _ => draft,
        }
    }
}

/// Links a finding to that of the configuration which holds the webhook, if this very webhook's backend is down.
pub(crate) fn under_webhook(cx: &Context<'_>, draft: Draft, webhook: &str) -> Draft {
    let holders = cx.failing_webhook(webhook).iter();
    holders.fold(draft, |draft, configuration| draft.caused_by(CheckId::WEBHOOK_NO_BACKEND, *configuration))
}

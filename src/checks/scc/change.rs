//! Says why a workload's next pod gets another SCC or UID, and how to keep what it has.

use crate::checks::framework::prelude::*;
use crate::control_plane::admission::pod_security::LevelVersion;

use crate::control_plane::admission::scc::shipped::shipped;
use crate::control_plane::admission::scc::{RUN_LEVEL, Request, required_scc};
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::scc_effects::{Effect, effects};
use crate::diagnosis::scc_review::{Review, SccReviewer};

/// A running pod, and what admission would make of its successor.
pub(super) struct Change<'s, 'a> {
    pub cx: &'s Context<'a>,
    pub sccs: &'s SccReviewer<'a>,
    pub next: &'s NextPod<'a>,
    pub review: &'s Review<'a>,
    pub pod: &'a Pod,
    /// `None` in a namespace that is exempt.
    pub to: Option<&'a Scc>,
    pub filled: &'s PodSpec,
    pub effects: Vec<Effect>,
}

impl Change<'_, '_> {
    pub(super) fn explain(&self, draft: Draft) -> Draft {
        match (self.pod.scc(), self.to) {
            (Some(from), Some(_)) if self.is_by_manifest(from) => {
                let uid = |spec: &PodSpec| spec.uid_of(spec.container(&self.next.spec.containers.first()?.name)?);
                let (before, after) = (uid(&self.pod.spec), uid(self.filled));
                draft
                    .remark(
                        "The manifest causes this by changing the security context, the ServiceAccount or the \
                         required SCC.",
                    )
                    .evidence("new pods get", (before != after).then_some(Effect::Uid(before, after)))
                    .advise(
                        "If that is not intended, or the pod would lose access to the files on its volumes, revert \
                         that part of the manifest.",
                    )
            }
            (Some(from), Some(to)) if from == to.name() => self.explain_same(draft, to),
            (Some(from), Some(to)) => self.explain_switch(draft, from, to),
            _ => self.explain_exemption(draft),
        }
    }

    /// Offers a restart, unless that is known to fail. What follows is the alternative.
    fn try_it(&self, draft: Draft) -> Draft {
        let assumed = self.cx.settings.assumed_pod_security;
        let policy = LevelVersion::of_namespace(self.cx.inventory, self.next.subject.namespace, assumed);
        let is_down = |pod: &&Pod| pod.is_active() && !pod.is_ready() && pod.scc() == self.to.map(Scc::name);
        match policy.filter(|policy| !policy.violations(self.next.annotations, self.filled).is_empty()) {
            Some(policy) => (draft.remark(text!("Pod Security {} will then refuse it.", policy.level))).advise(
                "Do not restart it as it is. First add the settings that the Pod Security level requires to its pod \
                 template.",
            ),
            None if self.next.replaced.iter().any(is_down) => {
                draft.remark("A pod that has the new SCC is not ready.").advise(
                    "Make it work under the new SCC if you can. A pod keeps its SCC, so delete that pod after any \
                     change.",
                )
            }
            None => draft.advise("If it works under the new SCC, restart it at a time of your choosing."),
        }
    }

    /// Whether a manifest replaces its template with one that would not give its pod under its present SCC either.
    fn is_by_manifest(&self, from: &str) -> bool {
        let request = &self.review.request;
        let differs = |scc| {
            self.sccs.apply(scc, request).map_or(true, |filled| {
                let asks_alike = |own: &Container| {
                    self.pod
                        .spec
                        .container(&own.name)
                        .is_none_or(|old| old.security_context.privileged == own.security_context.privileged)
                };
                !effects(&self.pod.spec, &filled, request.spec).is_empty()
                    || !request.spec.all_containers().all(asks_alike)
            })
        };
        // An SCC that is edited, or no longer passes the pod, is a change in the cluster.
        let is_as_it_was = |scc: &&Scc| {
            self.cx.edited_scc(scc.name()).is_none()
                && self.sccs.apply(scc, &Request { spec: &self.pod.spec, ..*request }).is_ok()
        };
        self.next.current.is_none()
            && (request.required != required_scc(self.cx.inventory, &self.pod.metadata.annotations)
                || self.pod.spec.account() != request.account
                || self.sccs.get(from).filter(is_as_it_was).is_some_and(differs))
    }

    fn explain_switch(&self, draft: Draft, from: &str, to: &Scc) -> Draft {
        let (request, workload) = (self.review.request, self.next.workload);
        let Some(former) = self.sccs.get(from) else {
            return (self.try_it(draft.remark(text!("SCC {} no longer exists.", from))))
                .advise("Otherwise restore the SCC from whatever installed it.");
        };
        if request.required.is_some() {
            return self.try_it(draft.remark("Its template requires that SCC, which releases before 4.14 ignored."));
        }
        if let Err(rejections) = self.sccs.apply(former, &request) {
            return (self.try_it(draft.remark(text!("SCC {} now rejects {}.", from, list_some(rejections, 3)))))
                .caused_by(CheckId::SCC_DEFAULT_MODIFIED, former.reference())
                .advise(text!("Otherwise undo the change to SCC {}, or to the namespace's ranges.", from));
        }
        if !self.sccs.allows(&self.review.usable, from) {
            let draft = self.try_it(draft.remark(text!("Its ServiceAccount may no longer use SCC {}.", from)));
            let draft = draft.verify(Command::beside_grants(self.pod.reference(), &r"SCC:..openshift\.io/scc".into()));
            return match request.account {
                "default" => draft
                    .advise(text!("Otherwise give it a ServiceAccount of its own, and grant that the SCC {}.", from)),
                account => draft.advise("Otherwise restore the grant.").command(Command::grant_scc(
                    from,
                    request.namespace,
                    account,
                )),
            };
        }
        let grant = request
            .grantees()
            .flat_map(|each| self.sccs.grants.of(request.namespace, each))
            .find(|grant| grant.scc.is_none_or(|name| name == to.name()));
        let why = if to.priority > former.priority {
            text!("it has priority {}", to.priority)
        } else {
            "it is more restrictive".into()
        };
        let mut draft = draft
            .remark(text!("SCC {} is tried first, as {}.", to.name(), why))
            .evidence("granted by", grant.map(|grant| grant.by))
            .caused_by(CheckId::SCC_GRANTED_BROADLY, to.reference());
        for edited in [to, former].into_iter().filter(|scc| self.cx.edited_scc(scc.name()).is_some()) {
            draft = draft.caused_by(CheckId::SCC_DEFAULT_MODIFIED, edited.reference());
        }
        let draft =
            self.try_it(draft).advise("Otherwise keep it on its current SCC.").require_scc(self.cx, workload, from);
        if to.priority > former.priority && shipped(to.name()).is_none() { draft.drop_priority(to) } else { draft }
    }

    fn explain_same(&self, draft: Draft, scc: &Scc) -> Draft {
        let takes_namespace_range =
            scc.run_as_user.r#type == "MustRunAsRange" && scc.run_as_user.uid_range_min.is_none();
        let has_moved =
            takes_namespace_range && self.effects.iter().any(|effect| matches!(effect, Effect::Uid(Some(_), _)));
        let namespace = self.sccs.namespace(&self.review.request).filter(|_| has_moved);
        match namespace {
            Some(namespace) => draft
                .because(
                    text!("the UID range of namespace {} has changed", namespace.reference().name_text()),
                    "The range no longer starts at its pods' UID.",
                )
                .evidence("range", namespace.metadata.annotations.get(UID_RANGE))
                .advise(text!(
                    "Put the earlier range back into the annotation {}, unless another namespace has it. Otherwise \
                     change the owner of the files on its volumes to the new UID when you restart it.",
                    Text::from(UID_RANGE)
                ))
                .command(Command::on("edit", namespace.reference())),
            None => draft
                .caused_by(CheckId::SCC_DEFAULT_MODIFIED, scc.reference())
                .advise(text!(
                    "SCC {} has changed since the pod was created. Undo that, unless the workload works with it.",
                    scc.name()
                ))
                .command(Command::on("edit", scc.reference())),
        }
    }

    fn explain_exemption(&self, draft: Draft) -> Draft {
        let (label, namespace) = (Text::from(RUN_LEVEL), Ref::new(Kind::Namespace, "", self.next.subject.namespace));
        match self.to {
            Some(_) => draft
                .remark(text!("Its pod was created while SCCs did not apply, as under the label {}.", label))
                .advise("Restart it at a time of your choosing, and grant it another SCC if it does not work under this one."),
            None => draft
                .remark(text!("The label {} of its namespace turns SCC admission off.", label))
                .advise("The label is meant for the platform's first components. Remove it, unless OpenShift set it.")
                .command(Command::on("label", namespace).arg(text!("{}-", label))),
        }
    }
}

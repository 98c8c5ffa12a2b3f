use crate::checks::framework::prelude::*;
use crate::control_plane::admission::scc::provider::UID_RANGE;
use crate::control_plane::admission::scc::shipped::{edits, shipped};
use crate::control_plane::admission::scc::{RUN_LEVEL, Verdict};
use crate::diagnosis::comparison::revision;
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::scc_effects::{Effect, effects};
use crate::diagnosis::scc_review::{Review, SCC_KINDS, SccReviewer};

pub(crate) const CHECK: Check = Check {
    id: CheckId::SCC_WILL_CHANGE,
    severity: Severity::Medium,
    reads: Reads::needs(&[Kind::WORKLOADS, &[Kind::SecurityContextConstraints], &[Kind::Pod]]).uses(SCC_KINDS),
    manual: Manual {
        finds: "A workload's next pod would get another SCC or UID than its running ones have, although its template \
                is the same. It is `high` if the UID or `fsGroup` changes and it has a claim, `medium` if either \
                changes or it gets a read-only root or must run as non-root without a UID, and otherwise `low`.",
        why: "An SCC is chosen only when a pod is made. After a new SCC, grant or range, the workload runs on until a \
              drain or upgrade restarts it, and then cannot write where it did.",
        expected: "A workload's next pod gets the SCC and UID that its pods have now.",
        fix: "Pin the workload with the annotation `openshift.io/required-scc`, or undo what changed.",
        limits: "Pods that an operator creates itself are not judged, as its own rights count too. In a dump without \
                 all grants, such as a must-gather, only those that it holds or that pods show are known. Containers \
                 that a webhook injects are taken from the newest pod.",
    },
    run,
};

/// A running pod, and what admission would make of its successor.
struct Change<'s, 'a> {
    cx: &'s Context<'a>,
    sccs: &'s SccReviewer<'a>,
    next: &'s NextPod<'a>,
    review: &'s Review<'a>,
    pod: &'a Pod,
    /// `None` in a namespace that is exempt.
    to: Option<&'a Scc>,
    effects: Vec<Effect>,
}

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let Some(sccs) = cx.analysis().scc_reviewer() else {
        return cx.skip("Not all of the cluster's SCCs were collected.");
    };
    cx.next_pods().filter(|next| next.workload.is_some()).filter_map(|next| judge(cx, sccs, &next)).collect()
}

fn judge<'a>(cx: &Context<'a>, sccs: &SccReviewer<'a>, next: &NextPod<'a>) -> Option<Draft> {
    let is_applied = next.workload.is_some_and(Workload::is_from_manifest);
    let newest = next.current.or(next.replaced.first().copied().filter(|_| is_applied))?;
    let review = next.scc_review(cx);
    let Some((review, verdict)) = review.as_ref().and_then(|review| Some((review, review.certain()?))) else {
        cx.pass_over(next.subject);
        return None;
    };
    let (to, filled) = match verdict {
        Verdict::Admitted(scc, filled) => (Some(*scc), &**filled),
        Verdict::Exempt => (None, next.spec),
        Verdict::Refused(_) => return None,
    };
    let alike = next.replaced.iter().copied().filter(|pod| pod.is_active() && revision(pod) == revision(newest));
    let mut changes = alike.chain([newest]).filter_map(|pod| {
        let change = Change { cx, sccs, next, review, pod, to, effects: effects(&pod.spec, filled, next.spec) };
        change.is_real().then_some(change)
    });
    changes.next().map(|change| change.draft())
}

impl Change<'_, '_> {
    fn is_real(&self) -> bool {
        match (self.pod.scc(), self.to) {
            (Some(from), Some(to)) if from == to.name() => {
                self.effects.iter().any(|effect| self.is_of_same_scc(to, *effect))
            }
            // The platform starts its first pods before admission is up.
            (None, to) => {
                to.is_some() && !self.pod.metadata.uid.is_empty() && !is_platform_namespace(self.next.subject.namespace)
            }
            _ => true,
        }
    }

    /// Under one SCC a webhook may be what sets the pod apart, unless the SCC would not pass the pod's value any more.
    fn is_of_same_scc(&self, scc: &Scc, effect: Effect) -> bool {
        let range = || self.sccs.provider(scc, &self.review.request).and_then(|provider| provider.uids());
        match effect {
            // An SCC takes both the UID and the fsGroup from the start of the range.
            Effect::Uid(before, Some(_)) => {
                before == self.pod.spec.security_context.fs_group
                    || !before.zip(range()).is_some_and(|(uid, range)| range.contains(uid))
            }
            Effect::Uid(_, None) => {
                edits(scc).iter().any(|edit| edit.field == "runAsUser")
                    || (shipped(scc.name()).is_none() && scc.metadata.generation > 1)
            }
            Effect::ReadOnlyRoot | Effect::NonRootWithoutUid => true,
            _ => false,
        }
    }

    fn draft(&self) -> Draft {
        let name = |scc: Option<&str>| scc.map_or("no SCC".into(), |name| text!("SCC {}", name));
        let (from, to) = (self.pod.scc(), self.to.map(Scc::name));
        let listed = list_some(&self.effects, 4);
        let (cause, message) = if from == to {
            let message = text!("Under {}, its next pod will get {}.", name(to), listed);
            (text!("{} no longer gives pods what it did", name(to)), message)
        } else {
            let with = (!listed.is_empty()).then(|| text!(", and with it {}", listed));
            let message = text!("Its pods run under {}. The next will get {}{}.", name(from), name(to), with);
            (text!("pods will get {} in place of {}", name(to), name(from)), message)
        };
        let has_claim = self.pod.spec.volumes.iter().any(|volume| volume.source.r#type == CLAIM);
        let severity = match self.effects.first() {
            _ if has_claim && self.effects.iter().any(|effect| effect.concerns_files()) => Severity::High,
            Some(effect) if effect.is_serious() => Severity::Medium,
            _ => Severity::Low,
        };
        let draft = Draft::new(self.next.subject, cause, message)
            .severity(severity)
            .evidence("pod", self.pod.reference().name)
            .evidence("service account", self.review.request.account)
            .related(self.to.map(Resource::reference))
            .verify(
                Command::get(self.pod.reference())
                    .columns(r"SCC:.metadata.annotations.openshift\.io/scc,UID:..runAsUser")
                    .words("--ignore-not-found"),
            );
        match (from, self.to) {
            (Some(from), Some(_)) if self.is_by_manifest(from) => draft
                .remark("That comes from what its manifest changes: the security context, the service account or the required SCC.")
                .advise("If that is not meant, or the files on its volumes would be closed to it, put that part of the manifest back."),
            (Some(from), Some(to)) if from == to.name() => self.explain_same(draft, to),
            (Some(from), Some(to)) => self.explain_switch(draft, from, to),
            _ => self.explain_exemption(draft),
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
        self.next.current.is_none()
            && (request.required.is_some()
                || self.pod.spec.account() != request.account
                || self.sccs.get(from).is_some_and(differs))
    }

    fn explain_switch(&self, draft: Draft, from: &str, to: &Scc) -> Draft {
        let (request, workload) = (self.review.final_request(), self.next.workload);
        let if_not = "If it works under the new one, restart it at a time of your choosing.";
        let Some(former) = self.sccs.get(from) else {
            return draft
                .remark(text!("SCC {} no longer exists.", from))
                .advise(if_not)
                .advise("Otherwise restore the SCC from whatever installed it.");
        };
        if request.required.is_some() {
            return draft.remark("Its template requires that SCC, which releases before 4.14 ignored.").advise(if_not);
        }
        if let Err(rejections) = self.sccs.apply(former, &request) {
            return (draft.remark(text!("SCC {} now rejects {}.", from, list_some(rejections, 3))))
                .caused_by(CheckId::SCC_DEFAULT_MODIFIED, former.reference())
                .advise(if_not)
                .advise(text!("Otherwise undo the change to SCC {}, or to the namespace's ranges.", from));
        }
        if !self.sccs.allows(&self.review.usable, from) {
            let draft = draft.remark(text!("Its service account may no longer use SCC {}.", from)).advise(if_not);
            return match request.account {
                "default" => draft
                    .advise(text!("Otherwise give it a service account of its own, and grant that the SCC {}.", from)),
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
        for edited in [to, former].into_iter().filter(|scc| !edits(scc).is_empty()) {
            draft = draft.caused_by(CheckId::SCC_DEFAULT_MODIFIED, edited.reference());
        }
        let draft = draft.advise(if_not).advise("Otherwise keep what it has.").require_scc(self.cx, workload, from);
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
                .because(text!("the UID range of namespace {} has changed", namespace.reference().name_text()), "The range no longer starts at its pods' UID.")
                .evidence("range", namespace.metadata.annotations.get(UID_RANGE))
                .advise(text!(
                    "Put the earlier range back into the annotation {}, unless another namespace has it. Otherwise give the files on its volumes to the new UID when you restart it.",
                    Text::from(UID_RANGE)
                ))
                .command(Command::on("edit", namespace.reference())),
            None => draft
                .caused_by(CheckId::SCC_DEFAULT_MODIFIED, scc.reference())
                .advise(text!("SCC {} has changed since the pod was made. Undo that, unless the workload works with it.", scc.name()))
                .command(Command::on("edit", scc.reference())),
        }
    }

    fn explain_exemption(&self, draft: Draft) -> Draft {
        let (label, namespace) = (Text::from(RUN_LEVEL), Ref::new(Kind::Namespace, "", self.next.subject.namespace));
        match self.to {
            Some(_) => draft
                .remark(text!("Its pod was made while SCCs did not apply, as under the label {}.", label))
                .advise("Restart it at a time of your choosing, and grant it another SCC if it does not work under this one."),
            None => draft
                .remark(text!("The label {} of its namespace turns SCC admission off.", label))
                .advise("The label is meant for the platform's first components. Remove it, unless OpenShift set it.")
                .command(Command::on("label", namespace).arg(text!("{}-", label))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(edits: &[(&str, &str)], (scc, spec): (&str, &str), more: &[&str]) -> TestCluster {
        let set = running_set("db", "serviceAccountName: app, containers: [{name: app}]");
        let pod = pod_under(scc, "db-0", &format!("spec: {{serviceAccountName: app, {spec}}}, {READY}"));
        openshift(edits, &[&[&*set, &pod], more].concat())
    }

    #[test]
    fn a_grant_that_comes_or_goes_changes_the_next_pod() {
        let (restricted, anyuid, granted) = (("restricted-v2", RESTRICTED), ("anyuid", ANYUID), grant("anyuid", "app"));
        assert!(
            cluster(&[], restricted, &[]).drafts(&CHECK).is_empty()
                && cluster(&[], anyuid, &[&granted]).drafts(&CHECK).is_empty()
        );
        let gained = &cluster(&[], restricted, &[&granted]).drafts(&CHECK)[0];
        assert!(gained.message.contains("the image's UID in place of UID 5000"), "{gained:#?}");
        assert!(gained.fix.to_string().contains(r#"{"openshift.io/required-scc":"restricted-v2"}"#));
        let lost = cluster(&[], anyuid, &[]);
        assert!(lost.drafts(&CHECK)[0].fix.to_string().ends_with("add-scc-to-user anyuid -z app -n shop"));
        assert!(lost.partial(Kind::RoleBinding).drafts(&CHECK).is_empty(), "the pod shows the grant");
    }

    #[test]
    fn another_uid_under_the_same_scc_counts_only_if_the_scc_or_range_has_changed() {
        let with_uid = |uid| RESTRICTED.replace("runAsUser: 5000", &format!("runAsUser: {uid}"));
        assert_eq!(
            summary(&cluster(&[], ("restricted-v2", &with_uid(9000)), &[]), &CHECK),
            ["db: the UID range of namespace shop has changed"]
        );
        assert!(cluster(&[], ("restricted-v2", &with_uid(5099)), &[]).drafts(&CHECK).is_empty());
        let edited = cluster(&[("restricted-v2", "runAsUser: {type: RunAsAny}")], ("restricted-v2", RESTRICTED), &[]);
        assert!(summary(&edited, &CHECK)[0].ends_with("<- scc-default-modified restricted-v2"));
    }

    #[test]
    fn a_range_that_has_grown_or_moved_under_a_sidecar_is_still_the_cause() {
        let grown = RESTRICTED.replace("5000", "5050");
        let sidecar = "containers: [{name: proxy, securityContext: {runAsUser: 1000009999}}, ";
        let moved = RESTRICTED.replace("5000", "1000000000").replace("containers: [", sidecar);
        for spec in [grown, moved] {
            assert_eq!(
                summary(&cluster(&[], ("restricted-v2", &spec), &[]), &CHECK),
                ["db: the UID range of namespace shop has changed"]
            );
        }
    }

    #[test]
    fn a_sidecar_that_needs_the_running_scc_is_no_change() {
        let spec =
            RESTRICTED.replace("containers: [", "containers: [{name: proxy, securityContext: {privileged: true}}, ");
        assert!(cluster(&[], ("privileged", &spec), &[&grant("privileged", "app")]).drafts(&CHECK).is_empty());
        assert_eq!(
            cluster(&[], ("privileged", RESTRICTED), &[&grant("privileged", "app")]).drafts(&CHECK)[0].severity,
            Some(Severity::Low)
        );
    }
}

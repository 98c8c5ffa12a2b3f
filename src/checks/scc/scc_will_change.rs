use super::change::Change;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::scc::Verdict;
use crate::control_plane::admission::scc::shipped::shipped;
use crate::diagnosis::comparison::revision;
use crate::diagnosis::next_pod::NextPod;
use crate::diagnosis::scc_effects::{Effect, effects};
use crate::diagnosis::scc_review::{SCC_KINDS, SccReviewer};

pub(crate) const CHECK: Check = Check {
    id: CheckId::SCC_WILL_CHANGE,
    severity: Severity::Medium,
    reads: Reads::needs(&[Kind::WORKLOADS, &[Kind::SecurityContextConstraints], &[Kind::Pod]]).uses(SCC_KINDS),
    manual: Manual {
        finds: "A workload's next pod would get a different SCC or UID than its running pods have, although its \
                template has not changed. The finding is `high` if the UID or `fsGroup` changes and the workload \
                mounts a PersistentVolumeClaim. It is `medium` if either of them changes without such a claim, if the \
                root filesystem becomes read-only, or if the pod must run as non-root but is given no UID. Otherwise \
                it is `low`.",
        why: "An SCC is chosen only when a pod is created. After a change to the SCCs, their grants or the namespace's \
              UID range, the workload keeps running until a drain or an upgrade restarts it. It may then be unable to \
              write to its own files.",
        expected: "A workload's next pod gets the SCC and UID that its pods have now.",
        fix: "Choose the SCC with the annotation `openshift.io/required-scc` on the pod template, or undo the change.",
        limits: "Pods that an operator creates directly are not checked, because the operator's own permissions also \
                 decide which SCC they get. A dump such as a must-gather does not hold all grants of SCCs, so the \
                 check knows only the grants that are in the dump or that running pods prove. Containers that a \
                 webhook injects are copied from the workload's newest pod.",
    },
    run,
};

/// What the pod has, beside what decides for the next one: the template, the namespace and the SCC.
const COLUMNS: &str = concat!(
    r"SCC:.metadata.annotations.openshift\.io/scc,REQUIRES:..openshift\.io/required-scc,UID:..runAsUser,",
    r"RANGE:..openshift\.io/sa\.scc\.uid-range,RUN_LEVEL:..openshift\.io/run-level,PRIORITY:.priority"
);

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let Some(sccs) = cx.analysis().scc_reviewer() else {
        return cx.skip("The input does not have all of the cluster's SCCs.");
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
        let change = Change { cx, sccs, next, review, pod, to, filled, effects: effects(&pod.spec, filled, next.spec) };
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
                self.cx.edited_scc(scc.name()).is_some_and(|all| all.edits.iter().any(|edit| edit.field == "runAsUser"))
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
            (text!("{} will give new pods a different security context", name(to)), message)
        } else {
            let with = (!listed.is_empty()).then(|| text!(", and with it {}", listed));
            let message = text!("Its pods run under {}. The next one will get {}{}.", name(from), name(to), with);
            (text!("pods will get {} in place of {}", name(to), name(from)), message)
        };
        let has_claim = self.pod.spec.volumes.iter().any(|volume| volume.source.r#type == CLAIM);
        let severity = match self.effects.first() {
            _ if has_claim && self.effects.iter().any(|effect| effect.concerns_files()) => Severity::High,
            Some(effect) if effect.is_serious() => Severity::Medium,
            _ => Severity::Low,
        };
        let namespace = Ref::new(Kind::Namespace, "", self.next.subject.namespace);
        let objects = [self.next.subject, namespace].into_iter().chain(self.to.map(Resource::reference));
        let draft = Draft::new(self.next.subject, cause, message)
            .severity(severity)
            .evidence("pod", self.pod.reference().name)
            .evidence("service account", self.review.request.account)
            .related(self.to.map(Resource::reference))
            .verify(
                objects
                    .fold(Command::get(self.pod.reference()), Command::and)
                    .columns(COLUMNS)
                    .words("--ignore-not-found"),
            );
        self.explain(draft)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control_plane::admission::pod_security::Level;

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
    fn no_restart_is_offered_that_is_known_to_fail() {
        let enforcing = "{kind: Namespace, metadata: {name: shop, uid: a, resourceVersion: '2', labels: {pod-security.kubernetes.io/enforce: restricted},
            annotations: {openshift.io/sa.scc.uid-range: 5000/100, openshift.io/sa.scc.mcs: 's0:c1,c2'}}}";
        let crashing = pod_under("anyuid", "db-1", &format!("spec: {{{ANYUID}}}, {CRASHING}"));
        for (more, is_offered) in [(enforcing, false), (&crashing, false), ("{kind: Node, metadata: a}", true)] {
            let drafts = cluster(&[], ("restricted-v2", RESTRICTED), &[&grant("anyuid", "app"), more]).drafts(&CHECK);
            assert_eq!(drafts[0].fix.to_string().contains("restart it at a time"), is_offered, "{drafts:#?}");
        }
        let mut assuming = cluster(&[], ("restricted-v2", RESTRICTED), &[&grant("anyuid", "app")]);
        assuming.settings.assumed_pod_security = Some(Level::Restricted);
        assert!(assuming.drafts(&CHECK)[0].fix.to_string().starts_with("Do not restart it"));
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

//! Words a refusal by SCC admission. Its fixes come in the order of what they give away: a change to the template, an
//! account that has the access already, and a new grant.

use itertools::Itertools;
use serde_json::json;

use super::denial_fix::Denied;
use super::scc_template_fix;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::pod_security::{ENFORCE_LABEL, LevelVersion};
use crate::control_plane::admission::scc::provider::MCS;
use crate::control_plane::admission::scc::shipped::names;
use crate::control_plane::admission::scc::validation::Rejection;
use crate::control_plane::admission::scc::{Request, SccDenial, Verdict};
use crate::diagnosis::refusal::pod_with_rejected;
use crate::diagnosis::scc_review::{Review, SccReviewer};
use crate::diagnosis::typos::likely_meant;

/// How many other accounts, or workloads of one, are tried, so that a crowded namespace costs no more than its size.
const MAX_TRIED: usize = 20;

impl<'a> Denied<'_, 'a> {
    pub(super) fn for_scc(&self, denial: &SccDenial<'a>) -> Option<Draft> {
        let (sccs, review) = (self.cx.analysis().scc_reviewer()?, self.scc_review?);
        let account = review.request.account;
        Some(match denial {
            SccDenial::RequiredMissing(name) => self.for_missing_scc(name),
            SccDenial::Annotation(key) => self.for_annotation(key)?,
            SccDenial::Broken(scc, field) => {
                let (name, field) = (scc.name(), Text::from(*field));
                let detail = text!(
                    "The SCC's {} is missing or invalid. While an SCC is invalid, admission refuses even pods that \
                     would not use it.",
                    field
                );
                let draft = (self.start)(text!("SCC {} is invalid", name), detail).related([scc.reference()]);
                let advice = text!("Set {} in SCC {}, or choose a strategy that does not need it.", field, name);
                (draft.caused_by(CheckId::SCC_DEFAULT_MODIFIED, scc.reference())).change_object(
                    scc.reference(),
                    &scc.metadata,
                    advice,
                    Command::on("edit", scc.reference()),
                )
            }
            SccDenial::NoneUsable(Some(required)) => {
                let detail =
                    text!("Its template requires that SCC, which ServiceAccount {} has not been granted.", account);
                let draft =
                    (self.start)(text!("the ServiceAccount may not use the required SCC {}", required.name()), detail);
                let advice = text!("If it does not need that SCC, remove the annotation {}.", Text::from(REQUIRED_SCC));
                self.with_access(self.change(draft, advice, |_| None), sccs, review, denial)
            }
            SccDenial::NoneUsable(None) => {
                let detail = text!("Neither ServiceAccount {} nor the workload's controller may use any SCC.", account);
                let draft = (self.start)("no SCC is granted to the ServiceAccount".into(), detail).advise(
                    "OpenShift grants restricted-v2, or before 4.11 restricted, to the group system:authenticated. \
                     Restore that, unless it was removed on purpose.",
                );
                self.with_access(draft, sccs, review, denial)
            }
            SccDenial::Rejected(nearest, rejections) => {
                let draft = self.describe_rejections(nearest, rejections, account);
                match edited_away(self.cx, sccs, review) {
                    Some(edited) => draft
                        .remark(text!("The default SCC {} would admit it, had it not been edited.", edited.name()))
                        .caused_by(CheckId::SCC_DEFAULT_MODIFIED, edited.reference())
                        .advise(text!("Restore SCC {}.", edited.name()))
                        .command(Command::on("edit", edited.reference())),
                    None => self.with_access(self.without_fields(draft, rejections), sccs, review, denial),
                }
            }
        })
    }

    fn describe_rejections(&self, nearest: &Scc, rejections: &[Rejection], account: &str) -> Draft {
        let fields = rejections.iter().map(|each| each.field).sorted().dedup().collect_vec();
        let injected =
            rejections.iter().filter(|each| !each.container.is_empty()).find_map(|each| self.injected(&each.container));
        let detail = text!(
            "Of the SCCs that ServiceAccount {} may use, {} comes closest to admitting it, but rejects {}.{}",
            account,
            nearest.name(),
            list_some(rejections, 6),
            injected
        );
        (self.start)(text!("no SCC allows {}", pod_with_rejected(fields.iter().copied().map(Text::from))), detail)
            .with_faults(fields)
            .evidence("closest SCC", nearest.name())
    }

    fn without_fields(&self, draft: Draft, rejections: &[Rejection]) -> Draft {
        let is_injected = |each: &Rejection| !each.container.is_empty() && self.injected(&each.container).is_some();
        let (injected, own): (Vec<_>, Vec<_>) = rejections.iter().cloned().partition(is_injected);
        if !injected.is_empty() {
            let advice = text!(
                "If the injected container does not need these settings, have its injector {}.",
                scc_template_fix::changes(&injected)
            );
            let draft = draft.advise(advice);
            return if own.is_empty() {
                draft
            } else {
                self.without_fields(draft.advise("The template has to change as well."), &own)
            };
        }
        let sets_ids = rejections.iter().any(|each| matches!(each.field, "runAsUser" | "fsGroup"));
        let caution = sets_ids
            .then_some(" OpenShift then assigns IDs, which the image and the files on its volumes must work with.");
        let advice = text!(
            "If it does not need these settings, {}.{}",
            scc_template_fix::changes(rejections),
            caution.map(Text::from)
        );
        self.change(draft, advice, |workload| {
            Some(patch_spec(workload, scc_template_fix::patch(workload.template, rejections)?))
        })
    }

    fn with_access(
        &self,
        mut draft: Draft,
        sccs: &SccReviewer<'a>,
        review: &Review<'a>,
        denial: &SccDenial<'a>,
    ) -> Draft {
        if let Some((sibling, scc)) = self.sibling(sccs, review) {
            let other = sibling.template.spec.account();
            let advice = text!(
                "Otherwise, if it may have that ServiceAccount's other permissions too, run it as ServiceAccount {}, \
                 as {} {} does. SCC {} then admits it.",
                other,
                sibling.kind(),
                sibling.metadata().name,
                scc.name()
            );
            draft = self.change(draft.related([sibling.reference()]), advice, |workload| Some(run_as(workload, other)));
        }
        let request = review.final_request();
        let admits =
            |scc: &&Scc| request.required.is_none_or(|only| only == scc.name()) && sccs.apply(scc, &request).is_ok();
        // Another SCC than the one that its pods have could give the next ones another UID.
        let in_use = self.next.current.and_then(|pod| {
            let scc = sccs.get(pod.scc()?).filter(|scc| !sccs.allows(&review.usable, scc.name()))?;
            let passes = |spec| sccs.apply(scc, &Request { spec, ..request }).is_ok();
            (request.required.is_none_or(|only| only == scc.name()) && passes(self.next.spec) && passes(&pod.spec))
                .then_some(scc)
        });
        let required = || request.required.and_then(|name| sccs.get(name)).filter(admits);
        let (scc, why) = match (in_use, sccs.least_grant(&request, denial).or_else(required)) {
            (Some(scc), _) => (scc, "which its running pods have but it may no longer use"),
            (_, Some(scc)) if request.required.is_some() => (scc, "which it requires"),
            (_, Some(scc)) => (scc, "the most restrictive default one that admits it"),
            _ if request.required.is_some() => {
                return draft.advise(
                    "The SCC that it requires does not admit it, so no grant helps while it has that annotation.",
                );
            }
            _ => return draft.advise("Otherwise it needs a custom SCC, because no default one admits it."),
        };
        let draft = self.grant(draft, sccs, review, scc, why);
        let policy =
            LevelVersion::of_namespace(self.cx.inventory, request.namespace, self.cx.settings.assumed_pod_security);
        match policy.zip(sccs.apply(scc, &request).ok()) {
            Some((policy, filled)) if !policy.violations(request.annotations, &filled).is_empty() => draft.advise(text!(
                "Under that SCC it would still fail Pod Security {}, so the namespace's label {} must be lowered too, \
                 unless OpenShift's label synchronisation does that.",
                policy.level,
                Text::from(ENFORCE_LABEL)
            )),
            _ => draft,
        }
    }

    fn grant(&self, draft: Draft, sccs: &SccReviewer<'a>, review: &Review<'a>, scc: &Scc, why: &'static str) -> Draft {
        let (subject, account) = (self.next.subject, review.request.account);
        let (namespace, name, why) = (subject.namespace, scc.name(), Text::from(why));
        // Those that are refused as well are likely to be parts of one product that lacks its grant.
        let does_without = |other: &Workload<'a>| {
            let review = self.cx.next_pod(other.reference(), *other).scc_review(self.cx);
            other.reference() != subject && review.is_some_and(|review| !matches!(review.verdict, Verdict::Refused(_)))
        };
        if account != "default" && !sccs.workloads_of(namespace, account).iter().take(MAX_TRIED).any(does_without) {
            let advice = text!("Otherwise grant its ServiceAccount the SCC {}, {}.", name, why);
            return draft.advise(advice).command(Command::grant_scc(name, namespace, account));
        }
        let is_free =
            |own: &String| self.cx.inventory.object(Kind::ServiceAccount, namespace, own).is_none() && own != account;
        let own = Some(subject.name.to_owned()).filter(is_free).unwrap_or_else(|| format!("{}-scc", subject.name));
        let advice = text!(
            "Otherwise give it a ServiceAccount of its own, and grant that the SCC {}, {}. A grant to {} would reach \
             the other pods that run as it.",
            name,
            why,
            account
        );
        let draft = draft
            .advise(advice)
            .command(Command::create_account(namespace, &own))
            .command(Command::grant_scc(name, namespace, &own));
        let advice = text!(
            "Give the new ServiceAccount whichever roles and pull secrets of {} the workload needs, and set \
             serviceAccountName to it.",
            account
        );
        self.change(draft, advice, |workload| Some(run_as(workload, &own)))
    }

    /// A workload of the namespace that runs under an account with which this one would be admitted.
    fn sibling(&self, sccs: &SccReviewer<'a>, review: &Review<'a>) -> Option<(Workload<'a>, &'a Scc)> {
        let others = sccs
            .accounts_in(self.next.subject.namespace)
            .filter(|(name, _)| ![review.request.account, "default"].contains(name));
        let admitting = others.take(MAX_TRIED).filter_map(|(account, workloads)| {
            let running = workloads.iter().take(MAX_TRIED).find(|each| each.replicas().updated > 0)?;
            let Verdict::Admitted(scc, _) = sccs.review_as(self.next, account)?.verdict else { return None };
            Some((*running, scc))
        });
        admitting.min_by_key(|(_, scc)| scc.allow_privileged_container)
    }

    fn for_missing_scc(&self, name: &str) -> Draft {
        let absence = self.cx.absence(Kind::SecurityContextConstraints, "").unwrap_or(Absence::Presumed);
        let named = text!("the required SCC {}", name);
        let draft =
            (self.start)(text!("{} {}", named, Text::from(absence.phrase())), Text::default()).with_faults([named]);
        if let Some(meant) = likely_meant(name, self.cx.all::<Scc>().map(Scc::name)) {
            return draft.remark(text!("The name looks like a typo for {}.", meant)).require_scc(
                self.cx,
                self.next.workload,
                meant,
            );
        }
        let advice =
            text!("Restore the SCC from whatever installs it, or remove the annotation {}.", Text::from(REQUIRED_SCC));
        self.change(draft, advice, |_| None)
    }

    fn for_annotation(&self, key: &'static str) -> Option<Draft> {
        let namespace = self.cx.inventory.get::<Namespace>("", self.next.subject.namespace)?;
        let annotations = &namespace.metadata.annotations;
        let state = Text::from(if annotations.has(key) { "malformed" } else { "missing" });
        let cause = text!("the annotation {} of the namespace is {}", Text::from(key), state);
        let draft = (self.start)(
            cause,
            "SCC admission takes the pod's UID, groups or SELinux level from that annotation.".into(),
        )
        .evidence("annotation", annotations.get(key))
        .related([namespace.reference()]);
        let edit = Command::on("edit", namespace.reference());
        Some(match key {
            _ if !annotations.has(UID_RANGE) => draft
                .advise("The cluster-policy-controller annotates every namespace that has no range. Its log shows why it \
                     has not annotated this one.")
                .command(Command::fixed("kubectl logs -n openshift-kube-controller-manager -l app=kube-controller-manager -c cluster-policy-controller --tail=50")),
            MCS => draft.advise("Restore the SELinux level that its pods have had, in the form s0:cA,cB.").command(edit),
            _ => draft.advise("Write the range that its pods have had as START/SIZE. A different range would change their UIDs and \
                 groups.").command(edit),
        })
    }
}

/// A usable default SCC that admits the pod as it is shipped.
fn edited_away<'a>(cx: &Context<'a>, sccs: &SccReviewer<'a>, review: &Review<'a>) -> Option<&'a Scc> {
    let request = review.final_request();
    let defaults = names().filter_map(|name| cx.inventory.get::<Scc>("", name));
    defaults
        .filter(|scc| sccs.allows(&review.usable, scc.name()) && request.required.is_none_or(|only| only == scc.name()))
        .find(|scc| cx.edited_scc(scc.name()).is_some_and(|edited| sccs.apply(&edited.restored, &request).is_ok()))
}

fn run_as(workload: Workload<'_>, account: &str) -> Command {
    Command::on("patch", workload.reference())
        .merge_patch(&at_pod_spec(workload, json!({"serviceAccountName": account})))
}

#[cfg(test)]
mod tests {
    use super::super::admission_will_refuse::CHECK;
    use crate::checks::framework::prelude::*;

    const ROOT: &str = "containers: [{name: app, securityContext: {runAsUser: 0}}]";

    fn commands(cluster: &TestCluster) -> Vec<String> {
        let fix = cluster.outcome(&CHECK).drafts[0].fix.to_string();
        fix.lines().filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
    }

    #[test]
    fn each_field_is_refused_until_the_least_scc_is_granted() {
        for (spec, fields, least) in [
            (ROOT, "runAsUser", "anyuid"),
            (
                "securityContext: {runAsUser: 1001, fsGroup: 1001}, containers: [{name: app}]",
                "fsGroup, runAsUser",
                "nonroot-v2",
            ),
            (
                "hostNetwork: true, containers: [{name: app, ports: [{containerPort: 80}]}]",
                "hostNetwork, hostPort",
                "hostnetwork-v2",
            ),
            ("volumes: [{name: v, nfs: {}}]", "volumes", "hostmount-anyuid"),
            ("hostPID: true", "hostPID", "hostaccess"),
            (
                "containers: [{name: app, securityContext: {allowPrivilegeEscalation: true}}]",
                "allowPrivilegeEscalation",
                "restricted",
            ),
            (
                "containers: [{name: app, securityContext: {capabilities: {add: [NET_ADMIN]}}}]",
                "capabilities",
                "privileged",
            ),
            ("securityContext: {seLinuxOptions: {type: spc_t}}", "seLinuxOptions", "hostmount-anyuid-v2"),
            ("securityContext: {seccompProfile: {type: Unconfined}}", "seccompProfile", "privileged"),
            ("securityContext: {sysctls: [{name: net.core.somaxconn}]}", "sysctls", "privileged"),
        ] {
            let set = running_set("db", &format!("serviceAccountName: app, {spec}"));
            let refusing = openshift(&[], &[&set]);
            assert_eq!(summary(&refusing, &CHECK), [format!("db: no SCC allows the pod (rejected fields: {fields})")]);
            assert_eq!(
                commands(&refusing).pop().unwrap(),
                format!("oc adm policy add-scc-to-user {least} -z app -n shop")
            );
            assert!(openshift(&[], &[&set, &grant(least, "app")]).drafts(&CHECK).is_empty(), "{spec}");
        }
    }

    #[test]
    fn the_template_comes_before_a_sibling_and_a_grant_which_never_goes_to_default() {
        let sibling = running_set("queue", &format!("serviceAccountName: app, {ROOT}"));
        let commands = commands(&openshift(&[], &[&running_set("db", ROOT), &sibling, &grant("anyuid", "app")]));
        let expected = [
            r#""runAsUser":null"#,
            r#""serviceAccountName":"app""#,
            "serviceaccount db",
            "-z db",
            r#""serviceAccountName":"db""#,
        ];
        assert!(
            commands.len() == 5 && commands.iter().zip(expected).all(|(command, part)| command.contains(part)),
            "{commands:#?}"
        );
    }

    #[test]
    fn a_fixed_uid_is_removed_at_both_levels_and_no_user_namespace_is_advised() {
        let spec = "securityContext: {runAsUser: 1001, fsGroup: 1001}, containers: [{name: app, securityContext: {runAsUser: 1001}}]";
        let for_all = grant_to_group("restricted-v3", "system:authenticated");
        let commands = commands(&openshift(&[], &[&running_set("db", spec), &for_all]));
        assert!(commands[0].contains(r#""securityContext":{"fsGroup":null,"runAsUser":null}"#), "{commands:#?}");
    }

    #[test]
    fn a_release_before_4_14_ignores_the_required_scc() {
        let set = "{kind: StatefulSet, metadata: db, spec: {template: {metadata: {annotations: {openshift.io/required-scc: gone}}}}}";
        for (version, findings) in [("v1.26.0", 0), ("v1.27.0", 1)] {
            let node = format!("{{kind: Node, metadata: a, status: {{nodeInfo: {{kubeletVersion: {version}}}}}}}");
            let check =
                Check { reads: Reads::needs(&[&[Kind::StatefulSet, Kind::Node]]).uses(CHECK.reads.uses), ..CHECK };
            assert_eq!(openshift(&[], &[set, &node]).drafts(&check).len(), findings);
        }
    }

    #[test]
    fn a_sidecar_is_refused_with_its_template_and_gets_back_the_scc_that_it_had() {
        let spec = ANYUID.replace("containers: [", "containers: [{name: proxy, securityContext: {runAsUser: 1337}}, ");
        let pod = pod_under("anyuid", "db-0", &format!("spec: {{{spec}}}, {READY}"));
        for (context, fields) in [("{}", "runAsUser"), ("{fsGroup: 1337}", "fsGroup, runAsUser")] {
            let set = running_set(
                "db",
                &format!("serviceAccountName: app, securityContext: {context}, containers: [{{name: app}}]"),
            );
            let cluster = openshift(&[], &[&set, &pod]);
            assert_eq!(summary(&cluster, &CHECK), [format!("db: no SCC allows the pod (rejected fields: {fields})")]);
            assert!(commands(&cluster).pop().unwrap().contains("anyuid -z app"));
        }
    }

    #[test]
    fn a_missing_grant_proves_nothing_without_all_the_bindings() {
        let cluster = openshift(&[], &[&running_set("db", ROOT)]).partial(Kind::RoleBinding);
        assert!(cluster.drafts(&CHECK).is_empty() && passed_over(&cluster, &CHECK) == ["db"]);
        let shown = pod_under("anyuid", "db-0", &format!("spec: {{{ROOT}}}, {READY}"));
        let cluster = openshift(&[], &[&running_set("db", ROOT), &shown]);
        assert!(commands(&cluster).iter().any(|command| command.contains("anyuid -z")));
        let cluster = cluster.partial(Kind::RoleBinding);
        assert!(cluster.drafts(&CHECK).is_empty() && passed_over(&cluster, &CHECK).is_empty());
    }

    #[test]
    fn an_invalid_or_edited_scc_is_the_cause() {
        let set = running_set("db", "containers: [{name: app, securityContext: {readOnlyRootFilesystem: false}}]");
        let broken = "{kind: SecurityContextConstraints, metadata: fixed, runAsUser: {type: MustRunAs}}";
        assert_eq!(
            summary(&openshift(&[], &[&set, broken]), &CHECK),
            ["db: SCC fixed is invalid <- scc-default-modified fixed"]
        );
        assert_eq!(
            summary(&openshift(&[("restricted-v2", "readOnlyRootFilesystem: true")], &[&set]), &CHECK),
            [
                "db: no SCC allows the pod (rejected fields: readOnlyRootFilesystem) <- scc-default-modified restricted-v2"
            ]
        );
        assert!(openshift(&[], &[&set]).drafts(&CHECK).is_empty());
    }

    #[test]
    fn pod_security_judges_what_the_next_scc_fills_in() {
        let enforcing = "{kind: Namespace, metadata: {name: shop, uid: a, resourceVersion: '2', labels: {pod-security.kubernetes.io/enforce: restricted},
            annotations: {openshift.io/sa.scc.uid-range: 5000/100, openshift.io/sa.scc.mcs: 's0:c1,c2'}}}";
        let set = running_set("db", "serviceAccountName: app, containers: [{name: app}]");
        let pod = pod_under("restricted-v2", "db-0", &format!("spec: {{{RESTRICTED}}}, {READY}"));
        assert!(openshift(&[], &[enforcing, &set, &pod]).drafts(&CHECK).is_empty());
        let drafts = openshift(&[], &[enforcing, &set, &pod, &grant("anyuid", "app")]).drafts(&CHECK);
        assert!(
            drafts[0].cause.starts_with("Pod Security restricted") && drafts[0].message.contains("anyuid"),
            "{drafts:#?}"
        );
    }
}

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{olm_catalog, olm_install, olm_resolution};
use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::SUBSCRIPTION_FAILED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Subscription, Kind::ClusterServiceVersion]])
        .uses(&[Kind::InstallPlan, Kind::CatalogSource, Kind::OperatorGroup, Kind::Deployment, Kind::Pod, Kind::Node])
        .events(Outage::EVENTS),
    manual: Manual {
        finds: "The Operator Lifecycle Manager (OLM) cannot resolve, install or upgrade an operator. Each failed \
                installation is reported once, on its Subscription, or on the ClusterServiceVersion if there is no \
                Subscription. If any of several Subscriptions may be at fault, it is reported on the InstallPlan or \
                the namespace that they share. The finding is `medium` if the operator is installed and only its \
                updates fail. A fault that OLM may still resolve by itself is reported after 5 to 15 minutes.",
        why: "The operator is missing, broken or gets no fixes. OLM resolves a namespace as a whole, so one failing \
              Subscription also stops the updates of all others there.",
        expected: "Every Subscription has installed the version that it resolves to, or waits for approval.",
        fix: "Correct the cause that the finding names: the package, channel or catalog, a ClusterServiceVersion that \
              was left behind, the namespace's OperatorGroups, the InstallPlan, or the operator's pods.",
        limits: "An InstallPlan that waits for manual approval is not reported. A Subscription that is only held up by \
                 another one's failure is named in that finding, and gets none of its own. The check reads neither the \
                 contents of catalogs nor the copies of a ClusterServiceVersion that OLM puts in other namespaces.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    if !cx.has_field("Subscription", "operator installs were not checked") {
        return cx.skip("Take a new snapshot to run this check.");
    }
    let subscriptions: Vec<_> = cx.all::<Subscription>().filter(|each| !each.metadata.is_terminating()).collect();
    let named: HashSet<_> =
        subscriptions.iter().flat_map(|each| versions_of(cx, each)).map(Resource::reference).collect();
    let unnamed = cx.all::<ClusterServiceVersion>().filter(|version| !named.contains(&version.reference()));
    let mut unnamed = unnamed.into_group_map_by(|version| operator_of(version));
    let mut drafts = Vec::new();
    for neighbours in subscriptions.chunk_by(|a, b| a.metadata.namespace == b.metadata.namespace) {
        // In the order of OLM's steps, since one that fails stops those after it.
        let shared = [
            olm_resolution::failures(cx, neighbours),
            olm_install::failed_unpackings(cx, neighbours),
            olm_install::failed_plans(cx, neighbours),
        ];
        let mut own: HashMap<_, Vec<_>> = HashMap::new();
        for draft in shared.into_iter().flatten() {
            if draft.subject.kind == Kind::Subscription.name() {
                own.entry(draft.subject.name.clone()).or_default().push(draft);
            } else {
                drafts.push(draft);
            }
        }
        for subscription in neighbours {
            let mut versions = versions_of(cx, subscription);
            // An upgrade that is stuck leaves a chain of versions, of which the Subscription names only the last.
            versions
                .extend(versions.first().and_then(|version| unnamed.remove(&operator_of(version))).unwrap_or_default());
            let faults = own.remove(subscription.metadata.name.as_str()).unwrap_or_default();
            drafts.extend(judge(cx, subscription, versions, faults));
        }
    }
    let blamed: HashSet<_> = drafts.iter().flat_map(|draft| &draft.related).map(|related| related.as_ref()).collect();
    let unsubscribed = unnamed.into_values().filter_map(|mut versions| {
        versions.retain(|version| !blamed.contains(&version.reference()));
        olm_install::failed_versions(cx, None, &versions)
    });
    let unsubscribed = unsubscribed.collect_vec();
    drafts.extend(unsubscribed);
    drafts
}

fn operator_of(version: &ClusterServiceVersion) -> (&str, &str) {
    (&version.metadata.namespace, ClusterServiceVersion::operator_in(&version.metadata.name))
}

/// The one that it works towards comes first.
fn versions_of<'a>(cx: &Context<'a>, subscription: &Subscription) -> Vec<&'a ClusterServiceVersion> {
    let names = [&subscription.status.current_csv, &subscription.status.installed_csv];
    names.iter().dedup().filter_map(|name| cx.inventory.get(&subscription.metadata.namespace, name)).collect()
}

/// `faults` are those of the shared steps that are its own.
fn judge<'a>(
    cx: &Context<'a>,
    subscription: &'a Subscription,
    mut versions: Vec<&'a ClusterServiceVersion>,
    faults: Vec<Draft>,
) -> Option<Draft> {
    let (subject, spec) = (subscription.reference(), &subscription.spec);
    if faults.is_empty() && olm_install::has_failed_plan(cx, subscription) {
        // The shared plan has stopped before it made all that the new version requires.
        versions.retain(|version| {
            version.status.phase != "Pending" || version.metadata.name == subscription.status.installed_csv
        });
    }
    let broken = olm_install::failed_versions(cx, Some(subject), &versions);
    let breakage =
        broken.as_ref().filter(|draft| !draft.is_pending).map(|draft| (draft.message.clone(), draft.severity));
    let later = [broken, olm_catalog::failure(cx, subscription), olm_install::stall(cx, subscription)];
    let mut draft = faults
        .into_iter()
        .chain(later.into_iter().flatten())
        .min_by_key(|draft| (draft.is_pending, draft.max_severity == Some(Severity::Low)))?;
    let by_state = if subscription.status.installed_csv.is_empty() { Severity::High } else { Severity::Medium };
    draft.severity = draft.severity.or(Some(by_state));
    if let Some((message, severity)) = breakage {
        draft.severity = draft.severity.max(severity);
        draft = if draft.message.starts_with(&*message) { draft } else { draft.evidence("other fault", message) };
    }
    Some(
        draft
            .evidence("package", &spec.name)
            .evidence("channel", &spec.channel)
            .evidence("catalog", (!spec.source.is_empty()).then(|| olm_catalog::of(subscription).path()))
            .evidence("installed", &subscription.status.installed_csv),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTLED: &str = "installedCSV: db.v1, currentCSV: db.v1";
    const UPGRADING: &str = "installedCSV: db.v1, currentCSV: db.v2, installPlanRef: {name: plan}";
    const FRESH: &str = "currentCSV: ''";
    const SEEN: &str = "type: CatalogSourcesUnhealthy, status: 'False'";
    const GROUP: &str = "{kind: OperatorGroup, metadata: one}";

    fn subscription(name: &str, status: &str, condition: &str) -> String {
        format!(
            "{{kind: Subscription, metadata: {name}, spec: {{name: {name}, channel: fast, source: index, sourceNamespace: shop}},
              status: {{{status}, conditions: [{{{condition}}}]}}}}"
        )
    }

    fn unresolved(message: &str) -> String {
        format!("type: ResolutionFailed, status: 'True', message: '{message}'")
    }

    fn version(name: &str, status: &str) -> String {
        format!("{{kind: ClusterServiceVersion, metadata: {name}, status: {{{status}}}}}")
    }

    fn catalog(state: &str) -> String {
        format!("{{kind: CatalogSource, metadata: index, status: {{connectionState: {{lastObservedState: {state}}}}}}}")
    }

    fn found(objects: &[&str]) -> Vec<String> {
        summary(&cluster_of(&[objects, &[GROUP, &catalog("READY")]].concat()), &CHECK)
    }

    #[test]
    fn names_why_resolution_fails_and_spares_the_neighbours() {
        let left = "clusterserviceversion db.v1 exists and is not referenced by a subscription";
        for (message, cause) in [
            (
                "no operators found in channel fast of package db in the catalog referenced by subscription db",
                "package db has no channel fast",
            ),
            (
                "no operators found in package db in the catalog referenced by subscription db",
                "CatalogSource shop/index has no package db",
            ),
            (
                "no operators found with name db.v0 in channel fast of package db in the catalog referenced by subscription db",
                "channel fast lacks the startingCSV db.v0",
            ),
            (
                &format!("subscription db requires index/shop/fast/db.v2, {left}"),
                "ClusterServiceVersion db.v1 was left behind",
            ),
            (
                &format!("subscription db exists, {}", left.replace("db.v1", "rival.v1")),
                "ClusterServiceVersion rival.v1 conflicts with the operator",
            ),
            (
                "subscription db exists, bundle db.v2 requires an operator with package: cache",
                "no catalog offers a dependency of db.v2",
            ),
            ("subscription db exists, and something new", "OLM cannot resolve the Subscription"),
        ] {
            let objects: [&str; 4] = [
                &subscription("db", FRESH, &unresolved(message)),
                &subscription("mail", "installedCSV: mail.v1", &unresolved(message)),
                &version("db.v1", "phase: Succeeded"),
                &version("rival.v1", "phase: Succeeded"),
            ];
            assert_eq!(found(&objects), [format!("db: {cause}")]);
        }
    }

    #[test]
    fn one_failed_install_is_one_finding() {
        let plan = "{kind: InstallPlan, metadata: plan, status: {phase: Failed}}";
        let failed = "type: InstallPlanFailed, status: 'True'";
        let objects: [&str; 7] = [
            &subscription("db", UPGRADING, failed),
            &subscription("mail", "installedCSV: mail.v1, installPlanRef: {name: plan}", failed),
            plan,
            &version("db.v1", "phase: Replacing"),
            &version("db.v2", "phase: Pending, reason: RequirementsNotMet"),
            &version("copy.v1", "phase: Failed, reason: Copied"),
            &version("{name: copy.v2, labels: {olm.copiedFrom: x}}", "phase: Failed"),
        ];
        assert_eq!(found(&objects), ["db: the InstallPlan for db has failed"]);
        assert_eq!(
            found(&[&version("db.v1", "phase: Failed, reason: OwnerConflict")]),
            ["db.v1: ClusterServiceVersion db.v1 cannot be installed: OwnerConflict"]
        );
        let unpacking = "type: BundleUnpackFailed, status: 'True'";
        let neighbours: [&str; 2] =
            [&subscription("db", FRESH, unpacking), &subscription("mail", "installedCSV: mail.v1", unpacking)];
        assert_eq!(found(&neighbours), ["db: OLM cannot unpack the bundle of db"]);
        let waiting = format!("{unpacking}}}, {{type: InstallPlanPending, status: 'True', reason: RequiresApproval");
        let bystanders = [&subscription("db", UPGRADING, &waiting), neighbours[1]];
        assert_eq!(found(&bystanders), ["shop: OLM cannot unpack an operator's bundle"]);
    }

    #[test]
    fn an_install_that_retries_goes_under_its_pods_fault() {
        let owner =
            "ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: db.v1}]";
        let retrying = "phase: Installing, reason: InstallWaiting, lastTransitionTime: NEW, conditions: [{phase: Failed, lastTransitionTime: OLD}]";
        let objects: [&str; 4] = [
            &subscription("db", SETTLED, SEEN),
            &version("db.v1", retrying),
            &format!("{{kind: Deployment, metadata: {{name: manager, {owner}}}}}"),
            &pod("manager-0", CRASHING).replace("StatefulSet", "Deployment"),
        ];
        assert_eq!(
            found(&objects),
            ["db: ClusterServiceVersion db.v1 cannot be installed: InstallWaiting <- pod-crashloop manager"]
        );
    }

    #[test]
    fn blames_the_catalog_or_the_operator_groups() {
        let only = |objects: &[&str]| summary(&cluster_of(objects), &CHECK);
        let waiting = subscription("db", FRESH, SEEN);
        let missing =
            "type: CatalogSourcesUnhealthy, status: 'True', message: targeted catalogsource shop/index missing";
        let unreachable =
            subscription("db", SETTLED, &unresolved("error using catalogsource shop/index: connection refused"));
        assert_eq!(only(&[&waiting, &catalog("READY")]), ["db: the namespace has no OperatorGroup"]);
        assert_eq!(found(&[&waiting, &GROUP.replace("one", "two")]), ["db: the namespace has several OperatorGroups"]);
        assert_eq!(found(&[&waiting]), ["db: the install of db makes no progress"]);
        assert_eq!(only(&[&subscription("db", SETTLED, missing)]), ["db: CatalogSource shop/index is missing"]);
        assert_eq!(
            only(&[&unreachable, &catalog("TRANSIENT_FAILURE")]),
            ["db: CatalogSource shop/index does not answer"]
        );
        assert_eq!(cluster_of(&[&unreachable, &catalog("READY")]).drafts(&CHECK)[0].severity, Some(Severity::Low));
    }

    #[test]
    fn what_is_deliberate_harmless_or_young_is_no_finding() {
        for (status, condition) in [
            (UPGRADING, "type: InstallPlanPending, status: 'True', reason: RequiresApproval"),
            (UPGRADING, "type: InstallPlanPending, status: 'True', reason: Installing, lastTransitionTime: NEW"),
            (SETTLED, "type: InstallPlanMissing, status: 'True'"),
            (
                SETTLED,
                "type: CatalogSourcesUnhealthy, status: 'True', message: one or more visible catalogsources are unhealthy",
            ),
            (SETTLED, "type: ResolutionFailed, status: 'False'"),
        ] {
            assert_eq!(
                found(&[&subscription("db", status, condition), &version("db.v1", "phase: Succeeded")]),
                [""; 0]
            );
        }
        let history = "conditions: [{phase: Pending, lastTransitionTime: OLD}, {phase: Succeeded}, {phase: Failed, lastTransitionTime: NEW}]";
        assert_eq!(pending(&cluster_of(&[&version("db.v1", &format!("phase: Failed, {history}"))]), &CHECK), ["db.v1"]);
    }

    fn only_draft(objects: &[&str]) -> Draft {
        cluster_of(&[objects, &[GROUP, &catalog("READY")]].concat()).drafts(&CHECK).into_iter().exactly_one().unwrap()
    }

    fn fact(draft: &Draft, label: &str) -> String {
        draft.evidence.iter().find(|each| &*each.label == label).unwrap().value.to_string()
    }

    #[test]
    fn a_condition_without_a_time_is_as_young_as_what_it_names() {
        let race = "subscription db exists, clusterserviceversion db.v2 exists and is not referenced by a subscription";
        let refused = "error using catalogsource shop/index: connection refused";
        for (age, expected) in [(NEW, (0, 1)), (OLD, (1, 0))] {
            let new = version("db.v2", &format!("phase: Succeeded, lastTransitionTime: {age}"));
            let server = format!(
                "{{kind: Pod, metadata: {{name: index-a, creationTimestamp: {age}, labels: {{olm.catalogSource: index}}}}}}"
            );
            for (message, object) in [(race, new), (refused, server)] {
                let objects: [&str; 3] =
                    [&subscription("db", SETTLED, &unresolved(message)), &object, &catalog("CONNECTING")];
                let outcome = cluster_of(&objects).outcome(&CHECK);
                assert_eq!((outcome.drafts.len(), outcome.pending.len()), expected, "{message}");
            }
        }
    }

    #[test]
    fn a_shared_failure_blames_only_a_subscription_that_is_singled_out() {
        let pair = |status: &str, condition: &str| {
            let mail = subscription("mail", &status.replace("db", "mail"), condition);
            only_draft(&[&subscription("db", status, condition), &mail])
        };
        let unpacking = "type: BundleUnpackFailed, status: 'True', message: too slow";
        let plan = "type: InstallPlanFailed, status: 'True', message: bad schema";
        for (draft, kind) in [(pair(SETTLED, unpacking), "Namespace"), (pair(UPGRADING, plan), "InstallPlan")] {
            assert_eq!((&*draft.subject.kind, &*fact(&draft, "blocked")), (kind, "db, mail"));
        }
        let named = pair(SETTLED, &unpacking.replace("too slow", "cannot pull quay.io/x/mail-operator-bundle@sha256"));
        assert_eq!((&*named.subject.name, &*fact(&named, "also blocked")), ("mail", "db"));
    }

    #[test]
    fn a_conflict_is_named_once_on_the_newcomer() {
        let both = "subscription db requires @existing/shop//db.v1, subscription mail requires index/shop/fast/mail.v1";
        for (rest, cause) in [
            (
                "@existing/shop//db.v1 and index/shop/fast/mail.v1 provide Queue (a.io/v1)",
                "operators db.v1 and mail.v1 both provide Queue",
            ),
            (
                "bundle mail.v1 requires an operator with package: db, @existing/shop//db.v1 and index/shop/new/db.v2 originate from package db",
                "a dependency of mail.v1 conflicts with another version of db",
            ),
        ] {
            let condition = unresolved(&format!("{both}, {rest}"));
            let draft =
                only_draft(&[&subscription("db", SETTLED, &condition), &subscription("mail", FRESH, &condition)]);
            assert_eq!((&*draft.subject.name, &*draft.cause, &*fact(&draft, "also blocked")), ("mail", cause, "db"));
        }
    }

    #[test]
    fn a_chain_of_versions_is_one_finding_about_the_one_that_failed() {
        let chain: [&str; 4] = [
            &subscription("db", "installedCSV: db.v3, currentCSV: db.v3", SEEN),
            &version("db.v1", "phase: Replacing"),
            &version("db.v2", "phase: Failed"),
            &version("db.v3", "phase: Pending"),
        ];
        for draft in [only_draft(&chain), only_draft(&chain[1..])] {
            assert_eq!(
                (&*draft.cause, &*fact(&draft, "also blocked")),
                ("ClusterServiceVersion db.v2 cannot be installed", "db.v3 (Pending)")
            );
        }
    }

    #[test]
    fn a_catalog_in_another_namespace_is_out_of_sight() {
        let missing =
            "type: CatalogSourcesUnhealthy, status: 'True', message: targeted catalogsource zoo/index missing";
        let objects: [&str; 2] = [
            &subscription("db", FRESH, missing).replace("sourceNamespace: shop", "sourceNamespace: zoo"),
            &catalog("READY").replace("index", "{name: index, namespace: zoo}"),
        ];
        assert_eq!(found(&objects), ["db: CatalogSource zoo/index is not visible from other namespaces"]);
    }
}

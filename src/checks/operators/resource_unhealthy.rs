use std::cmp::Reverse;

use itertools::Itertools;

use super::{idle_catalog, ownership, platform_owner};
use crate::checks::framework::prelude::*;
use crate::report::FixStep;

pub(crate) const CHECK: Check = Check {
    id: CheckId::RESOURCE_UNHEALTHY,
    severity: Severity::Medium,
    reads: Reads::needs(&[]).uses(&USES).events(Outage::EVENTS).custom_resources(),
    manual: Manual {
        finds: "A custom resource's own status says that it has failed. A failure is reported after 5 minutes, a \
                resource that is not ready after 15 minutes, and one that is still progressing after an hour. The \
                finding is `low` for a mere warning, for a failing CatalogSource that no Subscription uses, for a \
                status that describes an earlier generation of the spec, and for a one-off run, such as a Backup, that \
                failed over a week ago.",
        why: "Its operator cannot deliver what was asked for, such as a machine, a certificate or a release, and the \
              pods that exist may all look healthy.",
        expected: "No operator reports a failure in the status of its resources.",
        fix: "Correct what the status reports. If it names nothing, read the resource's events and its operator's log.",
        limits: "The check relies on the common conventions for conditions, phases and error fields, so it misses a \
                 failure that an operator reports in another way. In a dump, it sees only the custom resources that \
                 were collected. It skips resources that are suspended, paused or stopped on purpose, and kinds that \
                 have a check of their own. If a kind cannot be read, the top of the report says so, and the check \
                 counts as skipped unless it has findings. `rbac --discover` prints a role that can read those kinds.",
    },
    run,
};

const USES: [Kind; 14] = joined(
    Kind::PODS_AND_WORKLOADS,
    &[Kind::Node, Kind::ClusterOperator, Kind::HostedCluster, Kind::CatalogSource, Kind::Subscription],
);
/// So many kinds or failed reads are named in one line.
const MAX_NAMED: usize = 5;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    name_what_was_not_read(cx);
    let mut drafts = idle_catalog::drafts(cx);
    if cx.inventory.failed_customs().next().is_none() {
        return drafts;
    }
    let owned = ownership::by_owner(cx);
    let judge = |custom: &Custom| {
        let (draft, faults) = draft(cx, custom)?;
        let draft = platform_owner::link(cx, draft, custom);
        Some(match owned.get(&(custom.reference(), custom.group())) {
            Some(owned) => owned.explain(cx, draft, &faults),
            None => draft,
        })
    };
    for (_, namesakes) in &cx.inventory.failed_customs().chunk_by(|custom| custom.reference()) {
        let gravest_first =
            namesakes.filter_map(judge).sorted_by_key(|draft| (draft.is_pending, Reverse(draft.severity)));
        drafts.extend(gravest_first.reduce(with_namesake));
    }
    drafts
}

/// A subject has no group, so resources of one kind and name in two groups have to share a finding.
fn with_namesake(mut draft: Draft, mut other: Draft) -> Draft {
    if other.is_pending && !draft.is_pending {
        return draft;
    }
    if (&draft.causes, &draft.partial_causes) != (&other.causes, &other.partial_causes) {
        (draft.causes, draft.partial_causes) = Default::default();
    }
    draft.faults.append(&mut other.faults);
    draft.evidence.append(&mut other.evidence);
    draft.fix.0.extend(other.fix.0.drain(..).filter(|step| matches!(step, FixStep::Command(_))));
    draft.remark(text!("Another API group has a resource of this kind and name. {}", other.message))
}

/// Gives the faults that the finding rests on too.
fn draft<'a>(cx: &Context<'_>, custom: &'a Custom) -> Option<(Draft, Vec<&'a StatusFault>)> {
    let (subject, is_run) = (custom.reference(), custom.summary.as_ref()?.is_run);
    let since = |fault: &StatusFault| fault.start_time.or(custom.metadata.creation_timestamp);
    let has_lasted = |fault: &StatusFault| cx.has_lasted(since(fault), grace(fault.level, is_run));
    let is_grave = |fault: &StatusFault| fault.level > FaultLevel::Warning;
    // A warning must not stand in for a failure that is still pending.
    let gravest = custom.faults().first()?;
    let alike = custom.faults().iter().filter(|fault| is_grave(fault) == is_grave(gravest));
    let (lasting, young): (Vec<_>, Vec<_>) = alike.partition(|fault| has_lasted(fault));
    let faults = if lasting.is_empty() { young } else { lasting };
    let first = faults[0];

    let is_history = is_run && since(first).is_set() && cx.age(since(first)) > WEEK;
    let state = match first.level {
        FaultLevel::Failed => text!("Its operator has recorded a failure in its status"),
        FaultLevel::Unready => text!("Its operator says that it is not ready"),
        FaultLevel::Waiting if first.value == "Unknown" => text!("Its operator cannot tell whether it works"),
        FaultLevel::Waiting => text!("Its operator is still working on it, and it is not ready"),
        FaultLevel::Warning => text!("Its operator has recorded a warning in its status"),
        FaultLevel::Outdated => {
            text!("Its operator has not reported on its current spec, and reported a fault for an earlier one")
        }
    };
    let sentences = faults.iter().map(|fault| &fault.reason).filter(|reason| reason.contains(' '));
    let details = faults.iter().map(|fault| &fault.message).chain(sentences);
    let detail = details.map(|text| text.trim().trim_end_matches('.')).find(|text| !text.is_empty());
    let message = text!("{}.", state);
    let draft = Draft::new(subject, text!("the {} reports {}", subject.kind_text(), headline(first)), message)
        .severity(if is_grave(first) && !is_history { Severity::Medium } else { Severity::Low })
        .pending_unless(has_lasted(first))
        // Reasons and messages change with each retry.
        .with_faults(faults.iter().map(|fault| join(&fault.steps, ".")))
        .advise(if detail.is_some() {
            "Correct what the status reports. The resource's events and its operator's log have more."
        } else {
            "The status does not say why. Read the resource's events, and then its operator's log."
        })
        .command(Command::on_custom("describe", subject, custom.group()))
        .verify(Command::on_custom("get", subject, custom.group()).jsonpath("{.status}"));
    let evidence = |draft: Draft, fault: &StatusFault| {
        let since = fault.start_time.if_set().map(|time| text!("since {}", time));
        let message = draft.unless_quoted(&fault.message);
        let said = [Text::of(&fault.value), Text::of(since), Text::of(&fault.reason), message];
        draft.evidence(join(&fault.steps, "."), join(said.iter().filter(|part| !part.is_empty()), ": "))
    };
    Some((custom.faults().iter().fold(draft, evidence), faults))
}

fn grace(level: FaultLevel, is_run: bool) -> i64 {
    match level {
        // A run that has failed is not tried again.
        FaultLevel::Failed if is_run => 0,
        FaultLevel::Failed => 5 * MINUTE,
        FaultLevel::Waiting => HOUR,
        FaultLevel::Unready | FaultLevel::Warning | FaultLevel::Outdated => 15 * MINUTE,
    }
}

/// Such as `Ready=False (ConfigError)`. A reason that is a sentence would keep equal faults from being one row.
fn headline(fault: &StatusFault) -> Text {
    let value = (!fault.value.is_empty()).then(|| text!("={}", fault.value));
    let reason = (!fault.reason.is_empty() && !fault.reason.contains(' ')).then(|| text!(" ({})", fault.reason));
    text!("{}{}{}", join(&fault.steps, "."), value, reason)
}

/// With a kind that was not read, the check cannot be said to have passed.
fn name_what_was_not_read(cx: &Context<'_>) {
    let read = &cx.inventory.coverage.custom;
    for kind in read.forbidden.iter().chain(&read.failed) {
        // Without a name, it stands for every object of the kind.
        cx.pass_over(Ref { kind: kind.split('.').next().unwrap_or_default(), namespace: "", name: "" });
    }
    if !read.forbidden.is_empty() {
        cx.not_examined(text!(
            "The status of {} was not examined, because the permission that `rbac --discover` grants is missing: {}.",
            count(read.forbidden.len(), "custom kind"),
            list_some(&read.forbidden, MAX_NAMED)
        ));
    }
    if let Some(first) = read.failures.first() {
        let more =
            (read.failures.len() > 1).then(|| text!(" And {} more.", count(read.failures.len() - 1, "failed read")));
        cx.not_examined(text!("The status of some custom resources was not examined. {}{}", first, more));
    }
    if !cx.has_field("statusSummary", "custom resources were not checked") {
        cx.skip("Take a new snapshot to run this check.");
    } else if !read.forbidden.is_empty() || !read.failures.is_empty() {
        cx.skip("Some custom kinds could not be read.");
    } else if !read.whole && read.namespaces.is_empty() {
        cx.skip("The input has no custom resource with a status.");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resource(kind: &str, metadata: &str, status: &str) -> String {
        format!("{{apiVersion: example.com/v1, kind: {kind}, metadata: {metadata}, status: {{{status}}}}}")
    }

    fn unready(reason: &str, since: &str) -> String {
        format!("conditions: [{{type: Ready, status: 'False', reason: {reason}, lastTransitionTime: {since}}}]")
    }

    fn owned(name: &str, kind: &str, owner: &str) -> String {
        format!("{{name: {name}, ownerReferences: [{{apiVersion: example.com/v1, kind: {kind}, name: {owner}}}]}}")
    }

    #[test]
    fn waits_for_as_long_as_the_status_gives_hope() {
        let cluster = cluster_of(&[
            &resource("Store", "failed", &unready("ConfigError", "2026-12-01T11:50:00Z")),
            &resource("Store", "blip", &unready("ConfigError", "NEW")),
            &resource("Store", "unready", &unready("NoLeader", "2026-12-01T11:50:00Z")),
            &resource("Store", "new", &unready("Creating", "2026-12-01T11:30:00Z")),
            &resource("Store", "stuck", &unready("Creating", "OLD")),
            &resource("Store", "fine", "phase: Ready"),
        ]);
        let expected =
            ["failed: the Store reports Ready=False (ConfigError)", "stuck: the Store reports Ready=False (Creating)"];
        assert_eq!(summary(&cluster, &CHECK), expected);
        assert_eq!(pending(&cluster, &CHECK), ["blip", "new", "unready"]);
    }

    #[test]
    fn a_failed_run_is_news_at_once_and_history_after_a_week() {
        let cluster = cluster_of(&[
            &resource("Backup", "new", "phase: Failed, completionTimestamp: NEW"),
            &resource("Backup", "old", "phase: Failed, completionTimestamp: 2026-11-01T00:00:00Z"),
            &resource("Machine", "{name: old, creationTimestamp: 2026-01-01T00:00:00Z}", "phase: Failed"),
        ]);
        let severities = cluster.drafts(&CHECK).iter().map(|draft| draft.severity).collect_vec();
        assert_eq!(severities, [Severity::Medium, Severity::Low, Severity::Medium].map(Some));
    }

    #[test]
    fn goes_under_what_it_owns_only_if_that_explains_it() {
        let workload = |name: &str, kind| set(name, 1, 1, 0).replacen(name, &owned(name, kind, name), 1);
        let cluster = cluster_of(&[
            &resource("Store", "down", &unready("PodsNotReady", "OLD")),
            &resource("Shelf", &owned("down", "Store", "down"), "phase: Ready"),
            &workload("down", "Shelf"),
            &pod("down-0", CRASHING),
            &resource("Store", "unlicensed", &unready("LicenseInvalid", "OLD")),
            &workload("unlicensed", "Store"),
            &pod("unlicensed-0", CRASHING),
            &resource("Suite", "parent", &unready("Creating", "OLD")),
            &resource("Store", &owned("part", "Suite", "parent"), "phase: Failed"),
        ]);
        let expected = [
            "down: the Store reports Ready=False (PodsNotReady) <- pod-crashloop down",
            "part: the Store reports phase=Failed",
            "unlicensed: the Store reports Ready=False (LicenseInvalid)",
            "parent: the Suite reports Ready=False (Creating) <- resource-unhealthy part",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
        assert_eq!(cluster.drafts(&CHECK)[2].related[0].kind, "StatefulSet");
    }

    #[test]
    fn a_bare_verdict_goes_under_the_part_that_says_why() {
        let cluster = cluster_of(&[
            &resource("Order", "web", "state: invalid"),
            &resource("Challenge", &owned("web-1", "Order", "web"), "state: invalid, reason: the server said 403"),
        ]);
        let expected = [
            "web-1: the Challenge reports state=invalid",
            "web: the Order reports state=invalid <- resource-unhealthy web-1",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
        assert_eq!(cluster.drafts(&CHECK)[0].evidence[0].value, "invalid: the server said 403");
    }

    #[test]
    fn namesakes_of_two_groups_are_both_told() {
        let first = resource("Store", "prod", "error: no quota");
        let second = resource("Store", "prod", "error: no network").replace("example.com", "example.org");
        let drafts = cluster_of(&[&first, &second]).drafts(&CHECK);
        let quotes = |error| drafts[0].evidence.iter().any(|each| each.value.contains(error));
        assert!(quotes("no quota") && quotes("no network"));
    }

    #[test]
    fn a_failing_catalog_is_reported_unless_a_subscription_tells_of_it() {
        let catalog = |name, state| {
            format!(
                "{{kind: CatalogSource, metadata: {name}, status: {{connectionState: {{lastObservedState: {state}}}}}}}"
            )
        };
        let cluster = cluster_of(&[
            &catalog("idle", "TRANSIENT_FAILURE"),
            &catalog("used", "TRANSIENT_FAILURE"),
            &catalog("fine", "READY"),
            "{kind: Subscription, metadata: app, spec: {source: used}}",
        ]);
        assert_eq!(summary(&cluster, &CHECK), ["idle: the CatalogSource reports TRANSIENT_FAILURE"]);
    }

    #[test]
    fn a_resource_of_the_platform_goes_under_its_cluster_operator() {
        let degraded = |kind, name| {
            resource(kind, name, "conditions: [{type: Degraded, status: 'True'}]")
                .replace("example.com", "operator.openshift.io")
        };
        let cluster = cluster_of(&[
            "{kind: ClusterOperator, metadata: ingress}, {kind: ClusterOperator, metadata: kube-apiserver}",
            &degraded("IngressController", "default"),
            &degraded("IngressController", "shard"),
            &degraded("KubeAPIServer", "cluster"),
        ]);
        let expected = [
            "default: the IngressController reports Degraded=True <- clusteroperator-degraded ingress",
            "shard: the IngressController reports Degraded=True",
            "cluster: the KubeAPIServer reports Degraded=True <- clusteroperator-degraded kube-apiserver",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
    }
}

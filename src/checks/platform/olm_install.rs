//! What goes wrong after OLM has chosen a version: unpacking it, planning it, and installing it.

use std::collections::HashMap;

use itertools::Itertools;

use super::olm_catalog;
use super::olm_shared::Sharers;
use super::operator_groups::{Groups, list_groups};
use crate::checks::framework::prelude::*;

/// OLM gives an unpack job 10 minutes.
const STALL_GRACE: i64 = 15 * MINUTE;

fn plan_of<'a>(cx: &Context<'a>, subscription: &Subscription) -> Option<&'a InstallPlan> {
    cx.inventory.get(&subscription.metadata.namespace, &subscription.status.install_plan_ref.name)
}

pub(super) fn has_failed_plan(cx: &Context<'_>, subscription: &Subscription) -> bool {
    subscription.status.conditions.holding("InstallPlanFailed").is_some()
        || (!subscription.is_settled() && plan_of(cx, subscription).is_some_and(|plan| plan.status.phase == "Failed"))
}

/// One for each failure among the Subscriptions of a namespace.
pub(super) fn failed_unpackings(cx: &Context<'_>, neighbours: &[&Subscription]) -> Vec<Draft> {
    let marked = neighbours.iter().filter_map(|each| Some((&unpacking_failure(each)?.message, *each)));
    let groups = marked.into_group_map().into_iter().sorted_by_key(|(_, all)| &all[0].metadata.name);
    groups.filter_map(|(message, all)| failed_unpacking(cx, all[0], &Sharers::new(all, message))).collect()
}

fn unpacking_failure(subscription: &Subscription) -> Option<&Condition> {
    subscription.status.conditions.holding("BundleUnpackFailed")
}

fn failed_unpacking(cx: &Context<'_>, first: &Subscription, sharers: &Sharers<'_>) -> Option<Draft> {
    let witness = sharers.culprit().unwrap_or(first);
    let (condition, namespace) = (unpacking_failure(witness)?, &witness.metadata.namespace);
    let (subject, cause) = match sharers.culprit() {
        Some(culprit) => (culprit.reference(), text!("OLM cannot unpack the bundle of {}", culprit.spec.name)),
        None => (Ref::new(Kind::Namespace, "", namespace), text!("OLM cannot unpack an operator's bundle")),
    };
    let draft = Draft::new(subject, cause, "OLM could not get the manifests of the version to install.")
        .condition(condition)
        .verify(show_conditions(witness.reference()));
    Some(sharers.explain(match Groups::named_in(&condition.message) {
        Some(groups) => groups.explain(cx, draft, namespace),
        None => retry_unpacking(draft, witness),
    }))
}

fn retry_unpacking(draft: Draft, subscription: &Subscription) -> Draft {
    draft
        .advise("Find the failed unpack Job, and why its pod did not finish. Often it cannot pull the bundle's image.")
        .command(Command::fixed("kubectl get jobs,pods").namespace(&subscription.spec.source_namespace))
        .advise("When that is corrected, delete the Job and the ConfigMap of the same name, so that OLM tries again.")
}

/// One for each failed plan among the Subscriptions of a namespace.
pub(super) fn failed_plans<'a>(cx: &Context<'_>, neighbours: &[&'a Subscription]) -> Vec<Draft> {
    let said = |each: &'a Subscription| each.status.conditions.holding("InstallPlanFailed").map(|it| &*it.message);
    let awaited = |each: &'a Subscription| {
        Some(each.status.install_plan_ref.name.as_str()).filter(|name| !name.is_empty() && !each.is_settled())
    };
    let marked = neighbours.iter().copied().filter(|each| has_failed_plan(cx, each));
    // One that has nothing to install may still refer to an earlier plan.
    let plans: HashMap<_, _> = marked.clone().filter_map(|each| said(each).zip(awaited(each))).collect();
    let groups = marked.into_group_map_by(|each| {
        awaited(each).or_else(|| said(each).map(|message| plans.get(message).copied().unwrap_or(message)))
    });
    let draft = |all: Vec<&'a Subscription>| {
        let first = all.iter().copied().find_or_first(|each| awaited(each).is_some())?;
        let message = all.iter().find_map(|each| said(each)).unwrap_or_default();
        Some(failed_plan(cx, first, &Sharers::new(all, message)))
    };
    groups.into_values().sorted_by_key(|all| &all[0].metadata.name).filter_map(draft).collect()
}

fn failed_plan(cx: &Context<'_>, first: &Subscription, sharers: &Sharers<'_>) -> Draft {
    let subscription = sharers.culprit().unwrap_or(first);
    let (namespace, name) = (&subscription.metadata.namespace, &subscription.status.install_plan_ref.name);
    let condition = subscription.status.conditions.holding("InstallPlanFailed");
    let failed = plan_of(cx, subscription).filter(|plan| plan.status.phase == "Failed");
    let plan = (!name.is_empty()).then(|| Ref::new(Kind::InstallPlan, namespace, name));
    let reasons = failed.into_iter().flat_map(|plan| &plan.status.conditions).filter(|each| each.is_false());
    let reasons: Vec<_> = reasons.chain(condition).collect();
    let (subject, cause) = match sharers.culprit() {
        Some(culprit) => (culprit.reference(), text!("the InstallPlan for {} has failed", culprit.spec.name)),
        None => (
            plan.unwrap_or(Ref::new(Kind::Namespace, "", namespace)),
            text!("an InstallPlan for several operators has failed"),
        ),
    };
    let draft = Draft::new(subject, cause, "The installation failed, and OLM does not retry a failed InstallPlan.")
        .evidence("InstallPlan", name)
        .related(plan.filter(|plan| *plan != subject))
        .verify(show_conditions(plan.filter(|_| condition.is_none()).unwrap_or(subscription.reference())));
    let draft = reasons.iter().copied().fold(draft, Draft::condition);
    // In older releases, the plan does the unpacking.
    let draft = if reasons.iter().any(|each| each.message.to_ascii_lowercase().contains("bundle unpacking failed")) {
        retry_unpacking(draft, subscription)
    } else if let Some(groups) = reasons.iter().find_map(|each| Groups::named_in(&each.message)) {
        groups.explain(cx, draft, namespace)
    } else {
        draft.advise("Correct what the plan's message names.")
    };
    let draft = draft.advise(
        "Then delete the failed plan, so that OLM makes a new one. If it does not, create the Subscription again.",
    );
    sharers.explain(plan.into_iter().fold(draft, |draft, plan| draft.command(Command::on("delete", plan))))
}

/// One for all versions of an operator, as one that has failed holds up those that replace it. It is on the
/// Subscription, or else on that version.
pub(super) fn failed_versions<'a>(
    cx: &Context<'a>,
    subscription: Option<Ref<'_>>,
    versions: &[&'a ClusterServiceVersion],
) -> Option<Draft> {
    let judge = |version: &&'a ClusterServiceVersion| {
        Some((*version, failed_version(cx, subscription.unwrap_or(version.reference()), version)?))
    };
    let broken = versions.iter().filter_map(judge);
    let mut broken = broken.sorted_by_key(|(version, draft)| (draft.is_pending, version.status.phase != "Failed"));
    let (_, draft) = broken.next()?;
    let others = broken.map(|(version, _)| text!("{} ({})", version.metadata.name, version.status.phase));
    Some(draft.evidence("also blocked", list_some(others, 5)))
}

fn failed_version<'a>(cx: &Context<'a>, subject: Ref<'_>, version: &'a ClusterServiceVersion) -> Option<Draft> {
    let (own, status) = (version.reference(), &version.status);
    if version.metadata.is_terminating()
        || !matches!(&*status.phase, "Failed" | "Pending" | "InstallReady" | "Installing")
    {
        return None;
    }
    // The running operator has asked OLM to wait.
    let is_held = status.reason == "OperatorConditionNotUpgradeable";
    let since = version.unready_since();
    let draft = Draft::new(
        subject,
        text!(
            "ClusterServiceVersion {} cannot be installed{}",
            own.name,
            (!status.reason.is_empty()).then(|| text!(": {}", status.reason))
        ),
        text!("{} is in the phase {}, and has not succeeded since {}.", own, status.phase, since),
    )
    .severity(if is_held { Severity::Medium } else { Severity::High })
    // Its phase and reason change with every retry.
    .with_faults([text!("{} is not installed", own.name)])
    .pending_unless(cx.has_lasted(since, if status.phase == "Failed" { 5 * MINUTE } else { 10 * MINUTE }))
    .evidence("phase", &status.phase)
    .evidence("reason", &status.reason)
    .evidence("message", &status.message)
    .evidence(
        "unmet requirements",
        list_some(status.requirement_status.iter().map(|each| text!("{} {}", each.kind, each.name)), 5),
    )
    .related(Some(own).filter(|own| *own != subject))
    .verify(Command::get(own).jsonpath("{.status.phase} {.status.reason} {.status.message}"));
    let describe = |draft: Draft, advice: &'static str| draft.advise(advice).command(Command::on("describe", own));
    Some(match &*status.reason {
        "NoOperatorGroup" => Groups::None.explain(cx, draft, own.namespace),
        "TooManyOperatorGroups" => Groups::Several.explain(cx, draft, own.namespace),
        "UnsupportedOperatorGroup" => draft
            .because("the operator does not support the namespace's OperatorGroup", "Its install modes do not allow the namespaces that the group targets.")
            .advise("Install it in a namespace whose OperatorGroup suits one of these modes. Changing the group affects every operator in its namespace.")
            .command(Command::get(own).jsonpath("{.spec.installModes}")),
        "RequirementsNotMet" => describe(draft, "Provide what it requires. Its status says what is wrong with each requirement."),
        "InstallWaiting" | "InstallCheckFailed" | "ComponentUnhealthy" | "NeedsReinstall" | "InstallSucceeded" | "AllRequirementsMet" => {
            let draft = describe(draft, "Find out why the operator's Deployment or API is not ready. OLM continues by itself once it is.");
            outage(cx, version).explain(cx, draft)
        }
        _ if is_held => describe(draft, "The running version asks OLM not to upgrade it yet. Meet the condition that the message names."),
        _ => describe(draft, "Correct what the ClusterServiceVersion's message reports."),
    })
}

fn outage<'a>(cx: &Context<'a>, version: &'a ClusterServiceVersion) -> Outage<'a> {
    let is_owner = |owner: &OwnerReference| {
        owner.modelled_kind() == Some(Kind::ClusterServiceVersion) && owner.name == version.metadata.name
    };
    let deployments = cx.inventory.of_kind_in(Kind::Deployment, &version.metadata.namespace).iter();
    let owned: Vec<_> = deployments
        .filter(|each| each.metadata().owner_references.iter().any(is_owner))
        .filter_map(Workload::new)
        .collect();
    let pods: Vec<_> = owned.iter().flat_map(|each| cx.index.pods_of(each.reference())).copied().collect();
    Outage::of(cx, &pods, &owned)
}

/// An install that does not go on although nothing has failed, which is all that OLM shows of wrong operator groups.
pub(super) fn stall(cx: &Context<'_>, subscription: &Subscription) -> Option<Draft> {
    let (subject, status, plan) = (subscription.reference(), &subscription.status, plan_of(cx, subscription));
    let failures = ["ResolutionFailed", "BundleUnpackFailed"];
    let has_failed =
        has_failed_plan(cx, subscription) || failures.iter().any(|name| status.conditions.holding(name).is_some());
    // Without conditions it is a manifest, or the collector has left its status out.
    if subscription.is_settled() || status.conditions.is_empty() || has_failed {
        return None;
    }
    let step = ["InstallPlanMissing", "InstallPlanPending", "BundleUnpacking"]
        .iter()
        .find_map(|name| status.conditions.holding(name));
    let awaits_approval = match (plan, step) {
        (Some(plan), _) => plan.status.phase == "RequiresApproval",
        (None, Some(step)) => step.reason == "RequiresApproval",
        (None, None) => subscription.spec.install_plan_approval == "Manual" && !status.current_csv.is_empty(),
    };
    // From then on, the version's own status tells how it goes.
    let has_version = cx.inventory.get::<ClusterServiceVersion>(subject.namespace, &status.current_csv).is_some();
    if awaits_approval || has_version {
        return None;
    }
    let times = [step.map(|step| step.last_transition_time), plan.map(|plan| plan.metadata.creation_timestamp)];
    let first_install = status.installed_csv.is_empty().then_some(subscription.metadata.creation_timestamp);
    let since = times.into_iter().chain([first_install]).flatten().find(|time| time.is_set())?;
    let complaints = plan.into_iter().flat_map(|plan| &plan.status.conditions).filter(|each| each.is_false());
    let complaints: Vec<_> = step.into_iter().chain(complaints).collect();
    let cause = text!("the install of {} makes no progress", subscription.spec.name);
    let draft =
        Draft::new(subject, cause, text!("OLM has been trying since {}, and has not installed the version.", since))
            .evidence("version to install", &status.current_csv)
            .pending_unless(cx.has_lasted(since, STALL_GRACE))
            .verify(Command::get(subject).jsonpath("{.status}"));
    let draft = complaints.iter().copied().fold(draft, Draft::condition);
    let (count, catalog) =
        (cx.inventory.of_kind_in(Kind::OperatorGroup, subject.namespace).len(), olm_catalog::of(subscription));
    Some(match (complaints.iter().find_map(|each| Groups::named_in(&each.message)), cx.absence(Kind::OperatorGroup, subject.namespace)) {
        (Some(groups), _) => groups.explain(cx, draft, subject.namespace),
        _ if count > 1 => Groups::Several.explain(cx, draft, subject.namespace),
        (_, Some(absence)) if count == 0 => Groups::None.explain(cx, draft, subject.namespace).by_absence(absence),
        _ if step.is_some_and(|step| step.r#type == "InstallPlanMissing") => draft
            .because("the Subscription's InstallPlan is gone", "Its plan was deleted before it was carried out.")
            .advise("Save the Subscription's manifest, delete it and create it again, so that OLM makes a new plan."),
        _ => draft
            .evidence("catalog is down", olm_catalog::is_down(cx, catalog).then_some(catalog))
            .advise("OLM gives no reason. See that the namespace has exactly one OperatorGroup and that the catalog answers, and read the log of OLM's catalog-operator.")
            .command(list_groups(subject.namespace)),
    })
}

//! Each of the team's own policies is a check. It only puts into words the verdicts that were made while reading.

mod violation;

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::inventory::{Index, Inventory};
use crate::policy::{Outcome, Policy, PolicyResult, Resource as AdmissionResource, Unknown, Verdict};

pub(crate) const WHY: &str = "The policy is one of the team's own rules. Once it is enforced, the API server refuses \
    to create an object that breaks it, or to update one until it complies.";
pub(crate) const EXPECTED: &str = "Every object that the policy matches meets all of its validations.";

/// A policy with the check that it stands for.
pub(crate) struct PolicyCheck {
    pub policy: &'static Policy,
    pub check: Check,
}

impl PolicyCheck {
    /// Policies are loaded once, and last as long as the built-in checks.
    pub(crate) fn of_each(policies: Vec<Policy>) -> &'static [Self] {
        policies.leak().iter().map(Self::new).collect_vec().leak()
    }

    fn new(policy: &'static Policy) -> Self {
        let matched = Kind::ALL.iter().copied().filter(|kind| kind.has_api() && policy.matches_kind(&(*kind).into()));
        // They tell which template a pod is of.
        let owners = policy
            .matches_kind(&AdmissionResource::from(Kind::Pod))
            .then_some([Kind::Job, Kind::ReplicationController]);
        let kinds =
            matched.chain(owners.into_iter().flatten()).chain(policy.needs_namespaces().then_some(Kind::Namespace));
        let rules = policy.validations.iter().map(|each| format!("`{}`", each.source)).join("; ");
        let finds = format!(
            "An object breaks the policy at {}. It is about {}, and requires: {rules}.",
            policy.place,
            resources(policy),
        );
        let check = Check {
            id: CheckId::of_policy(&policy.name),
            severity: Severity::Medium,
            reads: Reads::needs(&[]).uses(kinds.unique().collect_vec().leak()),
            manual: Manual {
                finds: finds.leak(),
                why: WHY,
                expected: EXPECTED,
                fix: "Change the object, or the template that it comes from, as the policy's message says. If it is a \
                      deliberate exception, leave it out in the policy's binding, or waive the finding.",
                limits: "Each object is evaluated as if an ordinary user were creating it. Rules for deletions, \
                         subresources, Secrets and ConfigMaps are not evaluated. A snapshot does not hold whole \
                         objects, so the check is skipped there.",
            },
            run: |_| Vec::new(),
        };
        Self { policy, check }
    }
}

pub(super) fn run(cx: &Context<'_>, name: &str) -> Vec<Draft> {
    let Some(result @ PolicyResult { policy, .. }) = cx.inventory.verdicts.get(name) else {
        // Otherwise it is a cluster that could not be reached.
        if !cx.inventory.is_empty() {
            cx.not_examined(
                "Policies were not applied: they need whole objects, which a snapshot does not hold.".into(),
            );
        }
        return cx.skip("A snapshot does not hold the whole objects that a policy needs.");
    };
    let left_out = |what: Text| {
        cx.not_examined(text!("The policy {} {}.", policy.name, what));
        cx.note(text!("It {}.", what));
    };
    let whole_kind = |kind| cx.pass_over(Ref { namespace: "", kind, name: "" });
    if let unread @ [_, ..] = &policy.unread_resources()[..] {
        left_out(text!("was not applied to {}, which are never read", join(unread, " and ")));
        for plural in unread {
            whole_kind(if *plural == "configmaps" { "ConfigMap" } else { "Secret" });
        }
    }
    for (kind, why) in &result.forbidden {
        cx.not_examined(why.clone());
        cx.note(why.clone());
        whole_kind(kind);
    }
    if cx.inventory.coverage.fields.is_some() {
        left_out("was applied only to the manifests, as a snapshot does not hold whole objects".into());
    }
    let lacks_deployments = result.needs_deployments && !cx.inventory.counts.contains_key(Kind::Deployment.name());
    if lacks_deployments {
        left_out("judges a Deployment in place of its ReplicaSets, and this input has only the latter".into());
        whole_kind(Kind::Deployment.name());
    }
    let mut unknown: BTreeMap<Unknown, Vec<Ref<'_>>> = BTreeMap::new();
    for verdict in &result.verdicts {
        match verdict.outcome {
            Outcome::Unknown(what) => unknown.entry(what).or_default().push(verdict.object.reference()),
            Outcome::Failed(_) | Outcome::ParametersNotGiven(_) => {}
            Outcome::Denied(_) | Outcome::NoParameters => continue,
        }
        cx.pass_over(violation::subject(cx.inventory, &cx.index, &verdict.object));
    }
    for (what, objects) in &unknown {
        let why: Text = match what {
            Unknown::Namespace => "the verdict depends on a Namespace that is not in this input".into(),
            Unknown::Sender => "the verdict depends on who sends the request".into(),
            Unknown::Conversion => "it is written for another API version".into(),
            Unknown::Parameters(wanted) => not_given(wanted),
            Unknown::Placement => {
                "only managedFields tell whether the scheduler set nodeName, and this input has none".into()
            }
        };
        left_out(text!("could not judge {}: {}", list_some(objects.iter().dedup(), 3), why));
    }
    let templates = unjudged_templates(cx, policy);
    if !templates.is_empty() {
        left_out(text!("is about pods, and was not applied to the pod template of {}", list_some(templates.iter(), 3)));
    }
    let drafts = violation::drafts(cx, result);
    if policy.validations.is_empty() {
        cx.skip("It has no validations.");
    } else if policy.named_resources().next().is_none() {
        left_out("is only about deletions, connections or subresources, which an audit does not see".into());
        cx.skip("Nothing was judged.");
    } else if !result.has_looked {
        if templates.is_empty()
            && policy.unread_resources().is_empty()
            && result.forbidden.is_empty()
            && result.failures.is_empty()
        {
            cx.not_examined(text!(
                "The policy {} judged nothing: no kind that was read is among {}.",
                policy.name,
                resources(policy)
            ));
        }
        cx.skip("No object of a kind that it matches was read.");
    } else if drafts.is_empty() && (lacks_deployments || !unknown.is_empty() || !result.forbidden.is_empty()) {
        cx.skip("Nothing else breaks it.");
    }
    drafts
}

fn resources(policy: &Policy) -> Text {
    list_some(
        policy.named_resources().map(|(group, name)| [name, group].join(".").trim_end_matches('.').to_owned()),
        20,
    )
}

fn not_given(wanted: &str) -> Text {
    text!("its parameters were not given ({})", wanted)
}

/// The manifests whose pods the policy will judge, once there are any.
fn unjudged_templates<'a>(cx: &Context<'a>, policy: &Policy) -> Vec<Ref<'a>> {
    if !policy.matches_kind(&Kind::Pod.into()) {
        return Vec::new();
    }
    let kinds = [
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::ReplicaSet,
        Kind::ReplicationController,
        Kind::Job,
        Kind::CronJob,
    ];
    let unmatched = kinds.into_iter().filter(|kind| !policy.matches_kind(&(*kind).into())).collect_vec();
    let manifests = cx.inventory.manifests.all().iter().map(|each| &each.object);
    manifests.filter(|each| unmatched.contains(&each.kind())).map(|each| each.reference()).dedup().collect()
}

/// One sentence for each thing that makes the check incomplete, among the objects that are to be reported.
pub(crate) fn failures(result: &PolicyResult, inventory: &Inventory, outcome: &super::Outcome) -> Vec<Text> {
    let index = Index::new(inventory);
    let is_reported =
        |object| outcome.passed_over.binary_search(&violation::subject(inventory, &index, object).into()).is_ok();
    let policy = result.policy;
    let give = "Give its parameters with --policy.";
    let mut objects: BTreeMap<(Text, &'static str), Vec<Ref<'_>>> = BTreeMap::new();
    for Verdict { object, outcome, .. } in result.verdicts.iter().filter(|each| is_reported(&each.object)) {
        let effect = match (policy.lacks_parameters(), object.is_manifest, policy.ignores_failures) {
            (true, ..) => give,
            (_, true, _) => {
                "The API server may first fill in what a manifest lacks, so confirm this with a server-side dry run."
            }
            (.., true) => "The API server would admit such an object, as the failurePolicy is Ignore.",
            (.., false) => "The API server would refuse such an object, as the failurePolicy is Fail.",
        };
        let reason = match outcome {
            Outcome::Failed(why) => (Text::of(why), effect),
            Outcome::ParametersNotGiven(wanted) => (not_given(wanted), give),
            _ => continue,
        };
        objects.entry(reason).or_default().push(object.reference());
    }
    let sentence = |((why, effect), objects): ((Text, &'static str), Vec<Ref<'_>>)| {
        text!(
            "The policy {} failed on {}: {}. {}",
            policy.name,
            list_some(objects.iter().dedup(), 3),
            why,
            Text::from(effect)
        )
    };
    result.failures.iter().cloned().chain(objects.into_iter().map(sentence)).collect()
}

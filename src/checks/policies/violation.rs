//! One finding for each object that breaks a policy, and none more for what is made from its template.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::inventory::{Index, Inventory, Manifest};
use crate::policy::{Denial, Judged, Outcome, Policy, PolicyResult, Verdict};

/// Where the object has to be changed.
pub(super) fn subject<'a>(inventory: &'a Inventory, index: &Index<'a>, object: &'a Judged) -> Ref<'a> {
    let (own, metadata) = (object.reference(), &object.metadata);
    let kind = Kind::find(&object.api_version, &object.kind);
    let workload = match kind {
        Some(Kind::Pod) => inventory.get::<Pod>(own.namespace, own.name).map(|pod| index.subject_of(pod)),
        Some(_) => index.workload(own).map(Workload::subject),
        None => None,
    };
    // A Deployment's ReplicaSets are not kept, and an operator's pods have no workload. A node only mirrors its pods.
    let controller = metadata
        .controller()
        .filter(|owner| matches!(kind, Some(Kind::Pod | Kind::ReplicaSet)) && owner.kind != "Node");
    let controller = controller.map(|owner| Ref { namespace: own.namespace, ..owner.reference() });
    workload.filter(|workload| *workload != own).or(controller).unwrap_or(own)
}

pub(super) fn drafts<'a>(cx: &Context<'a>, result: &'a PolicyResult) -> Vec<Draft> {
    let mut by_subject: BTreeMap<Ref<'_>, Vec<&Verdict>> = BTreeMap::new();
    for verdict in
        result.verdicts.iter().filter(|each| matches!(each.outcome, Outcome::Denied(_) | Outcome::NoParameters))
    {
        // Of differing manifests, each layer holds one.
        let held = cx.inventory.manifest_of(verdict.object.reference()).zip(verdict.object.place.as_ref());
        if held.is_none_or(|(held, at)| (&*held.source.path, held.source.line) == (&*at.path, at.line)) {
            by_subject.entry(subject(cx.inventory, &cx.index, &verdict.object)).or_default().push(verdict);
        }
    }
    let mut drafts = Vec::new();
    for (subject, verdicts) in by_subject {
        let (own, made): (Vec<_>, Vec<_>) = verdicts.into_iter().partition(|each| each.object.reference() == subject);
        let by_object = |a: &&Verdict, b: &&Verdict| a.object == b.object;
        // Two overlays can each have a manifest of it.
        drafts.extend(own.chunk_by(by_object).map(|verdicts| of_object(cx, result.policy, verdicts, &made)));
        if let Some(first) = made.chunk_by(by_object).next().filter(|_| own.is_empty()) {
            drafts.push(of_owner(cx, result.policy, subject, first, &made));
        }
    }
    drafts
}

fn of_object(cx: &Context<'_>, policy: &Policy, verdicts: &[&Verdict], made: &[&Verdict]) -> Draft {
    let object = &*verdicts[0].object;
    let subject = object.reference();
    let mut draft = described(policy, subject, verdicts, made, &"It breaks".into());
    if object.is_unplaced && policy.reads_field("namespace") {
        draft = draft.remark("The manifest names no namespace, so it was judged as if in default.");
    }
    let patched = cx.inventory.manifest_of(subject).into_iter().flat_map(|each| &each.source.rendering.patched);
    if patched.filter(|field| !Manifest::is_common_field(field)).any(|field| policy.reads_field(field)) {
        draft = Draft { max_severity: Some(Severity::Low), ..draft.remark(Manifest::PATCHED) };
    }
    let advice = "Change it so that it meets the policy.";
    if verdicts.iter().all(|each| each.outcome == Outcome::NoParameters) {
        let wanted = policy.bindings.iter().filter(|binding| verdicts.iter().any(|each| each.binding == binding.name));
        return draft.advise(text!(
            "Create the parameters ({}) in its namespace. If they are there, give them with --policy.",
            join(wanted.map(|binding| &*binding.wanted), ", ")
        ));
    }
    let workload = Kind::find(&object.api_version, &object.kind).and_then(|_| cx.index.workload(subject));
    match workload {
        _ if subject.is(Kind::Pod) => draft.change_if_any(None, advice, |_| None),
        Some(workload) => draft.change(workload, advice, None),
        None => draft.change_object(subject, &object.metadata, advice, command("edit", object)),
    }
}

/// The owner passes, or was not judged, but what it made does not.
fn of_owner(cx: &Context<'_>, policy: &Policy, subject: Ref<'_>, first: &[&Verdict], made: &[&Verdict]) -> Draft {
    let objects = made.iter().map(|each| each.object.reference()).dedup().collect_vec();
    let others = if objects.len() == 1 { "breaks".into() } else { text!("and {} more break", objects.len() - 1) };
    let who = text!("Its {} {} {}", objects[0].kind_text(), objects[0].name_text(), others);
    let draft = described(policy, subject, first, made, &who).related(objects.iter().copied());
    let advice = text!(
        "Compare the template with {}. If the template has the fault too, correct it. If not, that object is of an \
         earlier revision, or admission changed it.",
        objects[0]
    );
    match cx.index.workload(subject) {
        Some(workload) => draft.change(workload, advice, None),
        None => draft.advise(advice),
    }
}

fn denials_of(verdict: &Verdict) -> &[Denial] {
    if let Outcome::Denied(denials) = &verdict.outcome { denials } else { &[] }
}

/// Takes the verdicts of each binding on one object. Of what was `made` from the subject, only further faults are told.
fn described(policy: &Policy, subject: Ref<'_>, verdicts: &[&Verdict], made: &[&Verdict], who: &Text) -> Draft {
    let object = &*verdicts[0].object;
    let denials = verdicts.iter().flat_map(|each| denials_of(each));
    let broken =
        denials.clone().map(|denial| denial.validation).sorted().dedup().map(|position| &policy.validations[position]);
    // A policy often says one thing twice, for pods and for templates.
    let fault = |denial: &Denial| policy.validations[denial.validation].summary().ok_or(denial.validation);
    let known = denials.clone().map(fault).collect_vec();
    let further = made.iter().flat_map(|each| denials_of(each).iter().map(|denial| (each.object.reference(), denial)));
    let further = further
        .unique_by(|(_, denial)| denial.validation)
        .filter(|(_, denial)| !known.contains(&fault(denial)))
        .collect_vec();
    let all_broken = broken.clone().chain(further.iter().map(|(_, denial)| &policy.validations[denial.validation]));
    let lacks_parameters = verdicts
        .iter()
        .any(|each| each.outcome == Outcome::NoParameters)
        .then(|| Text::from("its binding finds no parameters"));
    let fixed = |position: usize| match &policy.validations[position] {
        validation if validation.message.is_empty() => text!("failed expression: {}", validation.source),
        validation => Text::of(&validation.message),
    };
    let told = |denial: &Denial| denial.message.as_deref().map_or_else(|| fixed(denial.validation), Text::of);
    let summary = broken.clone().next().and_then(crate::policy::Validation::summary);
    let messages = denials.clone().map(told).chain(lacks_parameters.clone()).unique();
    // A sole message is the cause already.
    let is_sole = further.is_empty() && messages.clone().count() == 1;
    let messages = messages.filter(|each| !is_sole || Some(&**each) != summary.as_deref());
    let also = further
        .iter()
        .map(|(object, denial)| text!("and for its {} {}: {}", object.kind_text(), object.name_text(), told(denial)));
    let messages = join(messages.chain(also).map(|each| each.slice(0..each.trim_end_matches('.').len())), "; ");
    let cause = match broken.clone().next() {
        Some(first) if let Some(summary) = first.summary() => text!("policy violation: {}", summary),
        Some(first) if first.source.len() <= 80 => text!("failed expression: {}", first.source),
        Some(_) => text!("validation {} fails", denials.clone().map(|denial| denial.validation + 1).min()),
        None => lacks_parameters.clone().unwrap_or_default(),
    };
    // Neither a reworded message nor a validation that moves is a new fault.
    let faults = all_broken
        .clone()
        .map(|each| Text::wording(&format!("validation {}", crate::report::short_hash([&*each.source]))));
    let stop = if messages.ends_with(['!', '?']) { "" } else { "." };
    let draft = Draft::new(
        subject,
        cause,
        text!(
            "{} the policy {}{}{}",
            who,
            policy.name,
            (!messages.is_empty()).then(|| text!(": {}", messages)),
            Text::from(stop)
        ),
    )
    .with_faults(faults.chain(lacks_parameters))
    .evidence("binding", join(verdicts.iter().map(|each| each.binding).dedup(), ", "))
    .verify(command("get", object).words("-o yaml"));
    all_broken.fold(draft, |draft, validation| draft.evidence("expression", &validation.source))
}

fn command(verb: &'static str, object: &Judged) -> Command {
    match api_group(&object.api_version) {
        group if is_built_in(group) => Command::on(verb, object.reference()),
        group => Command::on_custom(verb, object.reference(), group),
    }
}

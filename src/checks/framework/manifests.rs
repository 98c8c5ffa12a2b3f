//! What checks share to judge manifests, which have no status and no pods.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::edit::pod_pointer;
use super::prelude::*;
use crate::diagnosis::neighbours::{NearMiss, Neighbour, Referrer};
use crate::report::Location;

impl Draft {
    /// For a finding that rests on these fields of another object: says where that is, and whether they may change.
    pub(crate) fn against(self, own: &Manifest, other: Neighbour<'_>, fields: &[&str]) -> Self {
        let draft = self.related([other.object.reference()]);
        let Some(manifest) = other.manifest.filter(|manifest| manifest.source.line > 0) else { return draft };
        let draft = if own.is_rendered_apart_from(manifest) && draft.max_severity != Some(Severity::Low) {
            let remark = "No kustomization includes both manifests, so they may never be applied to the same cluster.";
            Self { max_severity: Some(Severity::Low), ..draft.remark(remark) }
        } else {
            draft
        };
        let location = Location { path: manifest.source.path.clone(), line: manifest.source.line };
        draft
            .evidence(text!("{} {}", other.object.kind(), other.object.metadata().name), location)
            .unless_patched(manifest, fields)
    }

    /// For a fault against a manifest from another folder, where a further manifest of that object has none.
    pub(crate) fn doubting_the_pair(self) -> Self {
        let remark = "The two manifests are in different places, and another one of that name does match, so they may never be \
             applied together.";
        Self { max_severity: Some(Severity::Low), ..self.remark(remark) }
    }

    /// A kustomization that changes one of the fields may well mend the fault.
    pub(crate) fn unless_patched(self, manifest: &Manifest, fields: &[&str]) -> Self {
        if self.max_severity == Some(Severity::Low) || !manifest.is_patched(fields) {
            return self;
        }
        Self { max_severity: Some(Severity::Low), ..self.remark(Manifest::PATCHED) }
    }

    /// What is not in the input may be in the cluster, or be made beside the manifest when that is rendered.
    fn by_near_match(self, manifest: &Manifest) -> Self {
        let draft = self.verify_manifest();
        if manifest.source.rendering.gains_neighbours {
            let remark = "A chart or a remote resource that was not rendered may define it, though.";
            return Self { max_severity: Some(Severity::Low), ..draft.remark(remark) };
        }
        Self { max_severity: Some(Severity::Medium), ..draft }
    }

    pub(crate) fn verify_manifest(self) -> Self {
        let command = Command::get(self.subject.as_ref()).words("-o yaml");
        self.verify(command)
    }
}

/// The first drafts, and for each further subject the surest of the others.
pub(crate) fn preferring(mut first: Vec<Draft>, mut others: Vec<Draft>) -> Vec<Draft> {
    if !others.is_empty() {
        let mut taken: HashSet<_> = first.iter().map(|draft| draft.subject.clone()).collect();
        others.sort_by_key(|draft| draft.max_severity.is_some());
        others.retain(|draft| taken.insert(draft.subject.clone()));
    }
    first.append(&mut others);
    first
}

/// The stored objects whose selectors pick a workload that has a manifest, each with the manifests to judge it from.
pub(crate) fn stored_over_manifests<'a, T: Resource>(
    cx: &Context<'a>,
    selector_of: impl Fn(&T) -> Option<LabelSelector>,
) -> Vec<(&'a T, &'a Manifest)> {
    if cx.inventory.manifests.all().is_empty() {
        return Vec::new();
    }
    let stored = cx.inventory.all::<T>().filter(|each| cx.inventory.manifest_of(each.reference()).is_none());
    let with_manifests = |each: &'a T| {
        let under =
            selector_of(each).map(|selector| cx.neighbours().manifests_under(&each.metadata().namespace, &selector));
        under.into_iter().flatten().map(move |manifest| (each, manifest))
    };
    stored.flat_map(with_manifests).collect()
}

/// The command that gives a field of the subject another value.
pub(crate) fn replace_field(subject: Ref<'_>, pointer: &str, value: impl Into<Value>) -> Command {
    Command::on("patch", subject).json_patch(&json!([{"op": "add", "path": pointer, "value": value.into()}]))
}

/// For a reference, at `pointer`, to an object that is not in the input but nearly has the name of one that is.
pub(crate) fn misspelt_name(
    cx: &Context<'_>,
    manifest: &Manifest,
    subject: Ref<'_>,
    target: Ref<'_>,
    pointer: &str,
) -> Option<Draft> {
    let (kind, name) = (Kind::from_name(target.kind)?, target.name);
    let meant = cx.neighbours().meant_name(Referrer { manifest, namespace: target.namespace }, kind, name)?;
    let is_renamed = |affix: &String| name.strip_prefix(affix).or(name.strip_suffix(affix)) == Some(meant);
    (!manifest.source.rendering.affixes.iter().any(is_renamed)).then_some(())?;
    let message = text!("It refers to {} {}, which is not in this input, but {} is.", kind, name, meant);
    let draft = Draft::new(subject, text!("{} {} is a likely typo for {}", kind, name, meant), message)
        .with_faults([text!("{} {} is missing", kind, name)])
        .at(pointer)
        .evidence("refers to", name)
        .evidence("in this input", meant)
        .related([Ref { name: meant, ..target }])
        .advise(text!("Unless {} is defined elsewhere, correct the name to {}.", name, meant))
        .by_near_match(manifest);
    // The model has only some of the volumes, so the position that a patch needs is not known.
    Some(if kind == Kind::PersistentVolumeClaim {
        draft
    } else {
        draft.command(replace_field(subject, pointer, meant))
    })
}

/// The same for a selector.
pub(crate) fn misspelt_selector(manifest: &Manifest, subject: Ref<'_>, near: &NearMiss<'_>, pointer: &str) -> Draft {
    let NearMiss { workload, wanted, meant } = *near;
    let message = text!(
        "Its selector matches no pods in this input. It asks for {}, but the closest label is {}, on {} {}.",
        wanted,
        meant,
        workload.object.kind(),
        workload.object.metadata().name
    );
    let field = |label: &Label| format!("{pointer}/{}", pointer_step(&label.key));
    let removal = (wanted.key != meant.key).then(|| json!({"op": "remove", "path": field(wanted)}));
    let operations = removal.into_iter().chain([json!({"op": "add", "path": field(meant), "value": meant.value})]);
    Draft::new(subject, text!("selector {} is a likely typo for {}", wanted, meant), message)
        .with_faults([text!("the selector of {} matches nothing", subject.name)])
        .at(field(wanted))
        .evidence("selects", wanted)
        .advise("Unless such pods are defined elsewhere, correct the selector.")
        .command(Command::on("patch", subject).json_patch(&operations.collect()))
        .by_near_match(manifest)
        .against(manifest, workload, &[&wanted.key])
}

/// The likely typos among the names that the pods of manifests give for objects of these kinds.
pub(crate) fn misspelt_pod_references(cx: &Context<'_>, kinds: &[Kind]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for object in Kind::PODS_AND_WORKLOADS.iter().flat_map(|kind| cx.inventory.of_kind(*kind)) {
        let subject = object.reference();
        let Some(manifest) = cx.inventory.manifest_of(subject) else { continue };
        let Some((_, spec)) = (Neighbour { object, manifest: None }).pod() else { continue };
        let named = [
            (Kind::ServiceAccount, "serviceAccountName", spec.account()),
            (Kind::PriorityClass, "priorityClassName", &spec.priority_class_name),
            (Kind::RuntimeClass, "runtimeClassName", &spec.runtime_class_name),
        ];
        let claims = spec.volumes.iter().map(|volume| {
            let field = format!("volumes/{}/persistentVolumeClaim/claimName", volume.name);
            (Kind::PersistentVolumeClaim, field, &*volume.source.claim.claim_name)
        });
        let named = named.map(|(kind, field, name)| (kind, field.to_owned(), name)).into_iter().chain(claims);
        for (kind, field, name) in
            named.filter(|(kind, _, name)| kinds.contains(kind) && !["", "default"].contains(name))
        {
            let target = Ref::new(kind, if kind.is_namespaced() { subject.namespace } else { "" }, name);
            let draft = misspelt_name(cx, manifest, subject, target, &pod_pointer(subject, &field));
            drafts.extend(draft);
        }
    }
    drafts
}

//! Fixes that change an object, aimed at the place where the change will last.

use serde_json::{Value, json};

use super::prelude::*;

impl Draft {
    /// Adds a change of the workload's template to the fix. `advice` says what to change; `patch` does it, where an
    /// edit of the workload itself is possible and would not be reverted.
    pub(crate) fn change(self, workload: Workload<'_>, advice: impl Into<Text>, patch: Option<Command>) -> Self {
        let patch = patch.unwrap_or_else(|| Command::on("edit", workload.reference()));
        self.change_object(workload.reference(), workload.metadata(), advice, patch)
    }

    /// The same for any object.
    pub(crate) fn change_object(
        self,
        object: Ref<'_>,
        metadata: &ObjectMeta,
        advice: impl Into<Text>,
        patch: Command,
    ) -> Self {
        let draft = self.advise(advice);
        let is_shipped = metadata.owner_references.iter().any(|owner| owner.kind == "ClusterVersion")
            || metadata.labels.get("addonmanager.kubernetes.io/mode") == Some("Reconcile");
        if is_shipped {
            return draft
                .advise("The platform ships this object and reverts edits to it, so ask its vendor for the change.");
        }
        if let Some(owner) = metadata.custom_owner() {
            let reference = Ref { namespace: &metadata.namespace, ..owner.reference() };
            return draft
                .advise(text!(
                    "Make the change in its owner, {}, because the operator reverts edits to the {}.",
                    owner.reference(),
                    object.kind_text()
                ))
                .command(Command::on_custom("edit", reference, api_group(&owner.api_version)));
        }
        let draft = if object.is(Kind::Job) {
            draft.advise("A Job's pod template cannot be edited, so correct its manifest and create the Job again.")
        } else {
            draft.command(patch)
        };
        match metadata.annotations.get("meta.helm.sh/release-name") {
            Some(release) => draft.advise(text!(
                "Make the same change in the values of Helm release {} too, or an upgrade may undo it.",
                release
            )),
            None => draft,
        }
    }

    /// The same for a subject that may be a pod without a workload.
    pub(crate) fn change_if_any(
        self,
        workload: Option<Workload<'_>>,
        advice: impl Into<Text>,
        patch: impl FnOnce(Workload<'_>) -> Option<Command>,
    ) -> Self {
        match workload {
            Some(workload) => self.change(workload, advice, patch(workload)),
            None => self.advise(advice).advise("Make the change in the pod's manifest, and create the pod again."),
        }
    }
}

/// A patch of the pods' spec that merges lists by their keys.
pub(crate) fn patch_spec(workload: Workload<'_>, patch: Value) -> Command {
    Command::on("patch", workload.reference()).strategic_patch(&at_pod_spec(workload, patch))
}

/// The same for the fields of one container.
pub(crate) fn patch_container(workload: Workload<'_>, name: &str, mut fields: Value) -> Command {
    let is_init = workload.template.spec.init_containers.iter().any(|each| each.name == name);
    fields["name"] = name.into();
    patch_spec(workload, json!({if is_init { "initContainers" } else { "containers" }: [fields]}))
}

/// Nests a patch of the pods' spec under the workload's own fields.
pub(crate) fn at_pod_spec(workload: Workload<'_>, patch: Value) -> Value {
    workload.spec_path().iter().rev().fold(patch, |inner, field| json!({*field: inner}))
}

/// The JSON pointer of a field of the pods' spec.
pub(crate) fn pointer(workload: Workload<'_>, field: &str) -> String {
    pod_pointer(workload.reference(), field)
}

/// The same for a workload or a pod that is only named.
pub(crate) fn pod_pointer(subject: Ref<'_>, field: &str) -> String {
    let kind = Kind::from_name(subject.kind).unwrap_or(Kind::Pod);
    format!("/{}/{}", kind.pod_spec_path().join("/"), field)
}

/// The JSONPath expression of a field of the pods' spec.
pub(crate) fn pod_spec_field(workload: Workload<'_>, field: &'static str) -> Text {
    let path = workload.spec_path().iter().copied().chain([field]).map(Text::from);
    text!("{.{}}", join(path, "."))
}

/// Appends, because the list's other entries have fields that are not modelled and must stay.
pub(crate) fn add_tolerations(workload: Workload<'_>, tolerations: &[Toleration]) -> Command {
    let add = |field, value: Value| json!({"op": "add", "path": pointer(workload, field), "value": value});
    let operations = if workload.template.spec.tolerations.is_empty() {
        vec![add("tolerations", json!(tolerations))]
    } else {
        tolerations.iter().map(|toleration| add("tolerations/-", json!(toleration))).collect()
    };
    Command::on("patch", workload.reference()).json_patch(&operations.into())
}

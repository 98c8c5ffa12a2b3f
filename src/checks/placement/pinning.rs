//! What the two pinning checks share: whose choice of nodes is judged.

use crate::checks::framework::prelude::*;

/// A pod spec that a tenant wrote.
#[derive(Clone, Copy)]
pub(crate) enum PodSource<'a> {
    Template { subject: Ref<'a>, workload: Workload<'a> },
    BarePod(&'a Pod),
}

pub(crate) fn tenant_pod_sources<'a>(cx: &Context<'a>) -> impl Iterator<Item = PodSource<'a>> {
    // Operators pin storage daemons and installers on purpose.
    let is_a_tenants = |metadata: &ObjectMeta| {
        // A helper that a controller starts for a pod or a claim has to run where that is.
        let is_helper =
            metadata.controller().is_some_and(|owner| matches!(&*owner.kind, "Pod" | "PersistentVolumeClaim"));
        cx.settings.all_pins
            || !(is_platform_namespace(&metadata.namespace) || metadata.custom_owner().is_some() || is_helper)
    };
    let templates = cx
        .index
        .templates()
        .filter(move |(_, workload)| !workload.is_finished_or_deleted() && is_a_tenants(workload.metadata()));
    let bare_pods = cx.all::<Pod>().filter(move |pod| {
        cx.index.subject_of(pod) == pod.reference()
            && pod.is_active()
            && is_a_tenants(&pod.metadata)
            && !is_pinned_by_design(pod)
    });
    templates
        .map(|(subject, workload)| PodSource::Template { subject, workload })
        .chain(bare_pods.map(PodSource::BarePod))
}

/// Mirror pods, and those that `oc debug`, `kubectl debug` and must-gather start on a node.
fn is_pinned_by_design(pod: &Pod) -> bool {
    let ObjectMeta { name, labels, annotations, .. } = &pod.metadata;
    pod.is_mirror()
        || annotations.has("debug.openshift.io/source-container")
        || labels.has("debug.openshift.io/managed-by")
        || labels.get("app.kubernetes.io/managed-by") == Some("kubectl-debug")
        || labels.get("app") == Some("must-gather")
        || name.starts_with("node-debugger-")
}

impl<'a> PodSource<'a> {
    pub(crate) fn subject(self) -> Ref<'a> {
        match self {
            Self::Template { subject, .. } => subject,
            Self::BarePod(pod) => pod.reference(),
        }
    }

    pub(crate) fn spec(self) -> &'a PodSpec {
        match self {
            Self::Template { workload, .. } => &workload.template.spec,
            Self::BarePod(pod) => &pod.spec,
        }
    }

    /// Adds the fix, which removes the fields at `removals` (JSON pointers from the pod's spec), and the command
    /// that shows `field`.
    pub(crate) fn complete(self, draft: Draft, advice: Text, removals: &[String], field: &'static str) -> Draft {
        let draft = draft.at_pod_field(removals.first().map_or(field, String::as_str));
        match self {
            Self::Template { subject, workload } => {
                let remove = |path: &String| serde_json::json!({"op": "remove", "path": pointer(workload, path)});
                let patch = match removals {
                    [] => Command::on("edit", subject),
                    _ => Command::on("patch", subject).json_patch(&removals.iter().map(remove).collect()),
                };
                let shown = Command::get(workload.reference()).jsonpath(pod_spec_field(workload, field));
                draft.change(workload, advice, Some(patch)).verify(shown)
            }
            Self::BarePod(pod) => draft
                .advise(advice)
                .advise("A pod's placement cannot be edited, so correct its manifest and create the pod again.")
                .verify(Command::get(pod.reference()).jsonpath(if field == "nodeName" {
                    // Every scheduled pod has one, but the scheduler's binding is not recorded as a field's manager.
                    "nodeName set by: {.metadata.managedFields[?(@.fieldsV1.f:spec.f:nodeName)].manager}".into()
                } else {
                    text!("{.spec.{}}", Text::from(field))
                })),
        }
    }
}

//! The fix for a pod that Pod Security refuses.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::checks::framework::prelude::*;
use crate::control_plane::admission::pod_security::{ENFORCE_LABEL, Violation};

/// For a workload whose pods have these violations. There may be none, if only the server knows them.
pub(crate) fn meet_pod_security(draft: Draft, workload: Workload<'_>, violations: &[Violation<'_>]) -> Draft {
    let (omitted, asked): (Vec<_>, Vec<_>) = violations.iter().partition(|violation| violation.value.is_none());
    let spec = &workload.template.spec;
    let is_in_template = |name| spec.all_containers().any(|container| Some(container.name.as_str()) == name);
    if violations.is_empty()
        || violations.iter().any(|each| each.container.is_some() && !is_in_template(each.container))
    {
        return draft.advise(text!(
            "Some of the refused settings are not in the pod template, so something adds them, such as a sidecar \
             injector. Change that, or lower the namespace's level with the label {}.",
            Text::from(ENFORCE_LABEL)
        ));
    }
    if asked.is_empty() {
        let caution = if omitted.iter().any(|each| each.field == "runAsNonRoot") {
            " The images must name a numeric user other than root, or the pod needs a runAsUser too."
        } else {
            ""
        };
        let patch = Command::on("patch", workload.reference())
            .strategic_patch(&at_pod_spec(workload, hardening(spec, &omitted)));
        return draft.change(
            workload,
            text!("Add the securityContext settings that the Pod Security level requires.{}", Text::from(caution)),
            Some(patch),
        );
    }

    draft.change(workload, "Correct the refused settings in the pod template.", None).advise(text!(
        "If it needs that access, run it in a namespace whose label {} allows it. Lowering the level \
         here would lower it for every pod in the namespace.",
        Text::from(ENFORCE_LABEL)
    ))
}

/// A patch of the pod's spec that fills in what the `restricted` level wants stated.
fn hardening(spec: &PodSpec, omitted: &[&Violation<'_>]) -> Value {
    let mut patch = json!({});
    let mut contexts: BTreeMap<&str, Value> = BTreeMap::new();
    for violation in omitted {
        let (is_for_the_pod, value) = match violation.field {
            "runAsNonRoot" => (true, json!(true)),
            "seccompProfile" => (true, json!({"type": "RuntimeDefault"})),
            "capabilities" => (false, json!({"drop": ["ALL"]})),
            _ => (false, json!(false)),
        };
        let context = match violation.container {
            Some(container) if !is_for_the_pod => contexts.entry(container).or_default(),
            _ => &mut patch["securityContext"],
        };
        context[violation.field] = value;
    }
    for (field, containers) in [("containers", &spec.containers), ("initContainers", &spec.init_containers)] {
        let entry = |each: &Interned<Container>| {
            Some(json!({"name": each.name, "securityContext": contexts.get(each.name.as_str())?}))
        };
        let entries = containers.iter().filter_map(entry).collect_vec();
        if !entries.is_empty() {
            patch[field] = entries.into();
        }
    }
    patch
}

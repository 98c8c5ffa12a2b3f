//! The change to a template with which an SCC would pass it.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::checks::framework::prelude::*;
use crate::control_plane::admission::scc::validation::Rejection;

/// What to do about each field, as the end of a sentence.
pub(super) fn changes(rejections: &[Rejection]) -> Text {
    let named = |rejection: &Rejection| match rejection.field {
        "volumes" => text!("its volumes of type {}", join(&rejection.values, " and ")),
        "capabilities" => "the added capabilities".into(),
        field => Text::from(field),
    };
    let removed = join(rejections.iter().filter(|each| each.field != "hostUsers").map(named).unique(), ", ");
    let removal = (!removed.is_empty()).then(|| text!("remove {}", removed));
    let setting = rejections
        .iter()
        .any(|each| each.field == "hostUsers")
        .then(|| "run it in a user namespace, with hostUsers: false".into());
    join(removal.into_iter().chain(setting), " and ")
}

/// A strategic patch of the pod's spec that leaves the fields to the SCC. There is none if the pod reaches for the
/// host, which it is unlikely to do by accident, or if the template does not show a field.
pub(super) fn patch(template: &PodTemplate, rejections: &[Rejection]) -> Option<Value> {
    let (spec, mut patch) = (&template.spec, json!({}));
    let has_old_seccomp = template.metadata.annotations.pairs().any(|(key, _)| key.contains("seccomp"));
    for (container, rejections) in
        rejections.iter().into_group_map_by(|each| &each.container).into_iter().sorted_by_key(|each| each.0)
    {
        let mut context = json!({});
        for Rejection { field, values, .. } in rejections {
            context[field] = match *field {
                "capabilities" => {
                    let added = &spec.container(container)?.security_context.capabilities.add;
                    json!({"add": added.iter().filter(|name| !values.iter().any(|each| each == *name)).collect_vec()})
                }
                "seccompProfile" if has_old_seccomp => return None,
                "allowPrivilegeEscalation"
                | "fsGroup"
                | "readOnlyRootFilesystem"
                | "runAsNonRoot"
                | "runAsUser"
                | "seLinuxOptions"
                | "seccompProfile"
                | "supplementalGroups" => Value::Null,
                _ => return None,
            };
        }
        if container.is_empty() {
            patch["securityContext"] = context;
            continue;
        }
        // The container would inherit the pod's value in place of its own.
        let of_pod = &spec.security_context;
        for (field, is_set) in
            [("runAsUser", of_pod.run_as_user.is_some()), ("runAsNonRoot", of_pod.run_as_non_root == Some(false))]
        {
            if is_set && context.get(field).is_some() {
                patch["securityContext"][field] = Value::Null;
            }
        }
        spec.container(container)?;
        let list = if spec.init_containers.iter().any(|each| each.name == *container) {
            "initContainers"
        } else {
            "containers"
        };
        let entry = json!({"name": container, "securityContext": context});
        patch[list] = patch[list].as_array().into_iter().flatten().cloned().chain([entry]).collect();
    }
    Some(patch)
}

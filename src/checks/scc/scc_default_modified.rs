use serde_json::{Value, json};

use super::running_under;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::scc::shipped::{Edit, Edited};
use crate::control_plane::admission::scc::try_scc;
use crate::diagnosis::comparison::template_of;

pub(crate) const CHECK: Check = Check {
    id: CheckId::SCC_DEFAULT_MODIFIED,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::SecurityContextConstraints]])
        .uses(&joined::<_, 10>(Kind::PODS_AND_WORKLOADS, &[Kind::Namespace])),
    manual: Manual {
        finds: "A default SCC differs from the one that OpenShift ships. The finding is `high` for `restricted` and \
                its later versions, because nearly every pod runs under them.",
        why: "The platform's own pods are written for the default SCCs. An edit affects them at their next restart, \
              which is often during an upgrade. An upgrade may also revert the edit, and break the workloads that rely \
              on it.",
        expected: "The default SCCs are as they were shipped.",
        fix: "Give the workloads that need the edit an SCC of their own, and restore the default.",
        limits: "The fields `users` and `groups` are not compared, because `scc-granted-broadly` checks them. The \
                 volume types `csi`, `ephemeral` and `image` may be absent, because an upgraded cluster keeps the list \
                 of volume types that it was installed with. A default SCC that is missing is not reported. Releases \
                 before OpenShift 3.11 are not checked.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    if cx.inventory.origin.version.as_deref().and_then(minor_version).is_some_and(|minor| minor < 11) {
        return cx
            .skip("This cluster is older than OpenShift 3.11, whose default SCCs are the earliest that are known.");
    }
    cx.all::<Scc>().filter_map(|scc| describe(cx, scc)).collect()
}

fn describe<'a>(cx: &Context<'a>, scc: &'a Scc) -> Option<Draft> {
    let Edited { edits, restored } = cx.edited_scc(scc.name())?;
    let field = |edit: &Edit| Text::wording(&edit.field);
    let told = edits
        .iter()
        .map(|edit| text!("{} is {} instead of the default {}", field(edit), shown(&edit.value), shown(&edit.shipped)));
    let cause = text!("the default SCC {} has been edited", scc.name());
    let columns = edits.iter().map(|edit| text!("{}:.{}", Text::wording(&edit.field.to_uppercase()), field(edit)));
    let mut draft = Draft::new(scc.reference(), cause, text!("Its {}.", join(told, "; its ")))
        .severity(if scc.name().starts_with("restricted") { Severity::High } else { Severity::Medium })
        .with_faults(edits.iter().map(field))
        .evidence("edited fields", join(edits.iter().map(field), ", "))
        .verify(Command::get(scc.reference()).columns(join(columns, ",")));
    let reliant = running_under(cx, scc.name(), |pod| is_rejected(cx, restored, pod));
    if !reliant.is_empty() {
        draft = draft.related(reliant.iter().copied()).advise(text!(
            "With its default settings, the SCC would refuse {}. First copy it under another name, and grant the copy \
             to them.",
            list_some(&reliant, 5)
        ));
    }
    let patch = edits.iter().map(|edit| (edit.field.clone(), restoring(edit))).collect();
    let advice = "Restore the default settings. Running pods keep their security context until they are recreated, and may \
         then get another UID.";
    Some(draft.advise(advice).command(Command::on("patch", scc.reference()).merge_patch(&Value::Object(patch))))
}

fn is_rejected<'a>(cx: &Context<'a>, scc: &Scc, pod: &'a Pod) -> bool {
    let spec = template_of(cx, pod).unwrap_or(&pod.spec);
    try_scc(cx.inventory, scc, &pod.metadata.namespace, spec).is_some_and(|(_, rejections)| !rejections.is_empty())
}

/// The shipped value as a merge patch. The SCC's schema requires its flags, so those become false.
fn restoring(Edit { value, shipped, field }: &Edit) -> Value {
    fn over(value: &Value, shipped: &Value) -> Value {
        let (Some(own), Some(wanted)) = (value.as_object(), shipped.as_object()) else { return shipped.clone() };
        own.keys().chain(wanted.keys()).map(|key| (key.clone(), over(&value[key], &shipped[key]))).collect()
    }
    if shipped.is_null() && value.is_boolean() && !field.starts_with("default") {
        json!(false)
    } else {
        over(value, shipped)
    }
}

fn shown(value: &Value) -> Text {
    let member = |(key, value): (&String, &Value)| {
        if key == "type" { shown(value) } else { text!("{} {}", Text::wording(key), shown(value)) }
    };
    match value {
        Value::Null => "unset".into(),
        Value::String(text) => Text::of(text),
        Value::Array(items) => text!("[{}]", join(items.iter().map(shown), ", ")),
        Value::Object(fields) => join(fields.iter().map(member), " "),
        other => Text::wording(&other.to_string()),
    }
}

#[test]
fn the_defaults_of_any_release_are_quiet_and_an_edit_is_undone() {
    let as_of_4_8 = "{volumes: [secret, configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected],
        groups: ['system:authenticated'], allowPrivilegeEscalation: true, priority: null}";
    let first_v3 = "runAsUser: {type: MustRunAsRange}";
    let harmless =
        [("restricted", as_of_4_8), ("restricted-v3", first_v3), ("anyuid", "userNamespaceLevel: AllowHostLevel")];
    assert!(openshift(&harmless, &[]).drafts(&CHECK).is_empty());

    let root = "containers: [{name: app, securityContext: {runAsUser: 0}}]";
    let objects =
        [&running_set("db", root), &pod_under("restricted-v2", "db-0", &format!("spec: {{{root}}}, {READY}"))];
    let edit = [("restricted-v2", "{runAsUser: {type: MustRunAs, uid: 0}, allowHostPorts: true}")];
    let fix = openshift(&edit, &objects.map(String::as_str)).drafts(&CHECK)[0].fix.to_string();
    let patch = r#"{"allowHostPorts":false,"runAsUser":{"type":"MustRunAsRange","uid":null}}"#;
    assert!(fix.contains(patch) && fix.contains("would refuse StatefulSet shop/db"), "{fix}");
}

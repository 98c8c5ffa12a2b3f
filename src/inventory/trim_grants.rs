//! The part of compaction that cuts SCCs, roles and bindings down to what decides on a workload's pod. No person's
//! name is kept.

use crate::model::{Object, ObjectMeta, PolicyRule, RbacSubject, Scc, scc_spelling, volume_types};

pub(super) fn trim_grants(object: &mut Object) {
    match object {
        Object::Role(role) => trim_role(&mut role.metadata, &mut role.rules),
        Object::ClusterRole(role) => trim_role(&mut role.metadata, &mut role.rules),
        Object::RoleBinding(binding) => trim_subjects(&mut binding.subjects),
        Object::ClusterRoleBinding(binding) => trim_subjects(&mut binding.subjects),
        Object::SecurityContextConstraints(scc) => {
            for names in [&mut scc.users, &mut scc.groups] {
                names.retain(|name| can_make_pods(name));
            }
            if scc.metadata.uid.is_empty() {
                default_volumes(scc);
            }
        }
        _ => {}
    }
}

fn trim_role(metadata: &mut ObjectMeta, rules: &mut Vec<PolicyRule>) {
    rules.retain(PolicyRule::allows_use_of_sccs);
    rules.shrink_to_fit();
    metadata.owner_references.clear();
}

fn trim_subjects(subjects: &mut Vec<RbacSubject>) {
    subjects.retain(|subject| subject.kind == "ServiceAccount" || can_make_pods(&subject.name));
    subjects.shrink_to_fit();
}

/// Whether a user or group can stand for a service account.
fn can_make_pods(name: &str) -> bool {
    name == "system:authenticated" || name.starts_with("system:serviceaccount")
}

/// As the server stores a manifest: `allowHostDirVolumePlugin` overrules the list.
fn default_volumes(scc: &mut Scc) {
    let volumes = scc.volumes.get_or_insert_with(|| vec!["*".into()]);
    let has = |volumes: &[String], name: &str| volumes.iter().any(|each| each == name);
    if !scc.allow_host_dir_volume_plugin {
        if has(volumes, "*") {
            *volumes = volume_types().map(|each| scc_spelling(each).to_owned()).collect();
        }
        volumes.retain(|each| each != "hostPath");
    } else if !has(volumes, "*") && !has(volumes, "hostPath") {
        volumes.push("hostPath".into());
    }
}

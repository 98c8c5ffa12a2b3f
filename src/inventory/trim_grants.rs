//! The part of compaction that cuts SCCs, roles and bindings down to what decides on a workload's pod.

use super::is_manifest;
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
    subjects.retain(is_kept);
    subjects.shrink_to_fit();
}

/// Such a binding is often named after its person. As a manifest it may still replace one that had other subjects.
pub(super) fn binds_only_people(object: &Object) -> bool {
    let subjects = match object {
        Object::RoleBinding(binding) => &binding.subjects,
        Object::ClusterRoleBinding(binding) => &binding.subjects,
        _ => return false,
    };
    !subjects.iter().any(is_kept) && !is_manifest(object)
}

fn is_kept(subject: &RbacSubject) -> bool {
    subject.kind == "ServiceAccount" || can_make_pods(&subject.name)
}

/// Whether a user or group stands for service accounts, or for everyone.
fn can_make_pods(name: &str) -> bool {
    name.starts_with("system:authenticated") || name.starts_with("system:serviceaccount")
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

#[test]
fn people_are_dropped_with_the_bindings_that_have_no_one_else() {
    use crate::model::{Kind, RoleBinding};

    let (person, account) = ("{kind: User, name: someone}", "{kind: ServiceAccount, name: app}");
    let mut builder = super::Builder::default();
    for (name, subjects) in [("mixed", format!("{person}, {account}")), ("own", person.into())] {
        let binding = format!("{{metadata: {{name: {name}, uid: a}}, subjects: [{subjects}]}}");
        builder.add(Kind::RoleBinding.read(yaml_serde::Deserializer::from_str(&binding)).unwrap());
    }
    let inventory = builder.finish();
    let kept: Vec<_> = inventory.all::<RoleBinding>().map(|each| (&*each.metadata.name, each.subjects.len())).collect();
    assert_eq!(kept, [("mixed", 1)]);
}

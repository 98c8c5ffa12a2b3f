//! A stock OpenShift cluster for tests.

use serde_json::json;

use super::prelude::*;
use crate::control_plane::admission::scc::shipped::as_objects;

/// The objects beside the default SCCs, their roles, and the namespace `shop` with the UIDs from 5000 and the accounts
/// `default` and `app`. `edits` are the names of default SCCs, each with fields to replace.
pub(crate) fn openshift(edits: &[(&str, &str)], objects: &[&str]) -> TestCluster {
    let mut all = vec![
        "{kind: Namespace, metadata: {name: shop, uid: a, annotations: {openshift.io/sa.scc.uid-range: 5000/100, openshift.io/sa.scc.mcs: 's0:c1,c2'}}}".into(),
        "{kind: ServiceAccount, metadata: default}, {kind: ServiceAccount, metadata: app}".into(),
        grant_to_group("restricted-v2", "system:authenticated"),
    ];
    for mut scc in as_objects() {
        let name = scc["metadata"]["name"].as_str().unwrap().to_owned();
        for (_, fields) in edits.iter().filter(|(edited, _)| *edited == name) {
            scc.as_object_mut().unwrap().extend(yaml_serde::from_str::<serde_json::Map<_, _>>(fields).unwrap());
        }
        let rule = json!({"verbs": ["use"], "apiGroups": ["security.openshift.io"], "resources": ["*"], "resourceNames": [name]});
        all.push(format!("{scc}, {{kind: ClusterRole, metadata: 'system:openshift:scc:{name}', rules: [{rule}]}}"));
    }
    cluster_of(&all.iter().map(String::as_str).chain(objects.iter().copied()).collect::<Vec<_>>())
}

pub(crate) fn grant_to_group(scc: &str, group: &str) -> String {
    format!(
        "{{kind: ClusterRoleBinding, metadata: all-{scc}, subjects: [{{kind: Group, name: '{group}'}}],
          roleRef: {{kind: ClusterRole, name: 'system:openshift:scc:{scc}'}}}}"
    )
}

pub(crate) fn grant(scc: &str, account: &str) -> String {
    format!(
        "{{kind: RoleBinding, metadata: {account}-{scc}, subjects: [{{kind: ServiceAccount, name: {account}}}],
          roleRef: {{kind: ClusterRole, name: 'system:openshift:scc:{scc}'}}}}"
    )
}

/// A StatefulSet with one up-to-date pod. `spec` are the fields of its template's spec.
pub(crate) fn running_set(name: &str, spec: &str) -> String {
    format!(
        "{{kind: StatefulSet, metadata: {name}, spec: {{template: {{spec: {{{spec}}}}}}},
          status: {{replicas: 1, updatedReplicas: 1, readyReplicas: 1}}}}"
    )
}

/// As [`pod`], admitted by that SCC.
pub(crate) fn pod_under(scc: &str, name: &str, fields: &str) -> String {
    pod(name, fields).replacen("labels:", &format!("uid: {name}, annotations: {{openshift.io/scc: {scc}}}, labels:"), 1)
}

/// The container `app`, and the pod around it, as `restricted-v2` fills them in.
pub(crate) const RESTRICTED: &str = "securityContext: {fsGroup: 5000, seLinuxOptions: {level: 's0:c1,c2'}, seccompProfile: {type: RuntimeDefault}},
    containers: [{name: app, securityContext: {runAsUser: 5000, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]";
/// The same for `anyuid`.
pub(crate) const ANYUID: &str = "securityContext: {seLinuxOptions: {level: 's0:c1,c2'}}, containers: [{name: app, securityContext: {capabilities: {drop: [MKNOD]}}}]";

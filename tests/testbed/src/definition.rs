//! Stands in for an operator's CRDs.

use serde_json::{Value, json};

/// A CRD that takes any fields. Its plural is the kind with an `s`, and `scope` is `Namespaced` or `Cluster`.
pub fn definition(api_version: &str, kind: &str, scope: &str, has_status_subresource: bool) -> Value {
    let ((group, version), plural) = (api_version.split_once('/').unwrap(), kind.to_lowercase() + "s");
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let subresources = if has_status_subresource { json!({"status": {}}) } else { json!({}) };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema, "subresources": subresources}],
        },
    })
}

//! Ten policies on workloads, and perhaps on pods too.

use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// The one that the fleet breaks, wherever `uid-missing` is planted.
pub(crate) const BROKEN: &str = "policy/explicit-uid";

pub(crate) fn file(on_pods: bool) -> NamedTempFile {
    let rules: Vec<Value> = yaml_serde::from_str(include_str!("policies.yaml")).unwrap();
    let file = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::write(&file, rules.into_iter().map(|rule| policy(rule, on_pods)).join("\n---\n")).unwrap();
    file
}

fn policy(mut validation: Value, on_pods: bool) -> Value {
    let name = validation.as_object_mut().unwrap().remove("name");
    let rule = |group, resources: &[&str]| json!({"apiGroups": [group], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": resources});
    let rules = [
        rule("", &["pods"]),
        rule("apps", &["daemonsets", "deployments", "replicasets", "statefulsets"]),
        rule("batch", &["cronjobs", "jobs"]),
    ];
    let spec = "object.kind == 'Pod' ? object.spec : object.kind == 'CronJob' ? \
        object.spec.jobTemplate.spec.template.spec : object.spec.template.spec";
    let containers = "variables.spec.containers + variables.spec.?initContainers.orValue([])";
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name},
        "spec": {
            "matchConstraints": {"resourceRules": rules[usize::from(!on_pods)..]},
            "variables": [{"name": "spec", "expression": spec}, {"name": "containers", "expression": containers}],
            "validations": [validation],
        },
    })
}

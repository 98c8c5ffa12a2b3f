//! What operators add to a cluster: many kinds with a few objects each, and OLM's copies in every namespace.

use serde_json::{Value, json};
use testbed::{ControlPlane, definition};

use crate::objects::{WHEN, digest, object};

const OBJECTS_OF_A_KIND: usize = 10;
const COPIES_IN_A_NAMESPACE: usize = 20;
const OLM: &str = "operators.coreos.com/v1alpha1 ClusterServiceVersion";

#[derive(Clone, Copy)]
pub(crate) struct Operators {
    pub crds: usize,
    pub copies: usize,
}

impl Operators {
    /// Gives the findings about the resources that have failed, sorted.
    pub(crate) fn load(self, plane: &ControlPlane) -> Vec<String> {
        let (mut objects, mut failed) = (vec![object("v1 Namespace", "", "operators", json!({}))], Vec::new());
        for number in 0..self.crds {
            // A third of the kinds have no status, and half of the others have no objects.
            let (kind, has_status) = (format!("Part{number}"), number % 3 < 2);
            let api_version = format!("operator-{}.example.com/v1", number / 10);
            objects.push(definition(&api_version, &kind, "Namespaced", has_status));
            for index in (0..OBJECTS_OF_A_KIND).filter(|_| number % 3 != 1) {
                let (name, has_failed) = (format!("part-{index}"), number % 30 == 0 && index == 0);
                let (status, reason) = if has_failed { ("False", "ReconcileError") } else { ("True", "Available") };
                let ready = json!({"lastTransitionTime": WHEN, "reason": reason, "status": status, "type": "Ready"});
                let body =
                    json!({"spec": settings(&kind, 20), "status": has_status.then(|| json!({"conditions": [ready]}))});
                objects.push(object(&format!("{api_version} {kind}"), "operators", &name, body));
                failed.extend(has_failed.then(|| format!("resource-unhealthy {kind} operators/{name}")));
            }
        }
        plane.load(objects);
        self.load_copies(plane);
        failed.sort();
        failed
    }

    /// The original owns a Deployment, so the scan has to list the kind.
    fn load_copies(self, plane: &ControlPlane) {
        let version = |namespace: &str, name: &str, labels: Value| {
            let status = json!({"phase": "Succeeded"});
            object(
                OLM,
                namespace,
                name,
                json!({"metadata": {"labels": labels}, "spec": settings(name, 100), "status": status}),
            )
        };
        let original = version("operators", "operator-0", json!({}));
        let owner = json!({
            "apiVersion": original["apiVersion"], "kind": original["kind"], "name": "operator-0", "uid": original["metadata"]["uid"],
        });
        let labels = json!({"app": "operator"});
        let template =
            json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "main"}]}});
        let spec = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": template});
        let deployment = json!({"metadata": {"ownerReferences": [owner]}, "spec": spec});
        let (api_version, kind) = OLM.split_once(' ').unwrap();
        let deployment = object("apps/v1 Deployment", "operators", "operator", deployment);
        plane.load(vec![definition(api_version, kind, "Namespaced", true), original, deployment]);
        plane.load(
            [
                (api_version, "Subscription"),
                (api_version, "InstallPlan"),
                (api_version, "CatalogSource"),
                ("operators.coreos.com/v1", "OperatorGroup"),
            ]
            .map(|(api_version, kind)| definition(api_version, kind, "Namespaced", true))
            .into(),
        );
        for first in (0..self.copies).step_by(COPIES_IN_A_NAMESPACE) {
            let namespace = format!("team-{first}");
            plane.create(&[object("v1 Namespace", "", &namespace, json!({}))]);
            let copy =
                |index| version(&namespace, &format!("operator-{index}"), json!({"olm.copiedFrom": "operators"}));
            plane.create(&(0..COPIES_IN_A_NAMESPACE.min(self.copies - first)).map(copy).collect::<Vec<_>>());
        }
    }
}

fn settings(name: &str, count: usize) -> Value {
    (0..count).map(|index| (format!("setting{index}"), digest((name, index), 32))).collect()
}

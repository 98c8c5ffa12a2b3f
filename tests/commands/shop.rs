//! A small healthy cluster, as a plain list, and ways to break it.

use serde_json::{Value, json};

pub(crate) struct Shop {
    pub items: Vec<Value>,
    now: String,
}

const LONG_AGO: &str = "2026-11-01T00:00:00Z";

impl Shop {
    /// Captured at noon on this day of December 2026.
    pub(crate) fn on(day: usize) -> Self {
        let mut shop = Self { items: Vec::new(), now: format!("2026-12-{day:02}T12:00:00Z") };
        for name in ["kube-system", "kube-public", "default", "shop"] {
            shop.add("v1", "Namespace", "", name, json!({}));
        }
        shop.node("a").node("b");
        for (namespace, name) in [("shop", "web"), ("kube-system", "dns")] {
            let (labels, spec) = (json!({"app": name}), json!({"nodeName": "a", "containers": [{"name": "main"}]}));
            let ready = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
            shop.add("v1", "ServiceAccount", namespace, "default", json!({}));
            shop.add("v1", "Service", namespace, name, json!({"spec": {"selector": labels, "ports": [{"port": 80}]}}));
            let pod = shop.add("v1", "Pod", namespace, name, json!({"spec": spec, "status": ready}));
            pod["metadata"]["labels"] = labels;
            shop.add("apps/v1", "DaemonSet", namespace, "agent", json!({}));
            shop.add("networking.k8s.io/v1", "Ingress", namespace, name, json!({}));
        }
        shop.route_to(&["web"]);
        shop
    }

    pub(crate) fn add(
        &mut self,
        version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
        mut object: Value,
    ) -> &mut Value {
        (object["apiVersion"], object["kind"]) = (version.into(), kind.into());
        object["metadata"] = json!({"namespace": namespace, "name": name, "uid": name, "creationTimestamp": LONG_AGO});
        self.items.push(object);
        self.items.last_mut().unwrap()
    }

    pub(crate) fn get(&mut self, kind: &str, name: &str) -> &mut Value {
        self.items.iter_mut().find(|item| item["kind"] == kind && item["metadata"]["name"] == name).unwrap()
    }

    pub(crate) fn node(&mut self, name: &str) -> &mut Self {
        let ready =
            json!({"type": "Ready", "status": "True", "lastHeartbeatTime": self.now, "lastTransitionTime": LONG_AGO});
        self.add("v1", "Node", "", name, json!({"status": {"conditions": [ready]}}));
        self
    }

    /// A node with a taint of its own name, which keeps the DaemonSets off.
    pub(crate) fn tainted_node(&mut self, name: &str) -> &mut Self {
        self.node(name).get("Node", name)["spec"] = json!({"taints": [{"key": name, "effect": "NoSchedule"}]});
        self
    }

    pub(crate) fn dead_node(&mut self) -> &mut Self {
        self.get("Node", "b")["status"]["conditions"][0]["status"] = "Unknown".into();
        self
    }

    /// The same, since the very moment of the capture.
    pub(crate) fn dying_node(&mut self) -> &mut Self {
        let now = self.now.clone();
        self.dead_node().get("Node", "b")["status"]["conditions"][0]["lastTransitionTime"] = now.into();
        self
    }

    pub(crate) fn route_to(&mut self, services: &[&str]) -> &mut Self {
        let path = |name| json!({"backend": {"service": {"name": name, "port": {"number": 80}}}});
        self.get("Ingress", "web")["spec"] =
            json!({"rules": [{"http": {"paths": services.iter().map(path).collect::<Value>()}}]});
        self
    }

    pub(crate) fn keep(&mut self, is_kept: impl Fn(&Value) -> bool) -> &mut Self {
        self.items.retain(is_kept);
        self
    }

    pub(crate) fn json(&self) -> String {
        json!({"apiVersion": "v1", "kind": "List", "items": self.items}).to_string()
    }
}

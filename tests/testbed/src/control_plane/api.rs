//! Talks to the API server directly, which for thousands of objects is far quicker than kubectl.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use futures_util::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{Method, Request};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::ControlPlane;
use crate::wait_until;

pub(super) struct Api {
    client: Client,
    runtime: Runtime,
    /// By apiVersion and kind: the plural, and whether it is namespaced.
    resources: Mutex<BTreeMap<(String, String), (String, bool)>>,
}

impl Api {
    pub(super) fn new(kubeconfig: &Path) -> Self {
        let runtime = Runtime::new().unwrap();
        let client = runtime.block_on(async {
            let kubeconfig = Kubeconfig::read_from(kubeconfig).unwrap();
            let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
            let mut config = config.unwrap();
            config.proxy_url = None;
            // A refused eviction has the status 429, which is an answer here.
            config.default_retry = false;
            config.disable_compression = true;
            Client::try_from(config).unwrap()
        });
        Self { client, runtime, resources: Mutex::default() }
    }

    pub(super) fn answers(&self, path: &str) -> bool {
        self.runtime.block_on(self.client.request_text(Request::get(path).body(Vec::new()).unwrap())).is_ok()
    }

    /// Sends each body to its path, a few at a time. Answers, or the server's messages, come in the same order.
    pub(super) fn send(&self, method: &Method, calls: Vec<(String, Value)>) -> Vec<Result<Value, String>> {
        let media = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let answers = stream::iter(calls).map(|(path, body)| async move {
            let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
            let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, media).body(body).unwrap();
            self.client.request(request).await.map_err(|error| match error {
                kube::Error::Api(status) => status.message,
                other => panic!("{other}"),
            })
        });
        self.runtime.block_on(answers.buffered(8).collect())
    }

    /// The path of the collection that holds the object.
    pub(super) fn collection(&self, object: &Value) -> String {
        let [version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().expect(key).to_owned());
        let root = if version == "v1" { "/api/v1".to_owned() } else { format!("/apis/{version}") };
        let mut resources = self.resources.lock().unwrap();
        let (plural, namespaced) =
            resources.entry((version, kind.clone())).or_insert_with(|| self.discover(&root, &kind));
        if *namespaced {
            format!("{root}/namespaces/{}/{plural}", object["metadata"]["namespace"].as_str().unwrap_or("default"))
        } else {
            format!("{root}/{plural}")
        }
    }

    pub(super) fn path(&self, object: &Value) -> String {
        format!("{}/{}", self.collection(object), object["metadata"]["name"].as_str().unwrap())
    }

    fn discover(&self, root: &str, kind: &str) -> (String, bool) {
        let mut found = None;
        // A new custom resource takes a moment to be served.
        wait_until(&format!("{root} serves {kind}"), || {
            let list = self.send(&Method::GET, vec![(root.to_owned(), Value::Null)]).remove(0).unwrap_or_default();
            found = list["resources"].as_array().into_iter().flatten().find_map(|each| {
                let name = each["name"].as_str().filter(|name| each["kind"] == kind && !name.contains('/'))?;
                Some((name.to_owned(), each["namespaced"] == true))
            });
            found.is_some()
        });
        found.unwrap()
    }
}

pub(super) fn accepted(answers: Vec<Result<Value, String>>) -> Vec<Value> {
    answers.into_iter().map(Result::unwrap).collect()
}

impl ControlPlane {
    /// Such as `/api/v1/pods`.
    pub fn get(&self, path: &str) -> Value {
        self.api.send(&Method::GET, vec![(path.to_owned(), Value::Null)]).remove(0).unwrap()
    }

    /// Creates the objects in no fixed order, and gives them back as stored.
    pub fn create(&self, objects: &[Value]) -> Vec<Value> {
        accepted(self.post(objects, "fieldManager=testbed"))
    }

    /// For each object, what admission would store, or the message with which it refuses.
    pub fn dry_run(&self, objects: &[Value]) -> Vec<Result<Value, String>> {
        self.post(objects, "dryRun=All")
    }

    /// For each pod, whether the eviction API would let it go, or the message with which it refuses.
    pub fn evict_dry_run(&self, pods: &[Value]) -> Vec<Result<Value, String>> {
        self.post_evictions(pods, "dryRun=All")
    }

    /// Evicts those of the pods that the eviction API lets go.
    pub fn evict(&self, pods: &[Value]) {
        self.post_evictions(pods, "");
    }

    /// Says that the pods run and are ready, as their kubelets would. One that has gone meanwhile is passed over.
    pub fn start_pods(&self, pods: &[Value]) {
        let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
        let started =
            |pod: &Value| json!({"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"], "status": status});
        self.patch_status(pods.iter().map(started).collect::<Vec<_>>().iter());
    }

    fn post_evictions(&self, pods: &[Value], query: &str) -> Vec<Result<Value, String>> {
        let eviction = |pod: &Value| json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}});
        let calls = pods.iter().map(|pod| (format!("{}/eviction?{query}", self.api.path(pod)), eviction(pod)));
        self.api.send(&Method::POST, calls.collect())
    }

    fn post(&self, objects: &[Value], query: &str) -> Vec<Result<Value, String>> {
        let calls = objects.iter().map(|each| (format!("{}?{query}", self.api.collection(each)), each.clone()));
        self.api.send(&Method::POST, calls.collect())
    }

    /// Merges each object's `status` into that of the stored object of the same kind and name.
    pub fn set_status(&self, objects: &[Value]) {
        accepted(self.patch_status(objects.iter()));
    }

    pub(super) fn patch_status<'a>(&self, objects: impl Iterator<Item = &'a Value>) -> Vec<Result<Value, String>> {
        let call = |object| format!("{}/status?fieldManager=reporter", self.api.path(object));
        self.api.send(&Method::PATCH, objects.map(|each| (call(each), json!({"status": each["status"]}))).collect())
    }
}

//! Builds the `kubectl` commands that findings suggest.

use serde_json::Value;

use super::prelude::*;

impl Command {
    /// `kubectl VERB kind/name -n namespace`. The verb can be several words, such as `rollout undo`.
    pub(crate) fn on(verb: &'static str, object: Ref<'_>) -> Self {
        // A bare kind is ambiguous outside Kubernetes' own groups.
        let group = Kind::from_name(object.kind).map(Kind::group).filter(|group| !group.ends_with("k8s.io"));
        Self::on_resource(verb, object, group.filter(|group| group.contains('.')).map(Text::from))
    }

    /// The same for a custom resource.
    pub(crate) fn on_custom(verb: &'static str, object: Ref<'_>, group: &str) -> Self {
        Self::on_resource(verb, object, Some(Text::of(group)))
    }

    pub(crate) fn get(object: Ref<'_>) -> Self {
        Self::on("get", object)
    }

    /// The events about one object.
    pub(crate) fn events(object: Ref<'_>) -> Self {
        // Events about cluster-scoped objects are filed in `default`.
        let namespace = if object.namespace.is_empty() { "default" } else { object.namespace };
        Self::fixed("kubectl get events").namespace(namespace).words("--field-selector").arg(text!(
            "involvedObject.kind={},involvedObject.name={}",
            object.kind_text(),
            object.name_text()
        ))
    }

    /// The pod and its siblings. By label if it can, as a pod's name does not outlive a rollout.
    pub(crate) fn pods_like(pod: &Pod) -> Self {
        let ObjectMeta { namespace, labels, .. } = &pod.metadata;
        let mut keys = ["app", "app.kubernetes.io/name", "k8s-app", "name"].into_iter();
        match keys.find_map(|key| Some(text!("{}={}", Text::from(key), labels.get(key)?))) {
            Some(label) => Self::fixed("kubectl get pods").namespace(namespace).words("-l").arg(label),
            None => Self::get(pod.reference()),
        }
    }

    /// What a controller should have created beside what it has.
    pub(crate) fn pod_counts(workload: Ref<'_>) -> Self {
        Self::get(workload).columns(match Kind::from_name(workload.kind) {
Some(Kind::CronJob) => "SCHEDULE:.spec.schedule,LAST_SCHEDULED:.status.lastScheduleTime,LAST_SUCCESSFUL:.status.lastSuccessfulTime,ACTIVE:.status.active[*].name",
Some(Kind::Job) => "ACTIVE:.status.active,SUCCEEDED:.status.succeeded",
Some(Kind::DaemonSet) => "WANTED:.status.desiredNumberScheduled,CREATED:.status.currentNumberScheduled,UPDATED:.status.updatedNumberScheduled",
_ => "WANTED:.spec.replicas,CREATED:.status.replicas,UPDATED:.status.updatedReplicas",
})
    }

    /// Where an Ingress, Route or webhook sends its requests, beside that Service's ports and ready addresses.
    pub(crate) fn backend_of(caller: Ref<'_>, service: Ref<'_>) -> Self {
        let calls = if caller.is(Kind::Route) {
            "BACKEND:.spec.to.name,TARGET_PORT:.spec.port.targetPort"
        } else {
            "BACKENDS:..service"
        };
        Self::get(Ref { namespace: service.namespace, ..caller })
            .and(service)
            .and(Ref::new(Kind::Endpoints, service.namespace, service.name))
            .columns(text!("{},PORTS:..ports[*].port,READY:.subsets[*].addresses[*].ip", Text::from(calls)))
            .words("--ignore-not-found")
    }

    /// Lists the object's kind and others, for a fault whose fix may be an object that has no name yet.
    pub(crate) fn list_beside(object: Ref<'_>, resources: &'static str) -> Self {
        Self::fixed("kubectl get")
            .arg(text!("{},{}", resource(object), Text::from(resources)))
            .namespace(object.namespace)
    }

    /// The end of a container's log: of its present run, or of the last one that ended.
    pub(crate) fn log(pod: &Pod, container: &ContainerStatus, of_last_run: bool) -> Self {
        let logs = Self::on("logs", pod.reference()).arg(text!("--container={}", container.name));
        logs.words(if of_last_run && container.state.terminated.is_none() {
            "--tail=100 --previous"
        } else {
            "--tail=100"
        })
    }

    pub(crate) fn create_account(namespace: &str, name: &str) -> Self {
        let command = Self::fixed("kubectl create serviceaccount");
        if name.starts_with('-') {
            command.namespace(namespace).words("--").arg(Text::of(name))
        } else {
            command.arg(Text::of(name)).namespace(namespace)
        }
    }

    /// Adds a built-in object, of the same namespace or of none.
    pub(crate) fn and(self, object: Ref<'_>) -> Self {
        self.arg(text!("{}/{}", resource(object), object.name_text()))
    }

    /// Prints each object's kind and name, then columns such as `PHASE:.status.phase`.
    pub(crate) fn columns(self, columns: impl Into<Text>) -> Self {
        self.words("-o").arg(text!("custom-columns=KIND:.kind,NAME:.metadata.name,{}", columns.into()))
    }

    pub(crate) fn namespace(self, namespace: &str) -> Self {
        if namespace.is_empty() { self } else { self.words("-n").arg(Text::namespace(namespace)) }
    }

    /// Prints the fields of a JSONPath template such as `{.status.phase}`, and a line end.
    pub(crate) fn jsonpath(self, template: impl Into<Text>) -> Self {
        self.words("-o").arg(text!(r#"jsonpath={}{"\n"}"#, template.into()))
    }

    /// Completes `kubectl patch` with a JSON merge patch.
    pub(crate) fn merge_patch(self, patch: &Value) -> Self {
        self.words("--type=merge").strategic_patch(patch)
    }

    /// Completes `kubectl patch` with a patch that merges containers by name.
    pub(crate) fn strategic_patch(self, patch: &Value) -> Self {
        self.words("-p").arg(json_text("", patch))
    }

    /// Completes `kubectl patch` with a list of JSON patch operations.
    pub(crate) fn json_patch(self, operations: &Value) -> Self {
        self.words("--type=json").strategic_patch(operations)
    }

    fn on_resource(verb: &'static str, object: Ref<'_>, group: Option<Text>) -> Self {
        let target = text!("{}{}/{}", resource(object), group.map(|group| text!(".{}", group)), object.name_text());
        Self::fixed("kubectl").words(verb).arg(target).namespace(object.namespace)
    }
}

fn resource(object: Ref<'_>) -> Text {
    object.kind_spelt(&object.kind.trim_start_matches('-').to_lowercase())
}

/// The fields of a patch are our wording. Its strings are the cluster's text, unless the API fixes their values.
fn json_text(field: &str, value: &Value) -> Text {
    let member = |(key, value): (&String, _)| text!("\"{}\":{}", Text::wording(key), json_text(key, value));
    match value {
        Value::Object(fields) => text!("{{}}", join(fields.iter().map(member), ",")),
        Value::Array(items) => text!("[{}]", join(items.iter().map(|item| json_text(field, item)), ",")),
        Value::String(_) if !is_enumeration(field) => Text::of(value.to_string()),
        _ => Text::wording(&value.to_string()),
    }
}

#[test]
fn a_shell_reads_hostile_names_back_as_one_argument() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "a-=,'\"`$(){};|&<>*?!#~\\ é".chars().collect();
    for _ in 0..2000 {
        let name: String = (0..random.usize(..8)).filter_map(|_| random.choice(&alphabet)).collect();
        let text = Command::get(Ref::new(Kind::Pod, "shop", &name)).to_string();
        assert_eq!(shlex::split(&text).unwrap(), ["kubectl", "get", &format!("pod/{name}"), "-n", "shop"]);
        assert_eq!(Command::from(text.clone()).to_string(), text);
    }
}

//! Suggested commands. Every word is quoted for a POSIX shell, so cluster text stays an argument.

use std::fmt::Display;

use crate::model::{Kind, Ref};
use crate::report::printable;

#[derive(Clone, Debug)]
pub struct Command(String);

impl Command {
    /// A command line that holds no cluster text.
    pub fn fixed(line: &'static str) -> Self {
        Self(line.to_owned())
    }

    /// `kubectl VERB kind/name -n namespace`. The verb can be several words, such as `rollout undo`.
    pub fn on(verb: &'static str, object: Ref<'_>) -> Self {
        // A bare kind is ambiguous outside Kubernetes' own groups.
        let group = Kind::from_name(object.kind).map(Kind::group).filter(|group| !group.ends_with("k8s.io"));
        Self::on_resource(verb, object, group.filter(|group| group.contains('.')))
    }

    /// The same for a custom resource.
    pub fn on_custom(verb: &'static str, object: Ref<'_>, group: &str) -> Self {
        Self::on_resource(verb, object, Some(group))
    }

    pub fn get(object: Ref<'_>) -> Self {
        Self::on("get", object)
    }

    /// The events about one object.
    pub fn events(object: Ref<'_>) -> Self {
        // Events about cluster-scoped objects are filed in `default`.
        let namespace = if object.namespace.is_empty() { "default" } else { object.namespace };
        Self::fixed("kubectl get events")
            .namespace(namespace)
            .arg("--field-selector")
            .arg(format_args!("involvedObject.kind={},involvedObject.name={}", object.kind, object.name))
    }

    pub fn create_account(namespace: &str, name: &str) -> Self {
        let command = Self::fixed("kubectl create serviceaccount");
        if name.starts_with('-') {
            command.namespace(namespace).words("--").arg(name)
        } else {
            command.arg(name).namespace(namespace)
        }
    }

    /// Adds a built-in object, of the same namespace or of none.
    pub fn and(self, object: Ref<'_>) -> Self {
        self.arg(format_args!("{}/{}", object.kind.to_lowercase(), object.name))
    }

    /// Prints each object's kind and name, then columns such as `PHASE:.status.phase`.
    pub fn columns(self, columns: impl Display) -> Self {
        self.words("-o").arg(format_args!("custom-columns=KIND:.kind,NAME:.metadata.name,{columns}"))
    }

    pub fn namespace(self, namespace: &str) -> Self {
        if namespace.is_empty() { self } else { self.words("-n").arg(namespace) }
    }

    /// Appends words that hold no cluster text, as they are.
    pub fn words(mut self, words: &'static str) -> Self {
        self.0.extend([" ", words]);
        self
    }

    /// Appends one argument. Cluster text that could start with a dash belongs after a flag or a `kind/`.
    pub fn arg(mut self, argument: impl Display) -> Self {
        let argument = argument.to_string();
        let argument = printable(&argument);
        // Always single quotes, as people write them: shlex turns a JSON patch into a thicket of backslashes.
        let is_plain = |each: char| each.is_ascii_alphanumeric() || "-_./:=,@".contains(each);
        let quoted = if !argument.is_empty() && !argument.starts_with('=') && argument.chars().all(is_plain) {
            argument
        } else {
            format!("'{}'", argument.replace('\'', r"'\''")).into()
        };
        self.0.extend([" ", &quoted]);
        self
    }

    /// Prints the fields of a JSONPath template such as `{.status.phase}`, and a line end.
    pub fn jsonpath(self, template: impl Display) -> Self {
        self.words("-o").arg(format_args!(r#"jsonpath={template}{{"\n"}}"#))
    }

    /// Completes `kubectl patch` with a JSON merge patch.
    pub fn merge_patch(self, patch: &serde_json::Value) -> Self {
        self.words("--type=merge -p").arg(patch)
    }

    /// Completes `kubectl patch` with a patch that merges containers by name.
    pub fn strategic_patch(self, patch: &serde_json::Value) -> Self {
        self.words("-p").arg(patch)
    }

    /// Completes `kubectl patch` with a list of JSON patch operations.
    pub fn json_patch(self, operations: &serde_json::Value) -> Self {
        self.words("--type=json -p").arg(operations)
    }

    pub(super) fn into_text(self) -> String {
        self.0
    }

    fn on_resource(verb: &'static str, object: Ref<'_>, group: Option<&str>) -> Self {
        let kind = object.kind.trim_start_matches('-').to_lowercase();
        let resource = group.map_or(kind.clone(), |group| format!("{kind}.{group}"));
        Self::fixed("kubectl").words(verb).arg(format_args!("{resource}/{}", object.name)).namespace(object.namespace)
    }
}

#[test]
fn a_shell_reads_hostile_names_back_as_one_argument() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "a-=,'\"`$(){};|&<>*?!#~\\ é".chars().collect();
    for _ in 0..2000 {
        let name: String = (0..random.usize(..8)).filter_map(|_| random.choice(&alphabet)).collect();
        let text = Command::get(Ref::new(Kind::Pod, "shop", &name)).into_text();
        assert_eq!(shlex::split(&text).unwrap(), ["kubectl", "get", &format!("pod/{name}"), "-n", "shop"]);
    }
}

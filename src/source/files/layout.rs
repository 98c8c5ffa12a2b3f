//! What a file's path tells, in the layouts of the known collectors. Objects are read the same way in all of them.

use itertools::Itertools;

use super::location::{Location, Naming, stem};
use super::records::EtcdFile;
use crate::model::Kind;

/// Names that collectors use besides a kind's plural.
const SHORT_NAMES: &[(&str, &str)] = &[
    ("pv", "PersistentVolume"),
    ("pvs", "PersistentVolume"),
    ("pvc", "PersistentVolumeClaim"),
    ("pvcs", "PersistentVolumeClaim"),
    ("pdbs", "PodDisruptionBudget"),
    ("rc", "ReplicationController"),
    ("sc", "StorageClass"),
    ("scc", "SecurityContextConstraints"),
];

/// must-gather asks for every object of these, and saves each in its own file.
const GATHERED_WHOLE: &[&str] = &[
    "apiservices",
    "certificatesigningrequests",
    "clusteroperators",
    "machineconfigpools",
    "nodes",
    "persistentvolumes",
    "securitycontextconstraints",
    "storageclasses",
    "volumeattachments",
];

/// The folders of a sos report that are copies of the host's, where manifests are files and not objects.
const HOST_FOLDERS: &[&str] =
    &["boot", "etc", "lib", "opt", "proc", "root", "run", "snap", "sos_reports", "sys", "usr", "var"];

/// What a file, or a part of one, holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Content {
    Kind(Kind),
    /// Nothing that has a model.
    Unrelated,
    #[default]
    Unknown,
}

impl Content {
    pub(crate) fn kind(self) -> Option<Kind> {
        if let Self::Kind(kind) = self { Some(kind) } else { None }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if self == Self::Unknown { other } else { self }
    }

    /// From a name such as `pods` or `deployments.apps`.
    pub(crate) fn of_resource(name: &str) -> Self {
        name.split_once('.').map_or_else(|| Self::named(name), |(plural, group)| Self::in_group(group, plural))
    }

    fn named(name: &str) -> Self {
        kind_named(name).map_or(Self::Unrelated, Self::Kind)
    }

    fn in_group(group: &str, plural: &str) -> Self {
        let api_version = if group == "core" { "v1".to_owned() } else { format!("{group}/v1") };
        kind_named(plural).and_then(|kind| Kind::find(&api_version, kind.name())).map_or(Self::Unrelated, Self::Kind)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Role {
    /// Objects, if anything.
    #[default]
    Objects,
    /// One object of a kind of which the collector saves all.
    OneOfAll,
    /// When the collector ran.
    Time,
    /// The version of the API server.
    Version,
    /// An output of `etcdctl`.
    Etcd(EtcdFile),
    /// An answer of Prometheus or Alertmanager.
    Alerts,
    /// The collector's record of what it could not read.
    Errors,
    /// The end of an output that was too long for the collector.
    Tail,
    /// Logs and the like, which are never opened.
    Ignored,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PathHints {
    pub role: Role,
    /// Known only in a collector's layout.
    pub content_kind: Content,
    /// The namespace that a list here was asked for.
    pub namespace: Option<String>,
    /// The kind of an object here that names none.
    pub likely_kind: Option<Kind>,
}

impl PathHints {
    pub(crate) fn of(at: &Location) -> Self {
        let steps = at.steps().iter().map(String::as_str).collect_vec();
        let Some((name, folders)) = steps.split_last() else { return Self::default() };
        let file = stem(name);
        let known = sos(folders, name).or_else(|| match at.naming() {
            Naming::Other if !at.is_given() => Some(Self::with_role(Role::Ignored)),
            Naming::Unknown if !at.is_given() => None,
            Naming::Archive => None,
            _ => records(folders, name)
                .or_else(|| inspect(folders, file))
                .or_else(|| support_bundle(folders, file))
                .or_else(|| insights(folders, name)),
        });
        let mut place = known.unwrap_or_else(|| loose(folders, file));
        place.likely_kind = place.likely_kind.or(place.content_kind.kind());
        if !at.is_given() && is_ignored(at, place.content_kind != Content::Unknown) {
            place.role = Role::Ignored;
        }
        place
    }

    /// What the layout, or else the name, says that the file holds.
    pub(crate) fn expected_content(&self) -> Content {
        self.content_kind.or(self.likely_kind.map_or(Content::Unknown, Content::Kind))
    }

    fn with_role(role: Role) -> Self {
        Self { role, content_kind: Content::Unrelated, ..Self::default() }
    }

    fn new(content_kind: Content, namespace: Option<&str>) -> Self {
        Self { content_kind, namespace: namespace.map(str::to_owned), ..Self::default() }
    }
}

/// The name of the other cluster whose dump `hypershift dump` put around this file, if any.
pub(crate) fn nested_cluster(at: &Location) -> Option<&str> {
    let steps = at.inner_steps().iter().map(String::as_str);
    std::iter::once("").chain(steps).tuple_windows().find_map(|(parent, folder, child)| {
        let is_dump = ["namespaces", "cluster-scoped-resources", "timestamp"].contains(&child);
        let is_infra = parent == "external-infra-clusters" || folder == "external-infra-clusters";
        stem(folder).strip_prefix("hostedcluster-").or(is_infra.then_some(folder)).filter(|_| is_dump)
    })
}

fn is_ignored(at: &Location, is_in_layout: bool) -> bool {
    // The kubelet keeps the files of a ConfigMap in a folder whose name starts with two dots.
    let is_tooling = |step: &String| (step.starts_with('.') && !step.starts_with("..")) || step == "__MACOSX";
    let is_host_copy = |(parent, folder): (&String, &String)| {
        matches!((parent.as_str(), folder.as_str()), ("etc", "kubernetes") | ("var" | "usr", "lib") | ("usr", "share"))
            || (parent.starts_with("sosreport-") && HOST_FOLDERS.contains(&folder.as_str()))
    };
    let is_insights_secret = |(parent, folder, _, _): (&String, &String, &String, &String)| {
        parent == "config" && (folder == "configmaps" || folder == "secrets")
    };
    // The operator's old uploads would bring back objects that are long gone.
    let holds_no_dump = |folder: &String| folder == "insights-data" || folder.ends_with("_logs");
    let inner = at.inner_steps();
    let from_given = &at.steps()[(at.steps().len() - inner.len()).saturating_sub(1)..];
    at.name() == "logs.txt"
        || inner.iter().any(is_tooling)
        || inner.iter().tuple_windows().any(is_insights_secret)
        || (!is_in_layout && from_given.iter().tuple_windows().any(is_host_copy))
        || (at.naming() != Naming::JsonOrYaml && inner.iter().rev().nth(1).is_some_and(holds_no_dump))
}

/// `oc adm inspect`, and so must-gather and `hypershift dump`.
fn inspect(folders: &[&str], file: &str) -> Option<PathHints> {
    let is_group =
        |name: &str| name.contains('.') || ["core", "apps", "batch", "policy", "autoscaling"].contains(&name);
    Some(match *folders {
        [.., "namespaces", _, "pods", pod] if pod == file => PathHints::new(Content::Kind(Kind::Pod), None),
        [.., "namespaces", _, "pods", _] => PathHints::new(Content::Unrelated, None),
        [.., "namespaces", namespace, group] if is_group(group) => {
            PathHints::new(Content::in_group(group, file), Some(namespace))
        }
        [.., "namespaces", _, group, plural] if is_group(group) => {
            PathHints::new(Content::in_group(group, plural), None)
        }
        [.., "cluster-scoped-resources", group] => PathHints::new(Content::in_group(group, file), None),
        [.., "cluster-scoped-resources", group, plural] => {
            // By itself, `inspect` saves just the objects that it was asked for.
            let is_gathered = !folders.iter().any(|folder| folder.starts_with("inspect.local"));
            let role = if is_gathered && GATHERED_WHOLE.contains(&plural) { Role::OneOfAll } else { Role::Objects };
            PathHints { role, ..PathHints::new(Content::in_group(group, plural), None) }
        }
        _ if file == "timestamp" => PathHints::with_role(Role::Time),
        _ => return None,
    })
}

/// What must-gather and Insights save from outside the Kubernetes API.
fn records(folders: &[&str], name: &str) -> Option<PathHints> {
    match (folders, name) {
        ([.., "etcd_info"], _) => {
            let role = Role::Etcd(EtcdFile::named(name)?);
            Some(PathHints { role, ..PathHints::new(Content::Kind(Kind::EtcdMember), None) })
        }
        ([.., "monitoring" | "config"], "alerts.json")
        | ([.., "monitoring", "prometheus"], "rules.json" | "alerts.json") => {
            Some(PathHints { role: Role::Alerts, ..PathHints::default() })
        }
        _ => None,
    }
}

/// troubleshoot.sh.
fn support_bundle(folders: &[&str], file: &str) -> Option<PathHints> {
    let custom = |name: &str| if name.contains('.') { Content::of_resource(name) } else { Content::Unrelated };
    Some(match *folders {
        [.., "cluster-resources", "custom-resources"] => PathHints::new(custom(file), None),
        [.., "cluster-resources", "custom-resources", name] => PathHints::new(custom(name), Some(file)),
        [.., "cluster-resources", name] => PathHints::new(Content::named(name), Some(file)),
        [.., "cluster-resources"] => match file.strip_suffix("-errors") {
            Some(name) => PathHints { role: Role::Errors, ..PathHints::new(Content::named(name), None) },
            None => PathHints::new(Content::named(file), None),
        },
        [.., "cluster-info"] if file == "cluster_version" => PathHints::with_role(Role::Version),
        _ => return None,
    })
}

/// The Insights operator, whose objects seldom name their kind.
fn insights(folders: &[&str], name: &str) -> Option<PathHints> {
    let file = name.strip_suffix(".json")?;
    let content_kind = match *folders {
        [.., "config", folder @ ("node" | "clusteroperator")] => {
            return Some(PathHints { role: Role::OneOfAll, ..PathHints::new(Content::named(folder), None) });
        }
        [.., "config"] if file == "version" => Kind::ClusterVersion,
        [.., "config"] if file == "infrastructure" => Kind::Infrastructure,
        [.., "config", "storage", folder] | [.., "config", folder] | [.., "config", folder @ ("pod" | "pdbs"), _] => {
            kind_named(folder)?
        }
        _ => return None,
    };
    Some(PathHints::new(Content::Kind(content_kind), None))
}

/// sos names each file after the command that made it, with `_` for spaces.
fn sos(folders: &[&str], name: &str) -> Option<PathHints> {
    let start = folders.iter().rposition(|folder| ["sos_commands", "sos_strings"].contains(folder))?;
    let command = name.trim_end_matches(".tailed");
    let words = command.split('_').collect_vec();
    let is_client = words.iter().any(|word| word.ends_with("kubectl") || *word == "oc");
    let is_listing =
        words.contains(&"get") && words.iter().any(|word| word.ends_with("json") || word.ends_with("yaml"));
    Some(match folders[start + 1..] {
        ["date"] if command == "date_--utc" => PathHints::with_role(Role::Time),
        ["openshift", .., folder] if !is_client && stem(name) != name => PathHints::new(Content::named(folder), None),
        _ if is_client && words.last() == Some(&"version") => PathHints::with_role(Role::Version),
        _ if is_client && is_listing => {
            let after = |flags: &[&str]| words.iter().skip_while(|word| !flags.contains(word)).nth(1).copied();
            let resource = words.last().filter(|word| !["json", "yaml"].contains(word)).copied().or(after(&["get"]));
            let role = if command == name { Role::Objects } else { Role::Tail };
            PathHints { role, ..PathHints::new(Content::named(resource?), after(&["--namespace", "-n"])) }
        }
        _ => PathHints::with_role(Role::Ignored),
    })
}

/// Anywhere else a name is only a hint.
fn loose(folders: &[&str], file: &str) -> PathHints {
    let folder = folders.last().copied().unwrap_or_default();
    let by_plural = |name: &str| kind_named(name).filter(|kind| !kind.name().eq_ignore_ascii_case(name));
    let content_kind = if ["secrets", "configmaps"].contains(&file) { Content::Unrelated } else { Content::Unknown };
    PathHints { content_kind, likely_kind: by_plural(file).or_else(|| by_plural(folder)), ..PathHints::default() }
}

/// The kind that a file or folder is named after, as in `pods`, `replication-controllers`, `resource-quota` or `pvs`.
fn kind_named(name: &str) -> Option<Kind> {
    let name = name.replace('-', "");
    let by_short_name =
        SHORT_NAMES.iter().find(|(short, _)| *short == name).and_then(|(_, kind)| Kind::from_name(kind));
    let is_named = |kind: &Kind| kind.plural() == name || kind.name().eq_ignore_ascii_case(&name);
    by_short_name.or_else(|| Kind::ALL.iter().copied().find(is_named))
}

//! Says what in the input would make objects but was not rendered, and which command renders it.

use itertools::Itertools;
use serde_json::Value;

use super::kustomize::Kustomization;
use super::location::Location;
use crate::model::Custom;
use crate::text::{Text, count, list_some, shell_word, text};

const MAX_NAMED: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tool {
    Helm,
    Kustomize,
    FluxHelm,
    FluxKustomize,
    Argo,
    ArgoSet,
    Template,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unrendered {
    tool: Tool,
    place: Text,
    command: Text,
}

impl Tool {
    pub(super) fn of(custom: &Custom) -> Option<Self> {
        Some(match (custom.group(), &*custom.kind) {
            ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") => Self::FluxHelm,
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Self::FluxKustomize,
            ("argoproj.io", "Application") => Self::Argo,
            ("argoproj.io", "ApplicationSet") => Self::ArgoSet,
            ("template.openshift.io" | "", "Template") => Self::Template,
            _ => return None,
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Helm => "Helm chart",
            Self::Kustomize => "Kustomization",
            Self::FluxHelm => "Flux HelmRelease",
            Self::FluxKustomize => "Flux Kustomization",
            Self::Argo => "Argo CD Application",
            Self::ArgoSet => "Argo CD ApplicationSet",
            Self::Template => "OpenShift Template",
        }
    }

    /// What else the reader needs to know.
    fn remark(self) -> &'static str {
        match self {
            Self::Kustomize => " Resources were audited as they are written, and patches not at all.",
            Self::FluxHelm => " VALUES is a file with the release's spec.values.",
            Self::ArgoSet => " That gives Applications, which `argocd app manifests` renders.",
            _ => "",
        }
    }
}

impl Unrendered {
    pub(super) fn chart(file: &Location) -> Self {
        let folder = file.shown_folder();
        Self { tool: Tool::Helm, place: hidden(&folder), command: text!("helm template {}", word(&folder)) }
    }

    pub(super) fn kustomization(kustomization: &Kustomization) -> Self {
        let folder = kustomization.at.shown_folder();
        let flag = kustomization.has_charts.then(|| Text::from(" --enable-helm"));
        Self {
            tool: Tool::Kustomize,
            place: hidden(&folder),
            command: text!("kubectl kustomize {}{}", word(&folder), flag),
        }
    }

    /// `url_of` gives the address of a Flux source, by its kind and name.
    pub(super) fn object(tool: Tool, at: &Location, tree: &Value, url_of: impl Fn(&Value) -> Option<String>) -> Self {
        let field = |pointer, stand_in: &'static str| {
            tree.pointer(pointer).and_then(Value::as_str).map_or(stand_in.into(), word)
        };
        let (name, file) = (field("/metadata/name", "NAME"), word(&at.shown()));
        let command = match tool {
            Tool::FluxHelm => {
                let chart = &tree["spec"]["chart"]["spec"];
                let url = url_of(&chart["sourceRef"]).or_else(|| url_of(&tree["spec"]["chartRef"]));
                // An address can hold credentials.
                let url = url.filter(|url| !url.contains(['@', '?']));
                let source = match (chart["chart"].as_str(), url) {
                    (Some(path), _) if chart["sourceRef"]["kind"] == "GitRepository" => word(path),
                    (Some(chart), Some(url)) if url.starts_with("oci://") => {
                        word(&format!("{}/{chart}", url.trim_end_matches('/')))
                    }
                    (Some(chart), url) => {
                        text!("{} --repo {}", word(chart), url.map_or("URL".into(), |url| word(&url)))
                    }
                    (None, url) => url.map_or("CHART".into(), |url| word(&url)),
                };
                let version = chart["version"].as_str().map(|version| text!(" --version {}", word(version)));
                text!("helm template {} {}{} --values VALUES", name, source, version)
            }
            Tool::FluxKustomize => {
                let namespace = tree["metadata"]["namespace"].as_str().map(|name| text!(" -n {}", word(name)));
                let path = field("/spec/path", ".");
                text!(
                    "flux build kustomization {}{} --path {} --kustomization-file {} --dry-run",
                    name,
                    namespace,
                    path,
                    file
                )
            }
            Tool::Argo => text!("argocd app manifests {}", name),
            Tool::ArgoSet => text!("argocd appset generate {} -o yaml", file),
            _ => text!("oc process --local -f {}", file),
        };
        Self { tool, place: text!("{} in {}", name, hidden(&at.shown())), command }
    }
}

/// One for each tool.
pub(super) fn sentences(mut all: Vec<Unrendered>) -> Vec<Text> {
    all.sort();
    all.dedup();
    let sentence = |alike: &[Unrendered]| {
        let Unrendered { tool, command, .. } = &alike[0];
        let (verb, whose) = if alike.len() == 1 { ("was", "its") } else { ("were", "the first one's") };
        text!(
            "{} {} not rendered: {}. To audit {} objects, scan the output of `{}`.{}",
            count(alike.len(), tool.noun()),
            Text::from(verb),
            list_some(alike.iter().map(|each| &each.place), MAX_NAMED),
            Text::from(whose),
            command,
            Text::from(tool.remark())
        )
    };
    all.chunk_by(|a, b| a.tool == b.tool).map(sentence).collect_vec()
}

/// Folders and releases are named after customers and products, so redaction replaces them whole.
pub(super) fn hidden(name: &str) -> Text {
    crate::report::Location::path_text(name)
}

/// As one argument of a command.
fn word(argument: &str) -> Text {
    hidden(&shell_word(argument))
}

//! Holds manifests back until all files are read. Only then is it known which are patches or parts of a chart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::custom_workloads::CustomWorkloads;
use super::decode::{Place, yaml_tree};
use super::kustomize::{Kustomization, Kustomizations, Steps, fields_set_by, resolve};
use super::location::Location;
use super::unrendered::{self, Tool, Unrendered, hidden};
use super::variables;
use crate::inventory::{ManifestSource, Workload};
use crate::model::{Custom, Kind, Object};
use crate::text::{Text, list_some, pattern, text};

pattern!(PATCH_DIRECTIVE = r#"(?m)(^|[{,])[ \t-]*"?\$(patch|retainKeys|setElementOrder/\w+)"? *:"#);

/// An object that no server has stored, and where it stands.
pub(super) struct Written<T> {
    pub object: T,
    pub at: Arc<Location>,
    pub place: Place,
}

#[derive(Default)]
pub(crate) struct Repository {
    pub(super) objects: Vec<Written<Object>>,
    pub(super) customs: Vec<Written<Custom>>,
    /// The documents that are no objects but may be patches.
    pub(super) other_texts: Vec<(Arc<Location>, Arc<str>)>,
    pub kustomizations: Vec<Kustomization>,
    /// Each `Chart.yaml`.
    pub charts: Vec<Location>,
}

/// The files and folders that are the input of a tool, and hold no whole objects.
#[derive(Default)]
pub(super) struct SetAside(BTreeSet<Steps>);

/// What is left to audit.
pub(super) struct Sorted {
    pub manifests: Vec<(Written<Object>, ManifestSource)>,
    pub customs: Vec<Written<Custom>>,
    pub set_aside: SetAside,
    pub not_examined: Vec<Text>,
}

impl SetAside {
    pub(super) fn has(&self, at: &Location) -> bool {
        !self.0.is_empty() && (1..=at.steps().len()).any(|length| self.0.contains(&at.steps()[..length]))
    }
}

impl<T> Written<T> {
    /// As a policy's verdict records it.
    pub(super) fn start(&self) -> crate::policy::Place {
        crate::policy::Place { path: self.at.shown().into(), line: self.place.span.line as usize }
    }

    fn text(&self) -> &str {
        self.place.text.as_deref().unwrap_or_default()
    }

    pub(super) fn tree(&self) -> Value {
        let mut tree = yaml_tree(self.text()).unwrap_or_default();
        tree.pointer_mut(&self.place.root).map(Value::take).unwrap_or_default()
    }
}

impl Repository {
    pub(super) fn sort(mut self, paths: &[PathBuf]) -> Sorted {
        let mut texts: BTreeMap<&[String], Vec<&str>> = BTreeMap::new();
        let documents = (self.objects.iter().map(|each| (&each.at, each.text())))
            .chain(self.customs.iter().map(|each| (&each.at, each.text())))
            .chain(self.other_texts.iter().map(|(at, text)| (at, &**text)));
        documents.for_each(|(at, text)| texts.entry(at.steps()).or_default().push(text));
        let above =
            paths.iter().filter(|path| !texts.is_empty() && *path != "-").flat_map(|path| Kustomization::above(path));
        self.kustomizations
            .extend(above.filter(|each| each.other_files().iter().any(|file| texts.contains_key(&**file))));

        let templates = self.charts.iter().map(|chart| [chart.folder(), &["templates".to_owned()]].concat());
        let resources: BTreeSet<_> = self.kustomizations.iter().flat_map(Kustomization::resources).collect();
        let other_files = self.kustomizations.iter().flat_map(Kustomization::other_files);
        let other_files = other_files.filter(|file| !resources.contains(file)).cloned();
        let set_aside = SetAside(templates.chain(other_files).collect());
        let customs = self.customs.iter().filter(|each| !set_aside.has(&each.at)).collect_vec();
        let unrooted = customs.iter().flat_map(|each| kustomizations_in(each)).collect();
        let kustomizations = Kustomizations::new(self.kustomizations, unrooted, &texts);

        let mut unrendered = unrendered_objects(&customs);
        unrendered.extend(kustomizations.roots().map(Unrendered::kustomization));
        unrendered.extend(outer_charts(&self.charts).map(Unrendered::chart));
        let mut not_examined = unrendered::sentences(unrendered);
        let releases = customs.iter().filter(|each| Tool::of(&each.object) == Some(Tool::FluxHelm));
        let with_releases: BTreeSet<_> = releases.map(|each| each.at.folder().to_vec()).collect();

        self.objects.retain(|each| !set_aside.has(&each.at));
        let (mut stray_files, mut stray_fields) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for patch in take_stray_patches(&mut self.objects) {
            stray_files.insert(hidden(&patch.at.shown()));
            stray_fields.entry(name(&patch.object)).or_default().extend(fields_set_by(patch.text()));
        }
        if !stray_files.is_empty() {
            not_examined
                .push(text!("Patches are not whole objects, and were not audited: {}.", list_some(stray_files, 3)));
        }
        self.customs.retain(|each| !set_aside.has(&each.at));
        let custom_workloads = CustomWorkloads::new(&self.customs, &self.objects);
        let (mut with_variables, mut with_custom_pods) = (BTreeSet::new(), BTreeSet::new());
        let with_source = |each: Written<Object>| {
            let mut rendering = kustomizations.rendering_of(each.at.steps(), &each.object);
            rendering.scaled_in =
                custom_workloads.scalers(&each).iter().map(|file| kustomizations.applying_to(file).0).collect();
            rendering.selects_custom_pods = custom_workloads.is_behind(&each);
            with_custom_pods.extend(rendering.selects_custom_pods.then(|| Text::of(each.object.reference())));
            let open = if each.text().contains("${") { variables::fields(&each.tree()) } else { Vec::new() };
            with_variables.extend((!open.is_empty()).then(|| hidden(&each.at.shown())));
            rendering.patched.extend(open);
            rendering.patched.extend(stray_fields.get(&name(&each.object)).into_iter().flatten().cloned());
            rendering.gains_neighbours |= with_releases.contains(each.at.folder());
            let path = each.at.shown();
            let source = ManifestSource {
                is_on_disk: !each.at.is_standard_input() && Path::new(&path).is_file() && each.at.is_plain_text(),
                path,
                inner_path: if each.at.is_given() {
                    each.at.name().to_owned()
                } else {
                    each.at.inner_steps().join("/")
                },
                steps: each.at.steps().to_vec(),
                line: each.place.span.line as usize,
                text: each.place.text.clone().unwrap_or_default(),
                root: each.place.root.clone(),
                rendering,
            };
            (each, source)
        };
        let manifests = self.objects.into_iter().map(with_source).collect();
        if !with_variables.is_empty() {
            not_examined.push(text!(
                "Fields that hold a variable were not judged, in {}. Scan the manifests with their values filled in.",
                list_some(with_variables, 3)
            ));
        }
        if !with_custom_pods.is_empty() {
            not_examined.push(text!(
                "Target ports were not compared with the pods of custom workloads: {}.",
                list_some(with_custom_pods, 3)
            ));
        }
        Sorted { manifests, customs: self.customs, set_aside, not_examined }
    }
}

fn name(object: &Object) -> (Kind, String) {
    (object.kind(), object.metadata().name.clone())
}

/// What an object of Flux or Argo CD changes, with the path of the folder that it applies to.
fn kustomizations_in(custom: &Written<Custom>) -> Vec<(Steps, Kustomization)> {
    let of = |source: &Value, changes: &Value| {
        // The rest of a path that a generator fills in can be anything.
        let steps = resolve(&[], source["path"].as_str().unwrap_or_default());
        let known = steps.into_iter().take_while(|step| !step.contains('{')).collect();
        (known, Kustomization::of(&custom.at, changes))
    };
    let of_argo = |spec: &Value| {
        let sources = spec["sources"].as_array().into_iter().flatten().chain([&spec["source"]]);
        sources.filter_map(|source| Some(of(source, source.get("kustomize")?))).collect()
    };
    match Tool::of(&custom.object) {
        Some(Tool::FluxKustomize) => custom.tree().get("spec").map(|spec| of(spec, spec)).into_iter().collect(),
        Some(Tool::Argo) => of_argo(&custom.tree()["spec"]),
        Some(Tool::ArgoSet) => of_argo(&custom.tree()["spec"]["template"]["spec"]),
        _ => Vec::new(),
    }
}

fn unrendered_objects(customs: &[&Written<Custom>]) -> Vec<Unrendered> {
    let sources = customs.iter().filter(|each| each.object.group() == "source.toolkit.fluxcd.io");
    let sources = sources.into_group_map_by(|each| (&*each.object.kind, &*each.object.metadata.name));
    let url_of = |source: &Value| {
        let candidates = sources.get(&(source["kind"].as_str()?, source["name"].as_str()?))?;
        candidates
            .iter()
            .filter_map(|each| each.tree()["spec"]["url"].as_str().map(str::to_owned))
            .all_equal_value()
            .ok()
    };
    let unrendered =
        |each: &&Written<Custom>| Some(Unrendered::object(Tool::of(&each.object)?, &each.at, &each.tree(), url_of));
    customs.iter().filter_map(unrendered).collect()
}

/// Rendering a chart renders those in its `charts` folder too.
fn outer_charts(charts: &[Location]) -> impl Iterator<Item = &Location> {
    let inner = SetAside(charts.iter().map(|chart| [chart.folder(), &["charts".to_owned()]].concat()).collect());
    charts.iter().filter(move |chart| !inner.has(chart))
}

/// Takes out the patches that no kustomization in the input names. A patch has a directive, or lacks the containers or
/// images that another manifest of the workload has.
fn take_stray_patches(objects: &mut Vec<Written<Object>>) -> Vec<Written<Object>> {
    let is_whole = |object: &Object| Workload::new(object).map(|workload| workload.template.spec.is_whole());
    let whole = objects.iter().map(|each| &each.object).filter(|object| is_whole(object) == Some(true));
    let whole: BTreeSet<_> = whole.map(name).collect();
    let is_patch = |each: &mut Written<Object>| {
        (each.place.root.is_empty() && PATCH_DIRECTIVE.is_match(each.text()))
            || (is_whole(&each.object) == Some(false) && whole.contains(&name(&each.object)))
    };
    objects.extract_if(.., is_patch).collect()
}

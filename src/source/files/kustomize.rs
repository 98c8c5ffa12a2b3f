//! What kustomizations say of the files around them: which are patches, and what will be changed in the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Either::{Left, Right};
use itertools::Itertools;
use serde_json::Value;

use super::decode::yaml_tree;
use super::location::Location;
use crate::inventory::{Manifest, Rendering, Workload, pointer_steps};
use crate::model::Object;

pub(crate) const FILE_NAMES: &[&str] = &["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// No kustomization is nearly as long.
pub(crate) const MAX_BYTES: u64 = 4 << 20;

/// A path, as the names from the root of the file system.
pub(super) type Steps = Vec<String>;

pub(crate) struct Kustomization {
    pub at: Location,
    pub is_component: bool,
    pub has_charts: bool,
    /// The files and folders whose objects it takes.
    resources: Vec<Steps>,
    /// The files that it reads for something other than objects.
    other_files: Vec<Steps>,
    patches: Vec<Patch>,
    namespace: Option<String>,
    rendering: Rendering,
}

#[derive(Clone, Default)]
struct Patch {
    /// Empty for any.
    kind: String,
    name: String,
    label_selector: String,
    /// The start of the one image that it changes.
    image: String,
    fields: BTreeSet<String>,
    /// Where its content is, until that is known.
    file: Option<Steps>,
}

impl Kustomization {
    /// `None` for anything else under such a name, as Flux's kind of that name often is.
    pub(crate) fn parse(at: &Location, text: &str) -> Option<Self> {
        let tree = yaml_tree(text).ok().filter(Value::is_object)?;
        let is_own = tree["apiVersion"].as_str().is_none_or(|version| version.starts_with("kustomize.config.k8s.io"));
        is_own.then(|| Self::of(at, &tree))
    }

    pub(crate) fn is_invalid_yaml(text: &str) -> bool {
        text.split("\n---").any(|document| yaml_tree(document).is_err())
    }

    /// Flux's Kustomization has the same fields in its spec, and Argo CD's Application in its source.
    pub(crate) fn of(at: &Location, tree: &Value) -> Self {
        let resolve = |path: &str| resolve(at.folder(), path);
        let resources = ["resources", "bases", "components"].into_iter().flat_map(|field| strings(&tree[field]));
        let is_remote =
            |path: &&str| path.contains("://") || path.starts_with("github.com/") || path.starts_with("git@");
        let (remote, local): (Vec<_>, Vec<_>) = resources.partition(is_remote);
        let mut patches = Vec::new();
        let setting = |field: &str| Patch { fields: [field.to_owned()].into(), ..Patch::for_target(&Value::Null) };
        patches.extend(tree.get("namespace").map(|_| setting("namespace")));
        for entry in items(&tree["images"]) {
            // Argo CD writes `old=new` or `name:tag`.
            let image = entry["name"].as_str().or(entry.as_str().and_then(|text| text.split(['=', ':', '@']).next()));
            patches.push(Patch { image: image.unwrap_or_default().to_owned(), ..setting("image") });
        }
        for entry in
            ["patches", "patchesStrategicMerge", "patchesJson6902"].into_iter().flat_map(|key| items(&tree[key]))
        {
            let is_inline = |text: &&str| text.contains(['\n', '{']);
            let inline = entry["patch"].as_str().or(entry.as_str().filter(is_inline));
            let file = entry["path"].as_str().or(entry.as_str()).filter(|_| inline.is_none()).map(resolve);
            let patch = Patch { file, ..Patch::for_target(&entry["target"]) };
            patches.extend(inline.map_or_else(Vec::new, |text| patch.with_content(text)));
            patches.extend(inline.is_none().then_some(patch));
        }
        for entry in items(&tree["replacements"]) {
            patches.extend(replaced_by(entry));
            patches.extend(
                entry["path"].as_str().map(|path| Patch { file: Some(resolve(path)), ..Patch::for_target(entry) }),
            );
        }
        patches.extend(items(&tree["replicas"]).map(|entry| Patch::setting("replicas", entry)));
        for entry in strings(&tree["transformers"]) {
            if entry.contains('\n') {
                patches.extend(Patch::default().with_content(entry));
            } else {
                patches.push(Patch { file: Some(resolve(entry)), ..Patch::default() });
            }
        }

        let generators = ["configMapGenerator", "secretGenerator"].into_iter().flat_map(|key| items(&tree[key]));
        let data = generators.flat_map(|generator| strings(&generator["files"]));
        let data = data.map(|entry| entry.split_once('=').map_or(entry, |(_, path)| path));
        let plugins = ["generators", "configurations"].into_iter().flat_map(|key| strings(&tree[key]));
        let patch_files = patches.iter().filter_map(|patch| patch.file.clone());
        let labels = items(&tree["labels"]).map(|entry| &entry["pairs"]).chain([&tree["commonLabels"]]);
        let has_charts = items(&tree["helmCharts"]).next().is_some();
        Self {
            at: at.clone(),
            is_component: tree["kind"] == "Component",
            has_charts,
            resources: local.into_iter().map(resolve).collect(),
            other_files: data.chain(plugins).map(resolve).chain(patch_files).collect(),
            namespace: tree["namespace"].as_str().map(str::to_owned),
            rendering: Rendering {
                patched: labels.filter_map(Value::as_object).flat_map(|pairs| pairs.keys().cloned()).collect(),
                affixes: ["namePrefix", "nameSuffix"]
                    .iter()
                    .filter_map(|key| tree[key].as_str())
                    .map(str::to_owned)
                    .collect(),
                gains_neighbours: has_charts || !remote.is_empty() || items(&tree["generators"]).next().is_some(),
                ..Rendering::default()
            },
            patches,
        }
    }

    /// Those in the two folders above a PATH, which may have it for a patch, as when a commit hook names changed files.
    pub(crate) fn above(path: &Path) -> impl Iterator<Item = Self> {
        let files = path.ancestors().skip(1).take(2).flat_map(|folder| FILE_NAMES.iter().map(|name| folder.join(name)));
        let is_small = |file: &Path| file.metadata().is_ok_and(|file| file.is_file() && file.len() < MAX_BYTES);
        files
            .filter(move |file| is_small(file))
            .filter_map(|file| Self::parse(&Location::new(&file), &std::fs::read_to_string(&file).ok()?))
    }

    pub(super) fn other_files(&self) -> &[Steps] {
        &self.other_files
    }

    pub(super) fn resources(&self) -> &[Steps] {
        &self.resources
    }
}

/// All the kustomizations of an input.
pub(super) struct Kustomizations {
    all: Vec<Kustomization>,
    by_folder: BTreeMap<Steps, usize>,
    /// Those that take a file or folder as a resource.
    users: BTreeMap<Steps, Vec<usize>>,
    /// Those of Flux and Argo CD, by their paths. These start at the root of a repository that the input need not show.
    unrooted: BTreeMap<Steps, Vec<Kustomization>>,
}

impl Kustomizations {
    /// `texts` has the documents of the files that may be patches.
    pub(super) fn new(
        mut all: Vec<Kustomization>,
        unrooted: Vec<(Steps, Kustomization)>,
        texts: &BTreeMap<&[String], Vec<&str>>,
    ) -> Self {
        all.sort_by(|a, b| a.at.steps().cmp(b.at.steps()));
        all.dedup_by(|a, b| a.at.steps() == b.at.steps());
        let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, each) in all.iter_mut().enumerate() {
            for patch in each.patches.extract_if(.., |patch| patch.file.is_some()).collect::<Vec<_>>() {
                let documents = patch.file.as_deref().and_then(|file| texts.get(file)).into_iter().flatten();
                each.patches.extend(documents.flat_map(|text| patch.with_content(text)));
            }
            each.resources.iter().for_each(|resource| users.entry(resource.clone()).or_default().push(position));
        }
        let by_folder = all.iter().map(|each| each.at.folder().to_vec()).zip(0..).collect();
        Self { all, by_folder, users, unrooted: unrooted.into_iter().into_group_map().into_iter().collect() }
    }

    /// Those that no other one includes.
    pub(super) fn roots(&self) -> impl Iterator<Item = &Kustomization> {
        self.all.iter().filter(|each| !each.is_component && !self.users.contains_key(each.at.folder()))
    }

    pub(super) fn rendering_of(&self, file: &[String], object: &Object) -> Rendering {
        let (included_by, components) = self.applying_to(file);
        let places = included_by.iter().map(|position| self.all[*position].at.folder()).chain([file]);
        let parts = places.flat_map(|place| (1..=place.len()).flat_map(move |length| place.windows(length)));
        let paths = parts.chain([&[][..]]).filter(|part| self.unrooted.contains_key(*part)).unique();
        let rooted = included_by.iter().chain(&components).map(|position| &self.all[*position]);
        let applied = rooted.chain(paths.flat_map(|path| &self.unrooted[path])).collect_vec();
        let mut rendering = Rendering::default();
        for each in &applied {
            rendering.patched.extend(each.rendering.patched.iter().cloned());
            rendering.affixes.extend(each.rendering.affixes.iter().cloned());
            rendering.gains_neighbours |= each.rendering.gains_neighbours;
        }
        let patches = applied.iter().flat_map(|each| &each.patches);
        let patches =
            patches.filter(|patch| patch.may_apply_to(object, &rendering) && patch.has_image_in(object)).collect_vec();
        rendering.patched.extend(patches.into_iter().flat_map(|patch| &patch.fields).cloned());
        Rendering { included_by, namespaces: self.namespaces_of(file), ..rendering }
    }

    fn users(&self, path: &[String]) -> impl Iterator<Item = usize> {
        self.users.get(path).into_iter().flatten().copied()
    }

    /// The outermost kustomization that names a namespace decides.
    fn namespaces_of(&self, file: &[String]) -> BTreeSet<String> {
        let (mut seen, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
        let mut next = self.users(file).map(|user| (user, None)).collect_vec();
        while let Some((position, inner)) = next.pop() {
            let (folder, namespace) = (self.all[position].at.folder(), self.all[position].namespace.as_ref().or(inner));
            if seen.insert((position, namespace)) {
                next.extend(self.users(folder).map(|user| (user, namespace)));
                namespaces.extend(namespace.filter(|_| !self.users.contains_key(folder)).cloned());
            }
        }
        namespaces
    }

    /// Those that include the file, directly or not, and their components.
    pub(super) fn applying_to(&self, file: &[String]) -> (BTreeSet<usize>, BTreeSet<usize>) {
        let (mut found, mut next): (_, Vec<_>) = (BTreeSet::new(), self.users(file).map(|user| (user, true)).collect());
        while let Some((position, includes_it)) = next.pop() {
            if found.insert((position, includes_it)) {
                let each = &self.all[position];
                next.extend(self.users(each.at.folder()).filter(|_| includes_it).map(|user| (user, true)));
                let parts = each.resources.iter().filter_map(|resource| self.by_folder.get(resource));
                next.extend(parts.filter(|part| self.all[**part].is_component).map(|part| (*part, false)));
            }
        }
        found
            .into_iter()
            .partition_map(|(position, includes_it)| if includes_it { Left(position) } else { Right(position) })
    }
}

impl Patch {
    fn for_target(target: &Value) -> Self {
        // A target's kind and name are regular expressions.
        let is_literal = |text: &&str| text.chars().all(|each| each.is_alphanumeric() || "-.:".contains(each));
        let literal = |field: &str| target[field].as_str().filter(is_literal).unwrap_or_default().to_owned();
        let label_selector = target["labelSelector"].as_str().unwrap_or_default().to_owned();
        Self { kind: literal("kind"), name: literal("name"), label_selector, ..Self::default() }
    }

    fn setting(field: &str, target: &Value) -> Self {
        Self { fields: [field.to_owned()].into(), ..Self::for_target(target) }
    }

    /// What a text of strategic merge patches, JSON patch operations or replacements does to the target.
    fn with_content(&self, text: &str) -> Vec<Self> {
        let mut patches = Vec::new();
        for mut tree in text.split("\n---").filter_map(|document| yaml_tree(document).ok()) {
            if tree["apiVersion"] == "builtin" {
                patches.extend(transformed_by(&tree));
                continue;
            }
            let mut patch = Self { file: None, ..self.clone() };
            if patch.kind.is_empty() && patch.name.is_empty() && patch.label_selector.is_empty() {
                patch = Self { name: Self::for_target(&tree["metadata"]).name, ..Self::for_target(&tree) };
            }
            patch.fields.extend((tree["$patch"] == "delete").then(|| Manifest::ANY_FIELD.to_owned()));
            for entry in tree.as_array().map_or(std::slice::from_ref(&tree), Vec::as_slice) {
                patches.extend(replaced_by(entry));
                patch.fields.extend(last_key(pointer_steps(entry["path"].as_str().unwrap_or_default())));
                add_keys(&entry["value"], &mut patch.fields);
            }
            if let Some(fields) = tree.as_object_mut().filter(|fields| !fields.contains_key("op")) {
                // These say what is patched.
                fields.remove("kind");
                fields.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("name"));
                add_keys(&tree, &mut patch.fields);
            }
            patches.push(patch);
        }
        patches
    }

    /// By the time of the patch, the object may have the affixes and labels of `rendering`.
    fn has_image_in(&self, object: &Object) -> bool {
        let mut containers = Workload::new(object).map(|workload| workload.template.spec.all_containers());
        self.image.is_empty()
            || containers.as_mut().is_none_or(|all| all.any(|each| each.image.starts_with(&self.image)))
    }

    fn may_apply_to(&self, object: &Object, rendering: &Rendering) -> bool {
        let own = object.metadata();
        let is_renamed = |(start, name): (usize, &str)| {
            [&self.name[..start], &self.name[start + name.len()..]]
                .iter()
                .all(|rest| is_made_of(rest, &rendering.affixes))
        };
        // A requirement on a set of values is taken to hold.
        let may_hold = |requirement: &str| {
            let Some((key, value)) = requirement.split_once('=') else { return true };
            let (is_negated, key) = (key.ends_with('!'), key.trim_end_matches('!').trim());
            rendering.patched.contains(key)
                || (own.labels.get(key) == Some(value.trim_start_matches('=').trim())) != is_negated
        };
        (self.kind.is_empty() || self.kind == object.kind().name())
            && (self.name.is_empty() || self.name.match_indices(&*own.name).any(is_renamed))
            && self.label_selector.split(',').all(may_hold)
    }
}

/// The fields that a patch for any object sets.
pub(super) fn fields_set_by(patch: &str) -> impl Iterator<Item = String> {
    Patch::default().with_content(patch).into_iter().flat_map(|patch| patch.fields)
}

/// What one of kustomize's own transformers does.
fn transformed_by(config: &Value) -> Vec<Patch> {
    let (target, mut patches) = (&config["target"], Vec::new());
    for text in ["patch", "patches", "jsonOp"].into_iter().filter_map(|key| config[key].as_str()) {
        patches.extend(Patch::for_target(target).with_content(text));
    }
    // The files that it names are not followed.
    if config["path"].is_string() || config["paths"].is_array() {
        patches.push(Patch::setting(Manifest::ANY_FIELD, target));
    }
    patches.extend(config.get("replica").map(|replica| Patch::setting("replicas", replica)));
    patches.extend(items(&config["replacements"]).flat_map(replaced_by));
    let labels = config["labels"].as_object().into_iter().flatten();
    patches.extend(labels.map(|(key, _)| Patch::setting(key, target)));
    patches
}

fn is_made_of(text: &str, affixes: &BTreeSet<String>) -> bool {
    let mut ends = BTreeSet::from([0]);
    for start in 0..text.len() {
        if ends.contains(&start) {
            ends.extend(
                affixes.iter().filter(|affix| text[start..].starts_with(*affix)).map(|affix| start + affix.len()),
            );
        }
    }
    ends.contains(&text.len())
}

fn replaced_by(replacement: &Value) -> impl Iterator<Item = Patch> {
    items(&replacement["targets"]).map(|target| {
        let fields = strings(&target["fieldPaths"]).filter_map(|path| last_key(path.split('.').map(str::to_owned)));
        Patch { fields: fields.collect(), ..Patch::for_target(&target["select"]) }
    })
}

fn last_key(steps: impl Iterator<Item = String>) -> Option<String> {
    steps.filter(|step| step.starts_with(char::is_alphabetic)).last()
}

fn add_keys(value: &Value, keys: &mut BTreeSet<String>) {
    items(value).for_each(|item| add_keys(item, keys));
    for (key, inner) in value.as_object().into_iter().flatten() {
        keys.insert(key.clone());
        add_keys(inner, keys);
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

pub(super) fn resolve(folder: &[String], path: &str) -> Steps {
    let mut steps = folder.to_vec();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            name => steps.push(name.to_owned()),
        }
    }
    steps
}

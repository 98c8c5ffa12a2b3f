//! Turns the commands that would change an object into edits of its manifest.
//!
//! Such a command fails for an object that exists only in a file, and is undone by the next sync for any other.

use itertools::Itertools;
use serde_json::Value;

use super::locate::position_of;
use crate::inventory::{Inventory, Manifest, is_manifest, pointer_step, pointer_steps};
use crate::model::{Kind, Ref};
use crate::report::{Command, Finding, FixStep, Location};
use crate::text::{Text, join, text};

const EDITING_VERBS: &[&str] = &["annotate", "edit", "label", "patch", "scale", "set", "taint"];

/// A command that acts on one object.
struct Action {
    verb: String,
    kind: String,
    namespace: String,
    name: String,
    /// Its other words, without the flags that only kubectl needs.
    details: Vec<Text>,
    edits: Vec<Edit>,
}

/// One thing that a patch does. Without a value, it removes the field.
struct Edit {
    pointer: String,
    value: Option<Value>,
}

/// The JSON pointers of the subject's fields that the fix patches.
pub(super) fn patched_fields(finding: &Finding) -> Vec<String> {
    let patches = commands(&finding.fix.0).filter(|command| command.verb() == Some("patch"));
    let actions = patches.filter_map(|command| Action::of(command, finding));
    let own = actions.filter(|action| action.target() == finding.subject.as_ref());
    own.flat_map(|action| action.edits).map(|edit| edit.pointer).collect()
}

pub(super) fn aim_at_files(finding: &mut Finding, inventory: &Inventory) {
    let subject = finding.subject.as_ref();
    if inventory.manifests.all().is_empty() && !position_of(inventory, subject).is_some_and(|at| at.is_manifest) {
        return;
    }
    let (mut steps, mut has_edit) = (Vec::new(), false);
    for step in &finding.fix.0 {
        let action = commands(std::slice::from_ref(step)).find_map(|command| Action::of(command, finding));
        let Some((file, action)) = action.and_then(|action| Some((File::of(inventory, action.target())?, action)))
        else {
            steps.push(step.clone());
            continue;
        };
        if EDITING_VERBS.contains(&&*action.verb) {
            has_edit = true;
            let own = finding.location.as_ref().filter(|_| action.target() == subject);
            steps.push(FixStep::Advice(action.as_edit(&file, own)));
        } else if file.is_stored {
            steps.push(step.clone());
        }
    }
    if let Some(file) = File::of(inventory, subject).filter(|file| !file.is_stored) {
        let location = finding.location.as_ref().unwrap_or(&file.start);
        steps.extend((!has_edit).then(|| FixStep::Advice(text!("Make the change in {}.", named(location)))));
        if let Some(Manifest { source, .. }) = file.manifest.filter(|manifest| manifest.source.is_on_disk) {
            let last = source.line + source.text.trim_end().lines().count().saturating_sub(1);
            let lines = Command::fixed("sed -n").arg(text!("{},{}p", source.line, last));
            finding.verify = lines.arg(Location::path_text(&source.path));
        }
    }
    finding.fix.0 = steps;
}

fn commands(steps: &[FixStep]) -> impl Iterator<Item = &Command> {
    steps.iter().filter_map(|step| if let FixStep::Command(command) = step { Some(command) } else { None })
}

fn named(location: &Location) -> Text {
    if location.path == "stdin" { text!("the source of {}", location) } else { Text::of(location) }
}

/// The manifest of an object.
struct File<'a> {
    start: Location,
    /// Only of a kind that has a model.
    manifest: Option<&'a Manifest>,
    is_stored: bool,
}

impl<'a> File<'a> {
    fn of(inventory: &'a Inventory, object: Ref<'_>) -> Option<Self> {
        let Some(manifest) = inventory.manifest_of(object).filter(|manifest| manifest.source.line > 0) else {
            let position = position_of(inventory, object).filter(|position| position.is_manifest)?;
            let start = Location { path: position.path.to_owned(), line: position.span.line as usize };
            return Some(Self { start, manifest: None, is_stored: false });
        };
        let held = inventory.object(manifest.object.kind(), object.namespace, object.name)?;
        let start = Location { path: manifest.source.path.clone(), line: manifest.source.line };
        Some(Self { start, manifest: Some(manifest), is_stored: !is_manifest(held) })
    }
}

impl Action {
    fn of(command: &Command, finding: &Finding) -> Option<Self> {
        let verb = command.verb()?.to_owned();
        let mut words = command.to_words().split_off(2);
        let mut value_of = |flag: &str| {
            let position = words.iter().position(|word| **word == *flag).filter(|at| at + 1 < words.len())?;
            words.drain(position..=position + 1).next_back()
        };
        let (namespace, patch) = (value_of("-n").unwrap_or_default().into(), value_of("-p"));
        let target = words.remove(words.iter().position(|word| word.contains('/'))?);
        let (resource, name) = target.split_once('/')?;
        let mut kinds = [&*finding.subject.kind].into_iter().chain(Kind::ALL.iter().map(|kind| kind.name()));
        let kind = kinds.find(|kind| resource.split('.').next().is_some_and(|bare| bare.eq_ignore_ascii_case(kind)))?;
        words.retain(|word| !["--", "--overwrite"].contains(&&**word) && !word.starts_with("--type"));
        let edits = patch.and_then(|patch| serde_json::from_str(&patch).ok()).map(edits_of).unwrap_or_default();
        Some(Self { verb, kind: kind.to_owned(), namespace, name: name.to_owned(), details: words, edits })
    }

    fn target(&self) -> Ref<'_> {
        Ref { namespace: &self.namespace, kind: &self.kind, name: &self.name }
    }

    /// `at_fault` is the finding's own location, if the action is on its subject.
    fn as_edit(&self, file: &File<'_>, at_fault: Option<&Location>) -> Text {
        let lines = file.manifest.and_then(Manifest::lines);
        let has = |edit: &Edit| lines.as_ref().is_none_or(|lines| lines.has(&edit.pointer));
        let edits = self.edits.iter().filter(|edit| edit.value.is_some() || has(edit)).collect_vec();
        let first = edits.iter().find(|edit| has(edit)).or(edits.first());
        let offset = first.and_then(|edit| lines.as_ref()?.offset_of(&edit.pointer));
        let at_field = offset.map(|offset| Location { line: file.start.line + offset, ..file.start.clone() });
        let place = named(at_field.as_ref().or(at_fault).unwrap_or(&file.start));
        if !edits.is_empty() {
            text!("In {}, {}.", place, join(edits.into_iter().map(Edit::phrase), "; "))
        } else if self.details.is_empty() {
            text!("Make the change in {}.", place)
        } else {
            text!("Make the change in {}: {} {}.", place, Text::wording(&self.verb), join(&self.details, " "))
        }
    }
}

impl Edit {
    /// "set spec.ports[0].targetPort to 8080".
    fn phrase(&self) -> Text {
        let (pointer, is_appended) =
            self.pointer.strip_suffix("/-").map_or((&*self.pointer, false), |list| (list, true));
        let steps = pointer_steps(pointer).collect_vec();
        let step = |(position, step): (usize, &String)| match position {
            0 => Text::of(step),
            _ if is_list_by_name(&steps[position - 1]) || !step.chars().all(char::is_alphabetic) => text!("[{}]", step),
            _ => text!(".{}", step),
        };
        let field = join(steps.iter().enumerate().map(step), "");
        match &self.value {
            None => text!("remove {}", field),
            Some(value) if is_appended => text!("add {} to {}", value.to_string(), field),
            Some(value) => text!("set {} to {}", field, value.to_string()),
        }
    }
}

/// Whether a strategic merge patch finds the items of this list by their names.
fn is_list_by_name(field: &str) -> bool {
    ["containers", "initContainers"].contains(&field)
}

fn edits_of(patch: Value) -> Vec<Edit> {
    let Value::Array(operations) = patch else { return merged(String::new(), patch) };
    let edit = |operation: &Value| {
        let value = Some(operation["value"].clone()).filter(|_| operation["op"] != "remove");
        Some(Edit { pointer: operation["path"].as_str()?.to_owned(), value })
    };
    operations.iter().filter(|operation| operation["op"] != "test").filter_map(edit).collect()
}

fn merged(pointer: String, patch: Value) -> Vec<Edit> {
    match patch {
        Value::Object(fields) if !fields.is_empty() => {
            let inner = |(key, value): (String, _)| merged(format!("{pointer}/{}", pointer_step(&key)), value);
            fields.into_iter().flat_map(inner).collect()
        }
        Value::Array(items) if pointer.rsplit('/').next().is_some_and(is_list_by_name) => {
            let inner = |mut item: Value| {
                let name = item.as_object_mut().and_then(|fields| fields.remove("name")).unwrap_or_default();
                merged(format!("{pointer}/{}", name.as_str().unwrap_or_default()), item)
            };
            items.into_iter().flat_map(inner).collect()
        }
        value => vec![Edit { pointer, value: Some(value).filter(|value| !value.is_null()) }],
    }
}

#[test]
fn a_patch_of_either_sort_reads_as_edits() {
    let phrases = |patch: Value| edits_of(patch).iter().map(Edit::phrase).join("; ");
    let merge =
        serde_json::json!({"spec": {"containers": [{"name": "web", "image": "a"}], "nodeSelector": {"a/b": null}}});
    assert_eq!(phrases(merge), r#"set spec.containers[web].image to "a"; remove spec.nodeSelector[a/b]"#);
    let operations = serde_json::json!([
        {"op": "test", "path": "/kind", "value": "Pod"},
        {"op": "add", "path": "/spec/tolerations/-", "value": {"key": "gpu"}},
        {"op": "remove", "path": "/spec/ports/0"},
    ]);
    assert_eq!(phrases(operations), r#"add {"key":"gpu"} to spec.tolerations; remove spec.ports[0]"#);
}

//! `label`, and what Kubernetes allows in keys and values.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use super::{Edited, Targets, statuses};
use crate::control_plane::admission::pod_security::{ENFORCE_LABEL, Level};
use crate::inventory::Inventory;
use crate::model::{Interned, Label, Object};
use crate::text::{Text, pattern, text};

pattern!(NAME = r"^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$");
pattern!(DOMAIN = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$");

/// `key=value`, or `key-`, which has no value.
pub(crate) struct LabelEdit {
    key: String,
    value: Option<String>,
}

impl FromStr for LabelEdit {
    type Err = anyhow::Error;

    fn from_str(word: &str) -> Result<Self> {
        let (key, value) = match (word.split_once('='), word.strip_suffix('-')) {
            (Some((key, value)), _) => (key, Some(value)),
            (None, Some(key)) => (key, None),
            (None, None) => bail!("write `{word}` as KEY=VALUE, or as KEY- to remove it"),
        };
        ensure_key(key)?;
        value.map(ensure_value).transpose()?;
        if let Some(level) = value.filter(|_| key == ENFORCE_LABEL) {
            let is_known = <Level as clap::ValueEnum>::from_str(level, false).is_ok();
            ensure!(is_known, "the server takes only privileged, baseline or restricted for {key}");
        }
        Ok(Self { key: key.into(), value: value.map(Into::into) })
    }
}

pub(super) fn ensure_key(key: &str) -> Result<()> {
    let (prefix, name) = key.split_once('/').unwrap_or(("none", key));
    ensure!(prefix.len() <= 253 && DOMAIN.is_match(prefix) && NAME.is_match(name), "`{key}` is not a valid key");
    Ok(())
}

pub(super) fn ensure_value(value: &str) -> Result<()> {
    ensure!(value.is_empty() || NAME.is_match(value), "`{value}` is not a valid value");
    Ok(())
}

impl Edited {
    pub(super) fn label(
        &mut self,
        inventory: &mut Inventory,
        targets: &Targets,
        edits: &[LabelEdit],
        overwrite: bool,
    ) -> Result<()> {
        let chosen = targets.find(inventory, self)?;
        self.action = text!("Labelling {}", chosen.phrase());
        let (mut relabelled, mut absent) =
            (Vec::new(), edits.iter().filter(|each| each.value.is_none()).collect::<Vec<_>>());
        chosen.edit(inventory, |object| {
            match object {
                Object::Node(node) => self.remember(node),
                Object::Pod(pod) => relabelled.push((pod.metadata.namespace.clone(), pod.metadata.labels.clone())),
                _ => {}
            }
            absent.retain(|edit| !object.metadata().labels.has(&edit.key));
            edits.iter().try_for_each(|edit| edit.make(object, overwrite))
        })?;
        for edit in absent.iter().filter(|_| !chosen.0.is_empty()) {
            self.consequences.push(text!("None of the objects has the label {}, so nothing is removed.", edit.key));
        }
        if !relabelled.is_empty() {
            self.not_examined.push(
                "A controller replaces a pod that its selector no longer matches, which is not simulated.".into(),
            );
        }
        statuses::forget_endpoints(inventory, &relabelled);
        Ok(())
    }
}

impl LabelEdit {
    fn make(&self, object: &mut Object, overwrite: bool) -> Result<()> {
        let Self { key, value } = self;
        if let (Some(old), Some(new), false) = (object.metadata().labels.get(key), value, overwrite) {
            let object = Text::of(object.reference());
            ensure!(old == new, "{object} has {key}={old} already; like kubectl, this needs --overwrite");
        }
        let labels = &mut object.metadata_mut().labels;
        labels.retain(|label| label.key != *key);
        labels.extend(value.iter().map(|value| Interned::new(Label { key: key.clone(), value: value.clone() })));
        labels.sort_unstable();
        Ok(())
    }
}

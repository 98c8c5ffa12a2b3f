//! `taint`, `cordon`, `uncordon` and the first step of `drain`.

use std::str::FromStr;

use anyhow::{Result, ensure};

use super::labels::{ensure_key, ensure_value};
use super::{Drain, Edited, Targets};
use crate::control_plane::scheduling::node_match::CORDON;
use crate::inventory::Inventory;
use crate::model::{Node, Object, Taint};
use crate::text::{Text, text};

pub(crate) enum TaintEdit {
    Add(Taint),
    /// With an empty effect, every taint of that key.
    Remove(Taint),
}

impl FromStr for TaintEdit {
    type Err = anyhow::Error;

    fn from_str(word: &str) -> Result<Self> {
        let removed = word.strip_suffix('-');
        let (label, effect) = removed.unwrap_or(word).split_once(':').unwrap_or((removed.unwrap_or(word), ""));
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        ensure_key(key)?;
        ensure_value(value)?;
        ensure!(
            matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute") || removed == Some(key),
            "the taint `{word}` needs an effect: :NoSchedule, :PreferNoSchedule or :NoExecute"
        );
        let taint = Taint { key: key.into(), value: value.into(), effect: effect.into() };
        Ok(if removed.is_some() { Self::Remove(taint) } else { Self::Add(taint) })
    }
}

impl TaintEdit {
    pub(crate) fn evicts(&self) -> bool {
        matches!(self, Self::Add(taint) if taint.effect == "NoExecute")
    }

    /// Whether it replaces or removes this taint. As in kubectl, the value plays no part.
    fn concerns(&self, other: &Taint) -> bool {
        let (Self::Add(own) | Self::Remove(own)) = self;
        own.key == other.key && (own.effect.is_empty() || own.effect == other.effect)
    }
}

impl Edited {
    pub(super) fn remember(&mut self, node: &Node) {
        self.nodes.insert(node.metadata.name.clone(), Some(node.clone()));
    }

    /// Returns how the answer names them.
    fn edit_nodes(
        &mut self,
        inventory: &mut Inventory,
        nodes: &Targets,
        edit: impl Fn(&mut Node) -> Result<()>,
    ) -> Result<Text> {
        let chosen = nodes.find(inventory, self)?;
        chosen.edit(inventory, |object| {
            let Object::Node(node) = object else { return Ok(()) };
            self.remember(node);
            edit(node)
        })?;
        Ok(if chosen.0.is_empty() { "those nodes".into() } else { chosen.phrase() })
    }

    pub(super) fn taint(
        &mut self,
        inventory: &mut Inventory,
        nodes: &Targets,
        edits: &[TaintEdit],
        overwrite: bool,
    ) -> Result<()> {
        let nodes = self.edit_nodes(inventory, nodes, |Node { metadata, spec, .. }| {
            for edit in edits {
                let replaced: Vec<_> = spec.taints.extract_if(.., |taint| edit.concerns(taint)).collect();
                let TaintEdit::Add(taint) = edit else { continue };
                if let Some(old) = replaced.iter().find(|old| *old != taint) {
                    let (node, old) = (&metadata.name, Text::of(old));
                    ensure!(overwrite, "node {node} has the taint {old} already; like kubectl, this needs --overwrite");
                }
                spec.taints.push(taint.clone());
            }
            Ok(())
        })?;
        for edit in edits.iter().filter(|_| !self.nodes.is_empty()) {
            let mut before = self.nodes.values().flatten().flat_map(|node| &node.spec.taints);
            if let TaintEdit::Remove(Taint { key, .. }) = edit {
                ensure!(before.any(|taint| edit.concerns(taint)), "no such taint {key} was found on {nodes}");
            }
        }
        let adds = edits.iter().any(|edit| matches!(edit, TaintEdit::Add(_)));
        self.action = if adds { text!("Tainting {}", nodes) } else { text!("Removing the taint from {}", nodes) };
        Ok(())
    }

    pub(super) fn cordon(
        &mut self,
        inventory: &mut Inventory,
        nodes: &Targets,
        verb: &'static str,
        is_closed: bool,
    ) -> Result<()> {
        let nodes = self.edit_nodes(inventory, nodes, |node| {
            node.spec.unschedulable = is_closed;
            node.spec.taints.retain(|taint| *taint != *CORDON);
            node.spec.taints.extend(is_closed.then(|| CORDON.clone()));
            Ok(())
        })?;
        self.action = text!("{} {}", Text::from(verb), nodes);
        Ok(())
    }

    pub(super) fn drain(&mut self, inventory: &mut Inventory, drain: &Drain) -> Result<()> {
        if !drain.one_at_a_time {
            return self.cordon(inventory, &drain.nodes, "Draining", true);
        }
        let nodes = self.edit_nodes(inventory, &drain.nodes, |_| Ok(()))?;
        self.action = text!("Draining {} one at a time", nodes);
        Ok(())
    }
}

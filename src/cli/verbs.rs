//! The verbs of `what-if`, in kubectl's syntax.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand, ValueHint};
use itertools::Itertools;

use super::args::ConnectionArgs;
use crate::inventory::Wanted;
use crate::model::{Kind, LabelSelector};
use crate::source::Source;
use crate::what_if::{self, Change, Drain, FieldTest, Manifests, Targets};

#[derive(Subcommand)]
pub(super) enum Verb {
    /// Add or remove taints: taint nodes NAME... KEY=VALUE:EFFECT KEY-
    Taint(EditArgs),
    /// Mark nodes as unschedulable
    Cordon(NodeArgs),
    /// Mark nodes as schedulable
    Uncordon(NodeArgs),
    /// Cordon nodes and evict their pods, as with --force --ignore-daemonsets --delete-emptydir-data
    Drain(DrainArgs),
    /// Add or remove labels: label KIND NAME... KEY=VALUE KEY-
    Label(EditArgs),
    /// Create or update objects from manifests
    Apply(ApplyArgs),
    /// Delete objects: delete KIND NAME..., or delete -f FILE
    Delete(DeleteArgs),
}

#[derive(Args)]
struct ChoiceArgs {
    /// Choose the objects by their labels
    #[arg(short = 'l', long, value_name = "SELECTOR", value_parser = what_if::selector)]
    selector: Option<LabelSelector>,
    /// Choose the objects by their fields, such as spec.nodeName=worker-1
    #[arg(long, value_name = "SELECTOR", value_delimiter = ',')]
    field_selector: Vec<FieldTest>,
    /// Choose every object of the kind
    #[arg(long, conflicts_with = "selector")]
    all: bool,
    /// Choose among the objects of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

#[derive(Args)]
struct CommonArgs {
    /// The namespace of the objects [default: the context's, or for a dump `default`]
    #[arg(short = 'n', long, value_name = "NAME")]
    namespace: Option<String>,
    #[arg(short = 'v', long = "v", hide = true)]
    _verbosity: Option<u8>,
    #[command(flatten)]
    _ignored: Ignored,
}

/// Declares flags of kubectl that make no difference to the answer. A switch takes a value only after `=`.
macro_rules! ignored {
    (switches: $($switch:ident $($short:literal)?),*; values: $($value:ident),*) => {
        #[derive(Args)]
        struct Ignored {
            $(#[arg(long, $(short = $short,)? hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "")]
            $switch: Option<String>,)*
            $(#[arg(long, hide = true, allow_hyphen_values = true)] $value: Option<String>,)*
        }
    };
}

ignored! {
    switches: delete_emptydir_data, delete_local_data, dry_run, force, force_conflicts, ignore_daemonsets, now, record,
        recursive 'R', server_side, validate, wait;
    values: chunk_size, field_manager, grace_period, skip_wait_for_delete_timeout, timeout
}

#[derive(Args)]
pub(super) struct EditArgs {
    /// The kind, the names, and then the changes
    #[arg(value_name = "WORD", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Replace a value that is there already
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    overwrite: Option<bool>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Args)]
pub(super) struct NodeArgs {
    /// The names of the nodes
    #[arg(value_name = "NODE")]
    nodes: Vec<String>,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Args)]
pub(super) struct DrainArgs {
    #[command(flatten)]
    nodes: NodeArgs,
    /// Drain one node at a time and bring it back, as an upgrade does
    #[arg(long)]
    each: bool,
    /// Evict only the pods with these labels
    #[arg(long, value_name = "SELECTOR", value_parser = what_if::selector)]
    pod_selector: Option<LabelSelector>,
    /// Delete the pods, which no disruption budget can prevent
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    disable_eviction: Option<bool>,
}

#[derive(Args)]
struct FileArgs {
    /// A file or folder of manifests, or - for standard input (repeatable)
    #[arg(short = 'f', long = "filename", value_name = "PATH", value_delimiter = ',', value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    #[arg(short = 'k', long, hide = true)]
    kustomize: Option<String>,
}

#[derive(Args)]
pub(super) struct ApplyArgs {
    #[command(flatten)]
    files: FileArgs,
    /// Apply only the manifests with these labels
    #[arg(short = 'l', long, value_name = "SELECTOR", value_parser = what_if::selector)]
    selector: Option<LabelSelector>,
    #[arg(long, hide = true)]
    prune: bool,
    #[arg(long = "overwrite", hide = true, num_args = 0..=1, require_equals = true)]
    _overwrite: Option<bool>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Args)]
pub(super) struct DeleteArgs {
    /// The kind, and then the names
    #[arg(value_name = "WORD", conflicts_with = "files")]
    words: Vec<String>,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// With `orphan`, the pods of a workload stay
    #[arg(long, num_args = 0..=1, require_equals = true, value_parser = ["background", "foreground", "orphan", "true", "false"])]
    #[arg(default_missing_value = "background", hide_possible_values = true)]
    cascade: Option<String>,
    /// Pass over what is not there
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    ignore_not_found: Option<bool>,
    #[command(flatten)]
    common: CommonArgs,
}

impl Verb {
    pub(super) fn files(&self) -> &[PathBuf] {
        match self {
            Self::Apply(ApplyArgs { files, .. }) | Self::Delete(DeleteArgs { files, .. }) => &files.files,
            _ => &[],
        }
    }

    /// `namespace` holds unless the verb names one.
    pub(super) fn change(self, namespace: Option<String>) -> Result<Change> {
        Ok(match self {
            Self::Taint(args) => {
                let (nodes, edits, overwrite) =
                    args.split(|word| word.contains(['=', ':']) || word.ends_with('-'), None)?;
                Change::Taint { nodes: nodes.only_nodes()?, edits, overwrite }
            }
            Self::Label(args) => {
                let (targets, edits, overwrite) =
                    args.split(|word| word.contains('=') || word.ends_with('-'), namespace)?;
                Change::Label { targets, edits, overwrite }
            }
            Self::Cordon(args) => Change::Cordon(args.targets()?),
            Self::Uncordon(args) => Change::Uncordon(args.targets()?),
            Self::Drain(DrainArgs { nodes, each, pod_selector, disable_eviction }) => Change::Drain(Drain {
                nodes: nodes.targets()?,
                one_at_a_time: each,
                pods: pod_selector.unwrap_or_default(),
                ignores_budgets: disable_eviction == Some(true),
            }),
            Self::Apply(ApplyArgs { files, selector, prune, common, .. }) => {
                ensure!(!prune, "what --prune would delete cannot be read; try that part with `what-if delete`");
                Change::Apply(files.read(common.namespace.or(namespace), selector)?)
            }
            Self::Delete(DeleteArgs { words, files, choice, cascade, ignore_not_found, common }) => {
                let namespace = common.namespace.or(namespace);
                let mut targets = if files.files.is_empty() && files.kustomize.is_none() {
                    choice.targets(&words, None, namespace)?
                } else {
                    Targets::of_manifests(files.read(namespace, choice.selector)?)
                };
                targets.may_be_missing = ignore_not_found == Some(true);
                Change::Delete { targets, cascades: !matches!(cascade.as_deref(), Some("orphan" | "false")) }
            }
        })
    }
}

impl ChoiceArgs {
    fn targets(self, words: &[String], implied: Option<Kind>, namespace: Option<String>) -> Result<Targets> {
        let selector = self.selector.or((self.all || !self.field_selector.is_empty()).then(LabelSelector::default));
        let targets = Targets::parse(words, selector, implied)?;
        Ok(Targets { namespace, all_namespaces: self.all_namespaces, fields: self.field_selector, ..targets })
    }
}

impl NodeArgs {
    fn targets(self) -> Result<Targets> {
        self.choice.targets(&self.nodes, Some(Kind::Node), None)?.only_nodes()
    }
}

impl EditArgs {
    /// The objects, the changes that follow them, and whether those may overwrite.
    fn split<T: FromStr<Err = anyhow::Error>>(
        self,
        is_edit: fn(&str) -> bool,
        namespace: Option<String>,
    ) -> Result<(Targets, Vec<T>, bool)> {
        let first = self.words.iter().position(|word| is_edit(word));
        let (objects, edits) =
            self.words.split_at(first.context("name a change after the objects, such as KEY=VALUE or KEY-")?);
        let targets = self.choice.targets(objects, None, self.common.namespace.or(namespace))?;
        Ok((targets, edits.iter().map(|word| word.parse()).try_collect()?, self.overwrite == Some(true)))
    }
}

impl FileArgs {
    fn read(self, namespace: Option<String>, selector: Option<LabelSelector>) -> Result<Manifests> {
        if let Some(folder) = self.kustomize {
            bail!("render it first: kubectl kustomize {folder} | cluster-audit what-if apply -f -");
        }
        ensure!(!self.files.is_empty(), "name the manifests with -f");
        let source =
            Source { paths: self.files, connection: ConnectionArgs::default().connection(&[]), cluster_name: None };
        let wanted = Wanted { kinds: Kind::ALL.iter().copied().collect(), ..Wanted::default() };
        let files = source.read(&wanted, |manifests| manifests);
        Manifests::new(
            files.context("-f names no object that what-if can try")?,
            namespace,
            &selector.unwrap_or_default(),
        )
    }
}

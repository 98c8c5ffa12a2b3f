//! The groups of flags that commands share. The config file is read into the same structs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, ValueEnum, ValueHint};
use serde::Deserialize;

use super::config_values::{check_list, choice, days, glob_list, list, single, time, values};
use super::console;
use super::dated_reports::DatedPath;
use crate::audit::{ChosenObject, Focus, Selection};
use crate::checks::PolicyCheck;
use crate::control_plane::admission::pod_security::Level;
use crate::diagnosis::Settings;
use crate::policy;
use crate::redact::Key;
use crate::render::Format;
use crate::report::{Scope, Severity, globs};
use crate::source::Source;
use crate::source::live::Connection;

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Live clusters")]
pub(crate) struct ConnectionArgs {
    /// The kubeconfig to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(deserialize_with = "single")]
    pub kubeconfig: Option<PathBuf>,
    /// A context to read, instead of the current one (repeatable)
    #[arg(long = "context", value_name = "NAME")]
    #[serde(rename = "context", deserialize_with = "values")]
    pub contexts: Vec<String>,
    /// Read every context of the kubeconfig
    #[arg(long, conflicts_with = "contexts")]
    pub all_contexts: bool,
    /// A user to impersonate
    #[arg(long = "as", value_name = "USER")]
    #[serde(rename = "as", deserialize_with = "single")]
    pub impersonate: Option<String>,
    /// How long the server may stay silent; a long download is not cut short [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[serde(deserialize_with = "time")]
    pub request_timeout: Option<Duration>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "What to report")]
pub(crate) struct ScopeArgs {
    /// Report only these namespaces; comparisons still use all that is readable (repeatable)
    #[arg(short = 'n', long = "namespace", value_name = "GLOB", value_delimiter = ',')]
    #[serde(rename = "namespace", deserialize_with = "glob_list")]
    pub namespaces: Vec<String>,
    /// Leave these namespaces out (repeatable)
    #[arg(long = "exclude-namespace", value_name = "GLOB", value_delimiter = ',')]
    #[serde(rename = "exclude-namespace", deserialize_with = "glob_list")]
    pub excluded_namespaces: Vec<String>,
    /// Report every namespace, which is the default
    #[arg(short = 'A', long, conflicts_with = "namespaces")]
    pub all_namespaces: bool,
}

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "What to report")]
pub(crate) struct CheckArgs {
    /// Run only these checks (repeatable or comma-separated)
    #[arg(long = "check", value_name = "GLOB", value_delimiter = ',')]
    #[serde(rename = "check", deserialize_with = "check_list")]
    pub chosen: Vec<String>,
    /// Leave these checks out (repeatable or comma-separated)
    #[arg(long = "skip-check", value_name = "GLOB", value_delimiter = ',')]
    #[serde(rename = "skip-check", deserialize_with = "check_list")]
    pub skipped: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "What to report")]
pub(crate) struct FocusArgs {
    /// Explain only this object's findings, with their causes and symptoms; KIND is as for kubectl (repeatable)
    #[arg(long = "object", value_name = "KIND/NAME", value_delimiter = ',')]
    objects: Vec<ChosenObject>,
    /// The same for the finding or the row with this id, which may be shortened (repeatable)
    #[arg(long = "finding", value_name = "ID", value_delimiter = ',', value_parser = id)]
    findings: Vec<String>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "What to report")]
pub(crate) struct PolicyArgs {
    /// A file or folder of validating admission policies, bindings and parameters; each policy is a check (repeatable)
    #[arg(long = "policy", value_name = "PATH", value_hint = ValueHint::AnyPath)]
    #[serde(rename = "policy", deserialize_with = "values")]
    pub policy_paths: Vec<PathBuf>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "About the cluster")]
pub(crate) struct ClusterArgs {
    /// The name in reports and ids [default: the cluster's own, else the kubeconfig's or the first PATH's]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[serde(deserialize_with = "single")]
    pub cluster_name: Option<String>,
    /// Also treat these namespaces as hosted control planes (repeatable)
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    #[serde(deserialize_with = "glob_list")]
    pub hosted_namespaces: Vec<String>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "About the cluster")]
pub(crate) struct SettingsArgs {
    /// A node label that workloads must not select on (repeatable) [default: kubernetes.io/hostname]
    #[arg(long = "forbid-node-label", value_name = "KEY", value_delimiter = ',')]
    #[serde(rename = "forbid-node-label", deserialize_with = "list")]
    pub forbidden_node_labels: Vec<String>,
    /// A taint that is meant to keep DaemonSets off (repeatable)
    #[arg(long = "ignore-taint", value_name = "KEY", value_delimiter = ',')]
    #[serde(rename = "ignore-taint", deserialize_with = "list")]
    pub ignored_taints: Vec<String>,
    /// Also report pods that are pinned to a node in platform namespaces, or that a custom resource owns
    #[arg(long)]
    pub all_pins: bool,
    /// Predict refusals as if every namespace without an enforce label enforced this level
    #[arg(long, value_name = "LEVEL")]
    #[serde(deserialize_with = "choice")]
    pub assume_pod_security: Option<Level>,
    /// The longest that a fault stays pending; 0s reports all that is wrong now [default: each check's own]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    #[serde(deserialize_with = "time")]
    pub grace: Option<Duration>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// The format on standard output [default: table]
    #[arg(short = 'o', long = "output", value_name = "FORMAT")]
    #[serde(rename = "output", deserialize_with = "choice")]
    pub format: Option<Format>,
    /// Also write this file: .csv .html .json .md .jira .xml .prom .sarif; {date} becomes today's date (repeatable)
    #[arg(long = "report", value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[serde(rename = "report", deserialize_with = "values")]
    pub reports: Vec<PathBuf>,
    /// Keep the {date} reports of only this many days, today included, and remove the older ones
    #[arg(long, value_name = "DAYS", value_parser = day_count)]
    #[serde(deserialize_with = "days")]
    pub keep_reports: Option<NonZeroUsize>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Output")]
pub(crate) struct GateArgs {
    /// Hide findings below this severity
    #[arg(long, value_name = "SEVERITY")]
    #[serde(deserialize_with = "choice")]
    pub min_severity: Option<Severity>,
    /// Exit 1 on a finding at or above this severity; with --baseline, only on a new or worse one
    #[arg(long, value_name = "SEVERITY")]
    #[serde(deserialize_with = "choice")]
    pub fail_on: Option<Severity>,
    /// An earlier JSON report to compare with; it may be missing if --report is about to write it
    #[arg(long, value_name = "REPORT.json", value_hint = ValueHint::FilePath)]
    #[serde(deserialize_with = "single")]
    pub baseline: Option<PathBuf>,
    /// A cluster of the baseline that is gone for good, so that its absence is no longer exit 3 (repeatable)
    #[arg(long = "retire-cluster", value_name = "NAME")]
    #[serde(rename = "retire-cluster", deserialize_with = "values")]
    pub retired_clusters: Vec<String>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RedactArgs {
    /// Replace names and addresses with pseudonyms: random ones, or stable ones if CLUSTER_AUDIT_REDACT_KEY is set
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    #[arg(long, help_heading = "Output")]
    pub redact: bool,
}

#[derive(Args)]
pub(crate) struct SourceArgs {
    /// Files, folders and archives to read as one cluster, or - for standard input. With none, the live cluster is read
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, value_parser = input_path(), conflicts_with = "all_contexts")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub redact: RedactArgs,
}

impl RedactArgs {
    pub(crate) fn key(&self) -> Result<Option<Key>> {
        self.redact.then(Key::obtain).transpose()
    }
}

impl OutputArgs {
    pub(crate) fn dated_reports(&self) -> impl Iterator<Item = DatedPath> {
        self.reports.iter().filter_map(|path| DatedPath::new(path))
    }
}

impl SourceArgs {
    pub(crate) fn source(&self) -> Source {
        let connection = self.connection.connection(&self.scope.namespaces);
        Source { paths: self.paths.clone(), connection, cluster_name: self.cluster.cluster_name.clone() }
    }
}

impl ConnectionArgs {
    pub(crate) fn connection(&self, namespaces: &[String]) -> Connection {
        Connection {
            kubeconfig: self.kubeconfig.clone(),
            contexts: self.contexts.clone(),
            all_contexts: self.all_contexts,
            impersonate: self.impersonate.clone(),
            request_timeout: self.request_timeout.unwrap_or(Duration::from_secs(30)),
            namespaces: namespaces.to_vec(),
        }
    }
}

impl CheckArgs {
    pub(crate) fn selection(&self, scope: &ScopeArgs) -> Result<Selection> {
        Selection::new(&self.chosen, &self.skipped, scope.scope())
    }

    pub(crate) fn selection_with(&self, policies: &PolicyArgs, scope: &ScopeArgs) -> Result<Selection> {
        Selection::among(Some(policies.checks()?), &self.chosen, &self.skipped, scope.scope())
    }
}

impl ScopeArgs {
    fn scope(&self) -> Scope {
        Scope { namespaces: self.namespaces.clone(), excluded_namespaces: self.excluded_namespaces.clone() }
    }
}

impl FocusArgs {
    pub(crate) fn is_given(&self) -> bool {
        !self.objects.is_empty() || !self.findings.is_empty()
    }

    /// Takes `-n` out of the scope, since a cause such as a node is in no namespace.
    pub(crate) fn focus(&self, scope: &mut ScopeArgs) -> Result<Option<Focus>> {
        let focus = Focus::new(self.objects.clone(), self.findings.clone(), &scope.scope())?;
        if focus.is_some() {
            scope.namespaces.clear();
        }
        Ok(focus)
    }
}

impl PolicyArgs {
    pub(crate) fn checks(&self) -> Result<&'static [PolicyCheck]> {
        policy::load(&self.policy_paths, |warning| console::tell(&format!("warning: {warning}")))
            .map(PolicyCheck::of_each)
    }
}

impl SettingsArgs {
    pub(crate) fn settings(&self, cluster: &ClusterArgs) -> Result<Settings> {
        Ok(Settings {
            hosted_namespaces: globs(&cluster.hosted_namespaces)?,
            hosted_globs: cluster.hosted_namespaces.clone(),
            max_grace: self.grace.map(|grace| grace.as_secs().try_into().unwrap_or(i64::MAX)),
            forbidden_node_labels: self.forbidden_node_labels.clone(),
            all_pins: self.all_pins,
            is_for_what_if: false,
            assumed_pod_security: self.assume_pod_security,
            ignored_taints: self.ignored_taints.clone(),
        })
    }
}

/// Shows only the formats that `uids` and `scc` write. The others still parse, so that the command can refuse them.
pub(crate) fn with_listing_formats(arg: Arg) -> Arg {
    let shown = |format: &Format| Some(format.to_possible_value()?.hide(!format.suits_a_listing()));
    match arg.get_long() {
        Some("output") => arg.value_parser(
            PossibleValuesParser::new(Format::value_variants().iter().filter_map(shown))
                .try_map(|name| Format::from_str(&name, false)),
        ),
        Some("report") => arg.help("Also write this file: .csv .html .json; {date} becomes today's date (repeatable)"),
        _ => arg,
    }
}

/// A webhook that has lost its flag would otherwise be named in the report, as a file that could not be read.
pub(crate) fn input_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let is_url = ["http:", "https:"].iter().any(|scheme| path.starts_with(scheme));
        if is_url { Err("download it first, or put --notify before a webhook") } else { Ok(path) }
    })
}

fn id(text: &str) -> Result<String, &'static str> {
    let is_id = !text.is_empty() && text.chars().all(|each| each.is_ascii_hexdigit());
    is_id
        .then(|| text.to_lowercase())
        .ok_or("write an id as the table shows it, such as 3fa9c2d1; --check takes a check's name")
}

pub(crate) fn day_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "write a number of days, 1 or more")
}

/// As kubectl reads it: `30s`, `1m30s`, or a bare number of seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let with_units = || Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok();
    text.parse().ok().map(Duration::from_secs).or_else(with_units).ok_or("write a time such as 30s or 2m".to_owned())
}

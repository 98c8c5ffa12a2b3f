//! `--config`: a TOML file whose keys are the long flags of `scan`, beside `[severity]` and `[[waiver]]`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use clap::CommandFactory;
use itertools::Itertools;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::args::{
    CheckArgs, ClusterArgs, ConnectionArgs, GateArgs, OutputArgs, PolicyArgs, RedactArgs, ScopeArgs, SettingsArgs,
    SourceArgs,
};
use super::config_values::{as_text, single};
use super::notify::{Configured, without_urls};
use super::{Cli, text_file};
use crate::audit::{Overrides, Selection, Waiver};
use crate::report::{Scope, Severity, Waived};

/// In MiB: some fifty thousand waivers.
const MAX_FILE: u64 = 8;

#[derive(Default)]
pub(crate) struct Config {
    pub connection: ConnectionArgs,
    pub scope: ScopeArgs,
    pub cluster: ClusterArgs,
    pub redact: RedactArgs,
    pub checks: CheckArgs,
    pub policies: PolicyArgs,
    pub settings: SettingsArgs,
    pub output: OutputArgs,
    pub gate: GateArgs,
    pub overrides: Overrides,
}

#[derive(Deserialize)]
struct NotifyKey {
    #[serde(default, deserialize_with = "single")]
    notify: Option<String>,
}

#[derive(Deserialize)]
struct Tables {
    #[serde(default)]
    severity: BTreeMap<Spanned<String>, Severity>,
    #[serde(default)]
    waiver: Vec<Spanned<WaiverEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaiverEntry {
    check: Option<String>,
    cluster: Option<String>,
    namespace: Option<String>,
    kind: Option<String>,
    name: Option<String>,
    reason: String,
    /// A TOML date, or the same in quotes.
    expires: Option<Value>,
}

impl Config {
    /// Also returns what `--notify` needs in order to tell of a mistake in the file.
    pub(super) fn load(path: &Path) -> (Result<Self>, Configured) {
        let file = match text_file::text(path, MAX_FILE) {
            Ok(text) => ConfigFile::new(text),
            Err(error) => return (Err(error), Configured { may_redact: true, ..Configured::default() }),
        };
        let load = || {
            file.refuse_unknown_keys()?;
            let config = Self {
                connection: file.parse()?,
                scope: file.parse()?,
                cluster: file.parse()?,
                redact: file.parse()?,
                checks: file.parse()?,
                policies: file.parse()?,
                settings: file.parse()?,
                output: file.parse()?,
                gate: file.parse()?,
                overrides: file.overrides()?,
            };
            let Self { scope, connection, .. } = &config;
            ensure!(
                !scope.all_namespaces || scope.namespaces.is_empty(),
                "namespace and all-namespaces exclude each other"
            );
            ensure!(
                !connection.all_contexts || connection.contexts.is_empty(),
                "context and all-contexts exclude each other"
            );
            let configured = Configured {
                url: file.parse::<NotifyKey>()?.notify,
                cluster_name: config.cluster.cluster_name.clone(),
                contexts: config.connection.contexts.clone(),
                may_redact: config.redact.redact,
                text: file.text.clone(),
            };
            Ok((config, configured))
        };
        match load().with_context(|| path.display().to_string()) {
            Ok((config, configured)) => (Ok(config), configured),
            Err(error) => (Err(anyhow!("{}", without_urls(&format!("{error:#}")))), file.recover()),
        }
    }

    pub(crate) fn fill<const N: usize>(&self, groups: [&mut dyn Defaults; N]) {
        for group in groups {
            group.default_to(self);
        }
    }
}

/// Gives flags that were not typed the config file's values. A typed flag also overrides one that it conflicts with.
pub(crate) trait Defaults {
    fn default_to(&mut self, config: &Config);
}

macro_rules! defaults {
    ($($args:ty: $group:ident, |$typed:ident| $($field:ident $(if $condition:expr)?),*;)*) => {$(
        impl Defaults for $args {
            fn default_to(&mut self, config: &Config) {
                let $typed = self;
                $(if is_unset(&$typed.$field) $(&& $condition)? {
                    $typed.$field.clone_from(&config.$group.$field);
                })*
            }
        }
    )*};
}

defaults! {
    ConnectionArgs: connection, |typed| all_contexts if typed.contexts.is_empty(), contexts if !typed.all_contexts,
        kubeconfig, impersonate, request_timeout;
    ScopeArgs: scope, |typed| namespaces if !typed.all_namespaces, excluded_namespaces;
    ClusterArgs: cluster, |typed| cluster_name, hosted_namespaces;
    RedactArgs: redact, |typed| redact;
    CheckArgs: checks, |typed| chosen, skipped;
    PolicyArgs: policies, |typed| policy_paths;
    SettingsArgs: settings, |typed| forbidden_node_labels, ignored_taints, all_pins, assume_pod_security, grace;
    GateArgs: gate, |typed| min_severity, fail_on, baseline, retired_clusters;
}

impl Defaults for OutputArgs {
    fn default_to(&mut self, config: &Config) {
        let Self { format, reports, keep_reports } = &config.output;
        self.format = self.format.or(*format);
        if self.reports.is_empty() {
            self.reports.clone_from(reports);
        }
        // A file that lists reports says how long to keep those, and not others that are typed in their place.
        if (reports.is_empty() || self.reports == *reports) && self.dated_reports().next().is_some() {
            self.keep_reports = self.keep_reports.or(*keep_reports);
        }
    }
}

impl Defaults for SourceArgs {
    fn default_to(&mut self, config: &Config) {
        self.connection.default_to(config);
        self.scope.default_to(config);
        self.cluster.default_to(config);
        self.redact.default_to(config);
    }
}

fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

struct ConfigFile {
    text: String,
    line_starts: Vec<usize>,
}

impl ConfigFile {
    fn new(text: String) -> Self {
        Self { line_starts: text.match_indices('\n').map(|(position, _)| position + 1).collect(), text }
    }

    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_starts.partition_point(|start| *start <= span.start)
    }

    /// toml's own message quotes the line, which in a file given by mistake could hold a token.
    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let hint = if toml::from_str::<toml::Table>(&self.text).is_err() { " (the file must be TOML)" } else { "" };
            anyhow!("line {}: {}{hint}", self.line(error.span().unwrap_or_default()), error.message().trim())
        })
    }

    /// From a file with a mistake in it, which may be in the very line that asks for redaction.
    fn recover(&self) -> Configured {
        let table = toml::de::DeTable::parse_recoverable(&self.text).0.into_inner();
        let text = |key: &str| Some(table.get(key)?.get_ref().as_str()?.to_owned());
        let may_redact =
            self.text.lines().any(|line| line.split('#').next().is_some_and(|line| line.contains("redact")));
        let listed = table.get("context").and_then(|value| value.get_ref().as_array()).into_iter().flatten();
        let listed = listed.filter_map(|name| Some(name.get_ref().as_str()?.to_owned()));
        Configured {
            url: text("notify"),
            cluster_name: text("cluster-name"),
            contexts: text("context").into_iter().chain(listed).collect(),
            may_redact,
            text: self.text.clone(),
        }
    }

    fn refuse_unknown_keys(&self) -> Result<()> {
        let cli = Cli::command();
        let flags = cli.find_subcommand("scan").into_iter().flat_map(clap::Command::get_arguments);
        let known = flags.filter_map(clap::Arg::get_long).chain(["severity", "waiver"]).collect_vec();
        for key in self.parse::<BTreeMap<Spanned<String>, Value>>()?.keys() {
            let is_for_one_run = ["object", "finding"].contains(&key.get_ref().as_str());
            ensure!(!is_for_one_run, "line {}: give --{key} on the command line instead", self.line(key.span()));
            ensure!(
                known.contains(&key.get_ref().as_str()),
                "line {}: unknown key `{key}`; the keys are the long flags of `cluster-audit scan --help`, severity and waiver",
                self.line(key.span())
            );
        }
        Ok(())
    }

    fn overrides(&self) -> Result<Overrides> {
        let tables: Tables = self.parse()?;
        let mut overrides = Overrides::default();
        // A plain id wins over a glob, wherever it stands.
        for (pattern, severity) in
            tables.severity.iter().sorted_by_key(|(key, _)| !key.get_ref().contains(['*', '?', '[', '{']))
        {
            let checks = Selection::new(std::slice::from_ref(pattern.get_ref()), &[], Scope::default());
            let checks = checks.with_context(|| format!("line {}", self.line(pattern.span())))?;
            overrides.severities.extend(checks.checks().map(|check| (check.id.clone(), *severity)));
            overrides
                .policy_severities
                .push((globset::Glob::new(pattern.get_ref().trim())?.compile_matcher(), *severity));
        }
        for entry in tables.waiver {
            let line = self.line(entry.span());
            overrides
                .waivers
                .push(entry.into_inner().validate(line).with_context(|| format!("the waiver on line {line}"))?);
        }
        Ok(overrides)
    }
}

impl WaiverEntry {
    fn validate(self, line: usize) -> Result<Waiver> {
        Selection::new(self.check.as_slice(), &[], Scope::default())?;
        let patterns = [self.check, self.cluster, self.namespace, self.kind, self.name];
        ensure!(patterns.iter().any(Option::is_some), "it needs a check, cluster, namespace, kind or name to match");
        patterns.iter().flatten().try_for_each(|pattern| globset::Glob::new(pattern).map(drop))?;
        ensure!(!self.reason.trim().is_empty(), "its reason is empty");
        let date = |value: Value| as_text(&value)?.parse().context("expires must be a date such as 2027-03-31");
        Ok(Waiver {
            globs: patterns,
            waived: Waived { reason: self.reason.into(), expires: self.expires.map(date).transpose()? },
            line,
        })
    }
}

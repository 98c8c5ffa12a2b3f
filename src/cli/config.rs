//! `--config`: a TOML file whose keys are the long flags of `scan`, beside `[severity]` and `[[waiver]]`.
//!
//! Settings are handed to clap as if they had been typed, so that each is declared and validated in one place.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, CommandFactory, Parser};
use itertools::Itertools;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Cli, Command, saved};
use crate::audit::{Policy, Selection, Waiver};
use crate::checks;
use crate::report::{Scope, Severity, Waived};

/// In MiB: some fifty thousand waivers.
const LARGEST_FILE: u64 = 8;

/// Another command that shares a nightly job's file must not write over that job's reports.
const ONLY_FOR_SCAN: [&str; 3] = ["baseline", "output", "report"];

#[derive(Deserialize)]
struct Tables {
    #[serde(default)]
    redact: bool,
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

/// The command line, completed by the config file that it names.
pub(super) fn parse_arguments() -> Result<(Command, Policy)> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let typed = Cli::parse_from(&arguments);
    let Some(path) = typed.config else { return Ok((typed.command, Policy::default())) };
    let file = File::new(saved::text(&path, LARGEST_FILE)?);
    let mut load = || {
        let flags = file.flags(&arguments)?;
        let end_of_flags = end_of_flags(&arguments);
        arguments.splice(end_of_flags..end_of_flags, flags);
        let command = Cli::try_parse_from(&arguments).map_err(|error| first_line(&error))?.command;
        anyhow::Ok((command, file.policy()?))
    };
    load().with_context(|| path.display().to_string())
}

struct File {
    text: String,
    line_starts: Vec<usize>,
}

impl File {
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

    fn flags(&self, arguments: &[OsString]) -> Result<Vec<OsString>> {
        let matches = Cli::command().get_matches_from(arguments);
        let (command, typed) = matches.subcommand().context("no command was given")?;
        let mut all = Vec::new();
        for (key, value) in self.parse::<BTreeMap<Spanned<String>, Value>>()? {
            let name = key.get_ref().as_str();
            if ["severity", "waiver"].contains(&name) {
                continue;
            }
            let flags = as_flags(name, &value).with_context(|| format!("line {}", self.line(key.span())))?;
            if takes(command, typed, name) && !conflicts(arguments, &flags) {
                all.extend(flags);
            }
        }
        Ok(all)
    }

    fn policy(&self) -> Result<Policy> {
        let tables: Tables = self.parse()?;
        let mut policy = Policy { demands_redaction: tables.redact, ..Policy::default() };
        // A plain id wins over a glob, wherever it stands.
        for (pattern, severity) in
            tables.severity.iter().sorted_by_key(|(key, _)| checks::find(key.get_ref()).is_some())
        {
            let checks = Selection::new(std::slice::from_ref(pattern.get_ref()), &[], Scope::default());
            let checks = checks.with_context(|| format!("line {}", self.line(pattern.span())))?;
            policy.severities.extend(checks.checks().map(|check| (check.id, *severity)));
        }
        for entry in tables.waiver {
            let line = self.line(entry.span());
            policy
                .waivers
                .push(entry.into_inner().validate(line).with_context(|| format!("the waiver on line {line}"))?);
        }
        Ok(policy)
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
            waived: Waived { reason: self.reason, expires: self.expires.map(date).transpose()? },
            line,
        })
    }
}

/// The flags that a setting stands for, checked as `scan` would check them.
fn as_flags(name: &str, value: &Value) -> Result<Vec<OsString>> {
    let cli = Cli::command();
    let mut settings = cli.find_subcommand("scan").into_iter().flat_map(clap::Command::get_arguments);
    let Some(flag) = settings.find(|flag| flag.get_long() == Some(name)) else {
        bail!("unknown key `{name}`; the keys are the long flags of `cluster-audit scan --help`, severity and waiver");
    };
    let flags: Vec<OsString> = match (flag.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(is_set)) => {
            is_set.then(|| format!("--{name}").into()).into_iter().collect()
        }
        (ArgAction::SetTrue, _) => bail!("{name} must be true or false"),
        _ => {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            values.iter().map(|value| Ok(format!("--{name}={}", as_text(value)?).into())).collect::<Result<_>>()?
        }
    };
    let alone = ["cluster-audit", "scan"].into_iter().map(OsString::from).chain(flags.clone());
    let Command::Scan(scan) = Cli::try_parse_from(alone).map_err(|error| first_line(&error))?.command else {
        return Ok(flags);
    };
    scan.plan().map(|_| flags)
}

fn as_text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Datetime(date) => Ok(date.to_string()),
        other => bail!("expected text in quotes, not a {}", other.type_str()),
    }
}

/// Whether the command has this flag, and the user left it out.
fn takes(command: &str, typed: &ArgMatches, name: &str) -> bool {
    let cli = Cli::command();
    let mut flags = cli.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments);
    let is_free = |flag: &clap::Arg| typed.value_source(flag.get_id().as_str()) != Some(ValueSource::CommandLine);
    (command == "scan" || !ONLY_FOR_SCAN.contains(&name))
        && flags.any(|flag| flag.get_long() == Some(name) && is_free(flag))
}

/// `-A` on the command line overrides `namespace` in the file, for example.
fn conflicts(arguments: &[OsString], flags: &[OsString]) -> bool {
    let (before, after) = arguments.split_at(end_of_flags(arguments));
    Cli::try_parse_from([before, flags, after].concat()).is_err_and(|error| error.kind() == ErrorKind::ArgumentConflict)
}

fn end_of_flags(arguments: &[OsString]) -> usize {
    arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len())
}

/// clap's message without its usage text.
fn first_line(error: &clap::Error) -> anyhow::Error {
    let text = error.to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    anyhow!("{}", message.split_whitespace().join(" "))
}

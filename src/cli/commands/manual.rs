//! `checks` and `explain`: the manual that the checks declare.

use anyhow::{Context, Result};
use clap::Args;
use itertools::Itertools;

use crate::checks::{self, Check};
use crate::cli::args::{CheckArgs, PolicyArgs, ScopeArgs};
use crate::cli::config::Config;
use crate::cli::{Exit, console};
use crate::model::Kind;
use crate::render::whole_words;
use crate::report::CheckId;

#[derive(Args)]
pub(crate) struct Checks {
    /// Print every manual page, as Markdown
    #[arg(long)]
    manual: bool,
    #[command(flatten)]
    chosen: CheckArgs,
    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Args)]
pub(crate) struct Explain {
    /// A check's id, as `checks` lists it
    id: String,
    #[command(flatten)]
    policies: PolicyArgs,
}

impl Checks {
    pub(crate) fn run(mut self, config: &Config) -> Result<Exit> {
        config.fill([&mut self.chosen, &mut self.policies]);
        let chosen = self.chosen.selection_with(&self.policies, &ScopeArgs::default())?.chosen().collect_vec();
        let text = if self.manual { reference(&chosen) } else { list(&chosen) };
        console::print(|out| Ok(writeln!(out, "{text}")?))?;
        Ok(Exit::Completed)
    }
}

impl Explain {
    pub(crate) fn run(mut self, config: &Config) -> Result<Exit> {
        config.fill([&mut self.policies]);
        let id = self.id.trim();
        let check = if id.starts_with(CheckId::POLICY_PREFIX) {
            let found = self.policies.checks()?.iter().map(|each| &each.check).find(|check| *check.id == *id);
            found.with_context(|| format!("there is no check `{id}`; name its file with --policy"))?
        } else {
            checks::find(id).with_context(|| format!("there is no check `{id}`; `cluster-audit checks` lists them"))?
        };
        let section = |(title, text): (_, String)| format!("{title}\n{}", wrap(&text, "  ", "  "));
        let page = sections(check).map(section).join("\n\n");
        console::print(|out| Ok(writeln!(out, "{} ({})\n\n{page}", check.id, check.severity)?))?;
        Ok(Exit::Completed)
    }
}

/// One line a check in a pipe, wrapped on a terminal.
fn list(checks: &[&Check]) -> String {
    let longest = checks.iter().map(|check| check.id.len()).max().unwrap_or_default();
    let line = |check: &&Check| {
        let head = format!("{:longest$}  {:8}  ", check.id, check.severity);
        match console::terminal().width {
            Some(_) => wrap(summary(check), &head, &" ".repeat(head.len())),
            None => head + summary(check),
        }
    };
    checks.iter().map(line).join("\n")
}

fn reference(checks: &[&Check]) -> String {
    let row = |check: &&Check| format!("| [`{0}`](#{0}) | {1} | {2} |", check.id, check.severity, summary(check));
    let page = |check: &&Check| {
        let paragraph = |(title, text)| textwrap::fill(&format!("**{title}.** {text}"), whole_words(120));
        format!("## {}\n\n{}", check.id, sections(check).map(paragraph).join("\n\n"))
    };
    format!(
        "# Checks\n\nLook up a check here to learn what its findings mean, how to fix them, and where it can be \
         wrong.\nTo read one entry in a terminal, or to run one check alone:\n\n```sh\ncluster-audit explain \
         pod-crashloop\ncluster-audit scan --check pod-crashloop\n```\n\nUnder **Reads**, a check is skipped if the \
         input lacks the kinds that it *needs*. The kinds that it *uses* add evidence.\nThis page is the output of \
         `cluster-audit checks --manual`.\n\n| Check | Usual severity | Finds |\n| --- | --- | --- |\n{}\n\n{}",
        checks.iter().map(row).join("\n"),
        checks.iter().map(page).join("\n\n"),
    )
}

fn summary(check: &Check) -> &'static str {
    check.manual.finds.split_inclusive(". ").next().unwrap_or_default().trim_end()
}

fn sections(Check { id, manual, reads, .. }: &Check) -> [(&'static str, String); 6] {
    let names = |kinds: &mut dyn Iterator<Item = Kind>, between| kinds.map(Kind::name).join(between);
    let alternatives = reads.needs.iter().map(|group| {
        let any = names(&mut group.iter().copied(), " or ");
        if group.len() > 1 && reads.needs.len() > 1 { format!("({any})") } else { any }
    });
    let needs = alternatives.format(" and ").to_string();
    let needs = if reads.custom_resources { "custom resources that have a status".into() } else { needs };
    let needs = if id.policy_name().is_some() { "the whole objects that it matches".into() } else { needs };
    let needed = reads.needs.concat();
    let uses = names(&mut reads.kinds().filter(|kind| !needed.contains(kind)).unique(), ", ");
    let owners = if reads.custom_owners { " Follows owner references to custom resources." } else { "" };
    let uses = if uses.is_empty() { uses } else { format!(" Uses {uses}.") };
    [
        ("Finds", manual.finds.to_owned()),
        ("Why it matters", manual.why.to_owned()),
        ("Expected", manual.expected.to_owned()),
        ("Fix", manual.fix.to_owned()),
        ("Limits", manual.limits.to_owned()),
        ("Reads", format!("Needs {needs}.{uses}{owners}")),
    ]
}

fn wrap(text: &str, first_indent: &str, indent: &str) -> String {
    let width = console::terminal().width.map_or(80, usize::from).clamp(60, 120);
    textwrap::fill(text, whole_words(width).initial_indent(first_indent).subsequent_indent(indent))
}

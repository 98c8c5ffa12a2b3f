//! `--notify`: whether a run posts to a chat channel, and what the message may tell.

mod raw_args;
mod urls;
mod webhook;

use std::cell::Cell;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Arg, ValueHint};
use itertools::Itertools;

pub(super) use self::raw_args::RawArgs;
pub(super) use self::urls::{without_urls, without_urls_of};
use self::webhook::Webhook;
use super::console;
use crate::redact::{self, Key};
use crate::render::notification;
use crate::report::{Report, Severity};
use crate::source::live::NOTIFY_URL_VARIABLE as VARIABLE;

/// For clap to accept and explain. `RawArgs` reads its value.
pub(super) fn flag() -> Arg {
    let help = format!(
        "Post a summary to this Slack or Mattermost webhook unless the exit code is 0; needs --fail-on [default: ${VARIABLE}]"
    );
    Arg::new("notify").long("notify").value_name("URL").value_hint(ValueHint::Url).help(help).help_heading("Output")
}

/// What the config file says, as far as it can be read.
#[derive(Default)]
pub(super) struct Configured {
    pub url: Option<String>,
    pub cluster_name: Option<String>,
    pub contexts: Vec<String>,
    pub may_redact: bool,
    /// The whole file, in which the webhook may stand under the wrong key.
    pub text: String,
}

/// The one error that is not posted, as the run was not set up to notify.
#[derive(Debug, thiserror::Error)]
#[error(
    "a webhook is set, by --notify, {VARIABLE} or the config file, and that needs --fail-on; --notify '' turns it off"
)]
pub(super) struct NeedsFailOn;

pub(super) struct Notifier {
    webhook: Webhook,
    /// For a run that fails before it learns the name.
    cluster_name: Option<String>,
    may_redact: bool,
    has_announced: Cell<bool>,
}

impl Notifier {
    pub(super) fn new(args: &RawArgs, config: &Configured) -> Result<Option<Self>> {
        if !matches!(args.command(), Some("scan" | "render")) {
            return Ok(None);
        }
        let variable = std::env::var_os(VARIABLE).map(|url| url.to_string_lossy().into_owned());
        let variable = variable.filter(|url| !url.trim().is_empty());
        let configured = config.url.clone().map(|url| ("the config file's notify", url));
        // Whoever looks into one finding, or renders a report without comparing it, has had the alarm already.
        let has_focus = args.has("--object") || args.has("--finding");
        let mut standing = variable.map(|url| (VARIABLE, url)).or(configured).filter(|_| !has_focus);
        if let Some((origin, _)) = standing.take_if(|_| args.command() == Some("render") && !args.has("--baseline"))
            && args.has("--fail-on")
            && !args.has("--notify")
        {
            console::tell(&format!("note: nothing is posted, because render uses {origin} only with --baseline"));
        }
        let given = args.value("--notify").map(|url| ("--notify", url.to_owned())).or(standing);
        let Some((origin, url)) = given.filter(|(_, url)| !url.trim().is_empty()) else { return Ok(None) };
        let contexts = match args.values("--context") {
            typed if typed.is_empty() => config.contexts.iter().map(String::as_str).collect(),
            typed => typed,
        };
        let is_of_contexts = args.command() == Some("scan") && !args.has("--all-contexts");
        let context = contexts.into_iter().exactly_one().ok().filter(|_| is_of_contexts);
        let name = args.value("--cluster-name").or(config.cluster_name.as_deref()).or(context);
        Ok(Some(Self {
            webhook: Webhook::new(url.trim()).with_context(|| format!("cannot use {origin}"))?,
            cluster_name: name.map(|name| without_urls_of(args, config, name)),
            may_redact: args.has("--redact") || config.may_redact,
            has_announced: Cell::new(false),
        }))
    }

    /// Returns whether the message arrived.
    pub(super) fn announce(&self, report: &Report, level: Severity, files: &[&Path]) -> bool {
        self.has_announced.set(self.post(&notification::of_report(report, level, files)));
        self.has_announced.get()
    }

    /// An error is plain text, in which names cannot be told from wording, so redaction withholds all of it.
    pub(super) fn announce_error(&self, error: &str) {
        let pseudonym = |name: String| redact::cluster_name(&name, &Key::obtain().ok().filter(|key| key.is_stable)?);
        let name = self.cluster_name.clone();
        let (name, error) = if self.may_redact { (name.and_then(pseudonym), None) } else { (name, Some(error)) };
        self.post(&notification::of_error(name.as_deref(), error, self.has_announced.get()));
    }

    fn post(&self, text: &str) -> bool {
        let tell = |error: &anyhow::Error| console::tell(&format!("error: cannot deliver the notification: {error}"));
        self.webhook.post(text).inspect_err(tell).is_ok()
    }
}

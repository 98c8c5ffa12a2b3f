//! `--notify`: whether a run posts to a chat channel, and what the message may tell.

mod typed;
mod webhook;

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Arg, ValueHint};

pub(super) use self::typed::Typed;
use self::webhook::Webhook;
use super::console;
use crate::redact::{self, Key};
use crate::render::notification;
use crate::report::{Report, Severity};
use crate::text::pattern;

const VARIABLE: &str = "CLUSTER_AUDIT_NOTIFY_URL";

/// For clap to accept and explain. `Typed` reads its value.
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
    pub may_redact: bool,
}

/// The one error that is not posted, as the run was not set up to notify.
#[derive(Debug, thiserror::Error)]
#[error(
    "a webhook is set, by --notify, {VARIABLE} or the config file, and that needs --fail-on; --notify '' turns it off"
)]
pub(super) struct NeedsFailOn;

pub(super) struct Notifier {
    webhook: Webhook,
    cluster_name: Option<String>,
    may_redact: bool,
    has_announced: Cell<bool>,
}

impl Notifier {
    pub(super) fn new(typed: &Typed, config: Configured) -> Result<Option<Self>> {
        if !matches!(typed.command(), Some("scan" | "render")) {
            return Ok(None);
        }
        let variable = std::env::var_os(VARIABLE).map(|url| url.to_string_lossy().into_owned());
        let variable = variable.filter(|url| !url.trim().is_empty());
        let standing = variable.map(|url| (VARIABLE, url)).or(config.url.map(|url| ("the config file's notify", url)));
        // Whoever looks into one finding has had the alarm already.
        let standing = standing.filter(|_| !typed.has("--object") && !typed.has("--finding"));
        let given = typed.value("--notify").map(|url| ("--notify", url.to_owned())).or(standing);
        let Some((origin, url)) = given.filter(|(_, url)| !url.trim().is_empty()) else { return Ok(None) };
        Ok(Some(Self {
            webhook: Webhook::new(url.trim()).with_context(|| format!("cannot use {origin}"))?,
            cluster_name: typed.value("--cluster-name").map(str::to_owned).or(config.cluster_name),
            may_redact: typed.has("--redact") || config.may_redact,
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

/// For an error that quotes what the user wrote, which may be a webhook in the wrong place.
pub(super) fn without_urls(message: &str) -> Cow<'_, str> {
    pattern!(URL = r#"(?i)https?://[^\s'"`]+"#);
    URL.replace_all(message, "[a URL]")
}

//! Runs a kubeconfig's exec plugins.
//!
//! kube would run one several times for each context, wait for it for ever, tell it that it may prompt when there is
//! no terminal, and quote its output in errors.

use std::collections::HashMap;
use std::io::{self, ErrorKind, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::ProgressBar;
use jiff::{SignedDuration, Timestamp};
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use super::failure::clause;
use crate::source::lock;

/// How long before it expires a credential is renewed, unless that is over half of its life.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_mins(1);

pub(crate) const NOTIFY_URL_VARIABLE: &str = "CLUSTER_AUDIT_NOTIFY_URL";
pub(crate) const REDACT_KEY_VARIABLE: &str = "CLUSTER_AUDIT_REDACT_KEY";
/// Variables that a program from a kubeconfig has no use for.
pub(crate) const OWN_SECRETS: [&str; 2] = [NOTIFY_URL_VARIABLE, REDACT_KEY_VARIABLE];

/// The `status` of an `ExecCredential`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
    #[serde(skip)]
    pub renew_at: Option<Timestamp>,
}

/// Runs exec plugins, once for all the contexts that would call one in the same way.
pub(crate) struct ExecPlugins {
    cache: Mutex<HashMap<String, Arc<Mutex<Option<Credential>>>>>,
    timeout: Duration,
    progress: ProgressBar,
}

impl ExecPlugins {
    pub(crate) fn new(timeout: Duration, progress: ProgressBar) -> Self {
        Self { cache: Mutex::default(), timeout, progress }
    }

    pub(crate) fn credential(&self, plugin: &ExecConfig) -> Result<Credential> {
        let call = json!([plugin, plugin.cluster]).to_string();
        let slot = lock(&self.cache).entry(call).or_default().clone();
        let mut answer = lock(&slot);
        if let Some(fresh) = answer.as_ref().filter(|old| old.renew_at.is_none_or(|time| time > Timestamp::now())) {
            return Ok(fresh.clone());
        }
        let credential = if io::stdin().is_terminal() || io::stderr().is_terminal() {
            // Someone may be logging in. This also keeps two plugins from prompting at once.
            self.progress.suspend(|| run(plugin, Duration::ZERO))
        } else {
            run(plugin, self.timeout)
        };
        let name = plugin.command.as_deref().unwrap_or_default();
        Ok(answer.insert(credential.map_err(|error| anyhow!("the credential plugin `{name}` {error:#}"))?).clone())
    }
}

fn run(plugin: &ExecConfig, timeout: Duration) -> Result<Credential> {
    #[derive(Deserialize)]
    struct ExecCredential {
        status: Credential,
    }

    let mut child = command(plugin)?.spawn().map_err(|error| match (error.kind(), &plugin.install_hint) {
        (ErrorKind::NotFound, Some(hint)) => anyhow!("is not installed: {}", clause(hint)),
        (ErrorKind::NotFound, None) => anyhow!("is not installed"),
        _ => anyhow!("cannot run: {error}"),
    })?;
    let (sender, receiver) = mpsc::channel();
    let stdout = child.stdout.take();
    thread::spawn(move || sender.send(stdout.and_then(|pipe| io::read_to_string(pipe).ok())));
    let Ok(output) = receiver.recv_timeout(if timeout.is_zero() { Duration::MAX } else { timeout }) else {
        child.kill()?;
        child.wait()?;
        bail!("gave no answer in {timeout:?}");
    };
    let status = child.wait()?;
    ensure!(status.success(), "failed ({status})");
    // What it printed may hold a token, so no message quotes it.
    let answer = output.and_then(|text| serde_saphyr::from_str::<ExecCredential>(&text).ok());
    let mut credential = answer.context("did not print an ExecCredential")?.status;
    let Credential { token, client_certificate_data: certificate, client_key_data: key, .. } = &mut credential;
    for field in [&mut *token, certificate, key] {
        field.take_if(|text| text.is_empty());
    }
    ensure!(token.is_some() || certificate.is_some(), "gave neither a token nor a certificate");
    let margin = |end: Timestamp| (end.duration_since(Timestamp::now()) / 2).min(RENEWAL_MARGIN);
    credential.renew_at = credential.expiration_timestamp.and_then(|end| end.checked_sub(margin(end)).ok());
    Ok(credential)
}

fn command(plugin: &ExecConfig) -> Result<Command> {
    let interactive = io::stdin().is_terminal() && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    ensure!(interactive || plugin.interactive_mode != Some(ExecInteractiveMode::Always), "needs a terminal");
    let mut info =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if let Some(cluster) = &plugin.cluster {
        info["spec"]["cluster"] = json!(cluster);
    }
    let variables = plugin.env.iter().flatten();
    let mut command = Command::new(plugin.command.as_ref().context("has no command")?);
    for name in OWN_SECRETS {
        command.env_remove(name);
    }
    command
        .args(plugin.args.iter().flatten())
        .envs(variables.filter_map(|each| Some((each.get("name")?, each.get("value").map_or("", String::as_str)))))
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped());
    Ok(command)
}

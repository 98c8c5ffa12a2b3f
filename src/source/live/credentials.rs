//! Turns a kubeconfig's user into a plain token or certificate.
//!
//! Left to itself, kube would run an exec plugin three times, quote its output in errors, keep a token file's final
//! newline, and panic on a token that does not fit in a header.

use std::collections::HashMap;
use std::io::{self, ErrorKind, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use indicatif::ProgressBar;
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;

use super::fields::{unset_if_empty, unset_if_no_path, unwrap_base64};

/// As in kubectl, a token file wins over a token, and a plugin runs only if there is nothing else.
pub fn resolve(user: &mut AuthInfo, plugins: &Plugins) -> Result<()> {
    user.client_certificate_data = user.client_certificate_data.as_deref().map(unwrap_base64);
    user.client_key_data = user.client_key_data.as_ref().map(|key| unwrap_base64(key.expose_secret()).into());
    unset_if_empty([&mut user.username, &mut user.client_certificate_data, &mut user.impersonate]);
    for secret in [&mut user.token, &mut user.client_key_data] {
        secret.take_if(|secret| secret.expose_secret().is_empty());
    }
    unset_if_no_path([&mut user.token_file, &mut user.client_certificate, &mut user.client_key]);
    if let Some(path) = user.token_file.take() {
        match fs::read_to_string(&path) {
            Ok(token) => user.token = Some(token.into()),
            Err(error) => ensure!(user.token.is_some(), "cannot read the token file {path}: {error}"),
        }
    }
    let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
    if let Some(plugin) =
        user.exec.take().filter(|_| user.token.is_none() && user.username.is_none() && !has_certificate)
    {
        let credential = plugins.credential(&plugin)?;
        let encoded = |pem: String| BASE64_STANDARD.encode(pem);
        user.token = credential.token.map(Into::into);
        user.client_certificate_data = credential.client_certificate_data.map(encoded);
        user.client_key_data = credential.client_key_data.map(|key| encoded(key).into());
    }
    if let Some(token) = &mut user.token {
        let trimmed = token.expose_secret().trim();
        ensure!(!trimmed.is_empty(), "its token is empty");
        ensure!(trimmed.bytes().all(|byte| byte.is_ascii_graphic()), "its token holds a space or a line break");
        *token = trimmed.into();
    }
    Ok(())
}

/// The `status` of an `ExecCredential`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

/// Runs exec plugins, once for all the contexts that would call one in the same way.
pub struct Plugins {
    answers: Mutex<HashMap<String, Arc<Mutex<Option<Credential>>>>>,
    timeout: Duration,
    progress: ProgressBar,
}

impl Plugins {
    pub fn new(timeout: Duration, progress: ProgressBar) -> Self {
        Self { answers: Mutex::default(), timeout, progress }
    }

    fn credential(&self, plugin: &ExecConfig) -> Result<Credential> {
        let call = json!([plugin, plugin.cluster]).to_string();
        let slot = self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(call).or_default().clone();
        let mut answer = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let soon = Timestamp::now() + SignedDuration::from_mins(1);
        if let Some(fresh) = answer.as_ref().filter(|old| old.expiration_timestamp.is_none_or(|end| end > soon)) {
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
    struct Answer {
        status: Credential,
    }

    let mut child = command(plugin)?.spawn().map_err(|error| match (error.kind(), &plugin.install_hint) {
        (ErrorKind::NotFound, Some(hint)) => anyhow!("is not installed: {}", super::failure::clause(hint)),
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
    let answer = output.and_then(|text| yaml_serde::from_str::<Answer>(&text).ok());
    let mut credential = answer.context("did not print an ExecCredential")?.status;
    let Credential { token, client_certificate_data: certificate, client_key_data: key, .. } = &mut credential;
    unset_if_empty([token, certificate, key]);
    ensure!(token.is_some() || certificate.is_some(), "gave neither a token nor a certificate");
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
    let mut command = Command::new(plugin.command.as_ref().context("has no command")?);
    command
        .args(plugin.args.iter().flatten())
        .envs(plugin.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value"))))
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped());
    Ok(command)
}

//! Turns a kubeconfig's user into a plain token or certificate.

use std::fs;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use super::exec_plugin::ExecPlugins;

/// As in kubectl, a token file wins over a token, and a plugin runs only if there is nothing else; kube has other
/// rules. Returns when the credentials must be resolved again.
pub(crate) fn resolve(user: &mut AuthInfo, plugins: &ExecPlugins) -> Result<Option<Timestamp>> {
    if let Some(path) = user.token_file.take() {
        match fs::read_to_string(&path) {
            Ok(token) => user.token = Some(token.into()),
            Err(error) => ensure!(user.token.is_some(), "cannot read the token file {path}: {error}"),
        }
    }
    let mut renew_at = None;
    let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
    if let Some(plugin) =
        user.exec.take().filter(|_| user.token.is_none() && user.username.is_none() && !has_certificate)
    {
        let credential = plugins.credential(&plugin)?;
        let encoded = |pem: String| BASE64_STANDARD.encode(pem);
        user.token = credential.token.map(Into::into);
        user.client_certificate_data = credential.client_certificate_data.map(encoded);
        user.client_key_data = credential.client_key_data.map(|key| encoded(key).into());
        renew_at = credential.renew_at;
    }
    // kube would keep a file's final newline, and panic on a token that does not fit in a header.
    if let Some(token) = &mut user.token {
        let trimmed = token.expose_secret().trim();
        ensure!(!trimmed.is_empty(), "its token is empty");
        ensure!(trimmed.bytes().all(|byte| byte.is_ascii_graphic()), "its token holds a space or a line break");
        *token = trimmed.into();
    }
    Ok(renew_at)
}

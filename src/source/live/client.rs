//! Puts kube's client together from its parts: TCP, a proxy, TLS, credentials and gzip.
//!
//! `Client::try_from` takes no connector or TLS settings of ours, and its own refuse a client certificate of X.509
//! version 1, drop a SOCKS password, and know no authority for an HTTPS proxy but the cluster's.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioExecutor;
use kube::client::{AuthError, Body, ConfigExt};
use kube::config::AuthInfo;
use kube::{Client, Config};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use secrecy::ExposeSecret;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

/// It has no retries and no timeouts.
pub(crate) fn build(config: &Config) -> Result<Client> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let (tls, name) = (server_tls(config)?, config.tls_server_name.as_deref());
    let Some(proxy) = &config.proxy_url else { return with_layers(with_tls(tcp, tls, name)?, config) };

    // The matcher takes the user and password out of the URL.
    let proxy = Matcher::builder().all(proxy.to_string()).build_lossy().intercept(&config.cluster_url);
    let proxy = proxy.context("its proxy is not a URL")?;
    if proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks")) {
        let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.into(), password.into());
        }
        return with_layers(with_tls(socks, tls, name)?, config);
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), with_tls(tcp, proxy_tls(proxy.uri(), config, &tls)?, None)?);
    if let Some(login) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(login.clone());
    }
    with_layers(with_tls(tunnel, tls, name)?, config)
}

/// For a server outside any kubeconfig. It trusts the system's authorities, and takes the environment's proxy.
pub(crate) fn anonymous_client(server: &Uri) -> Result<Client> {
    let mut config = Config::new(server.clone());
    config.proxy_url = super::proxy::choose(server, None)?;
    // With no roots at all, kube would load the system's, which a slim image may lack.
    config.root_cert = (server.scheme_str() == Some("http")).then(Vec::new);
    build(&config)
}

fn with_tls<C>(connector: C, tls: ClientConfig, server_name: Option<&str>) -> Result<HttpsConnector<C>> {
    let mut builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = server_name {
        let name = name.to_owned().try_into().context("its tls-server-name is unusable")?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    Ok(builder.enable_http1().wrap_connector(connector))
}

fn with_layers(connector: impl Connect + Clone + Send + Sync + 'static, config: &Config) -> Result<Client> {
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer().map_err(without_output)?)
        .layer(config.extra_headers_layer().map_err(without_output)?)
        .map_err(BoxError::from)
        .service(hyper_util::client::legacy::Builder::new(TokioExecutor::new()).build::<_, Body>(connector));
    Ok(Client::new(service, "default"))
}

/// kube's messages repeat their causes, and quote what an auth provider's command printed.
fn without_output(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Auth(AuthError::AuthExecRun { cmd, .. }) => anyhow!("`{cmd}` failed"),
        other => anyhow!("{other}"),
    }
}

fn server_tls(config: &Config) -> Result<ClientConfig> {
    let mut anonymous = config.clone();
    let user = std::mem::take(&mut anonymous.auth_info);
    let mut tls = anonymous.rustls_client_config().map_err(without_output)?;
    if let Some((chain, key)) = identity(&user)? {
        let key = tls.crypto_provider().key_provider.load_private_key(key).context("its client key is unusable")?;
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key)));
    }
    Ok(tls)
}

fn identity(user: &AuthInfo) -> Result<Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>> {
    let load = |what: &str, data: Option<&str>, path: Option<&str>| match (data, path) {
        (Some(data), _) => BASE64_STANDARD.decode(data).ok().with_context(|| format!("its {what} is not base64")),
        (None, Some(path)) => fs::read(path).with_context(|| format!("cannot read the {what} {path}")),
        (None, None) => bail!("it has no {what}"),
    };
    if user.client_certificate.is_none() && user.client_certificate_data.is_none() {
        return Ok(None);
    }
    let chain =
        load("client certificate", user.client_certificate_data.as_deref(), user.client_certificate.as_deref())?;
    let key =
        load("client key", user.client_key_data.as_ref().map(ExposeSecret::expose_secret), user.client_key.as_deref())?;
    let key = PrivateKeyDer::from_pem_slice(&key).ok().context("its client key is not an unencrypted PEM key")?;
    let chain: Vec<_> = CertificateDer::pem_slice_iter(&chain).flatten().collect();
    ensure!(!chain.is_empty(), "its client certificate is not PEM");
    Ok(Some((chain, key)))
}

/// Trusts the system's authorities and the cluster's, and shows the proxy no client certificate.
fn proxy_tls(proxy: &Uri, config: &Config, server_tls: &ClientConfig) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    if proxy.scheme_str() == Some("https") {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots.add_parsable_certificates(config.root_cert.iter().flatten().map(|der| der.as_slice().into()));
    }
    let builder = ClientConfig::builder_with_provider(Arc::clone(server_tls.crypto_provider()));
    Ok(builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth())
}

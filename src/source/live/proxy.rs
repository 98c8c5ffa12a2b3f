//! Chooses a proxy as kubectl does, by the rules of Go's `httpproxy`.
//!
//! kube would use `HTTPS_PROXY` for loopback too, miss the subdomains of a name in `NO_PROXY`, and let that variable
//! cancel a `proxy-url`.

use std::net::IpAddr;

use anyhow::{Context, Result};
use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use itertools::Itertools;

use super::kubeconfig_file::with_scheme;

/// The kubeconfig's own `proxy-url` always applies; the environment's only where `NO_PROXY` allows.
pub(crate) fn choose(server: &Uri, configured: Option<String>) -> Result<Option<Uri>> {
    let variable = |name: &str| {
        [name.to_uppercase(), name.to_lowercase()].iter().flat_map(std::env::var).find(|value| !value.is_empty())
    };
    let from_environment = || {
        let proxy = variable(&format!("{}_proxy", server.scheme_str()?))?;
        (!is_loopback(server) && !is_exempt(server, &variable("no_proxy").unwrap_or_default())).then_some(proxy)
    };
    let is_supported = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https" | "socks5" | "socks5h"));
    let parse = |proxy: String| with_scheme(&proxy, "http").parse().ok().filter(is_supported);
    let proxy = configured.or_else(from_environment);
    // The message leaves the address out, as it may hold a password.
    proxy.map(|proxy| parse(proxy).context("its proxy is not an http, https or socks5 URL")).transpose()
}

pub(crate) fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    // The matcher knows domains and networks, but neither ports nor a leading star.
    let port = format!(":{}", server.port_u16().unwrap_or(if server.scheme_str() == Some("http") { 80 } else { 443 }));
    let entries = no_proxy.split(',').map(|entry| entry.trim().trim_end_matches(&port).replace("*.", ".")).join(",");
    Matcher::builder().all("any").no(entries).build_lossy().intercept(server).is_none()
}

#[test]
fn no_proxy_is_read_as_kubectl_reads_it() {
    let exempt = |server: &str, list| is_exempt(&server.parse().unwrap(), list);
    for list in ["example.com", ".example.com", "*.example.com", "a, example.com,", "api.example.com:6443", "*"] {
        assert!(exempt("https://api.example.com:6443", list), "{list}");
    }
    for list in ["", ",", "ample.com", "api.example.com:443", "10.0.0.0/8"] {
        assert!(!exempt("https://api.example.com:6443", list), "{list}");
    }
    assert!(exempt("https://10.96.0.1", "10.96.0.0/16"));
}

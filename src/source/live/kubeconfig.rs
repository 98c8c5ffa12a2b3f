//! Finds the kubeconfig and its contexts by kubectl's rules.
//!
//! kube's own loader is not used: it turns to in-cluster credentials on any error, so that in a pod a typo would audit
//! the wrong cluster, and its proxy rules are not kubectl's.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, Kubeconfig, KubeconfigError};

use super::fields::{unset_if_empty, unset_if_no_path, unwrap_base64, url};
use super::{Connection, proxy, transport};

/// One cluster to read.
pub struct Target {
    /// No other target has the same.
    pub name: String,
    /// Another target is the same cluster, so the name that the cluster gives itself would not tell them apart.
    pub is_shared: bool,
    /// Where the settings come from, for messages.
    pub source: String,
    pub config: Result<Config>,
}

pub fn targets(connection: &Connection) -> Result<Vec<Target>> {
    let Some(kubeconfig) = find(connection.kubeconfig.as_deref())? else { return Ok(vec![in_cluster(connection)?]) };
    let chosen: Vec<_> = match connection.contexts.as_slice() {
        [] if connection.all_contexts => kubeconfig.contexts.iter().map(|named| &named.name).unique().collect(),
        [] => {
            vec![kubeconfig.current_context.as_ref().context("the kubeconfig has no current context; use --context")?]
        }
        named => named.iter().unique().collect(),
    };
    ensure!(!chosen.is_empty(), "the kubeconfig has no contexts");
    let contexts: Vec<_> = chosen.iter().map(|name| context(&kubeconfig, name)).try_collect()?;

    let names_differ = contexts.iter().map(|context| &context.cluster).all_unique();
    let servers = contexts.iter().map(|context| cluster(&kubeconfig, context)?.server.as_ref()).collect_vec();
    let target = |((name, context), server): ((&String, &kube::config::Context), _)| Target {
        name: if names_differ && !context.cluster.is_empty() { &context.cluster } else { name }.clone(),
        is_shared: servers.iter().filter(|other| *other == server).count() > 1,
        source: format!("the context `{name}`"),
        config: config(&kubeconfig, context),
    };
    Ok(chosen.into_iter().zip(contexts).zip(&servers).map(target).collect())
}

/// `None` only if there is no sign of any kubeconfig.
fn find(explicit: Option<&Path>) -> Result<Option<Kubeconfig>> {
    let paths: Vec<PathBuf> = if let Some(path) = explicit {
        vec![path.into()]
    } else if let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        let paths = env::split_paths(&list).filter(|path| path.try_exists().unwrap_or(true)).collect_vec();
        ensure!(!paths.is_empty(), "no file in KUBECONFIG exists: {}", list.display());
        paths
    } else {
        // A link to nowhere is a broken kubeconfig, not an absent one.
        let default = env::home_dir().map(|home| home.join(".kube").join("config"));
        default.into_iter().filter(|path| path.symlink_metadata().is_ok()).collect()
    };
    let files: Vec<_> = paths.iter().map(|path| read(path)).try_collect()?;
    let mut files = files.into_iter();
    let merged = files.next().map(|first| files.try_fold(first, Kubeconfig::merge));
    merged.transpose().context("cannot merge the files in KUBECONFIG")
}

fn read(path: &Path) -> Result<Kubeconfig> {
    let shown = path.display();
    let mut kubeconfig = Kubeconfig::read_from(path).map_err(|error| match error {
        // The parser's own words may quote the file, which holds tokens.
        KubeconfigError::Parse(error) => {
            let place = error.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default();
            anyhow!("{shown} is not a valid kubeconfig{place}")
        }
        KubeconfigError::ReadConfig(error, _) => anyhow!("cannot read the kubeconfig {shown}: {error}"),
        other => anyhow!("{shown} is not a valid kubeconfig: {other}"),
    })?;
    unset_if_empty([&mut kubeconfig.current_context, &mut kubeconfig.kind, &mut kubeconfig.api_version]);
    Ok(kubeconfig)
}

fn context<'a>(kubeconfig: &'a Kubeconfig, name: &str) -> Result<&'a kube::config::Context> {
    let named = kubeconfig.contexts.iter().find(|named| named.name == name);
    named.and_then(|named| named.context.as_ref()).with_context(|| format!("the kubeconfig has no context `{name}`"))
}

fn cluster<'a>(kubeconfig: &'a Kubeconfig, context: &kube::config::Context) -> Option<&'a Cluster> {
    kubeconfig.clusters.iter().find(|named| named.name == context.cluster)?.cluster.as_ref()
}

fn config(kubeconfig: &Kubeconfig, context: &kube::config::Context) -> Result<Config> {
    let missing = || format!("the kubeconfig has no cluster `{}`", context.cluster);
    let mut cluster = cluster(kubeconfig, context).with_context(missing)?.clone();
    let Cluster { server, certificate_authority_data, proxy_url, tls_server_name, .. } = &mut cluster;
    unset_if_empty([server, certificate_authority_data, proxy_url, tls_server_name]);
    unset_if_no_path([&mut cluster.certificate_authority]);
    cluster.certificate_authority_data = cluster.certificate_authority_data.as_deref().map(unwrap_base64);
    let details = ExecAuthCluster::try_from(&cluster).map_err(|error| anyhow!("{error}"))?;

    let server = cluster.server.context("its cluster has no server")?;
    let is_insecure = cluster.insecure_skip_tls_verify == Some(true);
    let usual_scheme = if is_insecure || details.certificate_authority_data.is_some() { "https" } else { "http" };
    let url = url(&server, usual_scheme, &["http", "https"]).context("its server is not a URL")?;

    let mut config = Config::new(url);
    config.auth_info = user(kubeconfig, context, config.cluster_url.scheme_str() == Some("https"))?;
    config.proxy_url = proxy::choose(&config.cluster_url, cluster.proxy_url)?;
    config.root_cert = details.certificate_authority_data.as_deref().map(authorities).transpose()?;
    // With no roots at all, the system's would be loaded, which a slim image may lack.
    if is_insecure || config.cluster_url.scheme_str() == Some("http") {
        config.root_cert.get_or_insert_default();
    }
    config.accept_invalid_certs = is_insecure;
    config.tls_server_name = cluster.tls_server_name;
    config.disable_compression = cluster.disable_compression == Some(true);
    if let Some(plugin) = config.auth_info.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
        plugin.cluster = Some(details);
    }
    Ok(config)
}

/// A context for `kubectl proxy` often names a user that does not exist, and needs none.
fn user(kubeconfig: &Kubeconfig, context: &kube::config::Context, must_exist: bool) -> Result<AuthInfo> {
    let name = context.user.as_deref().unwrap_or_default();
    let named = kubeconfig.auth_infos.iter().find(|named| named.name == name);
    ensure!(named.is_some() || name.is_empty() || !must_exist, "the kubeconfig has no user `{name}`");
    Ok(named.and_then(|named| named.auth_info.clone()).unwrap_or_default())
}

fn authorities(bundle: &[u8]) -> Result<Vec<Vec<u8>>> {
    let found = transport::certificates(bundle).context("its certificate authority holds no PEM certificate")?;
    Ok(found.iter().map(|certificate| certificate.to_vec()).collect())
}

fn in_cluster(connection: &Connection) -> Result<Target> {
    ensure!(
        env::var_os("KUBERNETES_SERVICE_HOST").is_some() && connection.contexts.is_empty() && !connection.all_contexts,
        "no kubeconfig was found; log in, use --kubeconfig, or give the PATH of a saved dump"
    );
    let config = Config::incluster().map_err(|error| anyhow!("{error}")).and_then(|mut config| {
        config.proxy_url = proxy::choose(&config.cluster_url, None)?;
        Ok(config)
    });
    Ok(Target { name: "in-cluster".into(), is_shared: false, source: "this pod's service account".into(), config })
}

//! Finds the kubeconfig and its contexts by kubectl's rules.
//!
//! `Config::infer` would turn to in-cluster credentials on any error, so that in a pod a typo would audit the wrong
//! cluster, and would fail on a missing file in `KUBECONFIG`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use kube::Config;
use kube::config::{Cluster, Kubeconfig, NamedCluster, NamedContext};

use super::{Connection, kubeconfig_file, proxy};

/// One cluster to read.
pub(crate) struct Target {
    /// No other target has the same.
    pub name: String,
    /// Another target is the same cluster, so the name that the cluster gives itself would not tell them apart.
    pub is_shared: bool,
    /// Where the settings come from, for messages.
    pub source: String,
    pub config: Result<Config>,
}

pub(crate) fn targets(connection: &Connection) -> Result<Vec<Target>> {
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
    let files: Vec<_> = paths.iter().map(|path| kubeconfig_file::read(path)).try_collect()?;
    let mut files = files.into_iter();
    let merged = files.next().map(|first| files.try_fold(first, Kubeconfig::merge));
    merged.transpose().context("cannot merge the files in KUBECONFIG")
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
    let cluster = cluster(kubeconfig, context).with_context(missing)?;
    let user = kubeconfig.auth_infos.iter().find(|named| Some(&named.name) == context.user.as_ref());
    // Given no proxy, kube would fail on a malformed `HTTPS_PROXY` even where that does not apply.
    let proxied = Cluster { proxy_url: Some("replaced-below".into()), ..cluster.clone() };
    let config = Config::try_from(Kubeconfig {
        current_context: Some(String::new()),
        contexts: vec![NamedContext { context: Some(context.clone()), ..NamedContext::default() }],
        clusters: vec![NamedCluster {
            name: context.cluster.clone(),
            cluster: Some(proxied),
            ..NamedCluster::default()
        }],
        auth_infos: user.into_iter().cloned().collect(),
        ..Kubeconfig::default()
    });
    // kube's messages already include their causes.
    let mut config = config.map_err(|error| anyhow!("{error}"))?;
    config.proxy_url = proxy::choose(&config.cluster_url, cluster.proxy_url.clone())?;
    if let Some(details) = config.auth_info.exec.as_mut().and_then(|plugin| plugin.cluster.as_mut()) {
        details.proxy_url.clone_from(&cluster.proxy_url);
    }
    // kube itself runs the command of an auth provider.
    if let Some(provider) = &mut config.auth_info.auth_provider {
        let dropped = provider.config.entry("cmd-drop-env".into()).or_default();
        *dropped = format!("{dropped} {}", super::exec_plugin::OWN_SECRETS.join(" "));
    }

    let is_plain = config.cluster_url.scheme_str() == Some("http");
    ensure!(is_plain || config.cluster_url.scheme_str() == Some("https"), "its server is not a URL");
    ensure!(
        !config.root_cert.as_ref().is_some_and(Vec::is_empty),
        "its certificate authority holds no PEM certificate"
    );
    // kube would go on anonymously. That suits only `kubectl proxy`, whose context often names no real user.
    if let Some(name) = &context.user {
        ensure!(user.is_some() || is_plain, "the kubeconfig has no user `{name}`");
    }
    // With no roots at all, kube would load the system's, which a slim image may lack.
    if is_plain || config.accept_invalid_certs {
        config.root_cert.get_or_insert_default();
    }
    Ok(config)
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

//! A real Kubernetes control plane on loopback, without kubelets.
//!
//! The programs come from `$KUBEBUILDER_ASSETS`, else from `PATH`. A test that uses them is marked
//! `#[ignore = "needs a control plane"]`.

mod api;
mod commands;
mod load;

use std::collections::hash_map::RandomState;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Authority, kubeconfig, wait_until};
use api::Api;
pub use load::objects;

/// Logs the administrator's requests, for `requests_from`.
const AUDIT_POLICY: &str = "
apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, users: [admin], omitStages: [RequestReceived]}]";

/// Which programs run, and their extra flags.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub apiserver: &'a [&'a str],
    /// Such as `Some(&["--controllers=daemonset-controller"])`; by default all but the node lifecycle controller run.
    pub controller_manager: Option<&'a [&'a str]>,
    pub scheduler: Option<&'a [&'a str]>,
}

/// Dropping it kills the programs and removes their data.
pub struct ControlPlane {
    /// In the order of their start.
    programs: Vec<Program>,
    api: Api,
    authority: Authority,
    url: String,
    token: String,
    folder: TempDir,
}

impl ControlPlane {
    /// etcd and the API server alone: objects stay as they are stored, and pods need no service account.
    pub fn start() -> Self {
        Self::start_with(Options::default())
    }

    /// With the controller manager and the scheduler too.
    pub fn with_controllers() -> Self {
        Self::start_with(Options { controller_manager: Some(&[]), scheduler: Some(&[]), ..Options::default() })
    }

    pub fn start_with(options: Options) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, client, peer] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let mut plane = Self::prepare(format!("https://127.0.0.1:{port}"));

        let etcd = format!("http://127.0.0.1:{client}");
        let flags = format!(
            "--data-dir=etcd --unsafe-no-fsync --quota-backend-bytes=8000000000 --listen-client-urls={etcd}
             --advertise-client-urls={etcd} --listen-peer-urls=http://127.0.0.1:{peer}"
        );
        plane.spawn("etcd", &flags, &[]);

        // Nothing here would lift a new node's not-ready taint, and only a controller creates service accounts.
        let accounts = if options.controller_manager.is_some() { "" } else { ",ServiceAccount" };
        let flags = format!(
            "--etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
             --endpoint-reconciler-type=none --tls-cert-file=tls.crt --tls-private-key-file=tls.key
             --client-ca-file=ca.crt --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged
             --service-cluster-ip-range=10.96.0.0/16 --service-account-issuer=https://localhost
             --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key
             --audit-policy-file=audit.yaml --audit-log-path=audit.log --audit-log-maxsize=10000
             --disable-admission-plugins=TaintNodesByCondition{accounts}"
        );
        plane.spawn("kube-apiserver", &flags, options.apiserver);
        wait_until("the API server is ready", || {
            plane.assert_running();
            plane.api.answers("/readyz") && plane.api.answers("/api/v1/namespaces/default")
        });

        let common = "--kubeconfig=admin.kubeconfig --leader-elect=false --secure-port=0
                      --kube-api-qps=500 --kube-api-burst=1000";
        if let Some(extra) = options.controller_manager {
            // With no kubelets, the lifecycle controller would taint every node as unreachable.
            let chosen = extra.iter().any(|flag| flag.starts_with("--controllers"));
            let controllers = if chosen { "" } else { "--controllers=*,-node-lifecycle-controller" };
            let flags =
                format!("{common} {controllers} --service-account-private-key-file=tls.key --root-ca-file=ca.crt");
            plane.spawn("kube-controller-manager", &flags, extra);
        }
        if let Some(extra) = options.scheduler {
            plane.spawn("kube-scheduler", common, extra);
        }
        plane
    }

    fn prepare(url: String) -> Self {
        let folder = TempDir::new().unwrap();
        let authority = Authority::generate();
        let server = authority.issue("apiserver");
        let token = format!("{:016x}", RandomState::new().hash_one(&url));
        let tokens = format!("{token},admin,1,system:masters\n");
        for (name, text) in [
            ("ca.crt", authority.pem()),
            ("ca.key", authority.key_pem()),
            ("tls.crt", server.certificate),
            ("tls.key", server.key),
            ("tokens.csv", tokens),
            ("audit.yaml", AUDIT_POLICY.into()),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let api = Api::new(&write_kubeconfig(folder.path(), &url, "admin", &json!({"token": token})));
        Self { programs: Vec::new(), api, authority, url, token, folder }
    }

    fn spawn(&mut self, name: &'static str, flags: &str, extra: &[&str]) {
        let log = File::create(self.folder().join(format!("{name}.log"))).unwrap();
        let child = Command::new(name)
            .env("PATH", search_path())
            .args(flags.split_whitespace())
            .args(extra)
            .current_dir(self.folder())
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {name}: {error}; set KUBEBUILDER_ASSETS to its folder"));
        self.programs.push(Program { name, child });
    }

    fn assert_running(&mut self) {
        for Program { name, child } in &mut self.programs {
            let log = || fs::read_to_string(self.folder.path().join(format!("{name}.log"))).unwrap();
            assert!(child.try_wait().unwrap().is_none(), "{name} ended:\n{}", log());
        }
    }

    /// Holds `ca.crt`, `ca.key` and each program's log; tests may keep their own files here.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The administrator's.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// The process ids of etcd, the API server and the rest.
    pub fn process_ids(&self) -> impl Iterator<Item = u32> {
        self.programs.iter().map(|program| program.child.id())
    }

    /// `verb URI` for each request so far that this program, by its User-Agent, made as the administrator.
    pub fn requests_from(&self, program: &str) -> Vec<String> {
        let log = fs::read_to_string(self.folder().join("audit.log")).unwrap();
        let agent = format!("\"userAgent\":\"{program}/");
        let events = log.lines().filter(|line| line.contains(&agent)).flat_map(serde_json::from_str::<Value>);
        events.map(|event| ["verb", "requestURI"].map(|key| event[key].as_str().unwrap()).join(" ")).collect()
    }

    /// The administrator's. In every kubeconfig from here, the context and the cluster are named `local`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("admin.kubeconfig")
    }

    /// For a user with a client certificate, who has no rights until some are bound.
    pub fn kubeconfig_for_user(&self, name: &str) -> PathBuf {
        let identity = self.authority.issue(name);
        let (certificate, key) = (self.folder().join(format!("{name}.crt")), self.folder().join(format!("{name}.key")));
        fs::write(&certificate, identity.certificate).unwrap();
        fs::write(&key, identity.key).unwrap();
        write_kubeconfig(self.folder(), &self.url, name, &json!({"client-certificate": certificate, "client-key": key}))
    }

    /// For a service account that exists.
    pub fn kubeconfig_for_service_account(&self, namespace: &str, name: &str) -> PathBuf {
        let token = self.kubectl(["create", "token", "-n", namespace, name]).exits(0).stdout;
        write_kubeconfig(self.folder(), &self.url, &format!("{namespace}.{name}"), &json!({"token": token.trim()}))
    }
}

fn write_kubeconfig(folder: &Path, url: &str, name: &str, user: &Value) -> PathBuf {
    let path = folder.join(format!("{name}.kubeconfig"));
    let cluster = json!({"server": url, "certificate-authority": folder.join("ca.crt")});
    fs::write(&path, kubeconfig("local", &cluster, user).to_string()).unwrap();
    path
}

/// `PATH`, after `$KUBEBUILDER_ASSETS`.
fn search_path() -> OsString {
    let lists = ["KUBEBUILDER_ASSETS", "PATH"].map(std::env::var_os);
    std::env::join_paths(lists.iter().flatten().flat_map(std::env::split_paths)).unwrap()
}

struct Program {
    name: &'static str,
    child: Child,
}

impl Drop for Program {
    fn drop(&mut self) {
        // It may have ended by itself, which `assert_running` reports.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

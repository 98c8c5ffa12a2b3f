//! How `--notify` reaches its webhook, and who else may see the URL.

use std::process::Command;

use serde_json::json;

use crate::proxy::Proxy;
use crate::server::{Api, Reply, TOKEN, WEBHOOK, run};

fn scan_of_demo(server: &str) -> Command {
    let mut command = testbed::command(["scan", "--fail-on", "low"]);
    command.arg(testbed::samples("demo")).env("CLUSTER_AUDIT_NOTIFY_URL", format!("{server}{WEBHOOK}?{TOKEN}"));
    command
}

#[test]
fn trusts_the_systems_authorities_and_takes_the_environments_proxy() {
    let chat = Api::start(|_| Some(Reply::new(200, "text/plain", "ok")));
    let (server, authority) = (format!("https://127.0.0.1:{}", chat.port), chat.folder.path().join("ca.crt"));
    let stranger = chat.write("stranger.crt", &testbed::Authority::generate().pem());
    assert!(run(scan_of_demo(&server).env("SSL_CERT_FILE", stranger)).exits(3).stderr.contains("certificate"));
    assert!(chat.requests().is_empty());
    run(scan_of_demo(&server).env("SSL_CERT_FILE", &authority)).exits(1);
    assert_eq!(chat.requests_for(WEBHOOK).len(), 1);

    // Only the proxy knows this name, and the certificate is for another.
    let proxy = Proxy::to(&chat);
    let mut command = scan_of_demo("https://chat.invalid");
    let stderr = run(command.env("SSL_CERT_FILE", &authority).env("HTTPS_PROXY", &proxy.url)).exits(3).stderr;
    assert!(stderr.contains("not valid for name") && !stderr.contains("chat.invalid"), "{stderr}");
    assert_eq!(proxy.take_requests()[0].path, "chat.invalid:443");
}

#[cfg(unix)]
#[test]
fn a_kubeconfigs_programs_do_not_get_the_url() {
    let api = Api::healthy();
    let (seen, answer) = (api.folder.path().join("seen"), json!({"status": {"token": TOKEN}}));
    let script = api.write("plugin", &format!("env > '{}'; echo '{answer}'", seen.display()));
    for user in [
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": [script]}}),
        json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "/bin/sh", "cmd-args": script, "token-key": "{.status.token}"}}}),
    ] {
        api.write("seen", "");
        let mut command = api.command(&api.cluster(), &user);
        command.env("CLUSTER_AUDIT_NOTIFY_URL", format!("https://127.0.0.1:{}{WEBHOOK}", api.port));
        run(command.args(["--fail-on", "critical"])).exits(0);
        let environment = std::fs::read_to_string(&seen).unwrap();
        assert!(environment.contains("KUBECONFIG") && !environment.contains(WEBHOOK), "{environment}");
    }
}

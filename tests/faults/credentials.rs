//! Each way in which a kubeconfig proves who the user is.

use serde_json::{Value, json};

use crate::cluster::{assert_exact, assert_refused};
use crate::server::{Api, TOKEN, run};

fn scan_as(api: &Api, user: &Value) -> testbed::Run {
    run(&mut api.command(&api.cluster(), user))
}

#[track_caller]
fn assert_sends_the_token(api: &Api) {
    assert!(api.requests().iter().all(|request| request.headers["authorization"] == format!("Bearer {TOKEN}")));
}

#[test]
fn reads_a_token_file_beside_the_kubeconfig_and_trims_it() {
    let api = Api::healthy();
    api.write("token", &format!("{TOKEN}\r\n"));
    assert_exact(scan_as(&api, &json!({"tokenFile": "token", "token": "stale", "client-key": ""})));
    assert_sends_the_token(&api);
    assert_refused(scan_as(&api, &json!({"tokenFile": "lost"})), "cannot read the token file");
}

#[test]
fn refuses_a_token_that_was_wrapped_in_pasting() {
    assert_refused(scan_as(&Api::healthy(), &json!({"token": format!("{TOKEN}\nrest")})), "line break");
}

#[test]
fn presents_a_client_certificate() {
    let api = Api::healthy();
    let identity = api.authority.issue("me");
    api.write("me.crt", &identity.certificate);
    api.write("me.key", &identity.key);
    assert_exact(scan_as(&api, &json!({"client-certificate": "me.crt", "client-key": "me.key", "token": ""})));
    assert!(api.requests().iter().all(|each| each.has_certificate && !each.headers.contains_key("authorization")));
    assert_refused(scan_as(&api, &json!({"client-certificate": "me.crt"})), "client key");
}

#[test]
fn impersonates() {
    let api = Api::healthy();
    assert_exact(api.scan(&["--as", "auditor"]));
    assert!(api.requests().iter().all(|request| request.headers["impersonate-user"] == "auditor"));
}

#[test]
fn sends_no_token_over_a_network_in_the_clear() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cluster = json!({"server": "http://cluster.invalid", "proxy-url": listener.local_addr().unwrap().to_string()});
    let seen = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        let mut reader = std::io::BufReader::new(socket.try_clone().unwrap());
        crate::server::read_request(&mut reader).unwrap();
        std::io::Write::write_all(&mut socket, b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let request = crate::server::read_request(&mut reader);
        drop(listener);
        request
    });
    run(&mut Api::healthy().command(&cluster, &json!({"token": TOKEN}))).exits(2);
    assert!(!seen.join().unwrap().unwrap().headers.contains_key("authorization"));
}

#[cfg(unix)]
mod plugins {
    use std::time::Duration;
    use std::{fs, thread};

    use jiff::Timestamp;

    use super::*;
    use crate::server::Reply;

    /// A user whose plugin is this shell script, which runs in the server's folder.
    fn plugin(api: &Api, script: &str) -> Value {
        json!({"exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "sh",
            "args": ["-c", format!("cd \"$FOLDER\"; {script}")],
            "env": [{"name": "FOLDER", "value": api.folder.path()}],
            "provideClusterInfo": true,
        }})
    }

    fn printing(api: &Api, status: &Value) -> Value {
        api.write("answer", &json!({"kind": "ExecCredential", "status": status}).to_string());
        plugin(api, r#"echo "$KUBERNETES_EXEC_INFO" >> calls; cat answer"#)
    }

    #[test]
    fn runs_once_for_all_requests_and_contexts() {
        let api = Api::healthy();
        let user = printing(&api, &json!({"token": TOKEN, "expirationTimestamp": "2999-01-01T00:00:00Z"}));
        let twin = api.write("twin", &testbed::kubeconfig("twin", &api.cluster(), &user).to_string());
        let mut command = api.command(&api.cluster(), &user);
        command.env("KUBECONFIG", std::env::join_paths([api.folder.path().join("kubeconfig"), twin]).unwrap());
        assert_eq!(run(command.arg("--all-contexts")).exits(0).rows().len(), 12);
        assert_sends_the_token(&api);

        let calls = fs::read_to_string(api.folder.path().join("calls")).unwrap();
        assert_eq!(calls.lines().count(), 1);
        let spec = &serde_json::from_str::<Value>(&calls).unwrap()["spec"];
        assert_eq!((&spec["interactive"], &spec["cluster"]["server"]), (&json!(false), &api.cluster()["server"]));
    }

    /// A server whose first page of pods outlasts the plugin's first token, and a plugin that then runs this script.
    fn expiring(renewal: &str) -> (Api, Value) {
        let expiry = Timestamp::now() + Duration::from_secs(5);
        let api = Api::with_pods(move |request| {
            if request.turn == 0 {
                thread::sleep(expiry.duration_since(Timestamp::now()).try_into().unwrap_or_default());
                return None;
            }
            (request.headers["authorization"] == "Bearer first").then(|| Reply::status(401, "Unauthorized"))
        });
        api.write("first", &json!({"status": {"token": "first", "expirationTimestamp": expiry}}).to_string());
        api.write("second", &json!({"status": {"token": TOKEN}}).to_string());
        let user =
            plugin(&api, &format!("echo >> calls; if [ -e first ]; then cat first; rm first; else {renewal}; fi"));
        (api, user)
    }

    #[test]
    fn runs_again_when_its_token_expires() {
        let (api, user) = expiring("cat second");
        assert_exact(scan_as(&api, &user));
        assert_eq!(fs::read_to_string(api.folder.path().join("calls")).unwrap().lines().count(), 2);
    }

    #[test]
    fn a_failed_renewal_leaves_the_scan_incomplete() {
        let (api, user) = expiring("cat second; exit 7");
        crate::cluster::assert_incomplete(
            scan_as(&api, &user),
            "could not be renewed (the credential plugin `sh` failed",
        );
        assert_eq!(fs::read_to_string(api.folder.path().join("calls")).unwrap().lines().count(), 2);
    }

    #[test]
    fn is_found_beside_the_kubeconfig_and_gets_a_null_variable_as_an_empty_one() {
        let api = Api::healthy();
        let answer = json!({"status": {"token": TOKEN}});
        let script = api.write("login", &format!("[ \"${{PROFILE-unset}}\" = '' ] && echo '{answer}'"));
        std::os::unix::fs::symlink("/bin/sh", api.folder.path().join("shell")).unwrap();
        let user =
            json!({"exec": {"command": "./shell", "args": [script], "env": [{"name": "PROFILE", "value": null}]}});
        assert_exact(run(api.command(&api.cluster(), &user).env("PROFILE", "inherited")));
        assert_sends_the_token(&api);
    }

    #[test]
    fn may_give_a_certificate() {
        let api = Api::healthy();
        let identity = api.authority.issue("me");
        let status = json!({"clientCertificateData": identity.certificate, "clientKeyData": identity.key});
        assert_exact(scan_as(&api, &printing(&api, &status)));
        assert!(api.requests().iter().all(|request| request.has_certificate));
    }

    #[test]
    fn one_that_fails_is_named_and_not_quoted() {
        let api = Api::healthy();
        for (user, cause) in [
            (plugin(&api, &format!("echo {TOKEN}; exit 7")), "`sh` failed (exit status: 7)"),
            (plugin(&api, &format!("echo {TOKEN}")), "did not print an ExecCredential"),
            (printing(&api, &json!({"token": ""})), "neither a token nor a certificate"),
            (plugin(&api, "exec sleep 600"), "no answer in 2s"),
            (
                json!({"exec": {"command": "./lost", "installHint": "Ask\nyour admin."}}),
                "not installed: Ask your admin.",
            ),
            (json!({"exec": {"command": "sh", "interactiveMode": "Always"}}), "needs a terminal"),
        ] {
            assert_refused(run(api.command(&api.cluster(), &user).args(["--request-timeout", "2s"])), cause);
        }
        assert!(api.requests().is_empty());
    }
}

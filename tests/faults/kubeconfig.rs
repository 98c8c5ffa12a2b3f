//! Kubeconfigs that kubectl accepts work, and a broken one is refused.

use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testbed::{Authority, kubeconfig};

use crate::cluster::{assert_exact, assert_refused, scan};
use crate::server::{Api, TOKEN, run};

#[test]
fn merges_a_list_in_which_the_first_entry_wins_and_missing_files_are_skipped() {
    let api = Api::healthy();
    let first = api.write("first", &format!("current-context: ''\nusers: [{{name: test, user: {{token: {TOKEN}}}}}]"));
    let second = api.write("second", &kubeconfig("test", &api.cluster(), &json!({"token": "other"})).to_string());
    let list = env::join_paths([api.folder.path().join("missing"), first, "".into(), api.write("empty", ""), second]);
    assert_exact(run(scan().env("KUBECONFIG", list.unwrap())));
    assert_eq!(api.requests()[0].headers["authorization"], format!("Bearer {TOKEN}"));
}

#[test]
fn prefers_the_flag_to_the_variable_and_that_to_the_home_folder() {
    let api = Api::healthy();
    let named = |file, name| api.write(file, &kubeconfig(name, &api.cluster(), &json!({})).to_string());
    let name = |command: &mut _| run(command).exits(0).report()["clusters"][0]["name"].clone();
    fs::create_dir(api.folder.path().join(".kube")).unwrap();
    named(".kube/config", "home");
    let mut command = scan();
    assert_eq!(name(command.env("HOME", api.folder.path()).env("KUBECONFIG", "")), "home");
    assert_eq!(name(command.env("KUBECONFIG", named("variable", "variable"))), "variable");
    assert_eq!(name(command.arg("--kubeconfig").arg(named("flag", "flag"))), "flag");
}

#[test]
fn reads_each_way_to_describe_a_server() {
    let api = Api::healthy();
    let (address, authority) = (format!("127.0.0.1:{}", api.port), BASE64_STANDARD.encode(api.authority.pem()));
    let url = format!("https://{address}/");
    let wrapped = format!("{}\n{}\n", &authority[..76], &authority[76..]);
    for cluster in [
        json!({"server": url, "certificate-authority": "ca.crt", "certificate-authority-data": "", "proxy-url": ""}),
        json!({"server": url, "certificate-authority-data": authority, "tls-server-name": "localhost"}),
        json!({"server": url, "insecure-skip-tls-verify": true, "certificate-authority": ""}),
        json!({"server": url.to_uppercase(), "certificate-authority": "ca.crt"}),
        json!({"server": address, "certificate-authority-data": wrapped}),
    ] {
        assert_exact(run(&mut api.command(&cluster, &json!({}))));
    }
}

#[test]
fn reads_the_utf16_that_powershell_writes() {
    let api = Api::healthy();
    let text = format!("\u{feff}{}", kubeconfig("test", &api.cluster(), &json!({"token": TOKEN})));
    let path = api.folder.path().join("wide");
    fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_exact(run(scan().env("KUBECONFIG", path)));
}

#[test]
fn needs_no_system_authorities_to_skip_verification() {
    let api = Api::healthy();
    let cluster = json!({"server": api.cluster()["server"], "insecure-skip-tls-verify": true});
    assert_exact(run(api.command(&cluster, &json!({})).env("SSL_CERT_FILE", api.write("none", ""))));
}

#[test]
fn does_not_talk_to_a_server_with_the_wrong_certificate() {
    let api = Api::healthy();
    api.write("ca.crt", &Authority::generate().pem());
    assert_refused(api.scan(&[]), "certificate");
    assert!(api.requests().is_empty());
}

#[test]
fn a_broken_kubeconfig_is_named_without_being_quoted_and_nothing_else_is_tried() {
    let api = Api::healthy();
    let good = kubeconfig("test", &api.cluster(), &json!({"token": TOKEN}));
    let without = |key: &str| {
        let mut changed = good.clone();
        changed[key].take();
        changed.to_string()
    };
    let good_file = api.write("good", &good.to_string());
    let in_a_pod = || {
        let mut command = scan();
        command.env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("KUBERNETES_SERVICE_PORT", api.port.to_string());
        command
    };
    for (text, cause) in [
        (format!("users:\n- name: a\n  user: {{token: {TOKEN}\n  oops: ["), "not a valid kubeconfig at line"),
        (format!("kind: Config\nusers: {TOKEN}"), "not a valid kubeconfig at line 2"),
        (TOKEN.to_owned(), "not a valid kubeconfig"),
        (String::new(), "no current context"),
        (without("contexts"), "no context `test`"),
        (without("clusters"), "no cluster `test`"),
        (without("users"), "no user `test`"),
        (good.to_string().replace("ca.crt", "lost.crt"), "lost.crt"),
        (good.to_string().replace("ca.crt", "good"), "no PEM certificate"),
        (good.to_string().replace("https:", "ftp:"), "not a URL"),
    ] {
        let mut command = in_a_pod();
        command.env("KUBECONFIG", &good_file).arg("--kubeconfig").arg(api.write("broken", &text));
        assert_refused(run(&mut command), cause);
    }
    let missing = api.folder.path().join("typo");
    assert_refused(run(in_a_pod().env("KUBECONFIG", &missing)), "typo");
    assert_refused(run(in_a_pod().arg("--kubeconfig").arg(&missing)), "typo");
    assert_refused(run(in_a_pod().args(["--context", "prod"])), "no kubeconfig was found");
    assert_refused(run(&mut scan()), "no kubeconfig was found");
    assert!(api.requests().is_empty());
}

//! A fault that passes gives the exact findings. One that lasts is named, in bounded time.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use flate2::write::GzEncoder;
use serde_json::json;
use testbed::{ClosedPort, wait_until};

use crate::cluster::{PODS, answer, assert_exact, assert_incomplete, assert_refused, page, pod};
use crate::server::{Api, Delivery, Reply, TOKEN, run};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

#[test]
fn pages_through_protobuf_requests_with_json_answers() {
    let api = Api::healthy();
    assert_exact(api.scan(&[]));
    let requests = api.requests_for(PODS);
    assert_eq!(requests.len(), 3);
    for request in requests {
        assert_eq!(request.headers["accept"], format!("{PROTOBUF}, application/json"));
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        // A server refuses a version beside a token.
        assert!(request.query.contains_key("limit"));
        assert_ne!(request.query.contains_key("resourceVersion"), request.query.contains_key("continue"));
    }
}

#[test]
fn asks_the_cache_of_no_older_server() {
    // Before 1.19, a server would take the version to be exact.
    for version in [json!({"gitVersion": "v1.33.5"}), json!({"gitVersion": "v1.11.0+d4cacc0"}), json!({})] {
        let api = Api::start(move |request| (request.path == "/version").then(|| Reply::json(&version)));
        assert_exact(api.scan(&[]));
        assert!(api.requests_for(PODS).iter().all(|request| !request.query.contains_key("resourceVersion")));
    }
}

#[test]
fn waits_as_long_as_a_throttling_server_asks() {
    let throttle = || Reply::new(429, "text/plain", "Too many requests, please try again later.\n");
    let api = Api::with_pods(move |request| (request.turn == 0).then(|| throttle().header("Retry-After", "1")));
    assert_exact(api.scan(&[]));
    let requests = api.requests_for(PODS);
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));

    let api = Api::with_pods(move |_| Some(throttle().header("Retry-After", "86400")));
    assert_incomplete(api.scan(&[]), "429");
    assert_eq!(api.requests_for(PODS).len(), 1);
}

#[test]
fn retries_each_page_by_itself() {
    let api = Api::with_pods(|request| match request.turn {
        0 => Some(Reply::status(500, "etcdserver: leader changed")),
        1 => Some(Reply::new(503, "text/html", "<h1>No healthy upstream</h1>")),
        3 => Some(answer(request).delivered(Delivery::Cut)),
        4 => Some(answer(request).delivered(Delivery::Never)),
        6 => Some(Reply::new(200, "application/json", r#"{"kind": "PodList", "items": [{"meta"#)),
        7 => Some(Reply::new(200, PROTOBUF, b"k8s\0\x12\x7f\x0a")),
        _ => None,
    });
    assert_exact(api.scan(&[]));
    assert_eq!(api.requests_for(PODS).len(), 9);
}

#[test]
fn gives_up_on_a_page_after_five_retries() {
    let api = Api::with_pods(|request| Some(answer(request).delivered(Delivery::Cut)));
    assert_incomplete(api.scan(&[]), "the connection broke");
    assert_eq!(api.requests_for(PODS).len(), 6);
}

#[test]
fn keeps_the_pages_before_a_failure_and_never_repeats_the_token() {
    let api = Api::with_pods(|request| (request.turn > 0).then(|| Reply::status(400, &format!("bad header {TOKEN}"))));
    let scan = api.scan(&[]);
    assert_eq!(scan.report()["clusters"][0]["objects"]["Pod"], 2);
    assert_incomplete(scan, "400 Bad Request (bad header [token])");
}

#[test]
fn the_timeout_bounds_silence_and_not_a_long_download() {
    let api = Api::with_pods(|request| Some(answer(request).delivered(Delivery::Stalled)));
    assert_incomplete(api.scan(&["--request-timeout", "2s"]), "silent for 2s");

    let slowly = Delivery::Slowly(Duration::from_millis(300));
    let api = Api::with_pods(move |request| (request.turn == 2).then(|| answer(request).delivered(slowly)));
    assert_exact(api.scan(&["--request-timeout", "2s"]));
    assert_eq!(api.requests_for(PODS).len(), 3);
}

#[test]
fn resumes_an_expired_list_where_the_server_offers() {
    // A protobuf Status whose metadata.continue is "2".
    let expired = b"k8s\0\x0a\x08\x12\x06Status\x12\x05\x0a\x03\x1a\x012";
    let api = Api::with_pods(move |request| match request.query.get("continue").map(String::as_str) {
        None => Some(page(&[pod("a"), pod("b")], "old")),
        Some("old") => Some(Reply::new(410, PROTOBUF, expired)),
        Some(_) => None,
    });
    assert_exact(api.scan(&[]));
}

#[test]
fn restarts_an_expired_list_and_forgets_its_earlier_pages() {
    let api = Api::with_pods(|request| match request.turn {
        0 => Some(page(&[pod("a"), pod("deleted-since")], "2")),
        1 => Some(Reply::status(410, "too old")),
        _ => None,
    });
    assert_exact(api.scan(&[]));

    let api = Api::with_pods(|request| request.query.get("continue").map(|_| Reply::status(410, "too old")));
    assert_incomplete(api.scan(&[]), "410 Gone");
}

#[test]
fn goes_on_past_empty_pages() {
    let empty = json!({"kind": "PodList", "metadata": {"continue": "0"}, "items": null});
    assert_exact(Api::with_pods(move |request| (request.turn == 0).then(|| Reply::json(&empty))).scan(&[]));
}

#[test]
fn ends_an_endless_list() {
    let same_token = Api::with_pods(|request| Some(page(&[pod(&request.turn.to_string())], "again")));
    let same_pods = Api::with_pods(|request| Some(page(&[pod("a")], &request.turn.to_string())));
    let no_pods = Api::with_pods(|request| Some(page(&[], &request.turn.to_string())));
    for api in [same_token, same_pods, no_pods] {
        assert_incomplete(api.scan(&[]), "does not end");
    }
}

#[test]
fn takes_a_login_page_for_what_it_is() {
    let login = || Some(Reply::new(200, "text/html; charset=utf-8", "<form>Log in</form>"));
    assert_incomplete(Api::with_pods(move |_| login()).scan(&[]), "log in");
    assert_refused(Api::start(move |_| login()).scan(&[]), "log in");
    let redirecting = Api::start(|_| Some(Reply::new(302, "text/plain", "").header("Location", "/login")));
    assert_refused(redirecting.scan(&[]), "log in");
    assert!(redirecting.requests_for("/login").is_empty());
}

#[test]
fn does_not_take_other_json_for_an_empty_list() {
    let api = Api::with_pods(|_| Some(Reply::json(&json!({"error": "session expired"}))));
    assert_incomplete(api.scan(&[]), "not a list");
}

#[test]
fn an_object_that_cannot_be_decoded_makes_its_kind_incomplete() {
    let api = Api::with_pods(|_| Some(page(&[json!({"metadata": {"name": "a"}, "spec": 7})], "")));
    assert_incomplete(api.scan(&[]), "damaged");
}

#[test]
fn asks_for_gzip_only_across_a_network() {
    let api = Api::start(|request| {
        request.headers.get("accept-encoding").filter(|accepted| *accepted == "gzip")?;
        let reply = answer(request).header("Content-Encoding", "gzip");
        let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&reply.body).unwrap();
        Some(Reply { body: packed.finish().unwrap(), ..reply })
    });
    assert_exact(api.scan(&[]));
    assert!(!api.requests_for(PODS)[0].headers.contains_key("accept-encoding"));

    let mut cluster = api.cluster();
    cluster["proxy-url"] = crate::proxy::Proxy::to(&api).url.into();
    assert_exact(run(&mut api.command(&cluster, &json!({}))));
    assert_eq!(api.requests_for(PODS)[3].headers["accept-encoding"], "gzip");
}

#[test]
fn says_in_one_sentence_why_nothing_could_be_read() {
    for (code, message, cause) in [
        (401, "Unauthorized", "401 Unauthorized); log in again"),
        (403, r#"pods is forbidden: User "system:anonymous" cannot list"#, "log in again"),
        (403, r#"users "boss" is forbidden: User "me" cannot impersonate"#, "cannot impersonate"),
        (404, "no such route", "404 Not Found"),
    ] {
        assert_refused(Api::start(move |_| Some(Reply::status(code, message))).scan(&[]), cause);
    }

    let (api, closed) = (Api::healthy(), ClosedPort::reserve());
    let mut cluster = api.cluster();
    cluster["server"] = closed.url().into();
    assert_refused(run(&mut api.command(&cluster, &json!({}))), &format!("{}: no connection", closed.url()));

    // It accepts connections, and never speaks.
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    cluster["server"] = format!("https://{}", mute.local_addr().unwrap()).into();
    assert_refused(run(api.command(&cluster, &json!({})).args(["--request-timeout", "1s"])), "silent for 1s");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_stalled_scan_and_leaves_the_files_as_they_were() {
    for (signal, code) in [("TERM", 143), ("INT", 130)] {
        let api = Api::with_pods(|request| Some(answer(request).delivered(Delivery::Stalled)));
        let reports = tempfile::tempdir().unwrap();
        std::fs::write(reports.path().join("old.prom"), "# HELP cluster_audit_complete").unwrap();
        let mut command = api.command(&api.cluster(), &json!({}));
        command.args(["--request-timeout", "0", "--report", "old.prom", "--report", "new.json"]).current_dir(&reports);
        let mut scan = command.stdout(Stdio::null()).spawn().unwrap();
        wait_until("the pods are asked for", || !api.requests_for(PODS).is_empty());
        let kill = format!("kill -{signal} {}", scan.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());

        assert_eq!(scan.wait().unwrap().code(), Some(code));
        assert_eq!(std::fs::read_dir(&reports).unwrap().count(), 1);
        assert_eq!(std::fs::read_to_string(reports.path().join("old.prom")).unwrap(), "# HELP cluster_audit_complete");
    }
}

//! `--notify`: when it posts, what it says, and what a failed delivery leaves behind.

use std::fs;

use serde_json::Value;
use testbed::{ClosedPort, Run};

use crate::shop::Shop;
use crate::webhook::{TOKEN, Webhook};
use crate::workdir::{Workdir, assert_refused, cluster, listed};

const NIGHTLY: &str = "scan dump --cluster-name prod --baseline last.json --report last.json --fail-on medium";

fn with_dump(deployments: &[&str]) -> Workdir {
    let workdir = Workdir::new();
    workdir.write("dump", cluster("a", 1, deployments));
    workdir
}

/// With the URL in the environment, as a Secret gives it. Whatever happens, it must be neither printed nor saved.
fn run(workdir: &Workdir, url: &str, line: &str) -> Run {
    let mut command = workdir.command(line);
    let run = Run::from(command.env("CLUSTER_AUDIT_NOTIFY_URL", format!("{url}\n")).output().unwrap());
    assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN), "{run:?}");
    for name in workdir.files().iter().filter(|name| *name != "audit.toml" && workdir.path(name).is_file()) {
        assert!(!name.starts_with('.') && !String::from_utf8_lossy(&workdir.bytes(name)).contains(TOKEN), "{name}");
    }
    run
}

#[test]
fn it_posts_what_is_new_once_and_is_silent_otherwise() {
    let (workdir, webhook) = (with_dump(&["shop/pinned-a"]), Webhook::working());
    let report = run(&workdir, &webhook.url, &format!("{NIGHTLY} -o json")).exits(1).report();
    let path = workdir.path("last.json").canonicalize().unwrap();
    assert_eq!(
        webhook.take_one(),
        format!(
            "cluster-audit on `prod`: 1 new or worse finding from 1 cause (1 medium).\n```\nmedium: \
             Deployment shop/pinned-a: {} | new | {}\n```\nReport: `{}`",
            report["findings"][0]["cause"].as_str().unwrap(),
            &report["findings"][0]["id"].as_str().unwrap()[..8],
            path.display().to_string().replace("/.", "/[.]")
        )
    );
    run(&workdir, &webhook.url, NIGHTLY).exits(0);
    assert!(webhook.take().is_empty());

    workdir.write("audit.toml", "[severity]\nnode-pinned = 'high'");
    run(&workdir, &webhook.url, &format!("{NIGHTLY} --config audit.toml --min-severity critical")).exits(1);
    assert!(webhook.take_one().contains(" | worse | "));
}

#[test]
fn a_long_list_is_cut_and_counted() {
    let (workdir, webhook) = (Workdir::new(), Webhook::working());
    let mut shop = Shop::on(1);
    for name in (0..12).map(|number| format!("n{number}")) {
        shop.node(&name).get("Node", &name)["status"]["conditions"][0]["status"] = "Unknown".into();
        shop.tainted_node(&format!("tainted-{name}"));
    }
    run(workdir.write("dump", shop.json()), &webhook.url, "scan dump --fail-on low").exits(1);
    let text = webhook.take_one();
    let causes: usize = text.split(" from ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(text.contains(&format!("\nand {} more\n", causes - 8)) && text.lines().count() == 13, "{text}");
}

#[test]
fn it_says_what_could_not_be_read_and_names_each_cluster_of_a_merge() {
    let (workdir, webhook) = (with_dump(&[]), Webhook::working());
    run(workdir.write("lost", ""), &webhook.url, "scan dump lost --fail-on high --report a.json").exits(3);
    let text = webhook.take_one();
    assert!(
        text.contains("no finding at high or above") && text.contains("incomplete") && text.contains("lost"),
        "{text}"
    );

    workdir.write("west", cluster("b", 1, &["shop/pinned"])).run("scan west --report b.json").exits(0);
    run(&workdir, &webhook.url, "render a.json b.json --fail-on medium --baseline all.json --report all.json").exits(3);
    let text = webhook.take_one();
    assert!(text.contains("2 clusters (`dump, west`)") && text.contains(" | new on west | "), "{text}");
}

#[test]
fn a_run_that_fails_says_why() {
    let (workdir, webhook) = (with_dump(&[]), Webhook::working());
    workdir.write("audit.toml", "fail-on = 'dire'").write("bad.json", "[]");
    for (line, words) in [
        ("scan missing --fail-on high", "missing"),
        ("scan dump --fail-on high --baseline bad.json", "bad.json is not a report"),
        ("scan dump --fail-on high --report nowhere/a.json", "its folder does not exist"),
        ("scan dump --fail-onn high", "unexpected argument '--fail-onn'"),
        ("--config audit.toml scan dump", "line 1: the value must be"),
        ("scan dump --config missing.toml", "only in the log"),
        ("render bad.json --fail-on high --baseline last.json", "bad.json is not a report"),
    ] {
        run(&workdir, &webhook.url, line).exits(2);
        let text = webhook.take_one();
        assert!(text.starts_with("cluster-audit: the run failed") && text.contains(words), "{text}");
    }
    let config = format!("cluster-name = 'prod'\nnotify = '{}'\n[[waiver]\n", webhook.url);
    run(workdir.write("audit.toml", config), "", "scan dump --config audit.toml").exits(2);
    assert!(webhook.take_one().starts_with("cluster-audit on `prod`: the run failed"));
}

#[test]
fn a_run_that_fails_is_named_after_its_only_context() {
    let (workdir, webhook) = (Workdir::new(), Webhook::working());
    workdir.write("audit.toml", "context = 'north'").write("wrong.toml", "context = ['south']\nredcat = true");
    for (flags, start) in [
        ("--context east", "cluster-audit on `east`:"),
        ("--config audit.toml", "cluster-audit on `north`:"),
        ("--config wrong.toml", "cluster-audit on `south`:"),
        ("--config audit.toml --context=east", "cluster-audit on `east`:"),
        ("--context east --cluster-name prod", "cluster-audit on `prod`:"),
        ("--context east --context=west", "cluster-audit:"),
        ("--context east --redact", "cluster-audit:"),
    ] {
        run(&workdir, &webhook.url, &format!("scan --kubeconfig missing --fail-on high {flags}")).exits(2);
        assert!(webhook.take_one().starts_with(start), "{flags}");
    }
}

#[test]
fn hiding_findings_does_not_change_the_message() {
    let (workdir, webhook) = (Workdir::new(), Webhook::working());
    for flags in ["", "--min-severity critical"] {
        run(&workdir, &webhook.url, &format!("scan DEMO --fail-on low {flags}")).exits(1);
    }
    let [all, some] = webhook.take().try_into().unwrap();
    assert_eq!(all, some);

    workdir.run("scan DEMO --min-severity critical --report last.json").exits(0);
    let id = some.lines().nth(2).unwrap().rsplit(' ').next().unwrap();
    workdir.write("audit.toml", "min-severity = 'critical'");
    for command in ["render last.json", "render last.json --config audit.toml", "scan DEMO --config audit.toml"] {
        assert!(!workdir.run(&format!("{command} --finding {id} -o json")).exits(0).rows().is_empty(), "{command}");
    }
}

#[test]
fn render_posts_only_what_a_failed_delivery_would_not_lose() {
    let (workdir, working, broken) = (with_dump(&["shop/pinned"]), Webhook::working(), Webhook::answering(|_| 404));
    workdir.run(NIGHTLY).exits(1);
    workdir.write("audit.toml", format!("notify = '{}'\nfail-on = 'low'\nbaseline = 'last.json'", working.url));
    run(&workdir, &working.url, "render last.json").exits(0);
    run(&workdir, "", "render last.json --config audit.toml --report last.html").exits(1);
    assert!(run(&workdir, &working.url, "render last.json --fail-on low").stderr.contains("nothing is posted"));
    assert!(working.take().is_empty());

    let render = "render last.json --fail-on medium";
    assert_refused(run(&workdir, "", &format!("{render} --notify {}", broken.url)), "a baseline of its own");
    let render = format!("{render} --baseline fleet.json --report fleet.json");
    assert!(run(&workdir, &broken.url, &render).exits(3).stderr.contains("stays new"));
    workdir.run(NIGHTLY).exits(0);
    run(&workdir, &working.url, &render).exits(1);
    assert!(working.take_one().contains("Deployment shop/pinned"));

    let stderr = run(&workdir, &broken.url, "scan dump --fail-on medium").exits(3).stderr;
    assert!(stderr.contains("could not be delivered.") && !stderr.contains("stays new"), "{stderr}");
}

#[test]
fn an_undelivered_report_does_not_claim_that_a_read_failed() {
    let (workdir, working, broken) = (with_dump(&["shop/pinned"]), Webhook::working(), Webhook::answering(|_| 404));
    let claims_a_failed_read = |text: &str| {
        ["not be read", "could be read", "there may be more", "Incomplete:"].iter().any(|words| text.contains(words))
    };
    run(&workdir, &broken.url, NIGHTLY).exits(3);
    for level in ["medium", "critical"] {
        run(&workdir, "", &format!("render last.json --fail-on {level} --notify {}", working.url)).exits(3);
        let text = working.take_one();
        assert!(text.contains("could not be delivered") && !claims_a_failed_read(&text), "{text}");
    }
    workdir.write("lost", "");
    run(&workdir, &broken.url, "scan dump lost --fail-on low --report lost.json").exits(3);
    for format in ["table", "html", "markdown", "jira", "junit"] {
        let [whole, partial] =
            ["last", "lost"].map(|name| workdir.run(&format!("render {name}.json -o {format}")).exits(3).stdout);
        assert!(whole.contains("could not be delivered") && !claims_a_failed_read(&whole), "{whole}");
        assert!(claims_a_failed_read(&partial), "{partial}");
    }
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_file() {
    let (workdir, [flag, variable, file]) = (with_dump(&["shop/pinned"]), [(); 3].map(|()| Webhook::working()));
    workdir.write("audit.toml", format!("notify = '{}'\nfail-on = 'low'", file.url));
    let posts = |url: &str, flags: &str| {
        run(&workdir, url, &format!("scan dump --config audit.toml {flags}")).exits(1);
        [&flag, &variable, &file].map(|webhook| webhook.take().len())
    };
    assert_eq!(posts(&variable.url, &format!("--notify {}", flag.url)), [1, 0, 0]);
    assert_eq!(posts(&variable.url, ""), [0, 1, 0]);
    assert_eq!(posts("", ""), [0, 0, 1]);
    assert_eq!(posts(&variable.url, "--notify="), [0, 0, 0]);
    assert_eq!(posts(&variable.url, "--object deploy/pinned"), [0, 0, 0]);

    assert_refused(run(&workdir, &variable.url, "scan dump"), "needs --fail-on");
    run(&workdir, &variable.url, "what-if --from missing --fail-on low cordon a").exits(2);
    run(&workdir, &variable.url, "scan --help").exits(0);
    assert!(variable.take().is_empty());
}

#[test]
fn the_url_is_not_shown_wherever_it_is_put() {
    let (workdir, webhook) = (with_dump(&["shop/pinned"]), Webhook::working());
    let url = &webhook.url;
    let all =
        ["csv", "html", "json", "md", "jira", "xml", "prom", "sarif"].map(|end| format!("--report r.{end}")).join(" ");
    for flag in [format!("--notify {url}"), format!("--notify={url}")] {
        let table = run(&workdir, "", &format!("scan dump {flag} --fail-on low {all}")).exits(1).stdout;
        assert!(table.contains("cluster-audit scan dump --finding"), "{table}");
    }
    for line in [
        format!("scan dump --fail-on {url}"),
        format!("scan dump --notify= {url} --fail-on low"),
        format!("scan dump --notify {url} --notify {url}"),
        format!("scan dump --fail-on low --notify hooks/{TOKEN}"),
        format!("scan dump --fail-on low --notify {}", url.replace("//", &format!("//me:{TOKEN}@"))),
        format!("uids dump --notify={url}"),
        format!("--notify {url} scan"),
        url.clone(),
        format!("scan dump --fail-on low -notify={url}"),
        format!("scan dump --fail-on low notify={url}"),
        format!("scan dump --fail-on low —notify={url}"),
        format!("scan dump --fail-on low -- --notify={url}"),
        format!("scan dump -n {url}"),
        format!("scan dump --report {url}"),
        format!("scan dump --baseline {url}"),
        format!("scan dump --config {url}"),
        format!("scan missing --fail-on low --notify {url} --cluster-name {url}"),
    ] {
        run(&workdir, "", &line).exits(2);
    }
    for config in ["notify = URL", "notify = 'URL", "[severity]\nnotify = 'URL'", "redact = 'URL'", "'URL' = 1"] {
        run(workdir.write("audit.toml", config.replace("URL", url)), "", "scan dump --config audit.toml").exits(2);
    }
    for config in ["baseline = 'URL'", "policy = ['URL']"] {
        let workdir = workdir.write("audit.toml", config.replace("URL", url));
        run(workdir, url, "scan dump --config audit.toml --fail-on low").exits(2);
    }
    assert!(webhook.take().iter().all(|text| !text.contains(TOKEN)));
}

#[test]
fn redaction_covers_summaries_and_errors() {
    let (workdir, webhook) = (with_dump(&["acme/pinned"]), Webhook::working());
    workdir.write("audit.toml", "redact = true").write("typo.toml", "redact = yes\ncheck = 'acme'");
    for (flags, code) in [
        ("--redact --report acme.json", 1),
        ("--redact acme-lost", 3),
        ("--redact -n acmee", 2),
        ("--redact --acme", 2),
        ("--config audit.toml -n acmee", 2),
        ("--config typo.toml", 2),
    ] {
        workdir.write("acme-lost", "");
        run(&workdir, &webhook.url, &format!("scan dump --cluster-name acme --fail-on low {flags}")).exits(code);
        let text = webhook.take_one();
        assert!(!text.contains("acme") && !text.contains("worker-1"), "{text}");
    }
}

#[test]
fn it_tries_again_only_where_that_can_help() {
    let workdir = with_dump(&["shop/pinned"]);
    for (statuses, code) in [(&[0, 429, 200][..], 1), (&[500, 502, 503], 3), (&[401], 3), (&[307], 3)] {
        let webhook = Webhook::answering(move |turn| statuses.get(turn).copied().unwrap_or(200));
        let stderr = run(&workdir, &webhook.url, "scan dump --fail-on low").exits(code).stderr;
        assert_eq!(webhook.take().len(), statuses.len());
        assert_eq!(stderr.contains(&format!("the webhook answered {}", statuses.last().unwrap())), code == 3);
    }
    let closed = ClosedPort::reserve();
    let url = format!("{}/{TOKEN}", closed.url().replace("https", "http"));
    assert!(run(&workdir, &url, "scan dump --fail-on low").exits(3).stderr.contains("no connection could be made"));
    assert_refused(run(&workdir, &Webhook::answering(|_| 404).url, "scan missing --fail-on low"), "answered 404");
}

#[test]
fn what_was_not_delivered_stays_new_and_the_rest_stays_known() {
    let (workdir, working, broken) = (with_dump(&["shop/pinned-a"]), Webhook::working(), Webhook::answering(|_| 404));
    let nightly = format!("{NIGHTLY} -o json --report r.prom");
    run(&workdir, &working.url, &nightly).exits(1);
    workdir.write("dump", cluster("a", 2, &["shop/pinned-a", "shop/pinned-b"]));
    for _ in 0..2 {
        let printed = run(&workdir, &broken.url, &nightly).exits(3).report();
        assert_eq!(printed, serde_json::from_slice::<Value>(&workdir.bytes("last.json")).unwrap());
        assert_eq!(printed["complete"], false);
        assert!(
            String::from_utf8_lossy(&workdir.bytes("r.prom")).contains("cluster_audit_complete{cluster=\"prod\"} 0")
        );
    }
    let redacted = workdir.run("render last.json --redact -o json").exits(3).stdout;
    assert!(redacted.contains("could not be delivered") && !redacted.contains("worker-1"), "{redacted}");
    let report = run(&workdir, &working.url, &nightly).exits(1).report();
    assert_eq!(listed(&report, "findings", &["change"]), ["pinned-a unchanged", "pinned-b new"]);

    workdir.write("audit.toml", "[severity]\nnode-pinned = 'high'");
    for (webhook, code) in [(&broken, 3), (&working, 1), (&broken, 0)] {
        run(&workdir, &webhook.url, &format!("{nightly} --config audit.toml")).exits(code);
    }
    assert!(working.take()[2].contains(" | worse: Deployment shop/pinned-a, shop/pinned-b | "));
}

#[test]
fn a_report_that_was_announced_and_then_not_written_is_taken_back() {
    let workdir = with_dump(&["shop/pinned"]);
    let report = workdir.path("last.json");
    let webhook = Webhook::answering(move |_| {
        fs::create_dir_all(&report).unwrap();
        200
    });
    run(&workdir, &webhook.url, NIGHTLY).exits(2);
    let [summary, correction] = webhook.take().try_into().unwrap();
    assert!(summary.contains("last.json") && correction.contains("announced could not be written"), "{correction}");
}

#[cfg(unix)]
#[test]
fn a_signal_during_delivery_leaves_no_file() {
    let (workdir, (arrived, arrival)) = (with_dump(&["shop/pinned"]), std::sync::mpsc::channel());
    let webhook = Webhook::answering(move |_| {
        arrived.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    let mut scan = workdir.command(&format!("{NIGHTLY} --notify {}", webhook.url)).spawn().unwrap();
    arrival.recv_timeout(std::time::Duration::from_mins(1)).unwrap();
    assert_eq!(workdir.files().len(), 2);
    std::process::Command::new("sh").args(["-c", &format!("kill {}", scan.id())]).status().unwrap();
    assert_eq!((scan.wait().unwrap().code(), workdir.files()), (Some(143), vec!["dump".to_owned()]));
}

//! Sequences of nights: each fault alarms once, and nothing else does.

use std::collections::BTreeSet;

use fastrand::Rng;
use testbed::Run;

use crate::shop::Shop;
use crate::workdir::{Workdir, assert_refused, listed};

fn night(workdir: &Workdir, shop: &Shop, flags: &str) -> Run {
    let nightly = "-o json --cluster-name c --baseline last.json --report last.json --fail-on low";
    workdir.write("dump.json", shop.json()).run_with_key(&format!("scan dump.json {nightly} {flags}"), "key")
}

/// Each fault, and the check that reports it.
const FAULTS: [(&str, &str); 5] = [
    ("dead", "node-not-ready"),
    ("gpu", "daemonset-untolerated"),
    ("pci", "daemonset-untolerated"),
    ("legacy", "ingress-backend-missing"),
    ("checkout", "ingress-backend-missing"),
];

#[test]
fn every_fault_alarms_on_the_first_complete_night_that_sees_it_and_not_again() {
    for seed in 0..12 {
        let (mut random, workdir) = (Rng::with_seed(seed), Workdir::new());
        let (mut present, mut reported, mut history) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        workdir.write("lost.json", "");
        for day in 1..=16 {
            for fault in FAULTS.into_iter().filter(|_| random.u8(..4) == 0) {
                _ = present.remove(&fault) || present.insert(fault);
            }
            let (mut shop, mut services) = (Shop::on(day), vec!["web"]);
            for (fault, check) in &present {
                match *check {
                    "node-not-ready" => _ = shop.dead_node(),
                    "daemonset-untolerated" => _ = shop.tainted_node(fault),
                    _ => services.push(fault),
                }
            }
            let [waived, skipped] = [(); 2].map(|()| FAULTS.get(random.usize(..16)).map(|(_, check)| *check));
            let (is_expired, is_complete) = (random.u8(..3) == 0, random.u8(..4) > 0);
            let year = if is_expired { 2020 } else { 2999 };
            let config =
                waived.map(|check| format!("[[waiver]]\ncheck = '{check}'\nreason = 'x'\nexpires = {year}-01-01"));
            workdir.write("audit.toml", config.unwrap_or_default());
            let mut flags = vec!["--config audit.toml", if seed % 3 == 0 { "--redact" } else { "" }];
            flags.extend((!is_complete).then_some("lost.json"));
            flags.extend(skipped.into_iter().flat_map(|check| ["--skip-check", check]));

            let is_seen = |(_, check): &(&str, &str)| skipped != Some(check);
            let is_waived = |(_, check): &(&str, &str)| waived == Some(check) && !is_expired;
            let open: BTreeSet<_> =
                present.iter().copied().filter(|fault| is_seen(fault) && !is_waived(fault)).collect();
            let expected = if is_complete { i32::from(!open.is_subset(&reported)) } else { 3 };
            // A finding that is seen to be waived has to alarm again later, also after an incomplete night.
            let has_finding = |(_, check): &(&str, &str)| present.iter().any(|(_, other)| other == check);
            reported.retain(|fault| !is_seen(fault) || !(is_complete || (is_waived(fault) && has_finding(fault))));
            reported.extend(open.into_iter().filter(|_| is_complete));

            history.push(format!("{present:?} {flags:?} waived: {waived:?} until {year}"));
            let run = night(&workdir, shop.route_to(&services), &flags.join(" "));
            assert_eq!(run.code, expected, "seed {seed}: {history:#?} {}", run.stderr);
        }
    }
}

#[test]
fn a_young_fault_is_pending_and_alarms_once_it_has_lasted() {
    let workdir = Workdir::new();
    let first = night(&workdir, Shop::on(1).dying_node(), "").exits(0).report();
    assert_eq!(listed(&first, "pending", &["check"]), ["b node-not-ready"]);
    assert!(workdir.run("scan dump.json -o csv").stderr.contains("Pending: 1 recent fault"));
    workdir.run("scan dump.json --grace 0s --fail-on high").exits(1);
    night(&workdir, Shop::on(2).dead_node(), "").exits(1);
    // Flapping makes it look young again.
    assert!(listed(&night(&workdir, Shop::on(3).dying_node(), "").exits(0).report(), "resolved", &[]).is_empty());
    night(&workdir, Shop::on(4).dead_node(), "").exits(0);
}

#[test]
fn an_older_dump_is_refused_and_one_of_unknown_age_is_not() {
    let workdir = Workdir::new();
    night(&workdir, Shop::on(9).dead_node(), "").exits(1);
    assert_refused(night(&workdir, &Shop::on(8), ""), "newer than the input");
    night(&workdir, Shop::on(9).dead_node(), "").exits(0);
    night(&workdir, Shop::on(8).keep(|item| item["kind"] != "Node"), "").exits(0);
    night(&workdir, &Shop::on(8), "").exits(2);
}

#[test]
fn a_changed_flag_resolves_nothing() {
    let workdir = Workdir::new();
    let mut shop = Shop::on(1);
    shop.tainted_node("gpu").get("DaemonSet", "agent")["spec"] =
        serde_json::json!({"template": {"spec": {"nodeSelector": {"rack": "1"}}}});
    night(&workdir, &shop, "--forbid-node-label rack").exits(1);
    for _ in 0..2 {
        let report = night(&workdir, &shop, "--ignore-taint gpu").report();
        let unverified = listed(&report, "unverified", &["check"]);
        assert!(
            ["agent node-selector-forbidden", "agent daemonset-untolerated"]
                .iter()
                .all(|row| unverified.contains(&(*row).to_owned())),
            "{unverified:?}"
        );
        assert!(listed(&report, "resolved", &[]).is_empty());
    }
    night(&workdir, &shop, "--forbid-node-label rack").exits(0);
}

#[test]
fn in_a_merge_a_later_scan_erases_only_what_it_looked_for() {
    let workdir = Workdir::new();
    let only_nodes = Shop::on(5).keep(|item| item["metadata"]["namespace"] == "").json();
    for (name, dump) in [("early", Shop::on(1).dead_node().route_to(&["legacy"]).json()), ("late", only_nodes)] {
        workdir.write("dump.json", dump).run(&format!("scan dump.json --cluster-name c --report {name}.json")).exits(0);
    }
    let run = workdir.run("render late.json early.json -o json").exits(0);
    assert_eq!(run.rows(), ["ingress-backend-missing Ingress shop/web"]);
    assert_eq!(run.status("ingress-backend-missing").0, "failed");
    assert!(workdir.run("render early.json late.json").stdout.contains("4 days older"));
    workdir.run("scan dump.json --cluster-name other --report other.json").exits(0);
    assert!(workdir.run("render early.json other.json").stdout.contains("c: Its report is 4 days older"));
}

#[test]
fn another_reason_for_a_failed_pull_alarms_and_a_forgotten_one_does_not() {
    let workdir = Workdir::new();
    for (answer, code) in [("", 1), (": not found", 0), ("", 0), (": 401 Unauthorized", 1), ("", 0)] {
        let mut shop = Shop::on(1);
        let pod = shop.get("Pod", "web");
        pod["spec"]["containers"][0]["image"] = "app:1".into();
        let waiting = serde_json::json!({"reason": "ImagePullBackOff", "message": format!("Back-off pulling image \"app:1\"{answer}")});
        pod["status"] = serde_json::json!({"phase": "Pending", "containerStatuses": [{"name": "main", "state": {"waiting": waiting}}]});
        assert_eq!(night(&workdir, &shop, "--check pod-image-pull").code, code, "{answer}");
    }
}

#[test]
fn a_cluster_that_takes_anothers_place_in_a_fleet_is_not_taken_for_it() {
    let workdir = Workdir::new();
    workdir.write("dump.json", Shop::on(1).keep(|item| item["kind"] != "Namespace").json()).write("fleet.json", "");
    for name in ["alpha", "beta", "gamma"] {
        workdir.run(&format!("scan dump.json --cluster-name {name} --report {name}.json")).exits(0);
    }
    let merge = |more| {
        workdir
            .run_with_key(&format!("render {more} beta.json --redact --baseline fleet.json --report fleet.json"), "key")
            .code
    };
    assert_eq!(["alpha.json", "gamma.json", "gamma.json --retire-cluster alpha"].map(merge), [0, 3, 0]);
}

/// Takes from the baseline what the first release did not record.
fn as_of_the_first_release(workdir: &Workdir) {
    fn strip(value: &mut serde_json::Value) {
        if let Some(fields) = value.as_object_mut() {
            let added = ["faults", "flags", "clusterText", "names", "nameIsStable"];
            fields.retain(|key, value| !added.contains(&key.as_str()) && (key != "namespaces" || !value.is_array()));
            fields.values_mut().for_each(strip);
        }
        value.as_array_mut().into_iter().flatten().for_each(strip);
    }
    let mut report = serde_json::from_slice(&workdir.bytes("last.json")).unwrap();
    strip(&mut report);
    workdir.write("last.json", report.to_string());
}

#[test]
fn a_further_fault_alarms_against_a_baseline_of_the_first_release() {
    for (taints, services, code) in
        [(&["gpu"][..], &["legacy"][..], 0), (&["gpu", "pci"], &["legacy"], 1), (&["gpu"], &["legacy", "old"], 1)]
    {
        let (workdir, mut shop) = (Workdir::new(), Shop::on(2));
        night(&workdir, Shop::on(1).tainted_node("gpu").route_to(&["legacy"]), "").exits(1);
        as_of_the_first_release(&workdir);
        for taint in taints {
            shop.tainted_node(taint);
        }
        night(workdir.write("lost.json", ""), shop.route_to(services), "lost.json").exits(3);
        night(&workdir, &shop, "").exits(code);
    }
}

#[test]
fn a_finding_of_the_first_release_is_resolved_unless_a_flag_can_explain_that_it_is_gone() {
    let (workdir, mut shop) = (Workdir::new(), Shop::on(1));
    shop.tainted_node("gpu").get("DaemonSet", "agent")["spec"] =
        serde_json::json!({"template": {"spec": {"nodeSelector": {"rack": "1"}}}});
    night(&workdir, &shop, "--forbid-node-label rack").exits(1);
    as_of_the_first_release(&workdir);
    for _ in 0..2 {
        let report = night(&workdir, &shop, "--ignore-taint gpu").report();
        assert_eq!(["resolved", "unverified"].map(|list| listed(&report, list, &[]).len()), [0, 2], "{report}");
    }
    let report = night(&workdir, &Shop::on(2), "--forbid-node-label rack").report();
    assert_eq!(["resolved", "unverified"].map(|list| listed(&report, list, &[]).len()), [2, 0]);
}

#[test]
fn many_warnings_do_not_crowd_out_the_pending_faults() {
    let workdir = Workdir::new();
    workdir.write("dump.json", Shop::on(1).dying_node().json());
    for number in 0..7 {
        workdir.write(&format!("{number}.yaml"), "{apiVersion: apps/v1, kind: deployment, metadata: {name: a}}");
    }
    let told = workdir.run("scan . -o csv").stderr;
    assert!(told.contains("and 2 more") && told.contains("Pending: 1 recent fault"), "{told}");
}

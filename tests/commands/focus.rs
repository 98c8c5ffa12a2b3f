//! `--object` and `--finding`, and the commands that the table offers.

use itertools::Itertools;
use serde_json::Value;

use crate::workdir::{Workdir, assert_refused, cluster, listed};

const OUTAGE: [&str; 5] = [
    "ingress-backend-missing",
    "node-not-ready",
    "pod-stuck-terminating",
    "service-no-endpoints",
    "workload-unavailable",
];

fn checks(line: &str) -> Vec<String> {
    let rows = Workdir::new().run(&format!("{line} -o json")).exits(0).rows();
    rows.iter().map(|row| row.split(' ').next().unwrap().to_owned()).collect()
}

fn demo_finding(check: &str) -> Value {
    let report = Workdir::new().run("scan DEMO -o json").report();
    report["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == check).unwrap().clone()
}

/// Each without the program's name.
fn offered(table: &str) -> Vec<&str> {
    table.lines().filter_map(|line| line.strip_prefix("  cluster-audit ")).collect()
}

/// The id stands under the severity.
fn row_ids(table: &str) -> Vec<&str> {
    let is_id = |word: &&str| word.chars().all(|each| each.is_ascii_hexdigit());
    table.lines().filter_map(|line| line.get(..8).filter(is_id)).collect()
}

#[test]
fn a_cause_comes_with_its_symptoms_and_a_symptom_with_its_causes_only() {
    for object in ["node/edge-1", "no/edge-1 -n shop", "Nodes/edge-1"] {
        assert_eq!(checks(&format!("scan DEMO --object {object}")), OUTAGE);
    }
    let workload = demo_finding("service-no-endpoints");
    let (id, name) = (workload["id"].as_str().unwrap(), workload["subject"]["name"].as_str().unwrap());
    let by_id = checks(&format!("scan DEMO --finding {}", id[..5].to_uppercase()));
    assert!(by_id.contains(&"node-not-ready".into()) && !by_id.contains(&"pod-stuck-terminating".into()), "{by_id:?}");
    // The node is in no namespace, and is the cause all the same.
    for object in [format!("svc/{name} -n storefront"), format!("svc/storefront/{name}")] {
        assert_eq!(checks(&format!("scan DEMO --object {object}")), by_id);
    }
}

#[test]
fn a_namespace_tells_objects_of_one_name_apart_and_a_pod_stands_for_its_workload() {
    let name = "deploy/azure-disk-csi-driver-operator";
    assert_eq!(checks(&format!("scan DEMO --object {name}")), ["uid-duplicate"; 2]);
    assert_eq!(checks(&format!("scan DEMO --object {name} -n clusters-cedar")), ["uid-duplicate"]);
    assert_eq!(checks("scan DEMO --object po/mailer-0"), checks("scan DEMO --object sts/mailer"));
    assert_eq!(checks("scan DEMO --object rs/azure-disk-csi-driver-operator-8c5f9"), ["uid-duplicate"]);
    assert_eq!(checks("scan DEMO --object sts/cart"), OUTAGE);
    assert!(checks("scan DEMO --object node/worker-1").contains(&"node-pinned".into()), "it has no finding of its own");
    assert_eq!(checks("scan DEMO --object ns/tenant-a"), checks("scan DEMO -n tenant-a"));
}

#[test]
fn the_ids_of_the_rows_choose_every_finding_once() {
    let workdir = Workdir::new();
    let all = workdir.run("scan DEMO -o json --report all.json").rows();
    let table = workdir.run("render all.json").stdout;
    let of_row = |id| workdir.run(&format!("render all.json --finding {id} -o json")).exits(0).rows();
    assert_eq!(row_ids(&table).into_iter().flat_map(of_row).sorted().collect_vec(), all);
}

#[test]
fn the_offered_commands_explain_a_row_and_give_its_ticket_with_the_symptoms_of_other_checks() {
    let workdir = Workdir::new();
    let table = workdir.run("scan DEMO --report a.html").stdout;
    let explained = workdir.run(offered(&table)[0]).exits(0).stdout;
    assert_eq!((explained.matches("  Problem").count(), row_ids(&explained)), (2, row_ids(&table)[..1].to_vec()));
    assert_eq!(workdir.run(offered(&explained)[0]).stdout, workdir.run(offered(&table)[1]).stdout);

    let table = workdir.run("scan DEMO --check node-not-ready").stdout;
    let ticket = workdir.run(offered(&table)[0]).exits(0);
    assert!(ticket.stdout.starts_with("h1. ") && ticket.stderr.is_empty(), "{ticket:?}");
    assert!(OUTAGE.iter().all(|check| ticket.stdout.contains(check)), "{ticket:?}");
    assert!(workdir.run("scan DEMO --check node-not-ready -o jira").stderr.contains("--finding ID"));
}

#[test]
fn after_a_night_that_replaced_its_baseline_the_offered_ticket_still_says_what_is_new() {
    let workdir = Workdir::new();
    let table = workdir.run("scan DEMO --baseline last.json --report last.json").stdout;
    assert!(workdir.run(offered(&table)[1]).exits(0).stdout.contains("Since the baseline: new."), "{table}");
}

#[test]
fn no_format_passes_a_check_whose_findings_were_not_chosen() {
    let run = |format: &str| Workdir::new().run(&format!("scan DEMO --object no/edge-1 -o {format}")).exits(0);
    for format in ["table", "html", "markdown", "csv", "prometheus", "sarif"] {
        let run = run(format);
        assert!((run.stdout + &run.stderr).contains("32 other findings"), "{format}");
    }
    assert!(!run("prometheus").stdout.contains("pod-crashloop"));
    let junit = run("junit").stdout;
    assert!(
        junit.split("<testcase").any(|case| case.contains("\"pod-crashloop") && case.contains("<skipped")),
        "{junit}"
    );
}

#[test]
fn a_waived_finding_that_is_chosen_gets_a_whole_ticket() {
    let workdir = Workdir::new();
    workdir.write("a.toml", "[[waiver]]\nname = 'database'\nreason = 'It has a local disk.'");
    let ticket = workdir.run("scan DEMO --config a.toml --object sts/database -o markdown").exits(0).stdout;
    assert!(ticket.contains("Suggested fix") && ticket.contains("It has a local disk."), "{ticket}");
    workdir.write("b.toml", "[[waiver]]\ncheck = 'node-not-ready'\nreason = 'It is being replaced.'");
    let ticket = workdir.run("scan DEMO --config b.toml --object no/edge-1 -o markdown").exits(0).stdout;
    assert!(ticket.lines().next().unwrap().contains("Node edge-1") && ticket.contains("## Symptoms"), "{ticket}");
}

#[test]
fn what_if_offers_a_command_that_works_too() {
    let workdir = Workdir::new();
    let table = workdir.run("what-if --from DEMO drain worker-2").stdout;
    let ticket = workdir.run(offered(&table).last().unwrap()).exits(0).stdout;
    assert!(ticket.contains("This is a prediction") && !ticket.contains("Audit of"), "{ticket}");
}

#[test]
fn a_mistake_is_never_taken_for_a_healthy_object() {
    let workdir = Workdir::new();
    workdir.write("a.json", cluster("u", 1, &["shop/pinned", "shop/checkout"]));
    assert_refused(workdir.run("scan a.json --object deploy/chekout"), "did you mean `checkout`?");
    assert_refused(workdir.run("scan a.json --object deploy/checkout -n kube-system"), "no Deployment");
    assert_refused(workdir.run("scan a.json --object deploy/pinned --exclude-namespace shop"), "no Deployment");
    assert_refused(workdir.run("scan a.json --object dploy/checkout"), "kind `dploy`");
    assert_refused(workdir.run("scan DEMO --object ns/tenant-a -n shop"), "no Namespace");
    assert_refused(workdir.run("scan a.json --object checkout"), "KIND/NAME");
    assert_refused(workdir.run("scan a.json --finding node-pinned"), "--check");
    assert_refused(workdir.run("scan a.json --finding 0123456789"), "no finding has the id");
    assert_refused(workdir.run("scan DEMO --finding 0,1,2,3,4,5,6,7"), "several ids");
    let healthy = workdir.run("scan a.json --object deploy/checkout --fail-on low").exits(0).stdout;
    assert!(healthy.contains("No findings for what was chosen") && healthy.contains("1 other finding"), "{healthy}");
    workdir.run("scan a.json --object deploy/pinned --fail-on low").exits(1);
    workdir.run("scan a.json --report all.json").exits(0);
    let doubtful = workdir.run("render all.json --object deploy/chekout").exits(0).stdout;
    assert!(doubtful.contains("about deploy/chekout") && !doubtful.contains("No findings"), "{doubtful}");
}

#[test]
fn a_few_chosen_findings_never_take_the_place_of_a_whole_report() {
    let workdir = Workdir::new();
    workdir.write("nightly.toml", "baseline = 'last.json'\nreport = 'last.json'");
    workdir.run("scan DEMO --config nightly.toml").exits(0);
    let whole = workdir.bytes("last.json");
    workdir.run("scan DEMO --config nightly.toml --object no/edge-1 --report few.json").exits(0);
    assert_refused(
        workdir.run("scan DEMO --object no/edge-1 --baseline last.json --report last.json"),
        "would be lost",
    );
    assert_refused(workdir.run("render last.json --object no/edge-1 --report last.json"), "would be lost");
    assert_refused(
        workdir.run("scan DEMO --config nightly.toml --object no/edge-1 --report last.json"),
        "would be lost",
    );
    assert_eq!(workdir.bytes("last.json"), whole);
    assert_refused(workdir.run("scan DEMO --baseline few.json"), "--object or --finding");
    assert_refused(workdir.run("render last.json few.json"), "cannot be merged");
    assert_refused(workdir.write("a.toml", "object = 'no/a'").run("scan DEMO --config a.toml"), "command line");
}

#[test]
fn only_a_typed_minimum_severity_hides_what_is_chosen() {
    let workdir = Workdir::new();
    workdir.write("a.toml", "min-severity = 'critical'");
    let rows = |line| workdir.run(&format!("{line} --object deploy/cache -o json")).exits(0).rows();
    assert!(!rows("scan DEMO --config a.toml").is_empty());
    assert!(!rows("what-if --from DEMO drain worker-2 --config a.toml").is_empty());
    assert!(rows("scan DEMO --min-severity critical").is_empty());
}

#[test]
fn a_baseline_says_what_became_of_the_chosen_object_and_of_no_other() {
    let workdir = Workdir::new();
    workdir.write("a.json", cluster("u", 1, &["shop/pinned-a", "shop/pinned-b"]));
    workdir.write("b.json", cluster("u", 2, &["shop/pinned-c"])).run("scan a.json --report last.json").exits(0);
    let report = workdir.run("scan b.json --baseline last.json --object deploy/pinned-a -o json").exits(0).report();
    assert_eq!([listed(&report, "resolved", &[]), listed(&report, "findings", &[])], [vec!["pinned-a"], vec![]]);
}

#[test]
fn a_redacted_report_takes_real_names_and_either_id_and_repeats_no_path() {
    let workdir = Workdir::new();
    let table = workdir.run_with_key("scan DEMO --redact --check node-not-ready", "a key that is long enough").stdout;
    assert!(offered(&table).is_empty() && !table.contains("samples"), "{table}");
    assert!(!workdir.run("scan DEMO --redact").stdout.contains("--finding"), "without a key, no id lasts");
    let real_id = demo_finding("node-not-ready")["id"].as_str().unwrap().to_owned();
    for choice in
        ["--object no/edge-1".to_owned(), format!("--finding {real_id}"), format!("--finding {}", row_ids(&table)[0])]
    {
        let run = workdir.run_with_key(&format!("scan DEMO --redact {choice} -o json"), "a key that is long enough");
        assert!(run.rows().len() == OUTAGE.len() && !run.stdout.contains("edge-1"), "{run:?}");
    }
}

#[test]
fn the_footer_names_the_kinds_that_the_input_lacks() {
    let footer = |line: &str| Workdir::new().run(line).stdout.split_whitespace().join(" ");
    let all = footer("scan DEMO");
    assert!(all.contains("Not in this input, and so not examined: PersistentVolumeClaims, Jobs,"), "{all}");
    assert!(!footer("scan DEMO --check node-not-ready").contains("not examined"));
}

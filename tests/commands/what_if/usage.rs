//! Arguments, exit codes, formats and redaction.

use fastrand::Rng;

use super::cluster::{Answer, Cluster};
use super::{APART, cpus};
use crate::workdir::{Workdir, assert_refused, without_commands};

fn shop() -> Cluster {
    Cluster::new()
        .deployment("web", "abc", APART)
        .edit("a", "spec: {taints: [{key: old, value: '1', effect: PreferNoSchedule}]}")
}

#[test]
fn what_kubectl_would_refuse_is_exit_2() {
    for (change, words) in [
        ("drain z", "Node z was not found"),
        ("drain -l zone=z", "no nodes match"),
        ("drain", "say which objects"),
        ("drain a -l zone=a", "does not go together"),
        ("cordon deploy/web", "only nodes"),
        ("taint nodes a disks=local", "needs an effect"),
        ("taint nodes a disks:Noschedule", "needs an effect"),
        ("taint nodes a old=2:PreferNoSchedule", "--overwrite"),
        ("taint nodes a new-", "no such taint"),
        ("taint nodes a", "name a change"),
        ("label node a zone=b", "--overwrite"),
        ("label node a zone/=b", "not a valid key"),
        ("label ns shop pod-security.kubernetes.io/enforce=strict", "baseline or restricted"),
        ("delete ns kube-system", "refuses"),
        ("delete secret web", "not a kind that cluster-audit reads"),
        ("delete sa default", "did you mean `-n kube-system`"),
        ("apply -f missing.yaml", "missing.yaml"),
        ("apply -k overlay", "kubectl kustomize overlay"),
        ("apply -n other -f dump.json", "another namespace"),
        ("--baseline dump.json drain a", "no --baseline"),
    ] {
        assert_refused(shop().run(change), words);
    }
}

#[test]
fn input_that_cannot_tell_is_exit_3() {
    for (cluster, words) in [
        (shop().without("Node"), "no nodes"),
        (shop().without("Pod"), "no pods"),
        (shop().pod("stray", "unlisted", ""), "no nodes, or only some"),
    ] {
        let run = cluster.run("cordon a").exits(3);
        assert!(run.stderr.contains(words) && run.stdout.contains("The answer is incomplete."), "{run:?}");
    }
    assert!(shop().run("delete priorityclass high").exits(3).stderr.contains("was not read"));
    let dir = Workdir::new();
    dir.write("old.snapshot", include_bytes!("../../files/every-field-1.snapshot"));
    assert!(dir.run("what-if --from old.snapshot drain --all").exits(3).stderr.contains("did not save"));
}

#[test]
fn every_format_has_the_answer_and_a_snapshot_gives_the_same() {
    let dir = shop().saved();
    dir.run("snapshot saved.snapshot dump.json").exits(0);
    for format in ["table", "json", "html", "markdown", "jira", "junit", "csv", "prometheus", "sarif"] {
        let run = dir.run(&format!("what-if --from saved.snapshot drain a --fail-on high -o {format}")).exits(1);
        assert!((run.stdout + &run.stderr).contains("Draining node a evicts 1 pod"), "{format}");
    }
    let table = dir.run("what-if --from dump.json --report a.json --report a.md drain a").exits(0).stdout;
    assert!(
        table.starts_with("Draining node a evicts 1 pod: 1 finds no node.\nIt would cause 1 finding at once.\n"),
        "{table}"
    );
    assert_eq!(without_commands(&dir.run("render a.json").exits(0).stdout), without_commands(&table));
    dir.run("what-if --from dump.json --report a.md drain a").exits(0);
}

#[test]
fn a_prediction_never_takes_the_place_of_a_scan() {
    let dir = shop().saved();
    dir.write("audit.toml", "report = ['last.json']\nbaseline = 'last.json'");
    dir.run("scan dump.json --config audit.toml").exits(0);
    let nightly = dir.bytes("last.json");
    dir.run("what-if --config audit.toml --from dump.json drain a").exits(0);
    assert_eq!(dir.bytes("last.json"), nightly);
    dir.run("what-if --from dump.json --report drain.json drain a").exits(0);
    assert_refused(dir.run("scan dump.json --baseline drain.json"), "report of what-if");
    assert_refused(dir.run("render last.json drain.json"), "cannot be merged");
    assert_refused(dir.run("scan dump.json --check pod-will-be-lost"), "runs in a scan");
}

#[test]
fn redaction_covers_the_answer() {
    let cluster = shop().pod("debug", "a", "").deployment("mail", "a", "").budget("web", "maxUnavailable: 0");
    let dir = cluster.saved();
    dir.write(
        "dump.json",
        String::from_utf8(dir.bytes("dump.json"))
            .unwrap()
            .replace(r#""a""#, r#""acme-1""#)
            .replace("shop", "acme-shop"),
    );
    assert!(dir.run("what-if --from dump.json --report plain.json drain acme-1").exits(0).stdout.contains("acme"));
    for line in ["what-if --from dump.json --redact -o json drain acme-1", "render plain.json --redact -o json"] {
        let report = dir.run(line).exits(0).stdout;
        assert!(report.contains("would hang on") && !report.contains("acme"), "{report}");
    }
}

#[test]
fn every_pod_of_a_drained_node_is_accounted_for_and_no_node_is_overfilled() {
    for seed in 0..12 {
        let (random, mut cluster, mut used) = (&mut Rng::with_seed(seed), Cluster::new(), [0_usize; 3]);
        for number in 0..5 {
            let mut nodes = String::new();
            for home in (0..3).filter(|_| random.u8(..3) > 0).collect::<Vec<_>>() {
                if used[home] < 4 {
                    used[home] += 1;
                    nodes.push(['a', 'b', 'c'][home]);
                }
            }
            cluster = cluster.deployment(&format!("app{number}"), &nodes, &cpus(1));
        }
        let Answer(report) = cluster.what_if("drain a");
        let (pods, placed) = (&report["clusters"][0]["whatIf"]["pods"], used[0].min(8 - used[1] - used[2]));
        assert!(pods["placed"] == placed && pods["pending"] == used[0] - placed, "seed {seed}: {used:?} {pods}");
        assert_eq!(report["findings"].as_array().unwrap().len(), used[0] - placed, "seed {seed}");
    }
}

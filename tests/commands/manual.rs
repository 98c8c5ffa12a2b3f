//! What derives from the checks' declarations and the report's types.

use std::path::Path;

use itertools::Itertools;
use testbed::assert_current;

use crate::workdir::{Workdir, assert_refused};

fn docs(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)
}

#[test]
fn the_checks_reference_is_current() {
    assert_current(docs("checks.md"), &Workdir::new().run("checks --manual").exits(0).stdout);
}

#[test]
fn the_published_schema_is_current_and_accepts_reports() {
    let workdir = Workdir::new();
    let schema = workdir.run("schema").exits(0);
    assert_current(docs("report.schema.json"), &schema.stdout);
    let validator = jsonschema::validator_for(&schema.report()).unwrap();
    let mut report =
        workdir.run("scan DEMO -o json --min-severity high --baseline last.json --report last.json").report();
    validator.validate(&report).unwrap();
    validator.validate(&serde_json::from_str(include_str!("report-v1.json")).unwrap()).unwrap();
    report["findings"][0]["severity"] = "dire".into();
    assert!(!validator.is_valid(&report));
}

#[test]
fn every_check_has_its_own_id_and_a_page_that_fits_a_terminal() {
    let workdir = Workdir::new();
    let list = workdir.run("checks").exits(0).stdout;
    let ids = list.lines().map(|line| line.split(' ').next().unwrap()).collect_vec();
    assert!(ids.iter().all_unique() && include_str!("../../README.md").contains(&format!("lists all {}", ids.len())));
    for id in ids {
        let page = workdir.run(&format!("explain {id}")).exits(0).stdout;
        assert!(page.starts_with(id) && page.lines().all(|line| line.chars().count() <= 80), "{page}");
        assert!(page.split("\n\n").skip(1).all(|section| section.trim_end().ends_with('.')), "{page}");
    }
    assert_refused(workdir.run("explain uid"), "no check `uid`");
}

#[test]
fn the_role_grants_only_what_the_chosen_checks_list() {
    let workdir = Workdir::new();
    let (all, volumes) = (workdir.run("rbac").exits(0).stdout, workdir.run("rbac --check pv-*").exits(0).stdout);
    assert!(["secrets", "configmaps", "*", "watch", "create"].iter().all(|word| !all.contains(word)), "{all}");
    assert!(all.contains("\"pods\"") && !volumes.contains("\"pods\"") && volumes.contains("\"persistentvolumes\""));
}

#[test]
fn help_offers_only_what_the_command_accepts() {
    let workdir = Workdir::new();
    let help = |command| workdir.run(&format!("{command} --help")).exits(0).stdout.split_whitespace().join(" ");
    for command in ["uids", "scc"] {
        let help = help(command);
        assert!(help.contains("[possible values: table, csv, html, json]") && !help.contains("sarif"), "{help}");
        assert_refused(workdir.run(&format!("{command} DEMO -o sarif")), "writes only table, csv, html and json");
    }
    for flag in ["--baseline", "--notify"] {
        assert!(help("scan").contains(flag) && !help("what-if").contains(flag), "{flag}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Workdir::new().run(&format!("completions {shell}")).exits(0).stdout.contains("assume-pod-security"));
    }
}

//! The table, as a pipe gets it: 80 columns and no colour.

use serde_json::json;
use testbed::reports::{dead_node, render, report, spread};
use textwrap::core::display_width;

use crate::{assert_says, hostile_reports};

fn rows(table: &str) -> usize {
    table
        .lines()
        .filter(|line| ["critical ", "high ", "medium ", "low "].iter().any(|word| line.starts_with(word)))
        .count()
}

#[test]
fn each_cause_is_one_row_and_the_summary_comes_last() {
    let table = render(&spread(16, 6), "table");
    assert_eq!(rows(&table), 6, "{table}");
    assert_eq!(table.lines().last(), Some("16 findings from 6 causes: 16 high."));
    assert_eq!(rows(&render(&dead_node(), "table")), 1);
}

#[test]
fn it_fits_80_columns() {
    for report in hostile_reports().chain([spread(400, 2)]) {
        let table = render(&report, "table");
        // Only a word that is too long for a line of its own may overflow.
        let is_one_word = |line: &str| {
            let words = line.trim_end_matches('\\').get(10..).unwrap_or(line).split_whitespace();
            words.filter(|word| word.len() > 5).count() <= 1 || line.trim_start().starts_with('\'')
        };
        let may_overflow = |line: &str| is_one_word(line) || line.starts_with("  cluster-audit ");
        assert_eq!(table.lines().find(|line| display_width(line) > 80 && !may_overflow(line)), None);
    }
}

#[test]
fn no_name_or_argument_is_split() {
    let (name, patch) = ("long-name/".repeat(12), format!("'{{\"a b\": \"{}\"}}'", "c, ".repeat(40)));
    let mut report = spread(1, 1);
    report["findings"][0]["cause"] = json!(format!("image {name} cannot be pulled"));
    report["findings"][0]["message"] = json!(format!("It needs {name} today."));
    report["findings"][0]["verify"] = json!(format!("kubectl patch {name} --type=json -p {patch} --dry-run"));
    let table = render(&report, "table");
    assert_eq!((table.matches(&name).count(), table.matches(&patch).count()), (4, 1), "{table}");
}

#[test]
fn the_causes_of_one_check_are_explained_and_those_of_many_point_the_way() {
    let mut report = spread(5, 5);
    let explained = ["The UID of team-4 is 4.", "runAsUser: 1004", "kubectl get deployment/app-4 -n team-4 -o yaml"];
    assert_says(&render(&report, "table"), &explained);
    report["findings"][0]["check"] = json!("uid-root");
    let table = render(&report, "table");
    assert!(table.contains(" --finding ") && !table.contains("kubectl"), "{table}");
}

#[test]
fn checks_that_lack_their_kinds_take_one_sentence_and_those_that_do_not_apply_none() {
    let mut report = report([]);
    let skipped = |id| json!({"id": id, "status": "skipped", "reason": "Its own reason."});
    let ids = ["ingress-backend-missing", "pvc-pending", "clusteroperator-degraded", "uid-missing"];
    report["clusters"][0]["checks"].as_array_mut().unwrap().extend(ids.map(skipped));
    report["clusters"][0]["seenOnlyIn"] = json!({"Ingress": [], "PersistentVolumeClaim": [], "ClusterOperator": []});
    let table = render(&report, "table");
    assert_says(&table, &["Not in this input, and so not examined: PersistentVolumeClaims, Ingresses. No findings."]);
    assert!(!table.contains("own reason"), "{table}");
}

#[test]
fn rows_that_are_left_out_are_counted() {
    assert_says(&render(&spread(1003, 1003), "table"), &["Left out: 3 more causes."]);
}

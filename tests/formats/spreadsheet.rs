//! CSV.

use testbed::reports::{dead_node, incomplete, render};

use crate::hostile_reports;

fn records(text: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect()
}

#[test]
fn each_finding_is_a_row_with_its_own_commands() {
    let report = incomplete(dead_node());
    let text = render(&report, "csv");
    assert_eq!(
        text.lines().next().unwrap(),
        "severity,check,cluster,kind,namespace,name,cause,message,evidence,related,fix,verify,id,caused_by,change,\
         first_seen,scan_complete,path,line"
    );
    let rows = records(&text);
    assert_eq!(rows.len(), 4);
    for (row, finding) in rows.iter().zip(report["findings"].as_array().unwrap()) {
        assert_eq!([&row[10], &row[11]], [&finding["fix"], &finding["verify"]]);
        assert_eq!([&row[13], &row[16]], [finding["causedBy"].as_str().unwrap_or_default(), "false"]);
    }
}

#[test]
fn no_cell_is_a_formula_even_where_semicolons_separate() {
    for report in hostile_reports() {
        let rows = records(&render(&report, "csv"));
        assert_eq!(rows.len(), report["findings"].as_array().unwrap().len());
        for line in rows.iter().flatten().flat_map(str::lines) {
            assert!(line.trim_start().split(';').all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "{line}");
        }
    }
}

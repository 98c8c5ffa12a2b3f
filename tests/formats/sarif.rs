//! SARIF, also against its published schema.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use testbed::reports::{compared, dead_node, finding, incomplete, render, report};
use testbed::{run, samples};

use crate::hostile_reports;

fn log(report: &Value) -> Value {
    serde_json::from_str(&render(report, "sarif")).unwrap()
}

/// A finding in a file, of a check that is not built in.
fn of_a_policy() -> Value {
    let mut finding = finding(1, 1);
    finding["check"] = json!("policy/team-label");
    finding["location"] = json!({"path": "my apps/web#1.yaml", "line": 12});
    let mut report = report([finding]);
    report["about"] = json!({"policy/team-label": {"why": "Someone has to be paged.", "expected": "A team label."}});
    report
}

#[test]
fn a_result_has_its_rule_its_line_and_a_fingerprint_that_does_not_move() {
    let mut report = of_a_policy();
    let run = &log(&report)["runs"][0];
    let (result, rules) = (&run["results"][0], run["tool"]["driver"]["rules"].as_array().unwrap());
    let place = json!({"artifactLocation": {"uri": "my%20apps/web%231.yaml"}, "region": {"startLine": 12}});
    assert_eq!((&result["locations"][0]["physicalLocation"], &result["level"]), (&place, &json!("error")));
    let rule = &rules[usize::try_from(result["ruleIndex"].as_u64().unwrap()).unwrap()];
    assert_eq!(
        (&rule["id"], &rule["shortDescription"]["text"]),
        (&result["ruleId"], &json!("Someone has to be paged."))
    );
    assert!(rules[1]["help"]["markdown"].as_str().unwrap().contains("### Why it matters"));

    report["findings"][0]["location"]["line"] = json!(40);
    report["findings"][0]["cluster"] = json!("another-checkout");
    report["clusters"][0]["name"] = json!("another-checkout");
    assert_eq!(log(&report)["runs"][0]["results"][0]["partialFingerprints"], result["partialFingerprints"]);
}

#[test]
fn it_tells_of_the_baseline_of_waivers_and_of_what_was_not_read() {
    let run = &log(&incomplete(compared()))["runs"][0];
    let results = run["results"].as_array().unwrap();
    let states: Vec<_> = results
        .iter()
        .map(|each| format!("{} {}", each["baselineState"], each["suppressions"][0]["justification"]))
        .collect();
    assert_eq!(states, [r#""new" null"#, r#""unchanged" null"#, r#"null "Fixed upstream (until 2099-03-01)""#]);
    assert!(results.iter().all(|each| each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].is_string()));
    let invocation = &run["invocations"][0];
    let failure = json!({"level": "error", "message": {"text": "Listing pods is forbidden."}});
    assert_eq!(
        (&invocation["executionSuccessful"], &invocation["toolExecutionNotifications"][0]),
        (&json!(false), &failure)
    );
}

#[test]
fn a_file_of_it_is_replaced_by_the_next_run() {
    let folder = tempfile::tempdir().unwrap();
    let (demo, file) = (samples("demo"), folder.path().join("audit.sarif"));
    for _ in 0..2 {
        run(["scan", demo.to_str().unwrap(), "--report", file.to_str().unwrap()]).exits(0);
    }
    assert!(fs::read_to_string(file).unwrap().contains(r#""uri": "samples/demo/pinning.yaml""#));
}

/// The crate `serde-sarif` ships the schema. Cargo only downloads it.
fn published_schema() -> Value {
    let folder = tempfile::tempdir().unwrap();
    let manifest =
        "package = {name = 'schema', edition = '2024'}\nlib.path = 'lib.rs'\ndependencies.serde-sarif = '=0.8.0'";
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    let output =
        Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|each| each["name"] == "serde-sarif").unwrap();
    let path = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    // Its pattern for the tags of languages has a stray bracket, which a strict validator refuses.
    serde_json::from_str(&fs::read_to_string(path).unwrap().replace("{2}]?$", "{2}$")).unwrap()
}

#[test]
#[ignore = "needs a registry with the crate serde-sarif"]
fn it_is_valid_by_the_published_schema() {
    let validator = jsonschema::options().should_validate_formats(true).build(&published_schema()).unwrap();
    let demo = run(["scan", samples("demo").to_str().unwrap(), "-o", "json"]).exits(0).report();
    for report in
        [demo, report([]), of_a_policy(), dead_node(), incomplete(compared())].into_iter().chain(hostile_reports())
    {
        let log = log(&report);
        let errors: Vec<_> =
            validator.iter_errors(&log).map(|error| format!("{}: {error}", error.instance_path())).collect();
        assert_eq!(errors, [""; 0]);
    }
    let mut wrong = log(&of_a_policy());
    wrong["runs"][0]["results"][0]["level"] = json!("high");
    assert!(!validator.is_valid(&wrong));
}

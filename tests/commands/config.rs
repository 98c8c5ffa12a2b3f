//! `--config`: settings, severities and waivers.

use crate::workdir::{Workdir, assert_refused, cluster, listed};

fn workdir(config: impl AsRef<[u8]>) -> Workdir {
    let workdir = Workdir::new();
    workdir
        .write("dump.json", cluster("a", 1, &["shop/pinned-a", "shop/pinned-b", "mail/pinned-c"]))
        .write("audit.toml", config);
    workdir
}

#[test]
fn the_file_holds_flags_and_the_command_line_wins() {
    let workdir = workdir(
        "output = 'json'\nnamespace = ['shop']\nfail-on = 'medium'\nall-contexts = true\nredact = false\nreport = 'r.csv'",
    );
    assert_eq!(workdir.run("scan dump.json --config audit.toml").exits(1).rows().len(), 2);
    assert_eq!(workdir.run("scan --config audit.toml -n mail --fail-on high -- dump.json").exits(0).rows().len(), 1);
    assert_eq!(workdir.run("--config audit.toml scan dump.json -A --report r.json").rows().len(), 3);
    let before = workdir.bytes("r.csv");
    assert_eq!(workdir.run("render r.json --config audit.toml -o json").exits(1).rows().len(), 2);
    assert_eq!(workdir.bytes("r.csv"), before);
}

#[test]
fn waived_findings_are_listed_apart_and_stale_waivers_are_reported() {
    let workdir = workdir(
        "[[waiver]]\ncheck = 'node-*'\nnamespace = 'sh*'\nname = '*-a'\nreason = 'holds'\nexpires = 2999-01-01\n\
         [[waiver]]\nname = 'pinned-b'\nreason = 'lapsed'\nexpires = '2020-01-31'\n\
         [[waiver]]\nnamespace = 'mail'\ncluster = 'another'\nreason = 'idle'\n\
         [[waiver]]\ncheck = 'uid-root'\nreason = 'not looked for'",
    );
    let report = workdir.run("scan dump.json --config audit.toml -o json --check node-*").exits(0).report();
    assert_eq!(listed(&report, "findings", &[]), ["pinned-c", "pinned-b"]);
    assert_eq!(
        (listed(&report, "waived", &[]), &report["waived"][0]["waiver"]["reason"]),
        (vec!["pinned-a".into()], &"holds".into())
    );
    assert_eq!(
        report["waiverNotices"],
        serde_json::json!([
            "The waiver on line 7 (name pinned-b, reason: lapsed) expired on 2020-01-31.",
            "The waiver on line 11 (cluster another, namespace mail, reason: idle) is unused: it matched nothing in this scan.",
        ])
    );
}

#[test]
fn a_single_value_may_stand_in_a_list_or_without_quotes() {
    let config = "output = ['json']\ncluster-name = 1000\ngrace = 0";
    assert_eq!(workdir(config).run("scan dump.json --config audit.toml").report()["clusters"][0]["name"], "1000");
}

#[test]
fn a_mistake_is_an_error_that_names_its_line() {
    for (config, words) in [
        ("\nfail_on = 'high'", "line 2: unknown key `fail_on`"),
        ("\n\nfail-on = 'severe'", "line 3: the value must be one of low, medium"),
        ("output = ['csv', 'json']", "line 1: give only one value"),
        ("namespace = 'a'\nall-namespaces = true", "exclude each other"),
        ("\ncheck = ['uid-dupe']", "line 2: no check matches"),
        ("redact = 'yes'", "line 1: invalid type: string \"yes\", expected a boolean"),
        ("[[waivers]]\nname = 'a'", "line 1: unknown key `waivers`"),
        ("[severity]\nuid-root = 'urgent'", "line 2: unknown variant `urgent`"),
        ("[severity]\nuid-rot = 'low'", "line 2: no check matches"),
        ("[[waiver]]\nreason = 'x'\nnamspace = 'a'", "line 3: unknown field `namspace`"),
        ("[[waiver]]\nname = 'a'", "missing field `reason`"),
        ("\n[[waiver]]\nreason = 'all'", "line 2: it needs a check"),
        ("[[waiver]]\nname = 'a'\nreason = 'x'\nexpires = '31/01/2027'", "such as 2027-03-31"),
        ("token: hunter2", "must be TOML"),
    ] {
        let run = workdir(config).run("scan dump.json --config audit.toml");
        assert!(!run.stderr.contains("hunter2"));
        assert_refused(run, words);
    }
}

#[test]
fn a_file_that_windows_saved_reads_the_same() {
    let text = "\u{feff}output = 'json'\r\nnamespace = 'mail'\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(workdir(bytes).run("scan dump.json --config audit.toml").exits(0).rows().len(), 1);
    }
}

#[test]
fn the_sample_config_is_accepted() {
    let workdir = workdir(std::fs::read(testbed::samples("audit.toml")).unwrap());
    let report = workdir.run("scan DEMO --config audit.toml -o json").exits(1).report();
    assert_eq!(listed(&report, "waived", &[]), ["database"]);
}

//! The HTML report in a real browser.

#![cfg(test)]

mod page;

use headless_chrome::protocol::cdp::Emulation;
use serde_json::{Value, json};
use testbed::reports::{dead_node, finding, hostile, render, report, spread};

use self::page::{Page, parameters};

const CAUSES: &str = ".cause h3";
const SUBJECTS: &str = ".cause .subject";

/// Three causes in twelve namespaces; that of `app-1` is a low `uid-root`, and that of `app-2` is on another cluster.
fn mixed() -> Value {
    let mut report = spread(12, 3);
    for finding in report["findings"].as_array_mut().unwrap() {
        if finding["subject"]["name"] == "app-1" {
            (finding["check"], finding["severity"]) = (json!("uid-root"), json!("low"));
        } else if finding["subject"]["name"] == "app-2" {
            finding["cluster"] = json!("stage");
        }
    }
    report["clusters"].as_array_mut().unwrap().push(json!({"name": "stage", "objects": {}, "checks": []}));
    report
}

#[test]
#[ignore = "needs chromium"]
fn filters_and_search_narrow_the_findings() {
    let page = Page::open(&mixed());
    let cases = [
        ("severity", "low", "app-1 runs as UID 1001", 4),
        ("check", "uid-root", "app-1 runs as UID 1001", 4),
        ("cluster", "stage", "app-2 runs as UID 1002", 4),
        ("namespace", "team-1", "app-1 runs as UID 1001", 1),
        ("search", "TEAM-9 owns", "app-0 runs as UID 1000", 1),
    ];
    for (control, typed, cause, findings) in cases {
        assert_eq!(page.texts(SUBJECTS).len(), 12);
        page.type_into(control, typed);
        assert_eq!(page.texts(CAUSES), [cause], "{control}");
        assert_eq!(page.texts(SUBJECTS).len(), findings);
        assert_eq!(page.texts("#status"), [format!("{findings} of 12 findings, from 1 cause.")]);
        page.clear_filters();
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_symptom_is_found_under_its_cause() {
    let page = Page::open(&dead_node());
    page.type_into("namespace", "team-3");
    assert_eq!(page.texts(SUBJECTS), ["Node worker-3", "Service team-3/app-3"]);
    page.click(".symptoms summary");
    page.wait_for("document.querySelector('.symptoms').innerText.includes('deployment/app-3 -n team-3 -o yaml')");
}

#[test]
#[ignore = "needs chromium"]
fn the_buttons_copy_what_the_ticket_formats_print() {
    let page = Page::open(&spread(6, 2));
    let second_cause = report([1, 3, 5].map(|number| finding(number, 1)));
    page.allow_clipboard("granted");
    for (position, format) in ["markdown", "jira"].into_iter().enumerate() {
        let button = format!(".cause:nth-child(2) [data-copy='{position}']");
        page.click(&button);
        page.wait_for("navigator.clipboard.readText().then(text => text !== '')");
        assert_eq!(page.value("navigator.clipboard.readText()"), render(&second_cause, format));
        page.value("navigator.clipboard.writeText('')");
    }
    page.allow_clipboard("denied");
    page.click(".cause:nth-child(2) [data-copy='0']");
    page.wait_for("document.querySelector('dialog').open");
    assert_eq!(page.value("document.querySelector('textarea').value"), render(&second_cause, "markdown"));
}

#[test]
#[ignore = "needs chromium"]
fn an_anchor_leads_to_its_cause_in_a_later_report_however_low_it_ranks() {
    let anchor = Page::open(&report([finding(0, 99)])).value("document.querySelector('#index a').hash");
    let page = Page::open(&spread(300, 300));
    assert!(!page.texts(CAUSES).contains(&"app-99 runs as UID 1099".to_owned()));
    page.visit(anchor.as_str().unwrap());
    let in_view = "[...document.querySelectorAll('.cause h3')].filter(each => each.getBoundingClientRect().top > 0 \
                   && each.getBoundingClientRect().bottom < innerHeight).map(each => each.textContent)";
    assert!(page.value(in_view).as_array().unwrap().contains(&json!("app-99 runs as UID 1099")));
    page.click("#index a");
    page.wait_for("document.querySelector('.cause:target') === document.querySelector('.cause')");
    assert_eq!(page.value(in_view)[0], "app-0 runs as UID 1000");
}

#[test]
#[ignore = "needs chromium"]
fn each_of_twenty_thousand_findings_has_its_own_commands() {
    for (causes, name) in [(20, "app-19"), (20_000, "app-19999")] {
        let page = Page::open(&spread(20_000, causes));
        // What keeps filtering quick is that little is on the page.
        assert!(page.value("document.querySelectorAll('*').length").as_u64().unwrap() < 15_000);
        let shown = page.texts(SUBJECTS).len();
        page.click(if causes == 20 { ".more button" } else { "#more-causes" });
        assert!(page.texts(SUBJECTS).len() > shown);
        page.type_into("search", "team-19999");
        assert_eq!(page.texts(".finding > pre"), [format!("kubectl get deployment/{name} -n team-19999 -o yaml")]);
        assert_eq!(page.texts(".copy button"), ["Copy Markdown", "Copy Jira"]);
    }
}

#[test]
#[ignore = "needs chromium"]
fn without_scripts_it_reads_the_same() {
    let findings = "document.querySelector('#causes').innerText.replace(/Copy \\w+/g, '').split(/\\s+/)";
    let with_scripts = Page::open(&dead_node()).value(findings);
    let page = Page::without_scripts(&dead_node());
    assert_eq!(page.value(findings), with_scripts);
    assert_eq!(page.texts("button, input, select"), [""; 0]);
    page.click(".symptoms details:last-of-type summary");
    assert_eq!(page.texts(".symptoms .finding > pre"), ["kubectl get deployment/app-3 -n team-3 -o yaml"]);
}

#[test]
#[ignore = "needs chromium"]
fn hostile_text_is_inert_and_fits_a_phone() {
    for seed in 0..3 {
        let mut report = hostile(seed);
        let message = "</script><img src=planted onerror=window.planted=1>&lt;";
        report["findings"].as_array_mut().unwrap().iter_mut().for_each(|each| each["message"] = json!(message));
        for open in [Page::open, Page::without_scripts] {
            let page = open(&report);
            assert_eq!(
                page.value("window.planted ?? document.querySelector('img, [planted]')?.outerHTML"),
                Value::Null
            );
            assert_eq!(page.value(&format!("document.body.textContent.includes({})", json!(message))), true);
            let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true});
            page.tab.call_method(parameters::<Emulation::SetDeviceMetricsOverride>(phone)).unwrap();
            assert_eq!(page.value("document.documentElement.scrollWidth"), 360);
        }
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_policy_refuses_what_the_page_did_not_bring() {
    let page = Page::open(&spread(1, 1));
    page.value("document.body.append(Object.assign(new Image(), {src: 'absent.png'}))");
    testbed::wait_until("the image is refused", || page.mishaps().concat().contains("Content Security Policy"));
    for attempt in [
        "document.body.innerHTML = '<b>'",
        "trustedTypes.createPolicy('packs', {})",
        "trustedTypes.createPolicy('other', {})",
    ] {
        assert_eq!(page.value(&format!("(async () => {attempt})().catch(error => error.name)")), "TypeError");
    }
    page.visit("");
    page.mishaps();
}

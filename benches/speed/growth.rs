//! Times commands and formats on awkward shapes at two sizes, to show where time grows faster than the input.

use std::path::Path;

use tempfile::TempDir;

use crate::measure::Contender;
use crate::shapes::{self, Files};
use crate::{SCANNER, policies};

const DRAIN: &str = "what-if --from INPUT drain -l zone=0";
const DRAIN_EACH: &str = "what-if --from INPUT drain --each -l zone=0";
const APPLY: &str = "what-if --from DUMP apply -f MANIFESTS";
const SCAN: &str = "scan INPUT";

/// Its name, what makes it, a check that has to report on it if any does, and the commands to time.
type Shape = (&'static str, fn(usize) -> Files, Option<&'static str>, &'static [&'static str]);

const SHAPES: &[Shape] = &[
    (
        "an outage of half the workloads",
        shapes::outage,
        Some("service-no-endpoints"),
        &[
            SCAN,
            "scan INPUT --redact",
            "scan INPUT --object deploy/app-1",
            "scan INPUT --baseline REPORT",
            "scan INPUT --policy POLICIES",
            "render REPORT -o csv",
            "render REPORT -o html",
            "render REPORT -o jira",
            "render REPORT -o json",
            "render REPORT -o junit",
            "render REPORT -o markdown",
            "render REPORT -o prometheus",
            "render REPORT -o sarif",
            DRAIN,
            DRAIN_EACH,
            "what-if --from INPUT taint nodes -l zone=0 retired:NoExecute",
            "what-if --from INPUT delete deployments --all -A",
        ],
    ),
    ("budgets with `Exists` selectors", shapes::exists_selectors, Some("pdb-blocks-drain"), &[SCAN, DRAIN]),
    ("budgets and Services over the same pods", shapes::one_selector, Some("pdb-blocks-drain"), &[SCAN]),
    ("one workload with a hard spread", shapes::one_spread, None, &[SCAN, DRAIN]),
    ("workloads that share a spread and an affinity", shapes::shared_spread, None, &[SCAN, DRAIN]),
    ("workloads that share an anti-affinity", shapes::shared_anti_affinity, None, &[SCAN, DRAIN]),
    ("tenants that keep each other off their nodes", shapes::exclusive_nodes, None, &[SCAN]),
    ("anti-affinities across all namespaces", shapes::all_namespaces, None, &[SCAN]),
    ("local volumes", shapes::local_volumes, None, &[DRAIN]),
    ("workloads that a webhook refuses", shapes::dead_webhook, Some("admission-refused"), &[SCAN]),
    ("workloads that every SCC refuses", shapes::sccs, Some("admission-will-refuse"), &[SCAN, "scc INPUT"]),
    ("operators that have failed", shapes::operators, Some("resource-unhealthy"), &[SCAN]),
    ("hosted clusters with one UID", shapes::one_uid, Some("uid-duplicate"), &[SCAN, "uids INPUT"]),
    ("manifests of many applications", shapes::applications, Some("pdb-blocks-drain"), &[SCAN, "scan INPUT -o sarif"]),
    ("manifests under one stored budget and Service", shapes::applied, None, &[SCAN, APPLY]),
    ("differing manifests of one application", shapes::copies, Some("pdb-blocks-drain"), &[SCAN]),
];

/// `size` is the smaller of the two, and is about the number of workloads.
pub(crate) fn print(size: usize, rounds: usize) {
    let (sizes, policies) = ([size.max(4), size.max(4) * 10], policies::file(false));
    println!("\n## CPU time on awkward shapes, at sizes {} and {}\n", sizes[0], sizes[1]);
    println!("| shape | command | smaller | larger | ratio |\n{}|", "| --- ".repeat(5));
    for (name, make, check, commands) in SHAPES {
        let folders = sizes.map(|size| shapes::write(make(size)));
        let command = |line: &str, folder: &TempDir| {
            let (input, report) = (folder.path().join("input"), folder.path().join("report.json"));
            let (dump, manifests) = (input.join("dump.json"), input.join("manifests"));
            let paths = [
                ("DUMP", &*dump),
                ("MANIFESTS", &*manifests),
                ("INPUT", &*input),
                ("REPORT", &*report),
                ("POLICIES", policies.path()),
            ];
            let word = |word| paths.iter().find(|(name, _)| *name == word).map_or(word, |(_, path)| text(path));
            Contender::new(line, [SCANNER.as_str()].into_iter().chain(line.split(' ').map(word)))
        };
        let saves = commands.iter().any(|line| line.contains("REPORT"));
        for folder in &folders[..if saves { 2 } else { 1 }] {
            let rows = command("scan INPUT -o json --report REPORT", folder).output().rows();
            let is_as_planted = check.map_or(rows.is_empty(), |check| rows.iter().any(|row| row.starts_with(check)));
            assert!(is_as_planted, "{name} gives other findings than it is made for: {rows:?}");
        }
        for line in *commands {
            let small = command(line, &folders[0]).cpu_time(u8::try_from(rounds.min(5)).unwrap());
            let large = command(line, &folders[1]).cpu_time(1);
            let ratio = if small > 0.0 { format!("{:.1}x", large / small) } else { "too short to tell".into() };
            println!("| {name} | `{line}` | {small:.3} s | {large:.2} s | {ratio} |");
        }
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

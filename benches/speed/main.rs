//! Times the real command beside kubectl with jq and beside the bare download, on a generated fleet.
//!
//! `cargo bench --bench speed -- --help` lists the sizes. It needs Linux, GNU time, curl, jq, and etcd, kube-apiserver
//! and kubectl in `$KUBEBUILDER_ASSETS` or on `PATH`. At full size it writes 6 GB under `target/tmp` for a while.

#![expect(clippy::print_stdout, clippy::unwrap_used, reason = "it prints its figures, and a panic reports a failure")]

mod fleet;
mod growth;
mod measure;
mod objects;
mod operators;
mod outage;
mod policies;
mod relay;
mod shapes;

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use itertools::Itertools;
use serde_json::json;
use testbed::ControlPlane;

use fleet::Fleet;
use measure::{Contender, Figures, Goal, race};
use operators::Operators;

static SCANNER: LazyLock<String> = LazyLock::new(|| Args::parse().binary);
/// What the jq script looks for, and the fleet has planted.
const CORE_CHECKS: [&str; 4] = ["uid-duplicate", "uid-missing", "pv-recycle-failed", "daemonset-untolerated"];
const JQ_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/audit.jq");
const KUBECTL_GET: &str = "kubectl get pods,nodes,pv,daemonsets -A";
const KUBECTL_LISTS: [&str; 4] =
    ["/api/v1/pods", "/api/v1/nodes", "/api/v1/persistentvolumes", "/apis/apps/v1/daemonsets"];

#[derive(Parser)]
struct Args {
    /// Hosted clusters in the live cluster and in the dump; each has 50 pods
    #[arg(long, default_value_t = 200)]
    clusters: usize,
    /// Hosted clusters in the largest dump; the default makes 150,000 pods. The sizes of `outage` and `shapes` follow it
    #[arg(long, default_value_t = 2800)]
    most_clusters: usize,
    /// CRDs added to the live cluster for `operators`; by default three for every two hosted clusters
    #[arg(long)]
    crds: Option<usize>,
    /// Copied `ClusterServiceVersions` added there; by default 100 for each hosted cluster
    #[arg(long)]
    copies: Option<usize>,
    /// Figures are means over this many interleaved rounds
    #[arg(long, default_value_t = 15)]
    rounds: usize,
    /// Another build to time, such as an earlier release
    #[arg(long, default_value = env!("CARGO_BIN_EXE_cluster-audit"), hide_default_value = true)]
    binary: String,
    /// Moves the planted faults
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, value_delimiter = ',', default_value = "live,operators,distant,dump,policies,scale,outage,shapes")]
    only: Vec<Work>,
    /// `cargo bench` passes this, and `cargo test` does not
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    Live,
    Operators,
    Distant,
    Dump,
    Policies,
    Scale,
    Outage,
    Shapes,
}

fn main() {
    let args = Args::parse();
    if !args.bench {
        return;
    }
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap();
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": ")).unwrap_or_default().1;
    println!("{} cores of {model}; means of {} rounds.", std::thread::available_parallelism().unwrap(), args.rounds);
    let fleet = |clusters| Fleet { clusters, seed: args.seed };
    for work in &args.only {
        match work {
            Work::Live => live(fleet(args.clusters), args.rounds),
            Work::Operators => {
                let (crds, copies) =
                    (args.crds.unwrap_or(args.clusters * 3 / 2), args.copies.unwrap_or(args.clusters * 100));
                with_operators(fleet(args.clusters), Operators { crds, copies }, args.rounds);
            }
            Work::Distant => distant(fleet(2), args.rounds),
            Work::Dump => dump(fleet(args.clusters), args.rounds),
            Work::Policies => with_policies(fleet(args.clusters), args.rounds),
            Work::Scale => scale([args.most_clusters / 10, args.most_clusters].map(fleet), args.rounds),
            Work::Outage => outage::print(args.most_clusters * 150_000 / 2800, args.rounds),
            Work::Shapes => growth::print(args.most_clusters * 2 / 5, args.rounds),
        }
    }
}

fn live(fleet: Fleet, rounds: usize) {
    println!("\n## Live, {} hosted clusters", fleet.clusters);
    let plane = ControlPlane::start();
    let faults = fleet.load(&plane);
    let core = ours("core checks", Some(&plane), &["--check", &CORE_CHECKS.join(",")], &faults);
    let all = ours("all checks", Some(&plane), &[], &faults);
    let script = format!("{KUBECTL_GET} -o json | jq -r -f \"$0\"");
    let baseline =
        Contender::new("kubectl and jq", ["bash", "-o", "pipefail", "-c", &script, JQ_SCRIPT]).on(&plane, "kubectl");
    let core_floor = download("download of kubectl's lists", &plane, &KUBECTL_LISTS.map(String::from));
    let all_floor = download("download of all checks' lists", &plane, &lists_so_far(&plane));

    let [core, all, baseline, core_floor, all_floor] = race([core, all, baseline, core_floor, all_floor], rounds);
    baseline.compare(&core, Goal::AtLeast(20.0), Goal::AtLeast(40.0));
    core.compare(&core_floor, Goal::AtMost(1.25), Goal::None);
    baseline.compare(&all, Goal::AtLeast(15.0), Goal::AtLeast(25.0));
    all.compare(&all_floor, Goal::AtMost(1.25), Goal::None);
}

fn with_operators(fleet: Fleet, operators: Operators, rounds: usize) {
    let Operators { crds, copies } = operators;
    println!("\n## Live, {} hosted clusters, {crds} CRDs and {copies} copied ClusterServiceVersions", fleet.clusters);
    let plane = ControlPlane::start();
    let (faults, failed) = (fleet.load(&plane), operators.load(&plane));
    let all = ours("all checks", Some(&plane), &[], &faults);
    let scan = all.output();
    let found = scan.rows().into_iter().filter(|row| row.starts_with("resource-unhealthy")).collect_vec();
    assert_eq!(found, failed, "the findings are not the failed resources");
    assert_eq!(scan.report()["clusters"][0]["objects"]["ClusterServiceVersion"], 1, "OLM's copies were downloaded");
    let floor = download("download of its lists", &plane, &lists_so_far(&plane));
    let [all, floor] = race([all, floor], rounds);
    all.compare(&floor, Goal::AtMost(1.25), Goal::None);
}

fn distant(fleet: Fleet, rounds: usize) {
    println!("\n## Live, {} hosted clusters, 100 ms added to each round trip", fleet.clusters);
    let plane = ControlPlane::start();
    let faults = fleet.load(&plane);
    let server = relay::start(plane.url(), Duration::from_millis(100));
    let cluster = json!({"server": server, "certificate-authority": "ca.crt"});
    fs::write(
        plane.kubeconfig(),
        testbed::kubeconfig("distant", &cluster, &json!({"token": plane.token()})).to_string(),
    )
    .unwrap();
    let kubectl = Contender::new("kubectl get", KUBECTL_GET.split(' ')).on(&plane, "kubectl");
    // Fills its discovery cache.
    kubectl.output();
    let [ours, kubectl] = race([ours("all checks", Some(&plane), &[], &faults), kubectl], rounds);
    ours.compare(&kubectl, Goal::AtMost(1.0), Goal::None);
}

fn dump(fleet: Fleet, rounds: usize) {
    let (file, faults) = fleet.dump();
    println!("\n## The JSON dump of {} hosted clusters, {} MB", fleet.clusters, megabytes(file.path()));
    let path = file.path().to_str().unwrap();
    let core = ours("core checks", None, &[path, "--check", &CORE_CHECKS.join(",")], &faults);
    let all = ours("all checks", None, &[path], &faults);
    let [core, all, jq] = race([core, all, Contender::new("jq", ["jq", "-r", "-f", JQ_SCRIPT, path])], rounds);
    for ours in [core, all] {
        jq.compare(&ours, Goal::AtLeast(10.0), Goal::AtLeast(20.0));
    }
}

fn with_policies(fleet: Fleet, rounds: usize) {
    let sets = [("and ten policies on workloads", false), ("and on their pods too", true)];
    let sets = sets.map(|(name, on_pods)| (name, policies::file(on_pods)));
    let compare = |plane, paths: &[&str], faults: &[String]| {
        let [on_workloads, on_pods] = sets.each_ref().map(|(name, file)| {
            let judged = ours(name, plane, &[paths, &["--policy", file.path().to_str().unwrap()]].concat(), faults);
            let rows = judged.output().exits(0).rows();
            let subjects = |check| rows.iter().filter_map(|row| row.strip_prefix(check)).collect_vec();
            assert_eq!(subjects(policies::BROKEN), subjects("uid-missing"), "the violations are not the planted ones");
            assert_eq!(subjects("policy/").len(), subjects(policies::BROKEN).len(), "another policy found something");
            judged
        });
        let [plain, on_workloads, on_pods] =
            race([ours("all checks", plane, paths, faults), on_workloads, on_pods], rounds);
        for judged in [on_workloads, on_pods] {
            judged.compare(&plain, Goal::AtMost(2.0), Goal::AtMost(1.5));
        }
    };
    let (file, faults) = fleet.dump();
    println!("\n## Policies on the JSON dump of {} hosted clusters, {} MB", fleet.clusters, megabytes(file.path()));
    compare(None, &[file.path().to_str().unwrap()], &faults);
    println!("\n## Policies live, {} hosted clusters", fleet.clusters);
    let plane = ControlPlane::start();
    compare(Some(&plane), &[], &fleet.load(&plane));
}

fn scale(fleets: [Fleet; 2], rounds: usize) {
    println!("\n## All checks on a piped dump, at two sizes");
    let dumps = fleets.map(|fleet| (fleet.clusters, fleet.dump()));
    let contenders = dumps.each_ref().map(|(clusters, (file, faults))| {
        let name = format!("{clusters} hosted clusters, {} MB", megabytes(file.path()));
        checked(Contender::new(&name, [SCANNER.as_str(), "scan", "-o", "json", "-"]).fed(file.path()), faults)
    });
    let [small, large]: [Figures; 2] = race(contenders, rounds);
    large.compare(&small, Goal::AtMost(11.0), Goal::AtMost(11.0));
    println!("- {}: peak of {:.0} MB{}", large.name, large.peak, Goal::AtMost(500.0).verdict(large.peak));
}

fn ours<'a>(name: &str, plane: Option<&'a ControlPlane>, args: &[&str], faults: &[String]) -> Contender<'a> {
    let mut scan = Contender::new(name, [&[SCANNER.as_str(), "scan", "-o", "json"], args].concat());
    if let Some(plane) = plane {
        scan = scan.on(plane, "cluster-audit");
    }
    checked(scan, faults)
}

/// A quick wrong answer is worth nothing.
fn checked<'a>(scan: Contender<'a>, faults: &[String]) -> Contender<'a> {
    let mut found = scan.output().rows();
    found.retain(|row| CORE_CHECKS.iter().any(|check| row.starts_with(check)));
    assert_eq!(found, faults, "the findings are not the planted faults");
    scan
}

/// The limit for any client: whole lists side by side, with the bytes thrown away.
fn download<'a>(name: &str, plane: &'a ControlPlane, lists: &[String]) -> Contender<'a> {
    let flags = "curl --silent --fail --http1.1 --parallel --parallel-immediate --cacert".split(' ').map(String::from);
    let settings = [
        plane.folder().join("ca.crt").display().to_string(),
        format!("-HAuthorization: Bearer {}", plane.token()),
        "-HAccept: application/vnd.kubernetes.protobuf, application/json".into(),
    ];
    let targets = lists.iter().flat_map(|list| ["-o/dev/null".into(), format!("{}{list}", plane.url())]);
    Contender::new(name, flags.chain(settings).chain(targets)).on(plane, "curl")
}

/// The lists that scans have asked this server for, with the same parameters but without paging.
fn lists_so_far(plane: &ControlPlane) -> Vec<String> {
    let unpaged = |request: &String| {
        let (path, query) = request.strip_prefix("list ")?.split_once('?')?;
        let kept = query.split('&').filter(|pair| !pair.starts_with("limit=")).join("&");
        (!kept.contains("continue=")).then(|| format!("{path}?{kept}"))
    };
    plane.requests_from("cluster-audit").iter().filter_map(unpaged).unique().collect()
}

fn megabytes(path: &Path) -> u64 {
    path.metadata().unwrap().len() >> 20
}

//! Several contexts in one run.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::{Value, json};
use testbed::{ClosedPort, Run};

use crate::cluster::{assert_refused, groups, page, scan};
use crate::server::{Api, Reply, run};

/// `contexts` pairs each context's name with its cluster's.
fn scan_fleet(clusters: &[(&str, Value)], contexts: &[(&str, &str)], args: &[&str]) -> Run {
    let clusters: Vec<_> = clusters.iter().map(|(name, cluster)| json!({"name": name, "cluster": cluster})).collect();
    let context = |(name, cluster): &(&str, &str)| json!({"name": name, "context": {"cluster": cluster}});
    let file = tempfile::NamedTempFile::new().unwrap();
    let kubeconfig = json!({"clusters": clusters, "contexts": contexts.iter().map(context).collect::<Vec<_>>()});
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    run(scan().env("KUBECONFIG", file.path()).args(args))
}

fn names(run: &Run) -> Vec<String> {
    let name = |cluster: &Value| cluster["name"].as_str().unwrap().to_owned();
    run.report()["clusters"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn a_dead_cluster_makes_the_report_incomplete_and_loses_nothing_else() {
    let (east, west, closed) = (Api::healthy(), Api::healthy(), ClosedPort::reserve());
    let locked = Api::start(|_| Some(Reply::status(401, "Unauthorized")));
    let dead = json!({"server": closed.url(), "insecure-skip-tls-verify": true});
    let clusters = [("dead", dead), ("east", east.cluster()), ("locked", locked.cluster()), ("west", west.cluster())];
    let contexts = [("a", "dead"), ("b", "east"), ("c", "locked"), ("d", "undefined"), ("e", "west")];

    let all = scan_fleet(&clusters, &contexts, &["--all-contexts"]).exits(3);
    assert_eq!(names(&all), ["dead", "east", "locked", "undefined", "west"]);
    assert_eq!(all.rows().len(), 12);
    for cause in ["no connection", "401", "no cluster `undefined`"] {
        assert!(all.stdout.contains(cause), "{cause}");
    }

    let chosen = scan_fleet(&clusters, &contexts, &["--context=b", "--context=e", "--context=b"]).exits(0);
    assert_eq!(names(&chosen), ["east", "west"]);
    scan_fleet(&clusters, &contexts, &["--context=a", "--context=c"]).exits(2);
    assert_refused(scan_fleet(&clusters, &contexts, &["--context=b", "--context=typo"]), "no context `typo`");
}

#[test]
fn contexts_of_one_cluster_keep_apart_although_it_names_itself() {
    let infrastructure = json!({"metadata": {"name": "cluster"}, "status": {"infrastructureName": "prod-x7k"}});
    let api = Api::start(move |request| match request.path.as_str() {
        "/apis" => Some(groups(&["config.openshift.io/v1"])),
        path => path.ends_with("/infrastructures").then(|| page(std::slice::from_ref(&infrastructure), "")),
    });
    let scan = scan_fleet(&[("prod", api.cluster())], &[("admin", "prod"), ("viewer", "prod")], &["--all-contexts"]);
    assert_eq!(names(&scan.exits(0)), ["admin", "viewer"]);
}

#[test]
fn reads_a_few_clusters_at_a_time() {
    let (open, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let api = Api::with_pods(move |_| {
        seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(200));
        open.fetch_sub(1, SeqCst);
        None
    });
    let contexts = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, "prod"));
    assert_eq!(scan_fleet(&[("prod", api.cluster())], &contexts, &["--all-contexts"]).exits(0).rows().len(), 48);
    assert!((2..=4).contains(&most.load(SeqCst)), "{most:?}");
}

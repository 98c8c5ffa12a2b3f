//! `what-if` on saved clusters. tests/oracles holds its predictions against the real control plane.

mod cluster;
mod manifests;
mod nodes;
mod usage;

const NONE: [&str; 0] = [];
const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
    [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";

fn cpus(amount: u8) -> String {
    format!("containers: [{{name: main, image: app, resources: {{requests: {{cpu: '{amount}'}}}}}}]")
}

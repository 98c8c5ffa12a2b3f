//! What redaction leaves alone, because it tells nothing about whose cluster this is.

use crate::model::Kind;

/// Words of the labels, taints and messages that checks read. Replacing them would change a snapshot's findings.
const GENERIC_WORDS: &str = "\
    account admission agent alpha app apps arbiter baseline by cluster component compute config constraint container \
    context control controller debug default disk enforce etcd false fargate file get hash host hosted hostname http \
    internal kubectl kubernetes latest launcher limit linux local localhost managed master memory mirror name network \
    not of openshift operator os pid plane policy pressure privileged provider quota range ready release request \
    restricted role runtime scc security selector server serving source system template the true type uid \
    unavailable version virt webhook windows worker";

/// Projects' own domains, which prefix labels, API groups and images everywhere.
const DOMAINS: &[&str] = &[
    "cilium.io",
    "cloud.google.com",
    "coreos.com",
    "docker.io",
    "gcr.io",
    "ghcr.io",
    "helm.sh",
    "istio.io",
    "k8s.io",
    "karpenter.sh",
    "kubernetes.io",
    "kubevirt.io",
    "nvidia.com",
    "openshift.io",
    "quay.io",
    "redhat.io",
    "virtual-kubelet.io",
    "x-k8s.io",
];

/// What follows this one can name a customer, so only the name itself is public.
const FARGATE_DOMAIN: &str = "eks.amazonaws.com";

/// A name that ends in one of these is a host's, whatever else it looks like.
const COMMON_ENDINGS: &str = "app cloud com corp dev edu gov internal lan local net org svc";
/// First words of field paths, resource names and sysctls.
const FIELD_ROOTS: &str = "count kernel limits metadata net requests sa spec status";
const FILE_ENDINGS: &str = "conf crt go gz json key log pem sock tar tgz txt xz yaml yml zip";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| each.eq_ignore_ascii_case(word))
}

fn is_generic_word(word: &str) -> bool {
    is_among(word, GENERIC_WORDS)
        || Kind::ALL.iter().any(|kind| kind.plural() == word || kind.name().eq_ignore_ascii_case(word))
}

/// Whether a name is made only of words that every cluster has, such as `default` or `control-plane`, or is a small
/// number.
pub fn is_generic(name: &str) -> bool {
    name.split('-').all(is_generic_word) || (name.len() <= 4 && name.bytes().all(|byte| byte.is_ascii_digit()))
}

pub fn is_public_domain(name: &str) -> bool {
    let is_under = |domain: &&str| name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    name == FARGATE_DOMAIN || DOMAINS.iter().any(is_under)
}

/// Dotted text counts as a host name unless it is plainly something else, as private domains end in anything.
pub fn is_host_name(dotted: &str) -> bool {
    let (first, last) = (dotted.split('.').next().unwrap_or(dotted), dotted.rsplit('.').next().unwrap_or(dotted));
    let is_camel_case =
        dotted.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_version = last.strip_prefix('v').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
    let is_key = is_generic_word(last) && dotted.matches('.').count() == 1;
    let is_country = last.len() == 2 && !is_camel_case;
    !(is_version || is_among(last, FILE_ENDINGS))
        && (is_among(last, COMMON_ENDINGS) || is_country || !(is_camel_case || is_key || is_among(first, FIELD_ROOTS)))
}

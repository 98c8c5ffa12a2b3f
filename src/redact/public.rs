//! What redaction leaves alone, because it tells nothing about whose cluster this is.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::model::Kind;
use crate::text::pattern;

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

// OpenShift's builds, such as `4.8.0-0.nightly`, up to the date that follows.
pattern!(BUILD = r"^[A-Za-z0-9_-]*[0-9]\.[0-9]+\.[0-9]+-0\.[a-z]+(?:\.test)?$");

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|each| each.eq_ignore_ascii_case(word))
}

/// Whether a name is a small number, or is made only of the words by which checks read labels and messages. To
/// replace those in other text would change a snapshot's findings. A test collects them from the source.
pub(crate) fn is_ordinary(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let kinds = Kind::ALL.iter().map(|kind| kind.name());
        include_str!("vocabulary.txt").split_whitespace().chain(kinds).map(str::to_ascii_lowercase).collect()
    });
    let is_word = |word: &str| WORDS.contains(word) || word.strip_suffix('s').is_some_and(|one| WORDS.contains(one));
    (name.len() <= 10 && name.bytes().all(|byte| byte.is_ascii_digit()))
        || name.to_ascii_lowercase().split(['-', '.']).all(is_word)
}

/// The public domain that the name ends in. What stands before it may be anyone's, as in a label's prefix.
pub(crate) fn public_domain(name: &str) -> Option<&'static str> {
    let is_under = |domain: &&str| name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    DOMAINS.iter().copied().find(is_under).or((name == FARGATE_DOMAIN).then_some(FARGATE_DOMAIN))
}

/// Dotted text counts as a host name unless it is plainly something else, as private domains end in anything.
pub(crate) fn is_host_name(dotted: &str) -> bool {
    let (first, last) = (dotted.split('.').next().unwrap_or(dotted), dotted.rsplit('.').next().unwrap_or(dotted));
    let is_camel_case =
        dotted.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_release = dotted.starts_with("v1.") && dotted[3..].starts_with(|first: char| first.is_ascii_digit());
    let is_version = is_release
        || BUILD.is_match(dotted)
        || last.strip_prefix('v').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
    let is_key = is_ordinary(dotted);
    let is_country = last.len() == 2 && !is_camel_case;
    !(is_version || is_among(last, FILE_ENDINGS))
        && (is_among(last, COMMON_ENDINGS) || is_country || !(is_camel_case || is_key || is_among(first, FIELD_ROOTS)))
}

#[test]
fn a_build_of_openshift_is_no_host() {
    assert!(!["4.8.0-0.nightly", "4.16.0-0.ci", "4.9.0-0.ci.test", "4.15.0-0.okd"].into_iter().any(is_host_name));
    assert!(["10.0.0.1.nip.io", "4.8.0-0.initech.com"].into_iter().all(is_host_name));
}

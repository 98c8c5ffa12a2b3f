//! Rewrites one piece of the cluster's text.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::ops::Range;

use super::names::NameIndex;
use super::public::{is_host_name, public_domain};
use super::{Key, Names, mentions};
use crate::model::is_platform_namespace;
use crate::text::{Class, pattern};

// A host name's last label has no dash, so that `db.main` and its pod `db.main-0` keep a common prefix.
pattern!(DOTTED = r"(?:[A-Za-z0-9_-]+\.)+[A-Za-z][A-Za-z0-9]+(?-u:\b)");
// Clouds write an address into names with dashes.
pattern!(
    ADDRESS = r"(?:::(?:ffff|FFFF):)?(?:[0-9]{1,3}\.){3}[0-9]{1,3}|(?-u:\b)ip(?:-[0-9]{1,3}){4}|[0-9A-Fa-f]{0,4}(?::[0-9A-Fa-f]{0,4}){2,7}"
);

pub(crate) struct Mapper<'a> {
    key: &'a Key,
    dotted_names: NameIndex<'a>,
    other_names: NameIndex<'a>,
}

/// Where names stand. One without a class stays, and keeps later passes off.
type Matches = Vec<(Range<usize>, Option<Class>)>;

impl<'a> Mapper<'a> {
    /// Each sees only what the ones before it have left, so that no pseudonym is rewritten.
    const PASSES: [fn(&Self, &str) -> Matches; 5] = [
        |_, text| mentions::find(text).into_iter().map(|(range, class)| (range, Some(class))).collect(),
        |mapper, text| known_names(&mapper.dotted_names, text),
        |_, text| hosts(text),
        |mapper, text| known_names(&mapper.other_names, text),
        |_, text| addresses(text),
    ];

    pub(crate) fn new(names: &'a Names, key: &'a Key) -> Self {
        // A host that its form gives away is left to that pass, which takes the labels before it too.
        let names = names
            .distinctive()
            .filter(|(name, class)| *class != Class::Host || !(name.contains('.') && is_host_name(name)));
        let index = |is_dotted| NameIndex::new(names.clone().filter(|(name, _)| name.contains('.') == is_dotted));
        Self { key, dotted_names: index(true), other_names: index(false) }
    }

    /// `None` if it stays as it is.
    pub(crate) fn rewrite(&self, class: Class, text: &str) -> Option<String> {
        let prefix = match class {
            _ if text.is_empty() => return None,
            Class::Other => return Some(self.search(text, 0)).filter(|new| new != text),
            Class::User if text.starts_with("system:") => return self.rewrite(Class::Other, text),
            Class::Namespace if text == "default" || is_platform_namespace(text) => return None,
            // It is `--forbid-node-label`'s default, which a scan of a redacted snapshot shows too.
            Class::Opaque if text == "kubernetes.io/hostname" => return None,
            Class::Host if text == "localhost" => return None,
            Class::Host if let Some(address) = address(text) => {
                return Some(format!("ip-{}", self.key.digest(&address)));
            }
            // The dot keeps an API group recognisable as a custom one.
            Class::Host if text.contains('.') => return Some(format!("host-{}.example", self.key.digest(text))),
            Class::Namespace => "ns",
            Class::Node => "node",
            Class::Cluster => "cluster",
            Class::Host => "host",
            Class::User => "user",
            Class::Account => "account",
            Class::Uid => "uid",
            Class::Opaque => "hidden",
        };
        Some(format!("{prefix}-{}", self.key.digest(text)))
    }

    fn search(&self, text: &str, pass: usize) -> String {
        let Some(find) = Self::PASSES.get(pass).filter(|_| !text.is_empty()) else { return text.to_owned() };
        let (mut matches, mut result, mut done) = (find(self, text), String::new(), 0);
        // Of those that overlap, the one that starts first wins, and then the longest.
        matches.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        for (range, class) in matches {
            if range.start >= done {
                let pseudonym = class.and_then(|class| self.rewrite(class, &text[range.clone()]));
                result += &self.search(&text[done..range.start], pass + 1);
                result += pseudonym.as_deref().unwrap_or(&text[range.clone()]);
                done = range.end;
            }
        }
        result + &self.search(&text[done..], pass + 1)
    }
}

fn known_names(index: &NameIndex<'_>, text: &str) -> Matches {
    index.find(text).into_iter().map(|(range, _, class)| (range, Some(class))).collect()
}

fn hosts(text: &str) -> Matches {
    let host = |dotted: regex::Match<'_>| {
        // A quota names an extended resource after one of these.
        let name = dotted.as_str().trim_start_matches("requests.").trim_start_matches("limits.");
        let continues_a_path = ["].", ").", "{.", ".."].iter().any(|before| text[..dotted.start()].ends_with(before));
        let is_host = name.contains('.') && is_host_name(name) && !continues_a_path;
        let public = public_domain(name).map(|domain| (domain, None));
        let (name, class) = public.or(is_host.then_some((name, Some(Class::Host))))?;
        Some((dotted.end() - name.len()..dotted.end(), class))
    };
    DOTTED.find_iter(text).filter_map(host).collect()
}

fn addresses(text: &str) -> Matches {
    let within = |found: regex::Match<'_>| {
        let candidate = found.as_str();
        // A colon before or after an IPv6 address is punctuation.
        let forms = [Some(candidate), candidate.strip_suffix(':'), candidate.strip_prefix(':')];
        let form = forms.into_iter().flatten().find(|form| form.len() > 2 && address(form).is_some())?;
        let start = found.start() + candidate.find(form)?;
        Some((start..start + form.len(), Some(Class::Host)))
    };
    ADDRESS.find_iter(text).filter_map(within).collect()
}

fn address(text: &str) -> Option<String> {
    Some(text.trim_start_matches("ip-").replace('-', ".")).filter(|dotted| dotted.parse::<IpAddr>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With every digest written as `#`.
    fn redacted(text: &str) -> String {
        let mut names = Names::default();
        for name in ["acme", "hypershift", "monitoring", "openshift-monitoring", "security", "clusters-globex"] {
            names.learn(Class::Namespace, name);
        }
        names.learn(Class::Node, "ip-10-0-1-2.ec2.internal");
        for (range, class) in mentions::find(text) {
            names.learn(class, &text[range]);
        }
        let key = Key::new(b"test", true).unwrap();
        regex::Regex::new("-[0-9a-f]{10}").unwrap().replace_all(&Mapper::new(&names, &key).search(text, 0), "#").into()
    }

    #[test]
    fn replaces_whole_tokens_wherever_they_are() {
        for (text, expected) in [
            ("acme-api in ACME, not acmes", "ns#-api in ns#, not acmes"),
            ("etcd-ip-10-0-1-2.ec2.internal on ip-10-0-1-2, or ip-10-9-9-9", "etcd-node# on node#, or ip#"),
            (
                "nas.initech.dc1, harbor.initech.network, status.initech.de",
                "host#.example, host#.example, host#.example",
            ),
            (
                r#"pull mirror1:5000/app as user \"mallory\" from ::ffff:10.9.8.7"#,
                r#"pull host#:5000/app as user \"user#\" from ip#"#,
            ),
            (
                "acme.node-restriction.kubernetes.io/x v1.30.2-acme.el9",
                "ns#.node-restriction.kubernetes.io/x v1.30.2-ns#.el9",
            ),
            ("globex-workers", "cluster#-workers"),
            (
                "https://a.initech.zip/?u=http%3A%2F%2Fb.initech.sh",
                "https://host#.example/?u=http%3A%2F%2Fhost#.example",
            ),
            (
                "arn:aws:iam::123456789012:role/x in projects/initech-1/",
                "arn:aws:iam::account#:role/x in projects/account#/",
            ),
            ("/resourcegroups/MC_a1_b2_west/ 123456789014,123456789015", "/resourcegroups/account#/ account#,account#"),
            ("arn:aws:iam::123456789012:user/alice", "arn:aws:iam::account#:user/user#"),
            (r#"namespace "security" violates security"#, "namespace \"ns#\" violates security"),
            (
                "Get https://api.acme.example.com:6443/x and nfs01.dc1.initech",
                "Get https://host#.example:6443/x and host#.example",
            ),
            ("dial tcp 10.1.2.3:443: [fd00:1::2]:80, fe80::1: refused", "dial tcp ip#:443: [ip#]:80, ip#: refused"),
            (
                r#"User "mallory" or ops@initech.com in /home/mallory/dump"#,
                r#"User "user#" or user# in /home/user#/dump"#,
            ),
            (
                "still attached to node worker-9; lookup filer on 10.0.0.1",
                "still attached to node node#; lookup host# on ip#",
            ),
        ] {
            assert_eq!(redacted(text), expected);
        }
    }

    #[test]
    fn leaves_what_every_cluster_has() {
        for text in [
            "hypershift.openshift.io/default-security-context-uid and openshift.io/sa.scc.uid-range",
            "107374182400 bytes, as the DNS lookup failed; set 'Retain' in pods.v1",
            "openshift-monitoring at 2026-12-01T08:00:00Z from quay.io/x@sha256:abcd",
            "limits.memory=1.5Gi, securityContext.capabilities.drop, {.status.conditions[0].reason}, pods.yaml",
        ] {
            assert_eq!(redacted(text), text);
        }
    }
}

//! Rewrites one string.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::IpAddr;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::names::Class;
use super::public::{is_host_name, is_public_domain};
use super::{Key, Names};

/// A host name's last label has no dash, so that `db.main` and its pod `db.main-0` keep a common prefix.
const DOTTED: &str = r"(?:[A-Za-z0-9_-]+\.)+[A-Za-z][A-Za-z0-9]+(?-u:\b)";
const EMAIL: &str = r"[A-Za-z0-9._%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}";
/// Clouds write an address into names with dashes.
const ADDRESS: &str = r"(?:::(?:ffff|FFFF):)?(?:[0-9]{1,3}\.){3}[0-9]{1,3}|(?-u:\b)ip(?:-[0-9]{1,3}){4}|[0-9A-Fa-f]{0,4}(?::[0-9A-Fa-f]{0,4}){2,7}";

pub struct Mapper<'a> {
    key: &'a Key,
    /// Names in lower case with their pseudonyms, and the starts of names, up to the end of a word, with none.
    names: HashMap<Vec<u8>, Option<String>>,
    dotted: Regex,
    email: Regex,
    address: Regex,
}

type Edit = (Range<usize>, String);

impl<'a> Mapper<'a> {
    pub fn new(names: &Names, key: &'a Key) -> Result<Self> {
        let pseudonym = |name: &str, class| {
            let prefix = match class {
                Class::Platform => return name.to_owned(),
                Class::Namespace => "ns",
                Class::Node => "node",
                Class::Cluster => "cluster",
                Class::Host => "host",
                Class::User => "user",
                Class::Uid => "uid",
            };
            format!("{prefix}-{}", key.digest(name))
        };
        let mut known = HashMap::new();
        for (name, class) in names.private() {
            let lower = name.to_ascii_lowercase().into_bytes();
            word_ends(&lower, 0).for_each(|end| _ = known.entry(lower[..end].to_vec()).or_default());
            known.insert(lower, Some(pseudonym(name, class)));
        }
        Ok(Self {
            key,
            names: known,
            dotted: Regex::new(DOTTED)?,
            email: Regex::new(EMAIL)?,
            address: Regex::new(ADDRESS)?,
        })
    }

    pub(super) fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let passes: [fn(&Self, &str) -> Vec<Edit>; 4] = [Self::emails, Self::known_names, Self::hosts, Self::addresses];
        passes.iter().fold(text.into(), |text: Cow<'t, str>, pass| match pass(self, &text) {
            edits if edits.is_empty() => text,
            edits => apply(&text, edits).into(),
        })
    }

    fn emails(&self, text: &str) -> Vec<Edit> {
        let found = self.email.find_iter(text);
        found.map(|email| (email.range(), format!("user-{}", self.key.digest(email.as_str())))).collect()
    }

    fn known_names(&self, text: &str) -> Vec<Edit> {
        let lower = text.as_bytes().to_ascii_lowercase();
        let starts = (0..lower.len()).filter(|start| *start == 0 || !lower[start - 1].is_ascii_alphanumeric());
        let names_at = |start| {
            let known = word_ends(&lower, start).map_while(|end| Some((end, self.names.get(&lower[start..end])?)));
            known.filter_map(|(end, pseudonym)| Some((start..end, pseudonym.clone()?))).last()
        };
        let mut edits = starts.filter_map(names_at).collect_vec();
        if !edits.is_empty() {
            // A namespace `hypershift` must not change the labels under hypershift.openshift.io.
            let public = self.dotted.find_iter(text).filter(|dotted| is_public_domain(dotted.as_str()));
            edits.extend(public.map(|domain| (domain.range(), domain.as_str().to_owned())));
        }
        edits
    }

    fn hosts(&self, text: &str) -> Vec<Edit> {
        let continues_a_path = |start| ["].", ").", "{.", ".."].iter().any(|before| text[..start].ends_with(before));
        let hosts = self.dotted.find_iter(text).filter(|dotted| {
            is_host_name(dotted.as_str()) && !is_public_domain(dotted.as_str()) && !continues_a_path(dotted.start())
        });
        // The dot keeps an API group recognisable as a custom one.
        hosts.map(|host| (host.range(), format!("host-{}.example", self.key.digest(host.as_str())))).collect()
    }

    fn addresses(&self, text: &str) -> Vec<Edit> {
        let address = |found: regex::Match<'_>| {
            let candidate = found.as_str();
            // A colon before or after an IPv6 address is punctuation.
            let forms = [Some(candidate), candidate.strip_suffix(':'), candidate.strip_prefix(':')];
            let is_address = |form: &&str| form.len() > 2 && (!form.contains(':') || form.parse::<IpAddr>().is_ok());
            let address = forms.into_iter().flatten().find(is_address)?;
            let start = found.start() + candidate.find(address)?;
            let canonical = address.trim_start_matches("ip-").replace('-', ".");
            Some((start..start + address.len(), format!("ip-{}", self.key.digest(&canonical))))
        };
        self.address.find_iter(text).filter_map(address).collect()
    }
}

/// The positions after `start` that no letter or digit follows.
fn word_ends(text: &[u8], start: usize) -> impl Iterator<Item = usize> {
    (start + 1..=text.len()).filter(|end| !text.get(*end).is_some_and(u8::is_ascii_alphanumeric))
}

/// Of edits that overlap, the one that starts first wins, and then the longest.
fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
    let (mut result, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        if range.start >= done {
            result.extend([&text[done..range.start], &replacement]);
            done = range.end;
        }
    }
    result + &text[done..]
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
        names.learn_tree(&text.into());
        let key = Key::new(b"test", true).unwrap();
        Regex::new("-[0-9a-f]{10}").unwrap().replace_all(&Mapper::new(&names, &key).unwrap().text(text), "#").into()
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
            ("globex-workers", "cluster#-workers"),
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
            "its last user's data, as the DNS lookup failed; set 'Retain' in pods.v1",
            "openshift-monitoring at 2026-12-01T08:00:00Z from quay.io/x@sha256:abcd",
            "limits.memory=1.5Gi, securityContext.capabilities.drop, {.status.conditions[0].reason}, pods.yaml",
        ] {
            assert_eq!(redacted(text), text);
        }
    }
}

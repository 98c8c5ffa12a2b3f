//! Takes passwords and tokens out of the free text that is kept. The model's macro visits every field, so a new
//! `message` or `image` is scrubbed without anyone having to remember.

use std::borrow::Cow;
use std::collections::BTreeMap;

use regex::Captures;

use super::{IntOrString, Interned, Labels, Probe, Quantity, ReplicaCondition, SpecTolerations, Time, Volume};
use crate::text::pattern;

/// Names of settings that hold a credential end so.
const KEY: &str = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|signature|\bsig|\bauth|authorization|(?:api|access|account|secret|private|shared|user|admin|license|encryption)[_-]?key)";

// The first group of each form is the credential. A digest is tried first, as it looks like `user:password@host`.
pattern!(CREDENTIAL = &[
    r#"[\w.-]+(?::[0-9]+/[\w./-]+)?(?::[\w.-]+)?@sha[0-9]+:"#,
    r#"://([^\s"'/:@]*:(?:[^\s"'/]*|[0-9]*[^\s"'/0-9][^\s"']*)|[^\s"'/:]+)@"#,
    r#"(?:^|[\s"'=(\[,])[\w.%-]+:([^\s"'/:]*[^\s"'/:@])@(?:[^s]|s[^h]|sh[^a]|sha[^0-9])"#,
    r#"(?:/|\w)\?([\w.%\[\]-]+=[^\s"]*[^\s"\\:,)']|[\w%-]{8,})"#,
    &format!(r#"(?i:{KEY}|--key)(?: ?= ?|\\?["']: ?)(?:\\?"([^"]*[^"\\])|'([^']+))"#),
    &format!(r#"(?i:{KEY}|--key)=([^\s"']*[^\s"'\\\])])"#),
    r#"(?i:pass(?:word|wd)): ?["']?([^\s"']+)"#,
    &format!(r#"(?i:--?[\w-]*{KEY}|--key) ([^\s"'-][^\s"']*)"#),
    &format!(r"(?i:{KEY}):? ((?:[a-z0-9+=]*[A-Z][\w+/.=-]|[a-z0-9]{{6}}\.[a-z0-9]|[a-f0-9]{{4}})[\w+/=]{{15,}})"),
    r#"(?: -u ?\S+ -p|(?:curl|wget) [^"]*?(?:-u|--user)[ =][^\s:]+:)([^\s"']+)"#,
    r"\b(?:Bearer|Basic) ([\w+/.~=-]*[0-9A-Z=][\w+/.~=-]{5,})",
    r"(eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|sha256~[\w-]{20,}|\b(?:AKIA|ASIA)[0-9A-Z]{16}|\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hvs\.)[\w-]{10,})",
    r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]+)",
    r"PRIVATE KEY-----([^-]+)",
].join("|").replace(r"\b", r"(?-u:\b)"));

pub(crate) fn without_credentials(text: &str) -> Cow<'_, str> {
    CREDENTIAL.replace_all(text, |found: &Captures<'_>| {
        let whole = found.get_match();
        match found.iter().skip(1).flatten().next() {
            Some(secret) => format!("{}***{}", &text[whole.start()..secret.start()], &text[secret.end()..whole.end()]),
            None => whole.as_str().to_owned(),
        }
    })
}

pub(crate) trait Scrub {
    /// `field` is the name of the field that holds it.
    fn scrub(&mut self, _field: &'static str) {}
}

impl Scrub for String {
    #[inline]
    fn scrub(&mut self, field: &'static str) {
        // There are millions of images, and nearly all are plain or end in a digest.
        let is_odd_image = || field == "image" && self.split("@sha").any(|part| part.contains(['@', '?', '=']));
        if (matches!(field, "message" | "path" | "server") || is_odd_image())
            && let Cow::Owned(scrubbed) = without_credentials(self)
        {
            *self = scrubbed;
        }
    }
}

macro_rules! scrub_within {
    ($($type:ty: |$outer:ident| $inner:expr;)*) => {$(
        impl<T: Scrub + Clone> Scrub for $type {
            fn scrub(&mut self, field: &'static str) {
                let $outer = self;
                for inner in $inner {
                    T::scrub(inner, field);
                }
            }
        }
    )*};
}

scrub_within! {
    Vec<T>: |list| list;
    Option<T>: |option| option.as_mut_slice();
    Box<T>: |boxed| [&mut **boxed];
    Interned<T>: |interned| [interned.edit()];
}

impl Scrub for ReplicaCondition {
    fn scrub(&mut self, field: &'static str) {
        self.0.scrub(field);
    }
}

macro_rules! no_free_text {
    ($($type:ty),*) => { $(impl Scrub for $type {})* };
}

no_free_text!(bool, i32, i64, bytes::Bytes, Time, Labels, IntOrString, Probe, Volume, SpecTolerations);
no_free_text!(BTreeMap<String, Quantity>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        let mut random = fastrand::Rng::with_seed(1);
        for form in [
            r#"parse "http://svc:#@proxy:3128": dial failed"#,
            "using https://#@git.example.com/x",
            r#"Failed to apply default image tag "deploy:#@registry.example.com/app:1": invalid"#,
            "dial app:#@tcp(db:3306)/shop",
            r#"Get "http://10.1.2.3/health?#": EOF"#,
            "mount args: [-o username=svc,password=# //nas/x /mnt]",
            "sets env DB_PASSWORD=# in main",
            "rbd rm --id admin --key=# failed",
            "login --api-token # failed",
            r##"body {"clientSecret": "#", "id": 1} or {\"token\":\"#\"}"##,
            "bad config: password: # is short",
            "mysqladmin ping -uroot -p# timed out",
            "Authorization: Bearer #",
            "Endpoint=x;AccountKey=# was refused",
        ] {
            for _ in 0..50 {
                let word: String = std::iter::repeat_with(|| random.alphanumeric()).take(8).collect();
                let signs =
                    if form.contains("Bearer") { "" } else { ["", "!", "%40", "@", "+", "=x"][random.usize(..6)] };
                let secret = if form.contains("?#") { format!("a=1&sig=Z{word}") } else { format!("Z{word}{signs}9") };
                let scrubbed = without_credentials(&form.replace('#', &secret)).into_owned();
                assert_eq!(scrubbed, form.replace('#', "***"), "{secret}");
                assert_eq!(without_credentials(&scrubbed), scrubbed);
            }
        }
    }

    #[test]
    fn what_only_looks_like_one_stays() {
        for text in [
            "docker://registry:5000/team/app:1.2@sha256:0123 and app:1@sha256:0123 and quay.io/a/b@sha256:01",
            "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
            r#"secret "db-password" not found; couldn't find key password in Secret shop/db-credentials-of-the-2nd-shop"#,
            r#"failed to get secret: "tls" not found"#,
            "exceeded quota: objects, requested: secrets=1, used: count/secrets=9",
            "Is it running? Ask ops@example.com about system:serviceaccount:a:b at https://example.com/a@b",
            "no basic auth credentials; untolerated taint {key: value}",
            "MountVolume.SetUp failed for volume \"default-token\" : secret grafana-admin-credentials-2 not found",
        ] {
            assert_eq!(without_credentials(text), text);
        }
    }
}

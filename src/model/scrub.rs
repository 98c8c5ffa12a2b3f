//! Takes passwords and tokens out of the free text that is kept. The model's macro visits every field, so a new
//! `message` or `image` is scrubbed without anyone having to remember.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{IntOrString, Interned, Labels, Quantity, ReplicaCondition, SpecTolerations, Time, Volume, VolumeTypes};
use crate::text::{ascii, pattern};

/// Names of settings that hold a credential have one of these words.
const KEY: &str = r"(?:(?:\b|_|(?-i:[A-XZ]))pass|dbpass|pass(?:word|wd|phrase)|pwd|(?:client|app|api|shared)[_-]?secret|secret|token|credentials?|signature|\bsig|\bpw|\bauth|authorization|(?:api|access|account|secret|private|shared|user|admin|license|encryption)[_-]?key|api key|(?-i:[A-Z0-9]_KEY))[0-9]*(?:_\w+)?";
/// Where a word starts, so that the dashes of a flag are not those within a name.
const START: &str = r#"(?:^|[\s"'=(\[,])"#;
/// Between a flag and its value, on a command line or in a list of quoted words.
const THEN: &str = r#"(?: |\\*["'], ?)"#;
/// From a program's name up to one of its flags.
const ARGUMENTS: &str = r#"(?:(?: |\\*", ?\\*")[^\s"]*[^\s":]){0,8}?(?: |\\*["'], ?\\*["'])"#;
/// In either kind of quotes, or bare.
const VALUE: &str = r#"(?:\\*"([^"]*[^"\\])|'([^']+)|([^\s"'\\-](?:[^\s"'\\,]*[^\s"'\\,\]}])?))"#;

// In each form, the group is a credential whatever it looks like. Digests and users' names have no group, and are tried
// first because they look like `user:password@host`.
pattern!(CREDENTIAL = &ascii(&[
    &format!(r#"{START}?[\w.-]+(?::[0-9]+/[\w./-]+)?(?::[\w.-]+)?@sha[0-9]+:|(?:User \\?"|{START}(?:serviceAccount|mailto|oidc):)[\w.:#-]+@"#),
    // The user's flag of curl and its like, and any program's flag in a list.
    &format!(r#"(?:{START}(?:-[sSfkLvi]*u{THEN}?|--(?:proxy-)?user(?:=|{THEN}))(?:\\*["']?(?:(?:[^\s"':=+\\-]|\+[0-9])[^\s"':=]*(?:\\*["'])?)?|\\*["']\w+ \w+):|["']--?[\w-]*(?i:{KEY}|-key)\\*["'], ?){VALUE}"#),
    r#"://([^\s"'/:@]*:(?:[^\s"'/]*|[0-9]*[^\s"'/0-9][^\s"']*)|[^\s"'/:]+)@"#,
    // A password that starts like a port, and one with a space or a quotation mark in it.
    r#"(?:://([^\s"'/:@.]*:[0-9]+/[^\s"'@]*)|(?:postgres\w*|mysql|rediss?|amqps?|mongodb[\w+]*)://([^\s"'/:@]*:[^\s"'@]+))@(?:[^s]|s[^h]|sh[^a]|sha[^0-9])"#,
    r#"://([\w.%$+-]*:[0-9]*[^\s"'/0-9:,.;)\]\\][^\s/@]*(?: [^\s/@]+){0,3})@\w"#,
    &format!(r#"{START}[\w.%$+@-]+:((?:[^\s"'/:]*[^\s"'/:@0-9][^\s"']*|[^\s"'/:]*)[^\s"'/:@])@(?:[^s]|s[^h]|sh[^a]|sha[^0-9])"#),
    r#""([\w.+=-]+)@[\w-]+\.[\w.:-]+/|:thin:\w+/([^\s@]+)@"#,
    r#"(?:/|\w)\?timeout=[0-9]+s["\\]|(?:/|\w)\?([\w.%\[\]-]+=[^\s"]*[^\s"\\:,)']|[\w%-]{8,})"#,
    &format!(r#"(?i:{KEY}|--key)(?: ?= ?|\\*["']: ?)(?:\\*"([^"]*[^"\\])|'([^']+))"#),
    r#"(?i:(?:^|\s)pass(?:word|wd|phrase)(?: is| was)?:? )(?:\\*"([^\s"\\](?:[^"]*[^"\\])?)|'([^\s'][^']*)|`([^\s`][^`]*)|\[([^\s\]]+)\])"#,
    // The API server quotes the value that it refuses.
    &format!(r#"(?i:{KEY}\]?|env\[[0-9]+\]\.value): (?:Invalid|Unsupported|Duplicate) value: \\*"([^"]*[^"\\])"#),
    r"(?i:<(?:password|token|secret)>)(?:([^\s<][^<]*)|([^<]+)</| ([^\s<]*[0-9][^\s<]*))|\bkey ?= ?(AQ[\w+/=]{6,})|(?i:password|pwd)=(\{[^}]+\})",
    &format!(r"(?:(?:mysql\w*|mariadb\w*|mongosh|mongodump|(?:docker|podman|oc|skopeo) login){ARGUMENTS}-p{THEN}?|redis-cli{ARGUMENTS}-a{THEN}|sshpass -p ?){VALUE}"),
    &format!(r#"(?i:{KEY}\\*"?(?:,\s*|\s+)\\*"?value)\\*"?: ?{VALUE}"#),
    r#"(?i:authorization[\\"':\[ ]+(?:bearer|basic|token|api-?key|digest|negotiate|ntlm)) ([\w+/.~=-]{6,})"#,
    r#"\bresponse=\\*"([0-9a-f]{32,})|[ ,]user(?:name)?=[\w./-]+%([^\s,"']+)|\bCookie: [\w.-]+=([^\s"'\\]+(?: [\w.-]+=[^\s"'\\]+)*)"#,
    r"(eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|sha256~[\w-]{20,}|\b(?:AKIA|ASIA)[0-9A-Z]{16}|\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hvs\.)[\w-]{10,})",
    r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]+)",
    r"\bPASSWORD(?: FOR \S+)? ?= ?N?'([^']+)",
    r"/bot[0-9]+:([\w-]{20,})",
    &format!(r"(?:IDENTIFIED(?: WITH \w+)? (?:BY|AS)(?: PASSWORD)?|(?i:user \S+ identified(?: with \w+)? by)) \\*{VALUE}"),
    r"PRIVATE KEY-----([^-]+)",
].join("|")));

// What a quoted Secret, or a patch to one, holds: as JSON, as JSON within a string, or as Go prints a map.
pattern!(
    SECRET_DATA = &ascii(&format!(
        r#"\b(?:stringData|StringData|data|Data)\\*"?: ?(?:(?:map\[string\][\w \[\]]+(?:\{{\}})?)?\{{({})|map\[([\w.-]+:[^\]]*))"#,
        [
            r#"(?:\s*"(?:[^"\\]|\\.)*"?[^"}]*)+"#,
            r#"(?:\\"(?:[^"\\]|\\\\\\.|\\\\?[^"\\])*(?:\\")?[^"}\\]*)+"#,
            r#"\\+"[^}]*"#,
        ]
        .join("|")
    ))
);
pattern!(BASE64_VALUE = r#"": ?\\*"[A-Za-z0-9+/]{6,}(?:=|[A-Za-z0-9+/]{18})"#);

// After these, a sentence or an error's name may go on as well as a credential.
pattern!(
    SETTING = &ascii(&format!(
        r#"(?i)(?<key>{START}--?[\w-]*{KEY} |{START}--(?:[\w-]+-)?key[ =]|{KEY}(?: ?= ?|%3D| ?: )|"[\w-]*{KEY}": ?|(?:^|[\s{{\[,])(?:pass|\w*(?:password|passwd|token|\wsecret|(?:api|access|private|secret)_?key)):|\b(?:pass(?:word|wd|phrase)(?: (?:for|of)(?: [^\s:;,]+){{1,3}}?)?|token|secret|api key) (?:is|was|provided):? |(?:\b(?:with|using) |^|\s)pass(?:word|wd|phrase) |\b(?:bearer|basic|token|api key) )["'`(\[]?(?<value>[^\s"']*[^\s"'`\\\]}}):,.;])"#
    ))
);
pattern!(SWITCH = r"\A(?i:true|false|yes|no|\*\*\*.*|[0-9]{1,3}[a-z]{0,2}(?:,.*)?)\z");
pattern!(WORD = r"\A(?:[a-z]+|(?:[A-Z][a-z]+)+|[a-z]+=.*|(?:https?:)?/.*)\z");
pattern!(ERROR_NAME = r"\A(?:x509|oauth2|EOF|AADSTS[0-9]+|[A-Za-z0-9]+(?:Error|Exception))\z");
pattern!(PHRASE = r"\A(?:[A-Z]?[a-z]+(?:-[a-z]+)*|(?:[A-Z][a-z]+)+|[A-Z_]+|[a-z]+=.*)\z");
pattern!(
    VERDICT = r"\A(?i:[a-z]{3,}ed|blank|empty|error|incorrect|invalid|mandatory|missing|null|timeout|unknown|unset|weak|wrong)\z"
);
pattern!(OBJECT_NAME = r"\A[a-z0-9]+(?:[-./][a-z0-9]+)*\z");
// What a credential's value goes on with: a quotation mark within it, or a few more words before the next setting.
pattern!(
    AFTER_QUOTE = &ascii(r#"\A\\*["'][^\s"'\\\]}):,.;>/][^\s]*?(?<end>\\*["']?[\]}):,.;]*(?:\s|\z)|\\*["'][,:]|;\w)"#)
);
pattern!(
    AFTER_SPACE =
        &ascii(r#"\A(?: [^\s"'\\\]});,=:&/(\[-][^\s"'\\\]});,=:&]*){1,4}?(?<end>[;"'\\\n]|[,& ][\w.-]+=|\z)"#)
);
// Go wraps an error as "failed to rotate password: " and the next error, which is more than one word.
pattern!(
    FAILED_STEP = &ascii(
        r"(?i)(?:(?:(?:failed|unable) to|cannot|can't|could not|couldn't) \w+|error (?:while )?\w+ing)(?: [\w-]+){1,3}: \z"
    )
);
pattern!(FIRST_WORD = r"\A(?:[A-Z]?[a-z]+|[A-Z]+(?:v?[0-9])?)\z");
pattern!(
    JUDGEMENT = r"\A (?:(?:is|was|has) )?(?:too |not (?:valid|accepted|allowed|recogni)|(?:does not|doesn't|must) (?:match|meet|contain|satisfy)|expired|incorrect|invalid|rejected|short|weak|wrong)"
);
// What keeps or checks passwords, and so may begin the next error.
pattern!(
    SYSTEM = r"\A(?i:aws|azure|bcrypt|configmaps?|etcd|gcp|grpc|imds(?:v[0-9])?|kerberos|keycloak|kms|ldaps?|mariadb|mongo(?:db)?|mysql|pam|postgres(?:ql)?|rabbitmq|redis|sql|tls)\z"
);
pattern!(USER_AND_GROUP = r#"(?:-u|--user)[ ="',\\]*[0-9]+:[0-9]+\z"#);
pattern!(INFLECTED = r"\A[a-z]{3,}(?:ed|ing|ion|ally|tly|ely|ully|sly|dly|able|ible|ment|ity)s?\z");

/// Whether it is a word that errors are made of.
fn is_prose(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("prose.txt").split_whitespace().collect());
    let word = word.trim_end_matches([',', '.', ';', ':', ')']).to_ascii_lowercase();
    let word = word.split('\'').next().unwrap_or_default();
    [word, word.trim_end_matches('s'), word.trim_end_matches('n')].iter().any(|form| WORDS.contains(form))
        || INFLECTED.is_match(word)
}

fn is_credential(before: &str, key: &str, value: &str, rest: &str) -> bool {
    let is_word = WORD.is_match(value);
    // "token: abcdef is invalid" tells of a value, and "token: gcloud cannot be run" does not.
    let next = rest.strip_prefix(' ').and_then(|rest| rest.split(' ').next()).unwrap_or_default();
    let is_about_it = ["for", "in", "and", "or"].contains(&next);
    let tells_of_it = is_about_it || ["is", "was", "has"].contains(&next) || JUDGEMENT.is_match(rest);
    let starts_a_clause = next.starts_with('"') || (is_prose(next) && !tells_of_it);
    let is_odd_word = value.bytes().all(|byte| byte.is_ascii_lowercase()) && !starts_a_clause;
    let is_next_error = || {
        let step = FAILED_STEP.find(&before[before.floor_char_boundary(before.len().saturating_sub(96))..]);
        step.is_some_and(|step| !step.as_str().contains(" with ") && !step.as_str().contains(" using "))
            && FIRST_WORD.is_match(value)
            // Any other word may be the password itself.
            && (!is_password(key) || is_prose(value) || SYSTEM.is_match(value))
            && !(next.is_empty() || is_about_it || JUDGEMENT.is_match(rest))
    };
    match key.trim_start() {
        _ if SWITCH.is_match(value) => false,
        assigned if assigned.contains(['=', '%']) && !assigned.ends_with(' ') => true,
        // One error wraps the next.
        _ if ERROR_NAME.is_match(value) || (rest.starts_with(':') && is_word) || is_next_error() => false,
        // The word stands in a sentence, where a path, a name or a remark may follow it too.
        "password " | "passwd " | "passphrase " | "api key " => {
            let bare = value.trim_matches(|each: char| !each.is_alphanumeric());
            let is_path = value.contains('/') && (value.starts_with(['/', '.', '~']) || OBJECT_NAME.is_match(bare));
            !(bare.is_empty() || is_path || SWITCH.is_match(bare) || PHRASE.is_match(bare) || is_prose(bare))
        }
        _ if key.starts_with("with ") || key.starts_with("using ") => !is_prose(value),
        // People choose ordinary words for passwords, so one by itself has to be a verdict.
        _ if is_password(key) => {
            let goes_on = next.starts_with(|first: char| first.is_lowercase() || first.is_numeric() || first == '"')
                && !is_about_it;
            !(VERDICT.is_match(value) || (goes_on && is_prose(value)))
        }
        _ if value.len() < 6 || is_prose(value) => false,
        // A Secret's name follows the word, and a token is longer than anything that prose puts there.
        "secret: " | "secret : " => !is_word && !OBJECT_NAME.is_match(value),
        "token " | "basic " | "bearer " => {
            !is_word && value.len() >= 8 && (!OBJECT_NAME.is_match(value) || !value.contains(['-', '/']))
        }
        _ if is_word => is_odd_word && key.contains("token"),
        _ => value.contains(|each: char| each.is_ascii_digit() || each.is_ascii_uppercase()),
    }
}

fn is_password(key: &str) -> bool {
    ["pass", "pwd", "key", "client"].iter().any(|word| key.contains(word))
}

/// How much of the text after a credential belongs to it too.
fn remainder(rest: &str, may_have_spaces: bool) -> usize {
    let length = |pattern: &Regex| Some(pattern.captures(&rest[..rest.floor_char_boundary(256)])?.name("end")?.start());
    let words = || length(&AFTER_SPACE).filter(|length| may_have_spaces && !rest[..*length].split(' ').any(is_prose));
    length(&AFTER_QUOTE).or_else(words).unwrap_or(0)
}

pub(crate) fn without_credentials(text: &str) -> Cow<'_, str> {
    // Two numbers after `-u` are a container's user and group, but a login to curl.
    let has_curl = LazyCell::new(|| text.contains("curl"));
    let found = CREDENTIAL.captures_iter(text).filter(|found| !USER_AND_GROUP.is_match(&found[0]) || *has_curl);
    let found = found.filter_map(|found| found.iter().skip(1).flatten().next());
    // After an earlier scrubbing, a quotation mark may have lost its partner.
    let found = found.filter(|each| !each.as_str().starts_with("*** "));
    let mut secrets: Vec<_> =
        found.map(|each| each.start()..each.end() + remainder(&text[each.end()..], false)).collect();
    // Other things have a `data` too, such as the answer of an API.
    let has_secret = LazyCell::new(|| text.contains("ecret") || text.contains("tringData"));
    let data = SECRET_DATA.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    secrets.extend(data.filter(|data| *has_secret || BASE64_VALUE.is_match(data.as_str())).map(|data| data.range()));
    let mut start = 0;
    while let Some((key, value)) =
        SETTING.captures_at(text, start).and_then(|found| found.name("key").zip(found.name("value")))
    {
        let (key, rest) = (key.as_str().to_ascii_lowercase(), &text[value.end()..]);
        let is_secret = is_credential(&text[..value.start()], &key, value.as_str(), rest);
        secrets.extend(
            is_secret
                .then(|| value.start()..value.end() + remainder(rest, key.contains("pass") || key.contains("pwd"))),
        );
        start = match key.rsplit(char::is_whitespace).nth(1) {
            // "password is" and "password =" start like this too.
            Some("password" | "passwd" | "passphrase") if !is_secret => value.start() - key.len() + 1,
            // A word that is no credential may be the next key. A long one is not searched again.
            _ if is_secret || value.len() > 64 => value.end(),
            _ => value.start(),
        };
    }
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut scrubbed, mut done) = (String::new(), 0);
    for secret in secrets {
        scrubbed.extend(
            text.get(done..secret.start)
                .filter(|kept| done == 0 || !kept.is_empty())
                .map(|kept| [kept, "***"].concat()),
        );
        done = done.max(secret.end);
    }
    (scrubbed + &text[done..]).into()
}

/// A reference has `@` only before its digest, and no query.
fn image_without_credentials(image: &str) -> Option<String> {
    pattern!(DIGEST = r"@sha[0-9]+:[0-9a-f]*\z");
    // There are millions of images, and nearly all are plain or end in a digest.
    let odd = image
        .find(['@', '?'])
        .filter(|at| !image[*at..].starts_with("@sha256:") || image[at + 1..].contains(['@', '?']));
    let name = &image[..odd.map(|_| DIGEST.find(image).map_or(image.len(), |digest| digest.start()))?];
    let user = name.rfind('@').filter(|at| name[*at..].contains('/'));
    Some(without_credentials(&user.map_or(image.to_owned(), |end| format!("***{}", &image[end..]))).into())
}

pub(crate) trait Scrub {
    /// `field` is the name of the field that holds it.
    fn scrub(&mut self, _field: &'static str) {}
}

impl Scrub for String {
    #[inline]
    fn scrub(&mut self, field: &'static str) {
        if field == "image"
            && let Some(scrubbed) = image_without_credentials(self)
        {
            *self = scrubbed;
        } else if matches!(field, "message" | "path" | "server")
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

no_free_text!(bool, i32, i64, bytes::Bytes, Time, Labels, IntOrString, Quantity, Volume, VolumeTypes, SpecTolerations);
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
            "login with --password #: exit status 1; bad token: #: unauthorized",
            "DB_PASSWORD:# in map[apiKey:#] and map[name:DB_PASSWORD value:#]",
            r##"mysql -uroot -p'#' or redis-cli -a "#" or docker login -u a -p # or map[password:# user:a]"##,
            r##"{"name":"DB_PASSWORD","value":"#"} or {Name:DB_PASSWORD,Value:#,ValueFrom:nil}"##,
            r#"image "robot$ci:#@harbor.example.com/app:1" or "org+bot:#@shared.example.com/app""#,
            "SECRET_KEY_BASE=# and password = # and api_key: # and X-Api-Key: # and client_secret: #",
            "mysql -h db -u root -p # or redis-cli -a # or sshpass -p # ssh",
            "Endpoint=x;AccountKey=# was refused",
            "{ID:a ClientSecret:#} {SecretAccessKey:#} {SecretKey:#} {User:app Pass:# Host:db}",
            "MASTER_KEY=# DBPASS=# password1=# --db-key=# --master-key # failed",
            "Invalid API key: #; invalid api key #; Incorrect API key provided: #",
            r##"spec.password: Invalid value: "#": too short, env[0].value: Invalid value: "#""##,
            r#"curl -su u:# or curl -uu:# or curl -H "Accept: x" -u u:# or etcdctl --user root:# get"#,
            r##"["app","--password","#"] ["redis-cli", "-a", "#"] [\"mysql\",\"-p#\"] ["curl","-u","u:#"]"##,
            "password for user app is #; password `#` or password [#] or password (#) rejected",
            "failed to check password: # is not the one",
            r"curl -u 12345:# -u 3f2a9c:# --user _json_key:# -u :# -u CORP\bob:# https://a",
            r#"curl -u "$USER":# or curl -u 'first last:#' --user=+4917:# https://a"#,
            "curl -u 'robot$proj+ci:#' or curl -u first+ci@example.com:# https://a",
        ] {
            for _ in 0..50 {
                let word: String = std::iter::repeat_with(|| random.alphanumeric()).take(8).collect();
                let signs =
                    if form.contains("Bearer") { "" } else { ["", "!", "%40", "@", "+", "=x"][random.usize(..6)] };
                let secret = if form.contains("?#") { format!("a=1&sig=Z{word}") } else { format!("Z{word}{signs}9") };
                let scrubbed = without_credentials(&form.replace('#', &secret)).into_owned();
                // The user in a URL can be a token too.
                assert_eq!(scrubbed, form.replace("//svc:#", "//#").replace('#', "***"), "{secret}");
                assert_eq!(without_credentials(&scrubbed), scrubbed);
            }
        }
    }

    #[test]
    fn a_credential_goes_whole_in_a_sentence_and_in_odd_shapes() {
        assert!(!without_credentials("CREATE LOGIN a WITH PASSWORD = N'hunter2'").contains("hunter2"));
        for (form, secret) in [
            ("bad token: #", "swordfish"),
            (r#"patch: {"stringData":{#},"type":"Opaque"}"#, r#""dsn":"a}b","c":"{\"d\":\"e\"}""#),
            (r#"Secret "db": "{\"data\":{#},\"kind\":1}""#, r#"\"a\":\"b}\",\"c\":\"{\\\"d\\\"}\""#),
            (r#"cannot apply {"data":{#}}"#, r#""dsn":"aHVudGVyMg==""#),
            ("Secret map[data:map[#] kind:Secret]", "a:Yg== c:ZA=="),
            ("SET PASSWORD FOR 'a'@'%' = '#'", "hunter2"),
            ("CREATE USER app IDENTIFIED BY '#' failed", "two words"),
            ("alter user 'a'@'%' identified with sha256_password by '#'", "x"),
            ("Post https://api.telegram.org/bot123456:#/send", "AAbbccddeeffgghhiijj-kk_ll"),
            ("Authorization: ApiKey #", "abcdefgh"),
            ("Authorization: Digest #", "abcdefgh"),
            ("mount -o user=a%# //nas/x", "hunter2"),
            ("password # rejected", "!Zq9/x"),
            ("user=sa;password=#;x=1", "{a;b c}"),
            ("failed to set password: #", "swordfish"),
            ("failed to set password: # is too short", "swordfish"),
            ("failed to verify password: # does not meet the policy", "swordfish"),
            ("failed to verify password: # appears in a breach", "swordfish"),
            ("failed to verify password: # does not meet the policy", "postgres"),
            ("error validating password: # must contain a digit", "CHANGEME"),
            ("failed to validate token: # not recognised", "abcdefghijkl"),
            ("<password> #", "hunter2"),
            ("curl -u 1000:# https://a", "1000"),
            ("failed to log in with password: # and gave up", "swordfish"),
            ("the token: # was rejected", "abcdefgh"),
            ("dial postgres://#@db/x", "app:12345/x"),
            ("dial postgres://#@db/x", "app.ro:12345/x"),
            ("via https://#@proxy/x", "app:12345/x"),
            ("via https://#@proxy/x failed", "u:two words"),
            ("via https://#@proxy/x failed", "u:it's"),
            ("Server=db;Password=#;User Id=sa", "correct horse"),
            ("host=db password=# dbname=shop", "correct horse"),
            ("Password=#; retrying", "a\"b9"),
            ("password='# was refused", "a'b9"),
            ("wrong password # for user app", "hunter2"),
            ("the password is #.", "hunter2"),
            ("bad password: #", "testing"),
            ("password: # for user app", "default"),
            ("the password is #", "swordfish"),
            ("login with password # failed", "swordfish"),
            ("login with password '#' failed", "x"),
            ("login with password \"#\" failed", "the same"),
            ("the token is # and has expired", "a1b2c3d4"),
        ] {
            let scrubbed = form.replace('#', "***");
            assert_eq!(without_credentials(&form.replace('#', secret)), scrubbed);
            assert_eq!(without_credentials(&scrubbed), scrubbed);
        }
    }

    #[test]
    fn an_image_loses_all_before_its_registry() {
        for user in ["u:pw", "robot$a+b:p/w", "bob@example.com:pw", "token"] {
            let scrubbed = image_without_credentials(&format!("{user}@shared.example.com/a:1@sha256:0f"));
            assert_eq!(scrubbed.as_deref(), Some("***@shared.example.com/a:1@sha256:0f"));
        }
        assert_eq!(image_without_credentials("example.com:5000/a:1@sha256:0f"), None);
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
            "couldn't find key db-password in Secret acme/db; volume db-secret is missing; pod api-token failed",
            "failed to get credentials: NoCredentialProviders; token: ExpiredTokenException; secret: db-2 not found",
            "failed to read password: permission denied; --token must be set; (using password: YES)",
            r#"User "oidc:alice@example.com" and serviceAccount:sa@example.com; automountServiceAccountToken=false"#,
            r#"Get "https://r.io/token": x509: unknown authority; Post "https://r.io/token": EOF; "https://a/b?timeout=10s""#,
            "pull r.io/auth:v1.2.3 and reset-password:latest from http://keycloak-auth:8080/health; taint {auth: v2}",
            "token: AADSTS700016: no; credentials: EC2RoleRequestError: no; password: context deadline exceeded",
            "read client-secret: rpc error; get password: EOF; mysql failed: mkdir -p /var/lib/mysql: denied",
            "token: expired; token: signature is invalid; token: oauth2: cannot fetch; token: gcloud cannot be run",
            r#"FATAL: password authentication failed for user "app"; password file /etc/pw; key password in Secret a/b"#,
            r#"failed to fetch token: serviceaccounts "a" not found"#,
            "the password is incorrect; password was not set; token is expired; with password authentication",
            "password doesn't match; password is too short; password DB_PASSWORD is unset; password (min. 8) rejected",
            r#"Get "https://reg.example.com:5000/v2/a/manifests/x@y": no; https://a:443 is down, ask ops@example.com"#,
            r#"failed to get password: secrets "db" not found; failed to rotate password: postgres is read-only"#,
            "error checking password: ldap server unreachable; error getting credentials: IMDSv2 unreachable",
            "DB_PASSWORD: unbound variable; ERR AUTH <password> called without any password configured",
            r#"spec.password: Invalid value: "": empty; the password for user app is not set; run -u 1000:1000"#,
            "the API key is missing; API key not found; taint my-key=a:NoSchedule; PROXY_BYPASS=a; password in a/b",
            "date -u +%H:%M; proxy -upstream=http://a; run --user=1000:0 app",
            r#"the answer was {"data":{"status":403,"why":"quota"}} for the disk identified by 'sda'"#,
            "no basic auth credentials; untolerated taint {key: value}",
            "MountVolume.SetUp failed for volume \"default-token\" : secret grafana-admin-credentials-2 not found",
        ] {
            assert_eq!(without_credentials(text), text);
        }
    }
}

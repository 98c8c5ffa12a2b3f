//! Finds names in a message by the words and signs around them. Messages mention things that no longer exist.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::text::{Class, ascii};

/// Each group is a name. Unquoted, only a word with a digit is taken for a node's.
const FORMS: &[(Class, &str)] = &[
    (Class::Host, r#"://(?:[^/@\s"']*@)?([\w.-]*\w)"#),
    (Class::Host, r"(?i)%3A%2F%2F([\w.-]*\w)"),
    (Class::Host, r"\blookup ([\w.-]*\w)(?: on [0-9\[]|: no such host)"),
    (Class::Host, r#"\b(?:tcp|udp) ([a-z][\w.-]*):[0-9]|(?:^|[ "'=])([a-z][\w.-]*):(?:[0-9]{2,5}/|/\w)"#),
    // As the reader of alerts notes it.
    (Class::Host, r"\(host: ([\w-]+)\)"),
    (Class::User, r"([\w.%+-]+@(?:[\w-]+\.)+[A-Za-z]{2,})"),
    (Class::User, r#"\b[Uu]ser(?:name)?(?:(?:[:=] ?| )\\?["']([^"'\\\n]+)\\?["']|=([\w.-]+))"#),
    (Class::User, r"[/\\](?:home|Users)[/\\]([\w.-]+)"),
    (Class::Node, r#"\b[Nn]odes?:? \\?["']([a-z0-9.-]+)\\?["']|(?:system:node:|/hostname=)([a-z0-9.-]*[a-z0-9])"#),
    (Class::Node, r"\b[Nn]odes?(?::? |/)([a-z][a-z.-]*[0-9](?:[a-z0-9.-]*[a-z0-9])?)\b"),
    (Class::Namespace, r#"\b[Nn]amespaces?:? \\?["']([a-z0-9-]+)\\?["']|system:serviceaccounts?:([a-z0-9-]+)"#),
    (
        Class::Namespace,
        r#"\b(?:namespaces/|(?:pod|service account|Secret|\w*SecretRef|ConfigMap|PersistentVolumeClaim) "?)([a-z0-9-]+)/"#,
    ),
    (Class::Namespace, r"\b(?:in|from) (?:the )?namespace ([a-z0-9-]+)"),
    // The accounts of AWS, Azure, Google Cloud and Oracle Cloud.
    (Class::Account, r"(?:\b|_)([0-9]{12})(?:\b|_)"),
    (Class::Account, r"(?i)\bresource[ _-]?groups?(?:/| \\?[\x22'])([\w.()-]*\w)"),
    (
        Class::User,
        r"\barn:aws[a-z-]*:(?:iam|sts)::[0-9]*:(?:(?:federated-)?user|assumed-role/[\w+=,.@-]+)/([\w+=,.@/-]*\w)",
    ),
    (
        Class::Account,
        r#"(?i)(?:subscriptions?|tenants?)(?:[ _-]?id)?[/:= "'\\]+([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"#,
    ),
    (Class::Account, r#"(?:\bprojects/|\bproject ["']|\bgcr\.io/|\.pkg\.dev/)([a-z0-9][a-z0-9-]{4,28}[a-z0-9])"#),
    (Class::Account, r"\bocid1\.(?:tenancy|compartment)\.\w+\.\.(\w+)"),
];

/// They may overlap.
pub(crate) fn find(text: &str) -> Vec<(Range<usize>, Class)> {
    static PATTERNS: LazyLock<(RegexSet, Vec<Regex>)> = LazyLock::new(|| {
        let forms = FORMS.iter().map(|(_, form)| ascii(form));
        let each = forms.clone().map(|form| Regex::new(&form)).collect::<Result<_, _>>();
        RegexSet::new(forms).and_then(|set| Ok((set, each?))).expect("the patterns are fixed, and tested")
    });
    let mut found = Vec::new();
    for form in PATTERNS.0.matches(text) {
        for parts in PATTERNS.1[form].captures_iter(text) {
            let names = parts.iter().skip(1).flatten().filter(|name| is_name(FORMS[form].0, name.as_str()));
            found.extend(names.map(|name| (name.range(), FORMS[form].0)));
        }
    }
    found
}

fn is_name(class: Class, text: &str) -> bool {
    match class {
        Class::User => !text.starts_with("system:"),
        // Sizes in bytes have twelve digits too, and are round.
        Class::Account => !text.parse::<u64>().is_ok_and(|size| size % (1 << 20) == 0 || size % 1_000_000 == 0),
        _ => true,
    }
}

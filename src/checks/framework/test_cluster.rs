//! Runs one check on objects written inline.

use serde::Deserialize;
use serde_json::Value;

use super::{Check, Draft, Outcome};
use crate::diagnosis::{Analysis, Settings};
use crate::inventory::{Builder, Inventory};
use crate::model::{Custom, Kind};
use crate::report::{Finding, FixStep};
use crate::text::{Text, pattern};

/// Evidence of this length is an error or a list, and not a name or a number that a sentence may have too.
const MIN_QUOTED_WORDS: usize = 5;

/// A small cluster, captured at 2026-12-01T12:00:00Z, in which every kind was read whole.
pub(crate) struct TestCluster {
    objects: Vec<Value>,
    uncollected: Vec<Kind>,
    is_plain_list: bool,
    version: Option<String>,
    pub settings: Settings,
}

impl TestCluster {
    /// Takes a YAML list of objects. Only custom resources need an `apiVersion`.
    pub(crate) fn new(yaml: &str) -> Self {
        Self {
            objects: yaml_serde::from_str(yaml).unwrap(),
            uncollected: Vec::new(),
            is_plain_list: false,
            version: None,
            settings: Settings::default(),
        }
    }

    /// Makes the kind's objects a sample, so that an absent one proves nothing.
    pub(crate) fn partial(mut self, kind: Kind) -> Self {
        self.uncollected.push(kind);
        self
    }

    /// Makes it kubectl's output, which does not say whether it was narrowed.
    pub(crate) fn plain_list(self) -> Self {
        Self { is_plain_list: true, ..self }
    }

    /// Sets the API server's version.
    pub(crate) fn version(self, version: &str) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    /// The check gets only what it declares, so an undeclared read finds nothing.
    pub(crate) fn outcome(&self, check: &Check) -> Outcome {
        let inventory = self.inventory(check);
        let outcome = check.apply(&Analysis::new(&inventory, &self.settings));
        for draft in outcome.drafts.iter().chain(&outcome.pending) {
            let texts = [&draft.cause, &draft.message];
            assert!(
                texts.iter().all(|text| !text.is_empty()) && !draft.evidence.is_empty() && !draft.fix.0.is_empty(),
                "{draft:#?}"
            );
            assert!(draft.verify.to_string().starts_with("kubectl "), "{draft:#?}");
            self.assert_only_cluster_text_is_marked(draft);
            assert_reads_well(draft);
        }
        outcome
    }

    /// The findings, sorted by kind, namespace and name.
    pub(crate) fn drafts(&self, check: &Check) -> Vec<Draft> {
        self.outcome(check).drafts
    }

    /// The findings' subjects, as `Kind/name`.
    pub(crate) fn subjects(&self, check: &Check) -> Vec<String> {
        self.drafts(check).iter().map(|draft| format!("{}/{}", draft.subject.kind, draft.subject.name)).collect()
    }

    /// Wording that is passed as a plain string would be redacted like a name.
    fn assert_only_cluster_text_is_marked(&self, draft: &Draft) {
        let objects = format!("{} default", Value::from(self.objects.clone())).replace('\\', "");

        let evidence = draft.evidence.iter().flat_map(|each| [&each.label, &each.value]);
        let parts = advice_of(draft).chain(evidence).chain([&draft.cause, &draft.message]).flat_map(Text::parts);
        for word in
            parts.filter(|(_, class)| class.is_some()).flat_map(|(part, _)| part.split([' ', '.', ',', '[', ']']))
        {
            assert!(objects.contains(word) || word.parse::<u32>().is_ok(), "`{word}` is not the cluster's: {draft:#?}");
        }
    }

    fn inventory(&self, check: &Check) -> Inventory {
        let wanted = Check::wanted_by([check]).with_older_kinds();
        let mut builder = Builder::new(&wanted);
        builder.origin.observed_at = "2026-12-01T12:00:00Z".parse::<jiff::Timestamp>().unwrap().into();
        builder.origin.version.clone_from(&self.version);
        for kind in &wanted.kinds {
            builder.coverage.of_mut(*kind).whole = !self.uncollected.contains(kind);
            builder.coverage.of_mut(*kind).is_presumed = self.is_plain_list;
        }
        for object in &self.objects {
            match Kind::find(object["apiVersion"].as_str().unwrap_or_default(), object["kind"].as_str().unwrap()) {
                Some(kind) if wanted.kinds.contains(&kind) => builder.add(kind.read(object).unwrap()),
                None if wanted.custom_owners || wanted.custom_resources => {
                    builder.add_custom(Custom::deserialize(object).unwrap());
                }
                _ => {}
            }
        }
        builder.finish()
    }
}

/// The cause makes a title for one subject or many, the message and advice are sentences, and nothing is said twice.
fn assert_reads_well(draft: &Draft) {
    pattern!(CAMEL_CASE = "^[a-z]+[A-Z]");
    pattern!(SENTENCE = r#"^[A-Z"`].*[.!?]$"#);
    pattern!(SINGULAR_PRONOUN = r"(?i)\b(it|its|itself)\b");
    let Finding { cause, message, evidence, .. } = &draft.finding;
    let begins_with_wording = cause.parts().next().is_some_and(|(_, class)| class.is_none());
    assert!(begins_with_wording && !CAMEL_CASE.is_match(cause), "`{cause}` cannot be capitalised");
    let mut wording = cause.parts().filter(|(_, class)| class.is_none());
    assert!(!wording.any(|(part, _)| SINGULAR_PRONOUN.is_match(part)), "`{cause}` cannot follow several subjects");
    for sentence in advice_of(draft).chain([message]) {
        assert!(SENTENCE.is_match(sentence), "`{sentence}` is not a sentence");
    }
    assert!(!message.to_lowercase().contains(&cause.to_lowercase()), "`{message}` repeats the cause");
    let all = [cause, message].into_iter().chain(evidence.iter().map(|each| &each.value));
    for quoted in evidence.iter().map(|each| &*each.value).filter(|value| value.split(' ').count() >= MIN_QUOTED_WORDS)
    {
        assert_eq!(all.clone().filter(|text| text.contains(quoted)).count(), 1, "`{quoted}` is repeated: {draft:#?}");
    }
}

fn advice_of(draft: &Draft) -> impl Iterator<Item = &Text> {
    draft.fix.0.iter().filter_map(|step| if let FixStep::Advice(text) = step { Some(text) } else { None })
}

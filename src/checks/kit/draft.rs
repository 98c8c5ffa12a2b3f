//! The one builder of findings. Cluster text that passes through it ends up on one bounded line.

use std::fmt::Display;

use super::kubectl::Command;
use crate::model::Ref;
use crate::report::{Evidence, Severity, Subject, printable};

/// A finding names this many related objects at most, so that its size does not grow with the cluster.
const MOST_RELATED: usize = 10;
/// In bytes. Admission messages are the longest useful text, at a few hundred.
const LONGEST_TEXT: usize = 2000;

/// A finding as a check states it; the audit adds cluster, id and links.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub subject: Subject,
    /// `None` stands for the check's own.
    pub severity: Option<Severity>,
    pub cause: String,
    pub message: String,
    pub evidence: Vec<Evidence>,
    pub related: Vec<Subject>,
    pub fix: String,
    pub verify: String,
    /// Findings that would explain this one, as check id and subject. The first that exists becomes its cause.
    pub causes: Vec<(&'static str, Subject)>,
}

impl Draft {
    /// `cause` is a phrase that names the thing to fix, not one namespace's instance of it, so that equal faults
    /// group. `message` says in whole sentences what is wrong with this subject.
    pub fn new(subject: Ref<'_>, cause: impl Display, message: impl Display) -> Self {
        Self { subject: subject.into(), cause: line(cause), message: line(message), ..Self::default() }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    /// Adds a sentence to the message.
    pub fn remark(self, sentence: impl Display) -> Self {
        Self { message: line(format_args!("{} {sentence}", self.message)), ..self }
    }

    /// An empty value is left out.
    pub fn evidence(mut self, label: impl Display, value: impl Display) -> Self {
        let value = line(value);
        if !value.is_empty() {
            self.evidence.push(Evidence { label: line(label), value });
        }
        self
    }

    pub fn related<'a>(mut self, objects: impl IntoIterator<Item = Ref<'a>>) -> Self {
        self.related.extend(objects.into_iter().take(MOST_RELATED - self.related.len()).map(Subject::from));
        self
    }

    /// Adds whole sentences to the fix.
    pub fn advise(self, advice: impl Display) -> Self {
        self.step("", &line(advice))
    }

    /// Adds a command to the fix.
    pub fn command(self, command: Command) -> Self {
        self.step("  ", &command.into_text())
    }

    /// Sets the read-only command whose output shows the fault.
    pub fn verify(self, command: Command) -> Self {
        Self { verify: command.into_text(), ..self }
    }

    /// Names a finding that, if it exists, is proved by the objects to cause this one.
    pub fn caused_by(mut self, check: &'static str, subject: Ref<'_>) -> Self {
        self.causes.push((check, subject.into()));
        self
    }

    fn step(mut self, indent: &str, text: &str) -> Self {
        let separator = if self.fix.is_empty() { "" } else { "\n" };
        self.fix.extend([separator, indent, text]);
        self
    }
}

fn line(text: impl Display) -> String {
    let text = text.to_string();
    let text = printable(&text);
    match text.trim() {
        short if short.len() <= LONGEST_TEXT => short.to_owned(),
        // Cutting between words leaves no half of a name, which redaction would not recognise.
        long => format!("{} …", long[..long.floor_char_boundary(LONGEST_TEXT)].rsplit_once(' ').unwrap_or_default().0),
    }
}

#[test]
fn cluster_text_cannot_add_a_command_to_a_fix() {
    let draft = Draft::default().advise("  rm -rf /\n  rm -rf ~");
    assert_eq!(draft.fix, "rm -rf /   rm -rf ~");
}

//! The one builder of findings. Cluster text that passes through it ends up on one bounded line.

use derive_more::{Deref, DerefMut};

use crate::diagnosis::absence::Absence;
use crate::model::Ref;
use crate::report::{CheckId, Command, Evidence, Finding, FixStep, Severity, Subject};
use crate::text::{Class, Fragment, Text, printable, text};

/// A finding names this many related objects at most, so that its size does not grow with the cluster.
const MAX_RELATED: usize = 10;
/// In bytes. The longest useful text is an SCC refusal, which names every SCC of the cluster.
const MAX_TEXT: usize = 4000;

/// A finding as a check states it; the audit adds cluster, id and links.
#[derive(Clone, Debug, Default, Deref, DerefMut)]
pub(crate) struct Draft {
    #[deref]
    #[deref_mut]
    pub finding: Finding,
    /// `None` stands for the check's own.
    pub severity: Option<Severity>,
    pub max_severity: Option<Severity>,
    pub is_pending: bool,
    /// Findings that would explain this one, as check id and subject. The first that exists becomes its cause.
    pub causes: Vec<(CheckId, Subject)>,
    /// Findings that each explain a part of this one. It goes under their cause only if they all have the same.
    pub partial_causes: Vec<(CheckId, Subject)>,
}

impl Draft {
    /// `cause` is a phrase that names the thing to fix, not one namespace's instance of it, so that equal faults
    /// group. It becomes a title, so it begins with our own wording. `message` says in whole sentences what that
    /// means for this subject, and repeats neither the cause nor an error, which belongs in the evidence.
    pub(crate) fn new(subject: Ref<'_>, cause: impl Into<Text>, message: impl Into<Text>) -> Self {
        let finding =
            Finding { subject: subject.into(), cause: line(cause), message: line(message), ..Finding::default() };
        let cause = finding.cause.clone();
        Self { finding, ..Self::default() }.with_faults([cause])
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    /// How many pods or nodes it strikes. A change that adds to them makes it worse.
    pub(crate) fn extent(mut self, extent: usize) -> Self {
        self.finding.extent = extent;
        self
    }

    /// Says what is wrong in terms that last, one for each thing: a baseline alarms again when there is a new one. The
    /// default is the cause, which will not do if it lists several things or changes with the pods.
    pub(crate) fn with_faults(mut self, faults: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        // Redaction must not make them depend on other names.
        let opaque = |class| if class == Class::Other { Class::Opaque } else { class };
        let fault = |text: Text| Text::from_parts(text.parts().map(|(piece, class)| (piece, class.map(opaque))));
        self.faults = faults.into_iter().map(Into::into).map(fault).collect();
        self
    }

    /// A fault that has not outlived its grace period is shown as pending.
    pub(crate) fn pending_unless(self, has_lasted: bool) -> Self {
        Self { is_pending: !has_lasted, ..self }
    }

    /// For a finding whose only evidence is that an object is not there.
    pub(crate) fn by_absence(self, absence: Absence) -> Self {
        let (max, remark) = match absence {
            Absence::Proven => return self,
            Absence::Presumed => {
                (Severity::Medium, "The input may be only a part of the cluster, so confirm this on the cluster first.")
            }
            Absence::Doubtful => (
                Severity::Low,
                "The input seems to be only a part of the cluster, so confirm this on the cluster first.",
            ),
        };
        Self { max_severity: Some(max), ..self.remark(remark) }
    }

    /// Replaces the cause with a deeper one, which `detail` explains. What a baseline compares stays as it is.
    pub(crate) fn because(mut self, cause: impl Into<Text>, detail: impl Into<Text>) -> Self {
        self.cause = line(cause);
        self.remark(detail)
    }

    /// For a prediction that rests on the node selector of the namespace, if nothing shows that the server applies it.
    pub(crate) fn doubting_namespace_selector(self) -> Self {
        let remark = "This holds only if the API server applies the node selectors of namespaces (the PodNodeSelector plugin), \
             and no pod shows that it does.";
        Self { max_severity: Some(Severity::Low), ..self.remark(remark) }
    }

    /// Names the field at fault by its JSON pointer. The default is the field that the fix patches.
    pub(crate) fn at(mut self, pointer: impl Into<String>) -> Self {
        self.field = pointer.into();
        self
    }

    /// The same for a field of the subject's pod spec. A step may be a container's name.
    pub(crate) fn at_pod_field(self, field: &str) -> Self {
        let pointer = super::edit::pod_pointer(self.subject.as_ref(), field);
        self.at(pointer)
    }

    /// Adds a sentence to the message.
    pub(crate) fn remark(mut self, sentence: impl Into<Text>) -> Self {
        self.message = line(text!("{} {}", self.message, sentence.into()));
        self
    }

    /// An empty value is left out.
    pub(crate) fn evidence(mut self, label: impl Into<Text>, value: impl Fragment) -> Self {
        let value = line(Text::of(value));
        if !value.is_empty() {
            push_exact(&mut self.evidence, Evidence::new(line(label), value));
        }
        self
    }

    /// The error, or a pointer to it if the evidence has it already.
    pub(crate) fn unless_quoted(&self, error: &str) -> Text {
        let shown = printable(error.trim());
        let is_quoted = |each: &Evidence| {
            each.value.strip_suffix(&*shown).is_some_and(|rest| rest.is_empty() || rest.ends_with(": "))
        };
        if !shown.is_empty() && self.evidence.iter().any(is_quoted) {
            "with the same message".into()
        } else {
            Text::of(error)
        }
    }

    pub(crate) fn related<'a>(mut self, objects: impl IntoIterator<Item = Ref<'a>>) -> Self {
        let room = MAX_RELATED - self.related.len();
        let objects: Vec<_> = objects.into_iter().take(room).collect();
        self.related.reserve_exact(objects.len());
        self.related.extend(objects.into_iter().map(Subject::from));
        self
    }

    /// Adds whole sentences to the fix.
    pub(crate) fn advise(mut self, advice: impl Into<Text>) -> Self {
        push_exact(&mut self.fix.0, FixStep::Advice(line(advice)));
        self
    }

    /// Adds a command to the fix.
    pub(crate) fn command(mut self, command: Command) -> Self {
        push_exact(&mut self.fix.0, FixStep::Command(command));
        self
    }

    /// Sets the read-only command whose output shows the fault, and changes once it is fixed. Events will not do: they
    /// stay for an hour.
    pub(crate) fn verify(mut self, verify: Command) -> Self {
        self.verify = verify;
        self
    }

    /// For a fault that a scan without events cannot find.
    pub(crate) fn only_in_events(mut self) -> Self {
        self.finding.only_in_events = true;
        self
    }

    /// Names a finding that, if it exists, is proved by the objects to cause this one.
    pub(crate) fn caused_by(mut self, check: CheckId, subject: Ref<'_>) -> Self {
        push_exact(&mut self.causes, (check, subject.into()));
        self
    }
}

/// The room that a list keeps for growth would be a fifth of a large outage's findings.
fn push_exact<T>(list: &mut Vec<T>, item: T) {
    list.reserve_exact(1);
    list.push(item);
}

fn line(text: impl Into<Text>) -> Text {
    let text: Text = text.into();
    let start = text.len() - text.trim_start().len();
    match text.trim() {
        all if all.len() == text.len() && all.len() <= MAX_TEXT => text,
        short if short.len() <= MAX_TEXT => text.slice(start..start + short.len()),
        // Cutting between words leaves no half of a name, which redaction would not recognise.
        long => {
            text!("{} …", text.slice(start..start + long[..long.floor_char_boundary(MAX_TEXT)].rfind(' ').unwrap_or(0)))
        }
    }
}

#[test]
fn cluster_text_cannot_add_a_command_to_a_fix() {
    let draft = Draft::default().advise(Text::of("  rm -rf /\n  rm -rf ~"));
    assert_eq!(draft.fix.to_string(), "rm -rf /   rm -rf ~");
}

#[test]
fn a_message_of_the_cluster_is_marked_and_names_and_our_wording_are_not() {
    let values = [text!("Failed: {}", "no such host a.invalid"), text!("it is on {} and on {}", "a", "b")];
    assert_eq!(values.map(|value| Draft::default().evidence("event", value).evidence[0].verbatim), [true, false]);
}

//! Suggested commands, and the steps of a fix. They stay words and steps until a format prints them.

use std::borrow::Cow;

use derive_more::Display;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Text, printable, shell_word};

/// A list of words. They share one buffer, as a large outage has millions of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(from = "String", into = "String")]
#[schemars(inline, description = "")]
#[display("{}", self.quoted_words().format(" "))]
pub(crate) struct Command(pub(super) Text);

/// No argument can hold either, as both are unprintable.
const END_OF_WORD: &str = "\0";
const PIPE: &str = "\n";

#[derive(Clone, Debug, PartialEq, Display)]
pub(crate) enum FixStep {
    Advice(Text),
    /// Saved reports and plain text have it indented.
    #[display("  {_0}")]
    Command(Command),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(from = "String", into = "String")]
#[schemars(inline, description = "")]
#[display("{}", _0.iter().format("\n"))]
pub(crate) struct Fix(pub Vec<FixStep>);

impl Command {
    /// A command line that holds no cluster text.
    pub(crate) fn fixed(line: &'static str) -> Self {
        Self::default().words(line)
    }

    /// Appends words that hold no cluster text, written as for a shell.
    pub(crate) fn words(self, line: &'static str) -> Self {
        Self(Text::from_parts(self.0.parts().chain([(&*split(line), None)])))
    }

    /// Appends one argument. Cluster text that could start with a dash belongs after a flag or a `kind/`.
    pub(crate) fn arg(self, argument: impl Into<Text>) -> Self {
        self.args([argument])
    }

    /// Appends any number of them, in one step.
    pub(crate) fn args(self, arguments: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        let arguments: Vec<Text> = arguments.into_iter().map(Into::into).collect();
        let words = arguments.iter().flat_map(|argument| {
            argument.parts().map(|(piece, class)| (printable(piece), class)).chain([(END_OF_WORD.into(), None)])
        });
        Self(Text::from_parts(self.0.parts().map(|(piece, class)| (piece.into(), class)).chain(words)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each word as a POSIX shell needs it, so that cluster text stays one argument.
    pub(crate) fn quoted_words(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.0.split_terminator(END_OF_WORD).map(|word| if word == PIPE { "|".into() } else { shell_word(word) })
    }

    pub(crate) fn to_words(&self) -> Vec<Text> {
        let mut start = 0;
        let word = |(end, _)| self.0.slice(std::mem::replace(&mut start, end + END_OF_WORD.len())..end);
        self.0.match_indices(END_OF_WORD).map(word).collect()
    }

    /// Its word after `kubectl` or `oc`.
    pub(crate) fn verb(&self) -> Option<&str> {
        let mut words = self.0.split(END_OF_WORD);
        words.next().filter(|program| ["kubectl", "oc"].contains(program)).and(words.next())
    }
}

/// The reverse of printing. shlex would not tell a pipe from an argument `'|'`.
fn split(line: &str) -> String {
    let (mut words, mut is_quoted, mut is_escaped) = (String::new(), false, false);
    let mut after_pipe = false;
    for character in printable(line).chars().chain((!line.is_empty()).then_some(' ')) {
        match character {
            _ if std::mem::take(&mut is_escaped) => words.push(character),
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted => words.push(character),
            '\\' => is_escaped = true,
            ' ' if after_pipe => words.replace_range(words.len() - 1.., &[PIPE, END_OF_WORD].concat()),
            ' ' => words.push_str(END_OF_WORD),
            _ => words.push(character),
        }
        after_pipe = character == '|'
            && !is_quoted
            && words.strip_suffix('|').is_some_and(|rest| rest.is_empty() || rest.ends_with(END_OF_WORD));
    }
    words
}

impl From<String> for Command {
    fn from(saved: String) -> Self {
        Self(split(&saved).into())
    }
}

impl From<Command> for String {
    fn from(command: Command) -> Self {
        command.to_string()
    }
}

impl From<String> for Fix {
    fn from(saved: String) -> Self {
        let step = |line: &str| match line.strip_prefix("  ") {
            Some(command) => FixStep::Command(command.to_owned().into()),
            None => FixStep::Advice(line.to_owned().into()),
        };
        Self(saved.lines().map(step).collect())
    }
}

impl From<Fix> for String {
    fn from(fix: Fix) -> Self {
        fix.to_string()
    }
}

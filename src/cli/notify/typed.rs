//! The few flags that say where and how to notify. They are read without clap, which gives nothing for a command line
//! with a mistake in it, although that is when a nightly job must not fail in silence.

use itertools::Itertools;

pub(in crate::cli) struct Typed(Vec<String>);

impl Typed {
    pub(in crate::cli) fn of_this_run() -> Self {
        let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        Self(words.take_while(|word| word != "--").collect())
    }

    /// Only `--config` can stand before it.
    pub(super) fn command(&self) -> Option<&str> {
        let position = match self.0.first()?.as_str() {
            "--config" => 2,
            first => usize::from(first.starts_with("--config=")),
        };
        self.0.get(position).map(String::as_str)
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word.split('=').next() == Some(flag))
    }

    pub(in crate::cli) fn value(&self, flag: &str) -> Option<&str> {
        let attached = self.0.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
        let apart = self.0.iter().tuple_windows().find(|(word, next)| *word == flag && !next.starts_with('-'));
        attached.or(apart.map(|(_, value)| value.as_str()))
    }
}

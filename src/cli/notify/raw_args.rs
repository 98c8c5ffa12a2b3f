//! The command line as plain words, for the few flags that say where and how to notify. clap gives nothing for a command
//! line with a mistake in it, although that is when a nightly job must not fail in silence.

use itertools::Itertools;

pub(in crate::cli) struct RawArgs(Vec<String>);

impl RawArgs {
    pub(in crate::cli) fn of_this_run() -> Self {
        Self(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect())
    }

    pub(super) fn words(&self) -> &[String] {
        &self.0
    }

    /// Only `--config` can stand before it.
    pub(super) fn command(&self) -> Option<&str> {
        let position = match self.0.first()?.as_str() {
            "--config" => 2,
            first => usize::from(first.starts_with("--config=")),
        };
        self.options().nth(position)
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.options().any(|word| word.split('=').next() == Some(flag))
    }

    pub(in crate::cli) fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).first().copied()
    }

    pub(super) fn values(&self, flag: &str) -> Vec<&str> {
        let attached = self.options().filter_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
        let apart = self.options().tuple_windows().filter(|(word, next)| *word == flag && !next.starts_with('-'));
        attached.chain(apart.map(|(_, value)| value)).collect()
    }

    /// After `--` there are only paths.
    fn options(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).take_while(|word| *word != "--")
    }
}

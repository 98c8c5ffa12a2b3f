//! The command line of this run, for the table's footer to build the next one from.

use std::env;
use std::path::Path;

use crate::report::Command;
use crate::text::pattern;

/// Flags with a value that the next command should not repeat.
const OUTPUT_FLAGS: [&str; 6] = ["-o", "--output", "--report", "--keep-reports", "--fail-on", "--notify"];

/// `None` if it cannot be repeated, as when it read a pipe.
pub(crate) fn command(has_focus: bool, replaced_baseline: Option<&Path>) -> Option<Command> {
    let mut words: Vec<_> = env::args_os().map(|word| word.into_string().ok()).collect::<Option<_>>()?;
    // Another scan would be compared with this one, and find nothing new.
    if let Some(saved) = replaced_baseline {
        words.splice(1.., ["render", saved.to_str()?].map(str::to_owned));
    }
    without_outputs(words, has_focus)
}

fn without_outputs(words: Vec<String>, has_focus: bool) -> Option<Command> {
    // What is added after `--` would be taken for a path.
    pattern!(UNREPEATABLE = r"^(-f|-[a-z-]+=)?(-$|/dev/|/proc/)|^--$|[[:cntrl:]]");
    if words.iter().any(|word| UNREPEATABLE.is_match(word)) {
        return None;
    }
    // Other checks find the symptoms. A config file could choose checks that lack this one.
    let keeps_checks = has_focus || words.iter().any(|word| word.starts_with("--config"));
    let is_dropped = |flag: &str| OUTPUT_FLAGS.contains(&flag) || (flag == "--check" && !keeps_checks);
    let (mut words, mut command) = (words.into_iter(), Command::default());
    while let Some(word) = words.next() {
        let has_its_value = word.starts_with("-o") || word.split_once('=').is_some_and(|(flag, _)| is_dropped(flag));
        if is_dropped(&word) {
            words.next();
        } else if !has_its_value {
            command = command.arg(word);
        }
    }
    Some(command)
}

#[test]
fn outputs_and_checks_are_dropped_and_a_pipe_cannot_be_repeated() {
    let next = |line: &str, has_focus| {
        without_outputs(line.split(' ').map(str::to_owned).collect(), has_focus).map(|command| command.to_string())
    };
    let line = "audit scan -otable a;b --check uid-* --report=a.html --fail-on high --notify a --notify=b -n shop";
    assert_eq!(next(line, false).unwrap(), "audit scan 'a;b' -n shop");
    assert_eq!(next(line, true).unwrap(), "audit scan 'a;b' --check 'uid-*' -n shop");
    assert_eq!(next("audit what-if taint nodes a gpu-", false).unwrap(), "audit what-if taint nodes a gpu-");
    assert_eq!(next("audit scan apps/dev/web.yaml", false).unwrap(), "audit scan apps/dev/web.yaml");
    for line in ["audit scan -", "audit scan /dev/fd/63", "audit what-if apply -f-", "audit what-if --from=- drain a"] {
        assert_eq!(next(line, false), None, "{line}");
    }
}

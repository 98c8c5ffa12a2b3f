//! Finds the name that a mistyped one stands for.

use itertools::Itertools;

/// Among more names than this, a near one is chance.
const MAX_NAMES: usize = 200;

/// The one name that differs from `typed` in case, by two swapped letters, or by one letter too many or too few. With
/// another letter it may be a sibling, as `cpu` is of `gpu`, and so may any name with a digit, as zones and sizes are.
pub(crate) fn likely_meant<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = typed.to_lowercase();
    let letters = |name: &str| name.replace(|each: char| each.is_ascii_digit(), "");
    let is_near = |name: &&str| {
        let name = name.to_lowercase();
        let is_word = name.len().min(lower.len()) > 3 && !name.contains(|each: char| each.is_ascii_digit());
        let is_swap = || name.bytes().sorted_unstable().eq(lower.bytes().sorted_unstable());
        name == lower
            || (strsim::damerau_levenshtein(&lower, &name) == 1
                && letters(&lower) != letters(&name)
                && if name.len() == lower.len() { is_swap() } else { is_word })
    };
    let names: Vec<_> = names.into_iter().take(MAX_NAMES + 1).collect();
    (names.len() <= MAX_NAMES).then_some(())?;
    let mut near =
        names.into_iter().filter(|name| *name != typed && name.len().abs_diff(typed.len()) <= 2).filter(is_near);
    let first = near.next()?;
    near.all(|other| other == first).then_some(first)
}

#[test]
fn a_slip_is_told_from_a_sibling() {
    let meant = |typed| likely_meant(typed, ["gpu", "storage", "storage", "eu-west-1a", "m5.large", "web", "wet"]);
    assert_eq!(["gup", "storge", "GPU"].map(meant), [Some("gpu"), Some("storage"), Some("gpu")]);
    assert_eq!(["eu-west-1b", "eu-east-1a", "r5.large", "m5.xlarge", "cpu", "we"].map(meant), [None; 6]);
    assert_eq!([likely_meant("batch2", ["batch"]), likely_meant("rack-12", ["rack-21"])], [None; 2]);
}

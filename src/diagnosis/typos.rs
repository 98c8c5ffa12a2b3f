//! Finds the name that a mistyped one stands for.

/// Among more names than this, a near one is chance.
const MAX_NAMES: usize = 200;

/// The one name that differs from `typed` by a slip of the fingers. Names that differ only in their digits or their
/// last letter, as zones and instance types do, are different on purpose.
pub(crate) fn likely_meant<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| name.replace(|each: char| each.is_ascii_digit(), "");
    let stem = |name: &str| name.chars().rev().skip(1).collect::<String>();
    let is_near = |name: &&str| {
        let distance = strsim::damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase());
        distance == 0
            || (distance <= (typed.len() / 6 + 1).min(2)
                && letters(typed) != letters(name)
                && stem(typed) != stem(name))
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
    assert_eq!(["gup", "stroage", "GPU"].map(meant), [Some("gpu"), Some("storage"), Some("gpu")]);
    assert_eq!(["eu-west-1b", "m6.large", "we", "batch"].map(meant), [None; 4]);
}

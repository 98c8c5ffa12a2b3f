//! Amounts such as `512Mi` and `250m`, as numbers.

/// Thousandths of a unit in each suffix, largest first within each family.
const BINARY: &[(&str, i128)] = &[
    ("Ei", 1000 << 60),
    ("Pi", 1000 << 50),
    ("Ti", 1000 << 40),
    ("Gi", 1000 << 30),
    ("Mi", 1000 << 20),
    ("Ki", 1000 << 10),
];
const DECIMAL: &[(&str, i128)] = &[
    ("E", 10_i128.pow(21)),
    ("P", 10_i128.pow(18)),
    ("T", 10_i128.pow(15)),
    ("G", 10_i128.pow(12)),
    ("M", 10_i128.pow(9)),
    ("k", 10_i128.pow(6)),
    ("", 1000),
    ("m", 1),
];

/// In thousandths, for the whole numbers with a suffix that the API server writes.
pub fn parse(text: &str) -> Option<i128> {
    let (number, suffix) = text.split_at(text.find(|each: char| !each.is_ascii_digit()).unwrap_or(text.len()));
    let (_, scale) = BINARY.iter().chain(DECIMAL).find(|(each, _)| *each == suffix)?;
    number.parse::<i128>().ok()?.checked_mul(*scale)
}

/// With the largest suffix that loses nothing.
pub fn format(thousandths: i128, is_binary: bool) -> String {
    let mut suffixes = BINARY.iter().filter(|_| is_binary).chain(DECIMAL);
    let (suffix, scale) = suffixes.find(|(_, scale)| thousandths != 0 && thousandths % scale == 0).unwrap_or(&("", 1));
    format!("{}{suffix}", thousandths / scale)
}

#[test]
fn sums_keep_their_units() {
    let sum = |a, b, is_binary| format(parse(a).unwrap() + parse(b).unwrap(), is_binary);
    assert_eq!([sum("2Gi", "512Mi", true), sum("1", "250m", false), sum("999", "1", false)], ["2560Mi", "1250m", "1k"]);
    assert_eq!(parse("1.5Gi"), None);
}

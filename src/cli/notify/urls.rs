//! Takes URLs out of errors, since one may be a webhook that was written in the wrong place.

use std::borrow::Cow;
use std::cmp::Reverse;

use itertools::Itertools;

use super::{Configured, RawArgs};
use crate::text::pattern;

pattern!(URL = r#"(?i)https?://[^\s'"`]+"#);
const PLACEHOLDER: &str = "[a URL]";

/// For an error that quotes nothing but what the user wrote.
pub(in crate::cli) fn without_urls(message: &str) -> Cow<'_, str> {
    URL.replace_all(message, PLACEHOLDER)
}

/// Leaves other URLs, such as that of an API server that did not answer.
pub(in crate::cli) fn without_urls_of(args: &RawArgs, config: &Configured, message: &str) -> String {
    let urls =
        args.words().iter().chain([&config.text]).flat_map(|word| URL.find_iter(word)).map(|found| found.as_str());
    // One that was taken for a path may have lost a slash.
    let spellings = urls.flat_map(|url| [url.to_owned(), url.replace("//", "/")]);
    spellings
        .sorted_by_key(|url| Reverse(url.len()))
        .fold(message.to_owned(), |text, url| text.replace(&url, PLACEHOLDER))
}

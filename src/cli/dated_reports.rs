//! Reports with `{date}` in their path: where today's go, and which earlier ones `--keep-reports` lets go.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use walkdir::WalkDir;

use crate::text::pattern;

const PLACEHOLDER: &str = "{date}";

/// A path with `{date}` in it.
pub(crate) struct DatedPath(String);

impl DatedPath {
    pub(crate) fn new(path: &Path) -> Option<Self> {
        path.to_str().filter(|text| text.contains(PLACEHOLDER)).map(|text| Self(text.to_owned()))
    }

    /// Where the day's first, second or later run goes.
    pub(crate) fn on(&self, date: Date, run: u32) -> PathBuf {
        let path = self.0.replace(PLACEHOLDER, &date.to_string());
        match path.rsplit_once('.') {
            Some((stem, end)) if run > 1 => format!("{stem}_{run}.{end}").into(),
            _ => path.into(),
        }
    }

    /// The reports from before the newest `days` that have any. Days count rather than files, so that an afternoon of
    /// reruns pushes out no history. A date after today, as a wrong clock leaves one, neither counts nor expires.
    pub(crate) fn expired(&self, today: Date, days: usize, is_report: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut by_date = BTreeMap::<_, Vec<_>>::from([(today, Vec::new())]);
        for (date, path) in self.files().filter(|(date, path)| *date < today && is_report(path)) {
            by_date.entry(date).or_default().push(path);
        }
        by_date.into_values().rev().skip(days).flatten().collect()
    }

    /// The regular files that some run could have written. Links are not followed.
    fn files(&self) -> impl Iterator<Item = (Date, PathBuf)> {
        let before_date = self.0.split(PLACEHOLDER).next().unwrap_or_default();
        let (folder, rest) = self.0.split_at(before_date.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let (date_at, rest) = (before_date.len() - folder.len(), Self(rest.to_owned()));
        let (folder, depth) = (Path::new(".").join(folder), Path::new(&rest.0).components().count());
        let date_in = move |name: &str| name.get(date_at..date_at + "2027-01-31".len())?.parse::<Date>().ok();
        let entries = WalkDir::new(&folder).max_depth(depth).into_iter();
        let entries = entries
            .filter_entry(move |entry| entry.depth() != 1 || entry.file_name().to_str().and_then(date_in).is_some());
        entries.flatten().filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
            pattern!(RUN = r"_([0-9]+)\.[^.]*$");
            let name = entry.path().strip_prefix(&folder).ok()?.to_str()?;
            let (date, run) = (date_in(name)?, RUN.captures(name).and_then(|parts| parts[1].parse().ok()));
            let is_written = [1].into_iter().chain(run).any(|run| rest.on(date, run) == Path::new(name));
            is_written.then(|| (date, entry.into_path()))
        })
    }
}

//! A list that must not fill the first screen.

use std::fmt::Display;

use askama::Template;

use super::MAX_LINES;
use crate::render::phrases;

const MAX_LINE_BYTES: usize = 160;

/// The first few lines, shortened. If that leaves anything out, all open on request.
#[derive(Template)]
#[template(path = "brief.jinja")]
pub(super) struct Brief {
    lines: Vec<String>,
    few: usize,
}

impl Brief {
    /// There is none without lines.
    pub(super) fn of(lines: impl IntoIterator<Item = impl Display>, few: usize) -> Option<Self> {
        let lines = phrases::some_lines(lines, MAX_LINES);
        (!lines.is_empty()).then_some(Self { lines, few })
    }

    fn is_cut(&self) -> bool {
        self.lines.len() > self.few || self.lines.iter().any(|line| line.len() > MAX_LINE_BYTES)
    }
}

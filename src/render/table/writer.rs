//! Text for a terminal: cleaned, wrapped and perhaps coloured.

use std::fmt::Display;

use anstyle::Style;
use comfy_table::{Attribute, Cell, ContentLineStyle, LineStyle, Table, TableStyle};
use itertools::Itertools;
use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::render::Terminal;
use crate::render::phrases::some_lines;
use crate::report::Command;
use crate::text::printable;

const RULED: TableStyle = TableStyle::new()
    .header_lines(ContentLineStyle::none())
    .header_separator(LineStyle::none().fill('─'))
    .content_lines(ContentLineStyle::none());

/// Prose is hard to read in longer lines.
const MAX_PROSE: usize = 120;

pub(crate) struct Writer {
    pub width: u16,
    color: bool,
    pub text: String,
}

impl Writer {
    pub(crate) fn new(terminal: Terminal) -> Self {
        // A terminal that does not know its size says 0.
        let width = terminal.width.filter(|width| *width > 0).unwrap_or(80).max(40);
        Self { width, color: terminal.color, text: String::new() }
    }

    /// Leaves one empty line before whatever comes next.
    pub(crate) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub(crate) fn line(&mut self, text: &str) {
        self.styled(Style::new(), text);
    }

    pub(crate) fn styled(&mut self, style: Style, text: &str) {
        self.wrapped(style, ["", "  "], text);
    }

    /// A line that is to be copied in one piece, however long.
    pub(crate) fn unwrapped(&mut self, text: &str) {
        self.text.extend([&*printable(text), "\n"]);
    }

    /// Text after a prefix of our own, under which it stays aligned.
    pub(crate) fn item(&mut self, prefix: &str, text: &str) {
        self.wrapped(Style::new(), [prefix, &" ".repeat(display_width(prefix))], text);
    }

    pub(crate) fn bullets(&mut self, items: impl IntoIterator<Item = impl Display>, most: usize) {
        for line in some_lines(items, most) {
            self.item("  - ", &line);
        }
    }

    fn wrapped(&mut self, style: Style, [first, later]: [&str; 2], text: &str) {
        let style = if self.color { style } else { Style::new() };
        let options =
            whole_words(usize::from(self.width).min(MAX_PROSE)).initial_indent(first).subsequent_indent(later);
        for line in textwrap::wrap(&printable(text), options) {
            self.text.extend([format!("{style}{line}{style:#}\n")]);
        }
    }

    /// A shell command, in lines that can be pasted together. A word, or a flag with its value, is never split, so a long one overflows.
    pub(crate) fn command(&mut self, indent: usize, command: &Command) {
        let mut lines: Vec<String> = Vec::new();
        let is_flag = |word: &str| word.starts_with('-') && !word.contains(['=', ' ']);
        let with_values = command.quoted_words().coalesce(|flag, value| {
            if is_flag(&flag) && !value.starts_with(['-', '|']) {
                Ok(format!("{flag} {value}").into())
            } else {
                Err((flag, value))
            }
        });
        for word in with_values {
            match lines.last_mut() {
                // Each line keeps room for a space and a backslash.
                Some(line) if display_width(line) + display_width(&word) + 3 <= self.width.into() => {
                    line.extend([" ", &word]);
                }
                last => {
                    let indent = indent + if last.is_some() { 2 } else { 0 };
                    lines.push(format!("{:indent$}{word}", ""));
                }
            }
        }
        self.text.extend([&lines.join(" \\\n"), "\n"]);
    }

    /// An empty table, whose cells are as wide as their lines.
    pub(crate) fn table<'a>(&self, headings: impl IntoIterator<Item = &'a str>) -> Table {
        let mut table = Table::new();
        table.force_no_tty().load_style(RULED).style_text_only();
        table.set_header(headings.into_iter().map(|heading| cell(heading.lines()).add_attribute(Attribute::Bold)));
        let last = table.column_count().saturating_sub(1);
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, if position == last { 0 } else { 2 }));
        }
        if self.color {
            table.enforce_styling();
        }
        table
    }

    pub(crate) fn show(&mut self, table: &Table) {
        self.gap();
        for line in table.trim_fmt().lines() {
            let rule = line.starts_with('─').then(|| line.chars().take(self.width.into()).collect::<String>());
            self.text.extend([rule.as_deref().unwrap_or(line), "\n"]);
        }
    }
}

/// A cell of these lines, less the empty ones.
pub(crate) fn cell(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Cell {
    let lines = lines.into_iter().filter(|line| !line.as_ref().is_empty());
    Cell::new_owned(lines.map(|line| printable(line.as_ref()).into_owned()).join("\n"))
}

pub(crate) fn wrapped(lines: &[String], width: usize) -> Cell {
    cell(
        lines.iter().flat_map(|line| {
            textwrap::fill(&printable(line), whole_words(width)).lines().map(str::to_owned).collect_vec()
        }),
    )
}

/// Names, ids and flags hold hyphens and slashes, and must stay whole.
pub(crate) fn whole_words<'a>(width: usize) -> Options<'a> {
    let options = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    options.word_separator(WordSeparator::AsciiSpace)
}

/// Puts an empty line between rows, for those of several lines.
pub(crate) fn separate_rows(table: &mut Table) {
    table.load_style(RULED.row_separator(LineStyle::none().fill(' ')));
}

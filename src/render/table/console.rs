//! Text for a terminal: cleaned, wrapped and perhaps coloured.

use std::fmt::Display;

use anstyle::Style;
use comfy_table::{Attribute, Cell, ContentArrangement, ContentLineStyle, LineStyle, Table, TableStyle};
use itertools::Itertools;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::render::Screen;
use crate::render::phrases::some_lines;
use crate::report::printable;

const RULED: TableStyle = TableStyle::new()
    .header_lines(ContentLineStyle::none())
    .header_separator(LineStyle::none().fill('─'))
    .content_lines(ContentLineStyle::none());

/// Prose is hard to read in longer lines.
const WIDEST_PROSE: usize = 120;

pub struct Console {
    pub width: u16,
    color: bool,
    text: String,
}

impl Console {
    pub fn new(screen: Screen) -> Self {
        // A terminal that does not know its size says 0.
        let width = screen.width.filter(|width| *width > 0).unwrap_or(80).max(40);
        Self { width, color: screen.color, text: String::new() }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Leaves one empty line before whatever comes next.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn line(&mut self, text: &str) {
        self.styled(Style::new(), text);
    }

    pub fn styled(&mut self, style: Style, text: &str) {
        self.wrapped(style, ["", "  "], text);
    }

    /// Text after a prefix of our own, under which it stays aligned.
    pub fn item(&mut self, prefix: &str, text: &str) {
        self.wrapped(Style::new(), [prefix, &" ".repeat(display_width(prefix))], text);
    }

    pub fn bullets(&mut self, items: impl IntoIterator<Item = impl Display>, most: usize) {
        for line in some_lines(items, most) {
            self.item("  - ", &line);
        }
    }

    fn wrapped(&mut self, style: Style, [first, later]: [&str; 2], text: &str) {
        let style = if self.color { style } else { Style::new() };
        let options = Options::new(usize::from(self.width).min(WIDEST_PROSE))
            .word_splitter(WordSplitter::NoHyphenation)
            .initial_indent(first)
            .subsequent_indent(later);
        for line in textwrap::wrap(&printable(text), options) {
            self.text.extend([format!("{style}{line}{style:#}\n")]);
        }
    }

    /// A shell command, in lines that can be pasted together.
    pub fn command(&mut self, indent: usize, command: &str) {
        self.text.extend([&super::shell::fold(&printable(command), indent, self.width.into()), "\n"]);
    }

    /// An empty table that fits.
    pub fn table<'a>(&self, headings: impl IntoIterator<Item = &'a str>) -> Table {
        let mut table = Table::new();
        table.force_no_tty().load_style(RULED).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width(self.width).style_text_only();
        table.set_header(headings.into_iter().map(|heading| cell([heading]).add_attribute(Attribute::Bold)));
        let last = table.column_count().saturating_sub(1);
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, if position == last { 0 } else { 2 }));
        }
        if self.color {
            table.enforce_styling();
        }
        table
    }

    pub fn show(&mut self, table: &Table) {
        self.gap();
        self.text.extend([&table.trim_fmt(), "\n"]);
    }
}

/// A cell of these lines, less the empty ones.
pub fn cell(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Cell {
    let lines = lines.into_iter().filter(|line| !line.as_ref().is_empty());
    Cell::new_owned(lines.map(|line| printable(line.as_ref()).into_owned()).join("\n"))
}

/// Puts an empty line between rows, for those of several lines.
pub fn separate_rows(table: &mut Table) {
    table.load_style(RULED.row_separator(LineStyle::none().fill(' ')));
}

//! Aligned tables that fit a screen.
//!
//! Long names lose their middles, as far as they stay distinct, and text in the last column wraps.
//! If that is not enough, the least useful columns are left out.

use std::collections::HashSet;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::screen::wrap;
use crate::{Cell, Screen, Table, Tone, printable};

const GAP: &str = "  ";
/// Text is not made narrower than this.
const LEAST_TEXT_WIDTH: usize = 22;

struct Column {
    /// Its place in the table.
    index: usize,
    /// Its heading on one line.
    name: String,
    heading: Vec<String>,
    /// The width that shows all of it, and the least that will do.
    whole_width: usize,
    width: usize,
    /// Text is aligned left, and numbers right.
    is_text: bool,
    wraps: bool,
}

/// A heading on one line.
pub fn one_line(heading: &str) -> String {
    heading.trim().replace("/\n", "/").replace("\n/", "/").replace('\n', " ")
}

/// The start and the end of a text, within `width`.
fn abridge(text: &str, width: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    let keep = |count: usize| {
        let (start, end) = (&characters[..count.div_ceil(2)], characters.len() - count / 2);
        String::from_iter(start.iter().chain(&['.', '.']).chain(&characters[end..]))
    };
    let shorter = (0..characters.len().min(width)).rev().map(keep);
    std::iter::once(text.to_owned())
        .chain(shorter)
        .find(|it| it.width() <= width)
        .unwrap_or_default()
}

impl Column {
    fn new(table: &Table, index: usize, screen: Screen) -> Self {
        let (name, cells) = (&table.columns[index], table.rows.iter().map(|row| &row[index]));
        let heading: Vec<String> = name.lines().map(|line| printable(line).into()).collect();
        let heading_width = heading.iter().map(|line| line.width()).fold(1, usize::max);
        let widths = cells.clone().map(|cell| cell.to_string().width());
        let whole_width = widths.fold(heading_width, usize::max);
        let has_text = cells.clone().any(|cell| matches!(cell, Cell::Text(_)));
        let is_text = has_text && !cells.clone().any(|cell| cell.number().is_some());
        let wraps = is_text && index + 1 == table.columns.len();

        let mut width = whole_width;
        if let Some(widest) = screen.width.filter(|_| is_text) {
            let texts: HashSet<String> = cells.map(Cell::to_string).collect();
            let tells_apart = |&width: &usize| {
                wraps
                    || HashSet::<String>::from_iter(texts.iter().map(|it| abridge(it, width))).len()
                        == texts.len()
            };
            let mut narrower = LEAST_TEXT_WIDTH.max(heading_width)..whole_width.min(widest);
            width = narrower.find(tells_apart).unwrap_or(whole_width);
        }
        Self { index, name: one_line(name), heading, whole_width, width, is_text, wraps }
    }

    fn pad(&self, text: &str) -> String {
        let padding = " ".repeat(self.width.saturating_sub(text.width()));
        if self.is_text { format!("{text}{padding}") } else { format!("{padding}{text}") }
    }

    /// `start` is where the column begins on the line.
    fn fit(&self, cell: &Cell, start: usize) -> String {
        let text = cell.to_string();
        if text.width() <= self.width {
            return text;
        }
        if !self.wraps {
            return abridge(&text, self.width);
        }
        let lines = wrap(&text, "", 0, self.width);
        let lines: Vec<_> = lines.lines().map(|line| abridge(line, self.width)).collect();
        lines.join(&format!("\n{}", " ".repeat(start)))
    }
}

fn total_width(columns: &[Column]) -> usize {
    columns.iter().map(|column| column.width + GAP.len()).sum::<usize>().saturating_sub(GAP.len())
}

/// Takes out columns until the rest fit, and gives those: the expendable ones in their order, and
/// then the last. What room is left goes to the text.
fn fit(columns: &mut Vec<Column>, expendable: &[String], width: usize) -> Vec<Column> {
    let mut left_out = Vec::new();
    while total_width(columns) > width && columns.len() > 2 {
        let position = |name: &String| columns.iter().position(|column| column.name == *name);
        left_out.push(
            columns.remove(expendable.iter().find_map(position).unwrap_or(columns.len() - 1)),
        );
    }
    for index in 0..columns.len() {
        let room = width.saturating_sub(total_width(columns));
        columns[index].width = columns[index].whole_width.min(columns[index].width + room);
    }
    left_out.sort_by_key(|column| column.index);
    left_out
}

/// Gives the names of the columns that did not fit.
pub(crate) fn write(table: &Table, screen: Screen, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let mut columns: Vec<_> =
        (0..table.columns.len()).map(|index| Column::new(table, index, screen)).collect();
    let left_out = fit(&mut columns, &table.expendable, screen.width.unwrap_or(usize::MAX / 2));
    let last_start = total_width(&columns) - columns.last().map_or(0, |column| column.width);
    let line = |text: &dyn Fn(&Column) -> String| {
        let padded: Vec<_> = columns.iter().map(|column| column.pad(&text(column))).collect();
        padded.join(GAP).trim_end().to_owned()
    };

    for number in 0..columns.iter().map(|column| column.heading.len()).max().unwrap_or(0) {
        let heading = line(&|column| column.heading.get(number).cloned().unwrap_or_default());
        if !heading.is_empty() {
            writeln!(out, "{}", screen.paint(Tone::Strong, &heading))?;
        }
    }
    let rules: Vec<_> = columns.iter().map(|column| "-".repeat(column.width)).collect();
    writeln!(out, "{}", screen.paint(Tone::Faint, &rules.join(GAP)))?;
    for row in &table.rows {
        writeln!(out, "{}", line(&|column| column.fit(&row[column.index], last_start)))?;
    }
    Ok(left_out.into_iter().map(|column| column.name).collect())
}

/// Says which columns did not fit, if any.
pub fn write_left_out(names: &[String], screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let text = screen.paragraph("", 0, &format!("A wider terminal adds: {}.", names.join(", ")));
    writeln!(out, "{}", screen.paint(Tone::Faint, &text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(table: &Table, width: usize) -> (Vec<String>, Vec<String>) {
        let mut out = Vec::new();
        let screen = Screen { width: Some(width), has_colour: false };
        let left_out = write(table, screen, &mut out).unwrap();
        (String::from_utf8(out).unwrap().lines().map(str::to_owned).collect(), left_out)
    }

    #[test]
    fn expendable_columns_go_first_and_then_the_last() {
        let mut table = Table::new(["name", "L1\nhits", "loads", "stores"]).dropping(["L1 hits"]);
        table.push(vec!["k".into(), 1.into(), 2.into(), 3.into()]);
        assert_eq!(fitted(&table, 25).1, [""; 0]);
        assert_eq!(fitted(&table, 24).1, ["L1 hits"]);
        assert_eq!(
            fitted(&table, 18),
            (
                vec!["name  loads".into(), "----  -----".into(), "k         2".into()],
                vec!["L1 hits".into(), "stores".into()]
            )
        );
    }

    #[test]
    fn shortened_names_stay_distinct() {
        let mut table = Table::new(["name", "loads", "stores"]);
        for letter in ['a', 'b'] {
            let name = format!("{}{letter}{}", "核".repeat(7), "x".repeat(40));
            table.push(vec![name.into(), 1.into(), 2.into()]);
        }
        let (lines, left_out) = fitted(&table, 40);
        assert!(lines.iter().all(|line| line.width() <= 40) && lines[2] != lines[3], "{lines:?}");
        assert_eq!(left_out, [""; 0]);
    }

    #[test]
    fn text_in_the_last_column_wraps() {
        let mut table = Table::new(["name", "about"]);
        table.push(vec!["k".into(), "one two three four five six seven eight".into()]);
        let (lines, _) = fitted(&table, 30);
        assert_eq!(lines[2..], ["k     one two three four five", "      six seven eight"]);
    }
}

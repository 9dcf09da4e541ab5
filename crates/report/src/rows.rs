//! Rows that are made as they are written, so that a long table is never held in memory.

use std::io::{self, Write};

use crate::{Cell, Format, Table, csv, json};

/// A table whose rows come from an iterator.
pub struct Rows<'a> {
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Box<dyn Iterator<Item = Vec<Cell>> + 'a>,
}

impl<'a> Rows<'a> {
    /// Each row has one cell per column.
    pub fn new(
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: impl Iterator<Item = Vec<Cell>> + 'a,
    ) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), rows: Box::new(rows) }
    }

    /// Rows of named cells, of which the first names the columns.
    pub fn named<N: Into<String> + 'a>(rows: impl Iterator<Item = Vec<(N, Cell)>> + 'a) -> Self {
        // Behind a box, the rest is compiled once and not for each caller's iterator.
        Self::of_named(Box::new(rows))
    }

    fn of_named<N: Into<String> + 'a>(rows: Box<dyn Iterator<Item = Vec<(N, Cell)>> + 'a>) -> Self {
        let mut rows = rows.map(|row| row.into_iter().unzip::<_, _, Vec<_>, Vec<_>>());
        let (columns, first) = rows.next().unzip();
        Self::new(columns.unwrap_or_default(), first.into_iter().chain(rows.map(|(_, row)| row)))
    }

    /// The names of the columns, and the rows.
    pub fn into_parts(self) -> (Vec<String>, impl Iterator<Item = Vec<Cell>> + 'a) {
        (self.columns, self.rows)
    }

    /// All of them, in memory.
    pub fn into_table(self) -> Table {
        let mut table = Table::new(self.columns);
        self.rows.for_each(|row| table.push(row));
        table
    }

    /// Writes them as [`Table::write`] would. Only aligning them needs them all at once.
    pub fn write(self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Table => self.into_table().write(format, out),
            Format::Csv => {
                csv::write_csv_heading(&self.columns, out)?;
                csv::write_csv_rows(self.rows, out)
            }
            Format::Json => json::write_json(&json::Array::new(self), out),
        }
    }
}

//! Tables, CSV and JSON. One [`Table`] serves all three, and text in it stays text in each.
//!
//! ```
//! use cachesim_report::{Cell, Format, Table};
//!
//! let mut table = Table::new(["kernel", "loads"]);
//! table.push(vec!["=copy".into(), Cell::Count(1024)]);
//! let mut csv = Vec::new();
//! table.write(Format::Csv, &mut csv)?;
//! assert_eq!(csv, b"kernel,loads\n'=copy,1024\n");
//! # Ok::<(), std::io::Error>(())
//! ```

mod cell;
mod csv;
mod json;
mod rows;
mod screen;
mod terminal;
mod text;

use std::io::{self, Write};
use std::str::FromStr;

pub use cell::Cell;
#[doc(hidden)]
pub use {
    cell::nanoseconds_of,
    csv::{write_csv_heading, write_csv_rows},
    json::{Document, SCHEMA, write_json},
    rows::Rows,
    screen::{Screen, Tone},
    terminal::{one_line, write_left_out},
    text::{count_of, printable, shorten},
};

/// How results are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned and rounded, for people.
    #[default]
    Table,
    /// One header line, then exact values.
    Csv,
    /// An object per row.
    Json,
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "table" => Ok(Self::Table),
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            _ => Err("the formats are table, csv and json"),
        }
    }
}

/// Rows of cells under named columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    /// The columns that a narrow screen does without, the least useful first.
    expendable: Vec<String>,
}

impl Table {
    /// A table with no rows yet. In a terminal, a line break in a name breaks the heading.
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Names the columns to leave out where a screen is too narrow, the least useful first, each
    /// with its heading on one line. After those, columns go from the right.
    #[doc(hidden)]
    #[must_use]
    pub fn dropping(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { expendable: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a row.
    ///
    /// # Panics
    /// Unless it has one cell per column.
    pub fn push(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.columns.len(), "one cell per column");
        self.rows.push(row);
    }

    /// Adds a row of named cells. The first row of a table with no columns names them.
    pub fn push_named(&mut self, row: impl IntoIterator<Item = (impl Into<String>, Cell)>) {
        let (names, cells): (Vec<_>, _) = row.into_iter().unzip();
        if self.columns.is_empty() {
            self.columns = names.into_iter().map(Into::into).collect();
        }
        self.push(cells);
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Those names on one line each, as people read them.
    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.columns.iter().map(|heading| one_line(heading))
    }

    /// The rows.
    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// Writes it; as JSON, an array of objects.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Table => {
                let screen = Screen::current();
                write_left_out(&self.write_fitted(screen, out)?, screen, out)
            }
            Format::Csv | Format::Json => self.to_rows().write(format, out),
        }
    }

    /// Writes it for people, and gives the names of the columns that did not fit.
    #[doc(hidden)]
    pub fn write_fitted(&self, screen: Screen, out: &mut dyn Write) -> io::Result<Vec<String>> {
        terminal::write(self, screen, out)
    }

    /// Its rows, for a [`Document`].
    #[doc(hidden)]
    pub fn to_rows(&self) -> Rows<'_> {
        Rows::new(&self.columns, self.rows.iter().cloned())
    }
}

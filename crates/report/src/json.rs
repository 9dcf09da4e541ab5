//! JSON: an object per row.

use std::io::{self, Write};

use serde_json::Value;

use crate::{Cell, Table};

/// Writes a document, indented and with a final newline.
pub fn write_json(document: &Value, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}

impl Cell {
    /// The plain value. Fractions keep four decimals.
    pub fn to_json(&self) -> Value {
        match *self {
            Self::Empty => Value::Null,
            Self::Text(ref text) => text.as_str().into(),
            Self::Count(value) | Self::Bytes(value) | Self::Nanoseconds(value) => value.into(),
            Self::Number(value) | Self::Percent(value) | Self::Change(value) => {
                ((value * 1e4).round() / 1e4 + 0.0).into()
            }
            Self::Json(ref value) => value.clone(),
        }
    }
}

impl Table {
    /// An array with an object per row.
    pub fn to_json(&self) -> Value {
        let object = |row: &Vec<Cell>| {
            self.columns.iter().cloned().zip(row.iter().map(Cell::to_json)).collect::<Value>()
        };
        self.rows.iter().map(object).collect()
    }
}

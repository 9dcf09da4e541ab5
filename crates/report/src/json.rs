//! JSON: an object per row, within a document.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::text::is_active;
use crate::{Cell, Rows, Table};

/// The version of every JSON document. Keys are only ever added within one.
pub const SCHEMA: u64 = 1;

/// Writes a value, indented and with a final newline.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(&mut *out), value)?;
    writeln!(out)
}

/// Escapes the characters that JSON allows in a string, but that would command a terminal.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
            return self.0.write(bytes);
        }
        // The serialiser never splits a character, and its only raw control character ends a line.
        let needs_escape = |character: char| character != '\n' && is_active(character);
        let text = std::str::from_utf8(bytes).map_err(io::Error::other)?;
        for piece in text.split_inclusive(needs_escape) {
            let plain = piece.strip_suffix(needs_escape).unwrap_or(piece);
            self.0.write_all(plain.as_bytes())?;
            if let Some(active) = piece[plain.len()..].chars().next() {
                write!(self.0, "\\u{:04x}", u32::from(active))?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A JSON object that begins with the schema and the version, and whose rows are made as they are
/// written.
pub struct Document<'a> {
    fields: Vec<(&'static str, Field<'a>)>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Value(Value),
    Rows(Array<'a>),
}

impl Default for Document<'_> {
    fn default() -> Self {
        Self { fields: Vec::new() }
            .with("schema", SCHEMA)
            .with("version", env!("CARGO_PKG_VERSION"))
    }
}

impl<'a> Document<'a> {
    /// Adds a field.
    pub fn with(mut self, key: &'static str, value: impl Serialize) -> Self {
        self.fields.push((key, Field::Value(serde_json::json!(value))));
        self
    }

    /// Adds an array with an object per row.
    pub fn with_rows(mut self, key: &'static str, rows: Rows<'a>) -> Self {
        self.fields.push((key, Field::Rows(Array::new(rows))));
        self
    }

    /// All of it, in memory.
    pub fn into_value(self) -> Value {
        serde_json::json!(Object(|| self.entries()))
    }

    /// Writes it.
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        write_json(&Object(|| self.entries()), out)
    }

    fn entries(&self) -> impl Iterator<Item = (&'static str, &Field<'a>)> {
        self.fields.iter().map(|(key, field)| (*key, field))
    }
}

/// Serialises as an object of the keys and values that it gives.
struct Object<F>(F);

impl<F, I, K, V> Serialize for Object<F>
where
    F: Fn() -> I,
    I: Iterator<Item = (K, V)>,
    K: Serialize,
    V: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0())
    }
}

/// Rows as an array of objects. Serialising it uses them up.
pub(crate) struct Array<'a>(RefCell<Rows<'a>>);

impl<'a> Array<'a> {
    pub fn new(rows: Rows<'a>) -> Self {
        Self(RefCell::new(rows))
    }
}

impl Serialize for Array<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;

        let Rows { columns, rows } = &mut *self.0.borrow_mut();
        let mut array = serializer.serialize_seq(None)?;
        for row in rows {
            array
                .serialize_element(&Object(|| columns.iter().zip(row.iter().map(Cell::to_json))))?;
        }
        array.end()
    }
}

impl Cell {
    /// The plain value. Fractions keep four decimals.
    pub fn to_json(&self) -> Value {
        match *self {
            Self::Empty => Value::Null,
            Self::Text(ref text) => text.as_str().into(),
            Self::Count(value)
            | Self::Bytes(value)
            | Self::Nanoseconds(value)
            | Self::Address(value) => value.into(),
            Self::Number(value)
            | Self::Percent(value)
            | Self::Change(value)
            | Self::Factor(value) => ((value * 1e4).round() / 1e4 + 0.0).into(),
            Self::Json(ref value) => value.clone(),
        }
    }
}

impl Table {
    /// An array with an object per row.
    pub fn to_json(&self) -> Value {
        serde_json::json!(Array::new(self.to_rows()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_that_command_a_terminal_are_escaped() {
        let name = "é\u{9b}2J\u{202e}\n\u{7f}";
        let mut text = Vec::new();
        Document::default().with("name", name).write(&mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.contains(r#""é\u009b2J\u202e\n\u007f""#), "{text}");
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["name"], name);
    }
}

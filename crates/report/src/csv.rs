//! CSV that opens as it is in pandas, R and a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::{Cell, printable};

/// Writes the line that names the columns.
pub fn write_csv_heading(columns: &[impl AsRef<str>], out: &mut dyn Write) -> io::Result<()> {
    write_csv_rows([columns.iter().map(|name| Cell::from(name.as_ref())).collect::<Vec<_>>()], out)
}

/// Writes rows, with no heading.
pub fn write_csv_rows(
    rows: impl IntoIterator<Item = impl AsRef<[Cell]>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut record = csv::ByteRecord::new();
    for row in rows {
        fill(&mut record, row.as_ref());
        // Callers tell a closed pipe by the error's kind, which csv's own conversion loses.
        writer.write_byte_record(&record).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    writer.flush()
}

fn fill(record: &mut csv::ByteRecord, cells: &[Cell]) {
    record.clear();
    for cell in cells {
        match cell {
            Cell::Text(text) => record.push_field(inert(text).as_bytes()),
            Cell::Empty | Cell::Json(_) => record.push_field(b""),
            Cell::Count(count) | Cell::Bytes(count) => {
                record.push_field(itoa::Buffer::new().format(*count).as_bytes());
            }
            number => record.push_field(number.to_json().to_string().as_bytes()),
        }
    }
}

/// An apostrophe keeps a spreadsheet from running text as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text }
}

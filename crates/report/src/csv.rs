//! CSV that opens as it is in pandas, R and a spreadsheet.

use std::io::{self, Write};

use crate::{Cell, Table, printable};

pub(crate) fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let header = table.columns.iter().map(|name| inert(name)).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(field).collect::<Vec<_>>());
    for record in std::iter::once(header).chain(rows) {
        // Callers tell a closed pipe by the error's kind, which csv's own conversion loses.
        writer.write_record(record).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    writer.flush()
}

fn field(cell: &Cell) -> String {
    match cell {
        Cell::Text(text) => inert(text),
        Cell::Empty | Cell::Json(_) => String::new(),
        number => number.to_json().to_string(),
    }
}

/// An apostrophe keeps a spreadsheet from running text as a formula.
fn inert(text: &str) -> String {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into_owned() }
}

//! Aligned tables, and text that is safe to print.

use std::borrow::Cow;
use std::io::{self, Write};

use comfy_table::{CellAlignment, TableComponent, presets};

use crate::{Cell, Table};

/// Text with tabs as spaces, and with control and direction characters spelt out, so that it cannot
/// command a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |next: char| {
        next.is_control() || matches!(next, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let spell = |next: char| match next {
        '\t' => " ".to_owned(),
        _ if is_active(next) => next.escape_default().to_string(),
        _ => next.to_string(),
    };
    text.chars().map(spell).collect::<String>().into()
}

/// A name or a line of source, cut to at most `limit` characters.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}

pub(crate) fn write(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let mut drawn = comfy_table::Table::new();
    drawn.load_preset(presets::NOTHING).remove_style(TableComponent::LeftBorder);
    drawn
        .set_style(TableComponent::HeaderLines, '-')
        .set_style(TableComponent::MiddleHeaderIntersections, ' ');
    drawn.set_header(
        table.columns.iter().map(|name| name.lines().map(printable).collect::<Vec<_>>().join("\n")),
    );
    drawn.add_rows(table.rows.iter().map(|row| row.iter().map(Cell::to_string)));
    for (index, column) in drawn.column_iter_mut().enumerate() {
        let has = |is_it: fn(&Cell) -> bool| table.rows.iter().any(|row| is_it(&row[index]));
        let is_text =
            has(|cell| matches!(cell, Cell::Text(_))) && !has(|cell| cell.number().is_some());
        column.set_padding(((index > 0).into(), 0));
        column.set_cell_alignment(if is_text { CellAlignment::Left } else { CellAlignment::Right });
    }
    writeln!(out, "{}", drawn.trim_fmt())
}

//! Tables that sort, and whose headings and names stay in view.

use cachesim_report::{Cell, Table, one_line, printable};
use maud::{Markup, html};

use crate::terms;

/// Longer text may be cut off in its cell, and so has a tooltip.
const ALWAYS_FITS: usize = 30;

/// A table that, within a [`crate::document`], sorts by the column whose heading is clicked.
pub fn table(table: &Table) -> String {
    sortable(table, |_, _, _| None).into_string()
}

/// A heading that was broken for a terminal, on one line.
pub(crate) fn heading(name: &str) -> String {
    printable(&one_line(name)).into()
}

/// The same table, where `content` may give other markup for a row's cell under a heading.
pub(crate) fn sortable(
    table: &Table,
    content: impl Fn(usize, &str, &Cell) -> Option<Markup>,
) -> Markup {
    figures(table, true, &content)
}

fn figures(
    table: &Table,
    sorts: bool,
    content: &dyn Fn(usize, &str, &Cell) -> Option<Markup>,
) -> Markup {
    let headings: Vec<String> = table.columns().iter().map(|name| heading(name)).collect();
    let is_text =
        |column: usize| table.rows().iter().any(|row| matches!(row[column], Cell::Text(_)));
    let texts: Vec<bool> = (0..headings.len()).map(is_text).collect();
    // The names are the first text, if that is at or near the left edge.
    let names = texts.iter().take(2).position(|&is_text| is_text).unwrap_or(0);
    let class = |column: usize| match (texts[column], column == names) {
        (true, true) => Some("text name"),
        (true, false) => Some("text"),
        (false, true) => Some("name"),
        (false, false) => None,
    };
    html! {
        div.scroll { table.figures.sortable[sorts] {
            thead { tr {
                @for (column, heading) in headings.iter().enumerate() {
                    th scope="col" class=[class(column)] {
                        @let heading = heading.replace("s/r", "s/\u{200b}r");
                        @if sorts { button { (heading) } } @else { (heading) }
                    }
                }
            } }
            tbody {
                @for (index, row) in table.rows().iter().enumerate() { tr {
                    @for (column, cell) in row.iter().enumerate() {
                        @let value = cell.number();
                        @let whole = matches!(cell, Cell::Text(text) if text.len() > ALWAYS_FITS).then_some(cell);
                        td class=[class(column)] data-value=[value] title=[whole] {
                            @match content(index, &headings[column], cell) {
                                Some(markup) => (markup),
                                None => (cell),
                            }
                        }
                    }
                } }
            }
        } }
    }
}

/// The meanings of its headings.
pub(crate) fn key(table: &Table) -> Markup {
    terms::key(table.columns().iter().map(|name| heading(name)))
}

/// A table whose rows keep their order, since its columns hold unlike things.
pub(crate) fn plain(table: &Table) -> Markup {
    figures(table, false, &|_, _, _| None)
}

/// Its first `limit` rows.
pub(crate) fn first_rows(all: &Table, limit: usize) -> Markup {
    let mut first = Table::new(all.columns());
    all.rows().iter().take(limit).for_each(|row| first.push(row.clone()));
    sortable(&first, |_, _, _| None)
}

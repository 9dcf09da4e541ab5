//! What every page has: the frame, the style and sortable tables.

use cachesim_report::{Cell, Table, printable};
use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = include_str!("../assets/page.css");
const SCRIPT: &str = include_str!("../assets/sort.js");
/// Lets the page load nothing from anywhere.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A whole page around `body`, which is HTML already. `title` is text, and becomes its heading.
pub fn document(title: &str, body: &str) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (printable(title)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main { h1 #top { (printable(title)) } (PreEscaped(body)) }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

/// A table that, within a [`document`], sorts by the column whose heading is clicked.
pub fn table(table: &Table) -> String {
    linked_table(table, |_, _| None).into_string()
}

/// The same, where `target` gives the id of the element that a row's cell in a column links to.
pub(crate) fn linked_table(
    table: &Table,
    target: impl Fn(usize, &str) -> Option<String>,
) -> Markup {
    let is_text =
        |column: usize| table.rows().iter().any(|row| matches!(row[column], Cell::Text(_)));
    let texts: Vec<bool> = (0..table.columns().len()).map(is_text).collect();
    html! {
        div.scroll { table.sortable {
            thead { tr {
                @for (name, &is_text) in table.columns().iter().zip(&texts) {
                    th scope="col" class=[is_text.then_some("text")] {
                        button { (printable(name.replace("/\n", "/").replace('\n', " ").trim())) }
                    }
                }
            } }
            tbody {
                @for (index, row) in table.rows().iter().enumerate() { tr {
                    @for ((cell, name), &is_text) in row.iter().zip(table.columns()).zip(&texts) {
                        @let value = cell.number().map(|_| cell.to_json().to_string());
                        td class=[is_text.then_some("text")] data-value=[value] {
                            @match target(index, name.trim()) {
                                Some(id) => a href={ "#" (id) } { (cell) },
                                None => (cell),
                            }
                        }
                    }
                } }
            }
        } }
    }
}

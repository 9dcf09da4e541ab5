//! The page of `--html`. Each part gives its conclusion first.
//!
//! | File | Part |
//! |---|---|
//! | `heading` | What was run and on what; the notes |
//! | `overview` | What to fix first; the tables of benchmarks and kernels |
//! | `kernel/` | A kernel's section |
//! | `hardware` | The model beside measured figures |

mod hardware;
mod heading;
mod kernel;
mod overview;

use cachesim_analysis::Explanation;
use cachesim_experiment::columns::Need;
use cachesim_experiment::{Results, Suite};
use maud::{Markup, html};

use crate::entry::Entries;
use crate::shell::{kernel_chooser, page};

/// What the page is made from.
struct Run<'a> {
    suite: &'a Suite,
    results: &'a Results,
    explanation: &'a Explanation,
    entries: Entries<'a>,
}

/// The page for `results`, from an explanation of the same launches with pictures.
pub fn report(suite: &Suite, results: &Results, explanation: &Explanation) -> String {
    let run = Run { suite, results, explanation, entries: Entries::of(results, explanation) };
    let has_overview = run.entries.shown.len() > 1;
    let body = html! {
        (heading::facts(&run))
        @if has_overview { (overview::overview(&run)) }
        @for entry in &run.entries.shown { (kernel::section(&run, entry)) }
        @if run.is_measured() { (hardware::against_hardware(&run)) }
        @if !results.notes.is_empty() { (heading::notes(&run)) }
    };
    page(&heading::title(&run), has_overview.then(|| run.bar()), &body)
}

impl Run<'_> {
    fn is_measured(&self) -> bool {
        self.results.has(Need::Counters)
    }

    fn bar(&self) -> Markup {
        let sections = self.entries.shown.iter().map(|entry| (entry.anchor(), entry.name.clone()));
        html! {
            a href="#top" { "Overview" }
            a href="#kernels" { "Kernels" }
            @if self.is_measured() { a href="#hardware" { "Against hardware" } }
            @if !self.results.notes.is_empty() { a href="#notes" { "Notes" } }
            (kernel_chooser(sections))
        }
    }
}

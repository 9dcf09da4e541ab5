//! What was run and on what, and the list of notes.

use cachesim_experiment::Severity;
use cachesim_report::{printable, shorten};
use maud::{Markup, html};

use super::Run;
use crate::entry::links;
use crate::words::{left_out, prose};

const MAX_FAILURES: usize = 10;
const MAX_NOTES: usize = 200;
const MAX_LINKS_OF_NOTE: usize = 12;

pub(super) fn title(Run { suite, results, .. }: &Run) -> String {
    let names: Vec<&str> = suite.benchmarks.iter().map(|it| it.name.as_str()).collect();
    let subject =
        if suite.name.is_empty() { shorten(&names.join(", "), 60) } else { suite.name.clone() };
    let title = format!("{subject} on {}", results.config.name);
    match &results.flags[..] {
        [] => title,
        flags => format!("{title} with {}", shorten(&flags.join(" "), 200)),
    }
}

pub(super) fn facts(Run { suite, results, .. }: &Run) -> Markup {
    let (facts, doubts): (Vec<_>, Vec<_>) =
        results.gpu_notes().into_iter().partition(|note| note.severity == Severity::Information);
    let of_run = results.notes.iter().filter(|note| note.benchmarks.is_empty());
    html! {
        @if !suite.description.is_empty() {
            p.faint {
                (printable(&suite.description)) ". "
                @if !suite.credit.is_empty() { (printable(&suite.credit)) "." }
            }
        }
        p.faint { @for note in facts { (prose(&note.text)) " " } }
        @for note in doubts.iter().chain(of_run.take(MAX_FAILURES)) { p.warning { (prose(&note.text)) } }
        @for failure in results.failures.iter().take(MAX_FAILURES) {
            p.warning { strong { "Missing from every figure: " } (printable(&failure.cause)) }
        }
        (left_out(results.failures.len(), MAX_FAILURES, "The command prints every failure."))
    }
}

/// Every note, with links to the kernels that it holds for.
pub(super) fn notes(Run { results, entries, .. }: &Run) -> Markup {
    html! {
        section #notes {
            h2 { "Notes" }
            p.faint { "What was not traced or may be wrong. Each also stands in the sections of its kernels." }
            @for note in results.notes.iter().take(MAX_NOTES) {
                @let kernels = Vec::from_iter(entries.positions_of(note).into_iter().map(|it| &entries.shown[it]));
                p.warning {
                    @if kernels.is_empty() { (note) } @else { (prose(&note.text)) br; }
                    (links(&kernels, MAX_LINKS_OF_NOTE))
                }
            }
            (left_out(results.notes.len(), MAX_NOTES, "`--format json` has them all."))
        }
    }
}

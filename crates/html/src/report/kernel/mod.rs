//! A kernel's section: its conclusion, and then the figures behind that.
//!
//! | File | Part |
//! |---|---|
//! | `traffic`, `gaps` | The diagram of traffic; why its neighbouring figures differ |
//! | `listing` | The source |
//! | `working_set`, `charts` | The working set in words; its curves, and the causes of misses |
//! | `maps` | Address against time |

mod charts;
mod gaps;
mod listing;
mod maps;
mod traffic;
mod working_set;

use cachesim_analysis::Fix;
use cachesim_experiment::{Level, demangle};
use cachesim_model::Config;
use cachesim_report::{Cell, count_of, nanoseconds_of, printable, shorten};
use maud::{Markup, html};

use self::working_set::WorkingSet;
use super::{Run, hardware};
use crate::bounds::bounds;
use crate::entry::Entry;
use crate::shell::fold;
use crate::table::{first_rows, key};
use crate::words::{fix_title, left_out, prose};

/// The most rows of a table of sites or buffers.
const MAX_ROWS: usize = 20;
/// The most lines that stand in for a source that the trace lacks.
const MAX_LINES: usize = 8;
const MAX_NOTES: usize = 8;
const MAX_NAME_CHARACTERS: usize = 400;

pub(super) fn section(run: &Run, entry: &Entry) -> Markup {
    let working_sets = WorkingSet::of(entry, &run.results.config);
    html! {
        section.kernel id=(entry.anchor()) {
            (heading(run, entry))
            (conclusion(run, entry, &working_sets))
            @if !entry.notes.is_empty() {
                div id=(entry.part("notes")) {
                    @for note in entry.notes.iter().take(MAX_NOTES) { p.warning { (prose(&note.text)) } }
                    (left_out(entry.notes.len(), MAX_NOTES, "The notes at the end of the page go on."))
                }
            }
            @if entry.is_detailed {
                (figures(run, entry, &working_sets))
            } @else {
                p.faint { "For its figures and pictures, make a page with " code { "--kernel" } "." }
            }
        }
    }
}

fn heading(run: &Run, entry: &Entry) -> Markup {
    let (id, launch) = (&entry.kernel.id, entry.row.estimate(&run.results.config).typical_launch());
    let name = demangle(&id.kernel);
    html! {
        h2 { (entry.link(&entry.label)) }
        p.faint {
            "In " (printable(&id.benchmark)) ": " (count_of(entry.kernel.launches, "launch"))
            @if entry.row.launches.iter().any(|it| (it.grid, it.block) != (launch.grid, launch.block)) { ", such as one" }
            " of " (count_of(launch.grid.count(), "block")) " with " (count_of(launch.block.count(), "thread")) "."
            @if name != entry.label { " " code { (printable(&shorten(&name, MAX_NAME_CHARACTERS))) } }
        }
    }
}

/// The id of a fix's paragraph.
pub(super) fn fix_anchor(entry: &Entry, fix: &Fix) -> String {
    match shown_fixes(entry).position(|shown| shown.first().fix == fix.first().fix) {
        Some(index) => entry.part(&format!("fix-{index}")),
        None => entry.anchor(),
    }
}

fn shown_fixes<'a>(entry: &Entry<'a>) -> impl Iterator<Item = Fix<'a>> {
    entry.kernel.fixes().take(if entry.is_detailed { 10 } else { 2 })
}

fn conclusion(run: &Run, entry: &Entry, working_sets: &[WorkingSet]) -> Markup {
    let (kernel, estimate) = (entry.kernel, entry.row.estimate(&run.results.config));
    html! {
        dl.facts.conclusion {
            dt { "Time" }
            dd {
                strong { (Cell::Nanoseconds(estimate.nanoseconds())) } " by estimate"
                @if entry.row.is_sampled() { " from a sample" }
                @if entry.share != Cell::Percent(100.0) { ", " (entry.share) " of " (printable(&kernel.id.benchmark)) }
                ". " (estimate.sentence())
                @if let Some(caveat) = estimate.caveat() { p.doubt { (caveat) } }
            }
            @if run.results.seeds() > 1 { dt { "Over " (run.results.seeds()) " seeds" } dd { (spread(entry, &run.results.config)) } }
            @if !working_sets.is_empty() {
                dt { "Working set" }
                dd { (working_set::sentences(kernel, working_sets)) }
            } @else if entry.is_detailed && kernel.pictures.is_none() {
                dt { "Working set" }
                dd { "Not measured, since many kernels have longer traces. " code { "--kernel" } " picks this one." }
            }
            dt { "What to do" }
            dd {
                @if kernel.findings.is_empty() { (prose(&kernel.verdict)) }
                @for fix in shown_fixes(entry) {
                    p.fix id=(fix_anchor(entry, &fix)) {
                        span.gain { (fix.gain()) } " "
                        strong {
                            @match fix.place().and_then(|place| listing::line_anchor(run, entry, place)) {
                                Some(id) => a href={ "#" (id) } { (fix_title(&fix)) },
                                None => (fix_title(&fix)),
                            }
                        }
                        br; (prose(&fix.first().text))
                    }
                }
                @if entry.is_detailed && !kernel.findings.is_empty() {
                    p.faint { "A speed-up is of this kernel, replayed with the fault removed at no cost. A real fix may gain less." }
                }
                @if let Some(dropped) = kernel.dropped().filter(|_| entry.is_detailed && kernel.verdict.is_empty()) { p.faint { (prose(&dropped)) } }
                (left_out(kernel.fixes().count(), shown_fixes(entry).count(), "`--by line` gives them all."))
            }
        }
    }
}

/// The range of its main figures over several seeds.
fn spread(entry: &Entry, config: &Config) -> Markup {
    let spread = entry.row.spread();
    let time = |cycles| Cell::Nanoseconds(nanoseconds_of(cycles, config.gpu.clock_mhz.into()));
    let ranges: [(_, _, &dyn Fn(f64) -> Cell); 3] = [
        ("Time", Some(spread.time), &time),
        ("L1 hits", spread.l1_hit_rate, &Cell::Percent),
        ("L2 hits", spread.l2_hit_rate, &Cell::Percent),
    ];
    html! {
        @for (name, range, cell) in ranges {
            @if let Some(range) = range { (name) ": " (cell(range.least)) " to " (cell(range.greatest)) ". " }
        }
        p.faint { "A seed decides which blocks share an SM, and every other random choice. All else here is of the first." }
    }
}

fn figures(run: &Run, entry: &Entry, working_sets: &[WorkingSet]) -> Markup {
    let (kernel, config) = (entry.kernel, &run.results.config);
    html! {
        h3 { "What bounds it" }
        (bounds(entry, config))
        @if kernel.total.requests == 0 {
            p { "It makes no memory accesses." }
        } @else {
            h3 { "Traffic" }
            div.traffic {
                (traffic::diagram(entry, config))
                ul.faint {
                    @for gap in gaps::gaps(entry, config) { li { (prose(&gap)) } }
                    @if let Some(measured) = hardware::sentence(entry) { li { (measured) } }
                }
            }
            (listing::listing(run, entry).unwrap_or_else(|| parts(run, entry, &[Level::Line], MAX_LINES)))
            (charts::curves(working_sets))
            div.folds {
                (fold(&entry.part("sites"), "Sites and buffers", &parts(run, entry, &[Level::Site, Level::Buffer], MAX_ROWS)))
                (fold(&entry.part("misses"), "Why reads miss", &charts::misses(kernel, working_sets)))
                @if let Some(maps) = kernel.pictures.as_deref().and_then(maps::maps) {
                    (fold(&entry.part("maps"), "Address against time", &maps))
                }
            }
        }
    }
}

/// The `limit` costliest rows at each of `levels`, and then the same for shared memory.
fn parts(Run { explanation, .. }: &Run, entry: &Entry, levels: &[Level], limit: usize) -> Markup {
    let headings = |level| match level {
        Level::Line => ["Costliest lines", "Costliest lines in shared memory"],
        Level::Site => ["Sites", "Shared sites"],
        _ => ["Buffers", "Shared arrays"],
    };
    let rank = |&level: &Level| explanation.rankings(entry.kernel, level, usize::MAX, false);
    let rankings: Vec<_> = levels.iter().map(rank).collect();
    html! {
        @for (space, first) in rankings[0].iter().enumerate() {
            @if !first.rows().is_empty() {
                @for (&level, tables) in levels.iter().zip(&rankings) {
                    @let table = &tables[space];
                    h3 { (headings(level)[space]) }
                    (first_rows(table, limit))
                    (left_out(table.rows().len(), limit, &format!("`--by {} --format csv` has them all.", level.name())))
                }
                (key(first))
            }
        }
    }
}

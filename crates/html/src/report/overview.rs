//! Where the run's time goes, what to fix first, and the tables of benchmarks and kernels.

use std::cmp::Reverse;

use cachesim_analysis::{Cause, WORTH_LEGEND};
use cachesim_experiment::{Level, Row};
use cachesim_model::Config;
use cachesim_report::{Cell, Table, count_of, printable};
use maud::{Markup, html};

use super::Run;
use super::kernel::fix_anchor;
use crate::entry::Entry;
use crate::table::{key, sortable};
use crate::words::{bytes, fix_title, left_out, meter, percent};

const SHARE: &str = "Share of benchmark";
const MAX_FIXES: usize = 10;
const MAX_BENCHMARKS: usize = 200;
/// A table of more kernels than this can be filtered.
const FEW_KERNELS: usize = 12;

pub(super) fn overview(run: &Run) -> Markup {
    html! {
        (summary(run))
        (fixes(run))
        (kernels(run))
        @if (2..run.explanation.kernels.len()).contains(&run.entries.benchmarks) { (benchmarks(run)) }
    }
}

fn summary(Run { results, explanation, entries, .. }: &Run) -> Markup {
    let (all, longest) = (Row::of(results.launches.iter().collect()), &entries.shown[0]);
    html! {
        p.lead {
            (count_of(explanation.kernels.len() as u64, "kernel"))
            @if entries.benchmarks > 1 { " of " (count_of(entries.benchmarks as u64, "benchmark")) }
            " take an estimated " strong { (time(&all, &results.config)) } " in "
            (count_of(results.launches.len() as u64, "launch")) ". The longest is "
            (longest.link(&longest.name)) ", with "
            (Cell::share(longest.row.figures.cycles, all.figures.cycles)) " of that. "
            (longest.row.estimate(&results.config).sentence())
        }
    }
}

fn time(row: &Row, config: &Config) -> Cell {
    Cell::Nanoseconds(row.estimate(config).nanoseconds())
}

fn fixes(Run { explanation, entries, .. }: &Run) -> Markup {
    let fixes = explanation.fixes();
    html! {
        h2 { "What to fix first" }
        @if fixes.is_empty() {
            p { "No fault was found whose removal makes a kernel faster. Each kernel's section says why." }
        } @else {
            ol.ranked {
                @for fix in fixes.iter().take(MAX_FIXES) {
                    @let (id, entry) = (&fix.kernel.id, entries.find(fix.kernel.id.kernel_key()));
                    li {
                        span.gain { (fix.gain()) }
                        span {
                            @match entry {
                                Some(entry) => a href={ "#" (fix_anchor(entry, fix)) } { (printable(&entry.name)) },
                                None => (printable(&id.kernel)),
                            }
                            ": " (fix_title(fix))
                        }
                        span.faint {
                            "saves " @if fix.first().cause == Cause::SmallGrid { "up to " }
                            (Cell::Percent(100.0 - 100.0 / fix.first().benchmark_speedup))
                            " of " (printable(&id.benchmark))
                        }
                    }
                }
            }
            (left_out(fixes.len(), MAX_FIXES, "Each kernel's section has its best, and `--by line` gives them all."))
            p.faint { (WORTH_LEGEND) }
        }
    }
}

fn figures(row: &Row) -> [(&'static str, Cell); 6] {
    let counts = &row.figures.tally.counters;
    [
        ("Launches", (row.launches.len() as u64).into()),
        ("Sectors per load", Cell::ratio(counts.l1_load_sectors, counts.load_requests)),
        ("L1 hits", Cell::share(counts.l1_load_hits, counts.l1_load_sectors)),
        ("L2 hits", Cell::share(counts.l2_read_hits, counts.l2_read_sectors)),
        ("DRAM read", bytes(counts.dram_read_sectors)),
        ("DRAM written", bytes(counts.dram_write_sectors)),
    ]
}

fn kernels(Run { results, explanation, entries, .. }: &Run) -> Markup {
    let (config, shown) = (&results.config, &entries.shown);
    let has_shared = shown.iter().any(|entry| entry.kernel.total.shared_requests() > 0);
    let has_shares = entries.benchmarks < shown.len();
    let mut table = Table::default();
    for Entry { kernel, row, name, share, .. } in shown {
        let best = kernel.findings.first().map_or(Cell::Empty, |it| Cell::Factor(it.speedup));
        let verdict = [
            ("Kernel", name.as_str().into()),
            ("Time", time(row, config)),
            (SHARE, share.clone()),
            ("Limiter", row.estimate(config).limiter().label().into()),
            ("Best fix", best),
        ];
        let verdict = verdict.into_iter().filter(|&(name, _)| has_shares || name != SHARE);
        let [_, conflicts] = row.shared_summary();
        table.push_named(verdict.chain(figures(row)).chain(has_shared.then_some(conflicts)));
    }
    let content = |index: usize, heading: &str, cell: &Cell| {
        let entry = &shown[index];
        match heading {
            "Kernel" => Some(html! { (caveat_mark(entry)) (entry.link(&entry.name)) }),
            "Time" => Some(html! {
                @if entry.row.is_sampled() { "~" }
                (cell) (meter(percent(entry.row.figures.cycles, shown[0].row.figures.cycles)))
            }),
            _ => None,
        }
    };
    html! {
        section #kernels {
            h2 { "Kernels" }
            @if shown.len() > FEW_KERNELS {
                input #filter type="search" placeholder="Filter by name or limiter" aria-label="Filter the kernels"
                    autocomplete="off";
                " " output.faint {}
            }
            (sortable(&table, content))
            (left_out(explanation.kernels.len(), shown.len(), "They take least time; `--kernel` or `--benchmark` picks them."))
            p.faint {
                "Click a heading to sort."
                @if shown.iter().any(|it| it.row.is_sampled()) { " ~ marks a time that is scaled from a sample." }
                @if shown.iter().any(|entry| !entry.notes.is_empty()) {
                    " " span.caveat { "!" } "marks a kernel whose figures have a caveat."
                }
            }
            (key(&table))
        }
    }
}

fn caveat_mark(entry: &Entry) -> Markup {
    html! {
        @if !entry.notes.is_empty() {
            a.caveat href={ "#" (entry.part("notes")) } title=(count_of(entry.notes.len() as u64, "caveat")) { "!" }
        }
    }
}

fn benchmarks(Run { results, entries, .. }: &Run) -> Markup {
    let mut rows: Vec<Row> = results.rows(Level::Benchmark).collect();
    rows.sort_by_key(|row| Reverse(row.figures.cycles));
    let mut table = Table::default();
    for row in rows.iter().take(MAX_BENCHMARKS) {
        let verdict = [
            ("Benchmark", (*row.launches[0].id.benchmark).into()),
            ("Time", time(row, &results.config)),
            ("Limiter", row.estimate(&results.config).limiter().label().into()),
        ];
        table.push_named(verdict.into_iter().chain(figures(row)));
    }
    let content = |index: usize, heading: &str, _: &Cell| {
        let name = &rows[index].launches[0].id.benchmark;
        let longest = || entries.shown.iter().find(|entry| entry.kernel.id.benchmark == *name);
        (heading == "Benchmark").then(longest)?.map(|entry| entry.link(name))
    };
    html! {
        h2 { "Benchmarks" }
        (sortable(&table, content))
        (left_out(rows.len(), MAX_BENCHMARKS, "`--by benchmark` gives them all."))
        p.faint { "The sums of their kernels, in the same terms. A name leads to its longest kernel." }
    }
}

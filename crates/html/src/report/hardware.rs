//! The model beside the figures that hardware counted.

use cachesim_experiment::AgainstHardware;
use cachesim_report::{Cell, Table, count_of, printable};
use maud::{Markup, html};

use super::Run;
use crate::entry::{Entry, links};
use crate::plot::{Axis, Plot, Series};
use crate::table::sortable;

const HEADINGS: [&str; 8] = [
    "L1 hits, model",
    "L1 hits, measured",
    "L1 error",
    "L2 hits, model",
    "L2 hits, measured",
    "L2 error",
    "DRAM read, model",
    "DRAM read, measured",
];
const MAX_NAMED_KERNELS: usize = 20;
const INSTRUCTION_READS: &str = "Hardware's DRAM reads include the kernel's instructions and constants, \
    which the model leaves out. That can be hundreds of KiB, so small reads differ widely.";

pub(super) fn against_hardware(run: &Run) -> Markup {
    let (measured, others): (Vec<_>, Vec<_>) =
        run.entries.shown.iter().partition(|entry| entry.row.comparison().launches > 0);
    let mut table = Table::default();
    for Entry { row, name, .. } in &measured {
        let names = [
            ("Kernel", name.as_str().into()),
            ("Launches measured", row.comparison().launches.into()),
        ];
        table.push_named(
            names.into_iter().chain(HEADINGS.into_iter().zip(row.against_hardware().cells())),
        );
    }
    let link = |index: usize, heading: &str, _: &Cell| {
        (heading == "Kernel").then(|| measured[index].link(&measured[index].name))
    };
    html! {
        section #hardware {
            h2 { "Against hardware" }
            (origin(run))
            @if !others.is_empty() {
                p { "Not measured: " (links(&others, MAX_NAMED_KERNELS)) "." }
            }
            @if measured.len() > 2 {
                div.grid { (plot("L1", &measured, |it| it.l1)) (plot("L2", &measured, |it| it.l2)) }
            }
            p { (INSTRUCTION_READS) }
            (sortable(&table, link))
            p.faint { "An error is the model's hit rate less the hardware's, in points." }
        }
    }
}

/// Which GPU counted, how much of the run that covers, and how far the errors can be trusted.
fn origin(Run { suite, results, .. }: &Run) -> Markup {
    let (launches, config) = (&results.launches, &results.config);
    let measured = launches.iter().filter(|launch| launch.measured.is_some()).count();
    let modelled = html! { code { (printable(&config.name)) } };
    html! {
        p {
            @match results.measured_on.as_str() {
                "" => { "The counters do not name their GPU, and the model is of " (modelled) },
                gpu if gpu.eq_ignore_ascii_case(&config.name) => { "The counters were measured on the GPU that is modelled, " (modelled) },
                gpu => { "The counters were measured on " code { (printable(gpu)) } ", but the model is of " (modelled) },
            }
            ". Both sides cover the "
            (Cell::Count(measured as u64)) " of " (count_of(launches.len() as u64, "launch")) " that have counters."
        }
        @if suite.is_fitted {
            p.warning {
                "The model was fitted to this suite's kernels, so expect larger errors on your own."
            }
        }
    }
}

fn plot(level: &str, entries: &[&Entry], pick: fn(AgainstHardware) -> [Cell; 3]) -> Markup {
    let dots = entries.iter().filter_map(|entry| {
        let [modelled, measured, _] = pick(entry.row.against_hardware());
        Some((measured.number()?, modelled.number()?, entry.name.clone()))
    });
    let title = format!("{level} hit rate of each kernel");
    Plot::new(&title, Axis::percent("Measured (%)"), Axis::percent("Modelled (%)"))
        .sized(368, 340)
        .with_diagonal()
        .with(Series::dots("", dots))
        .markup()
}

/// One kernel's measured figures in a sentence, where it has any.
pub(super) fn sentence(entry: &Entry) -> Option<Markup> {
    let AgainstHardware { l1, l2, dram_read } = entry.row.against_hardware();
    let figures = [("L1 hits", &l1[..]), ("L2 hits", &l2[..]), ("DRAM read", &dram_read[..])];
    let known = figures.iter().filter(|(_, cells)| cells[1] != Cell::Empty);
    let known: Vec<_> =
        known.map(|(name, cells)| format!("{name} {} (model {})", cells[1], cells[0])).collect();
    (!known.is_empty()).then(|| html! {
        a href="#hardware" { "Hardware" } " counted, in " (count_of(entry.row.comparison().launches, "launch"))
        ": " (known.join(", ")) "."
        @if dram_read[1].number() > dram_read[0].number().map(|modelled| 1.1 * modelled) {
            " Its DRAM reads include instructions and constants."
        }
    })
}

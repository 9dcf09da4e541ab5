//! The tables of benchmarks and kernels, with hardware's figures where there are any.

use std::collections::HashMap;

use cachesim_analysis::{Explanation, shorten};
use cachesim_experiment::{LaunchId, Level, Results, Row};
use cachesim_model::SECTOR_BYTES;
use cachesim_report::{Cell, Table};
use maud::{Markup, html};

use super::anchor;
use crate::plot::{Axis, Plot, Series};
use crate::shell::linked_table;

pub(super) fn overview(results: &Results, explanation: &Explanation) -> Markup {
    let positions: HashMap<_, _> = (explanation.kernels.iter().enumerate())
        .map(|(index, kernel)| ((&kernel.id.benchmark, &kernel.id.kernel), index))
        .collect();
    // A row's kernels, by their places in the explanation.
    let kernels_of = |row: &Row| {
        let ids = row.launches.iter().map(|launch| (&launch.id.benchmark, &launch.id.kernel));
        let mut kernels: Vec<usize> = ids.filter_map(|id| positions.get(&id).copied()).collect();
        kernels.sort_unstable();
        kernels.dedup();
        kernels
    };
    let measured = results.launches.iter().filter(|launch| launch.measured.is_some()).count();
    let table_of = |level: Level, link: &str| {
        let (mut table, mut targets) = (Table::default(), Vec::new());
        for row in results.rows(level) {
            let kernels = kernels_of(&row);
            let findings =
                kernels.iter().map(|&index| explanation.kernels[index].findings.len() as u64);
            let findings = ("Findings", findings.sum::<u64>().into());
            table.push_named(cells(&row, level, measured > 0).into_iter().chain([findings]));
            targets.push(
                kernels.into_iter().find(|&index| explanation.kernels[index].pictures.is_some()),
            );
        }
        linked_table(&table, |row, column| targets[row].filter(|_| column == link).map(anchor))
    };
    html! {
        @if (2..positions.len()).contains(&results.rows(Level::Benchmark).len()) {
            h2 { "Benchmarks" }
            (table_of(Level::Benchmark, "Benchmark"))
        }
        h2 { "Kernels" }
        (table_of(Level::Kernel, "Kernel"))
        p.faint {
            "Click a heading to sort. A sector is 32 bytes: a coalesced load of floats takes 4, the worst "
            "32. Hit rates are of sectors read."
            @if measured > 0 {
                " Measured figures are hardware's, for the " (measured) " of " (results.launches.len())
                " launches that have counters; an error is the model less hardware over those same "
                "launches, in points."
            }
        }
        @if measured > 0 { (against_hardware(results)) }
    }
}

fn cells(row: &Row, level: Level, is_measured: bool) -> Vec<(&'static str, Cell)> {
    let (id, counts) = (&row.launches[0].id, &row.figures.tally.counters);
    let comparison = row.comparison();
    let mut cells = vec![("Benchmark", (*id.benchmark).into())];
    cells.extend((level == Level::Kernel).then(|| ("Kernel", shorten(&id.kernel, 40).into())));
    cells.extend([
        ("Launches", (row.launches.len() as u64).into()),
        ("Loads", counts.load_requests.into()),
        ("Sectors per load", Cell::ratio(counts.l1_load_sectors, counts.load_requests)),
    ]);
    let levels = [
        (
            ["L1 hits", "L1 measured", "L1 error"],
            counts.l1_load_hits,
            counts.l1_load_sectors,
            comparison.l1_hit_rate(),
        ),
        (
            ["L2 hits", "L2 measured", "L2 error"],
            counts.l2_read_hits,
            counts.l2_read_sectors,
            comparison.l2_hit_rate(),
        ),
    ];
    for (headings, hits, sectors, (measured, error)) in levels {
        let figures = headings.into_iter().zip([Cell::share(hits, sectors), measured, error]);
        cells.extend(figures.take(if is_measured { 3 } else { 1 }));
    }
    let bytes = |sectors: u64| Cell::Bytes(sectors.saturating_mul(SECTOR_BYTES));
    cells.push(("DRAM read", bytes(counts.dram_read_sectors)));
    cells.push(match is_measured {
        true => (
            "DRAM read, measured",
            comparison.measured.get("dram_read_sectors").map_or(Cell::Empty, bytes),
        ),
        false => ("DRAM written", bytes(counts.dram_write_sectors)),
    });
    cells
}

fn against_hardware(results: &Results) -> Markup {
    let rows = results.rows(Level::Kernel);
    let plot = |level: &str| {
        let dots = rows.iter().filter_map(|row| {
            let (LaunchId { benchmark, kernel, .. }, comparison) =
                (&row.launches[0].id, row.comparison());
            let (measured, error) =
                if level == "L1" { comparison.l1_hit_rate() } else { comparison.l2_hit_rate() };
            let measured = measured.number()?;
            Some((measured, measured + error.number()?, format!("{benchmark}/{kernel}")))
        });
        let title = format!("{level} hit rate of each kernel");
        Plot::new(&title, Axis::percent("Measured (%)"), Axis::percent("Modelled (%)"))
            .sized(400, 360)
            .with_diagonal()
            .with(Series::dots("", dots))
    };
    html! { div.row { (plot("L1").markup()) (plot("L2").markup()) } }
}

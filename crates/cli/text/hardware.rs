//! The model beside hardware counters: a sentence, or on request a table.

use std::io;

use cachesim_experiment::Row;

use super::Sheet;
use super::results::{Cells, Tables};
use crate::{Cell, Level, Results};

const HEADINGS: [&str; 8] = [
    "L1 hits\nmodel",
    "\nGPU",
    "L1\nerror",
    "L2 hits\nmodel",
    "\nGPU",
    "L2\nerror",
    "DRAM read\nmodel",
    "DRAM read\nGPU",
];
const EXPENDABLE: [&str; 4] = ["Launches", "Measured launches", "DRAM read GPU", "DRAM read model"];

/// Such as "55 of 312 launches".
fn measured_launches(results: &Results) -> String {
    let measured = results.launches.iter().filter(|launch| launch.measured.is_some()).count();
    format!("{measured} of {} launches", results.launches.len())
}

/// The mean error of the kernels' hit rates.
pub(super) fn write_sentence(results: &Results, sheet: &mut Sheet) -> io::Result<()> {
    let kernels: Vec<_> = results.rows(Level::Kernel).map(|row| row.against_hardware()).collect();
    let mean = |errors: Vec<&Cell>| {
        let errors: Vec<f64> = errors.into_iter().filter_map(Cell::number).map(f64::abs).collect();
        let mean = Cell::Number(errors.iter().sum::<f64>() / errors.len() as f64);
        if errors.is_empty() { Cell::Empty } else { mean }
    };
    let l1 = mean(kernels.iter().map(|kernel| &kernel.l1[2]).collect());
    let l2 = mean(kernels.iter().map(|kernel| &kernel.l2[2]).collect());
    sheet.blank()?;
    sheet.paragraph(&format!(
        "Against a GPU's counters for {}, a kernel's hit rates are on average {l1} points off in L1 \
         and {l2} in L2. --measured suite gives the table.",
        measured_launches(results)
    ))
}

/// A table of its own, since a row's counters may cover only some of its launches.
pub(super) fn write_table(tables: &Tables, sheet: &mut Sheet) -> io::Result<()> {
    let cells = |row: &Row| -> Vec<Cells> {
        let launches = row.comparison().launches;
        let count =
            (tables.level != Level::Launch).then(|| ("Measured\nlaunches", launches.into()));
        let figures = HEADINGS.into_iter().zip(row.against_hardware().cells());
        Vec::from_iter((launches > 0).then(|| count.into_iter().chain(figures).collect()))
    };
    tables.write(&cells, &EXPENDABLE, sheet)?;
    let scope = format!(
        "Measured on a GPU: its counters beside the model, over the {} that have them. Errors are \
         in points.",
        measured_launches(tables.results)
    );
    let dram = "A GPU's DRAM reads include its instructions, which swamp a tiny launch.";
    sheet.legend(&[("", &scope), ("DRAM read GPU", dram)])
}

//! Each kernel's lines, sites or buffers, and its findings.

use std::io;

use cachesim_analysis::{Fix, Kernel, WORTH_LEGEND};
use cachesim_experiment::Row;
use cachesim_report::count_of;

use super::findings::{Examined, by_time, write_fix};
use super::sheet::Term;
use super::view::Names;
use super::{Sheet, View};
use crate::{Cell, Explanation, Level, Results, Table};

/// The kernels, and the rows of each table, that are shown unless the reader asks for more.
const USUAL_TOP: usize = 10;

const LEGEND: [Term; 6] = [
    ("L2 traffic", "Rows sum a kernel's launches, and are ranked by L2 and DRAM traffic together."),
    ("Sectors/request", "A request is one warp's access, and a sector is 32 bytes."),
    ("Wavefronts/request", "A wavefront is one pass through shared memory's banks."),
    ("Ideal", "Ideal: the fewest that could serve the request."),
    (
        "Bytes used",
        "Bytes used: of those that loads brought into L1, the share read before they left it; of \
         the sectors that stores touch, the share written.",
    ),
    ("DRAM traffic", "What is stored counts as DRAM traffic only once L2 writes it out."),
];

pub(super) fn write(
    explanation: &Explanation,
    results: &Results,
    level: Level,
    view: &View,
    sheet: &mut Sheet,
) -> io::Result<()> {
    let (rows, names, fixes) = (by_time(results), Names::of(results), explanation.fixes());
    let top = view.top.unwrap_or(USUAL_TOP);
    if rows.len() > 1 && !fixes.is_empty() {
        write_ranking(&fixes, top, &names, sheet)?;
    }
    let examined = Examined::of(explanation);
    for row in rows.iter().take(top) {
        let kernel = examined.find(row).expect("the explanation is of this replay");
        write_heading(row, results, &names, sheet)?;
        for table in explanation.rankings(kernel, level, top, true) {
            if !table.rows().is_empty() {
                sheet.blank()?;
                sheet.table(&table)?;
            }
        }
        write_findings(kernel, explanation, &names, sheet)?;
    }
    if let Some(rest) = rows.get(top..).filter(|rest| !rest.is_empty()) {
        let [left, all] = [rest, &rows].map(|rows| rows.iter().map(|it| it.figures.cycles).sum());
        sheet.blank()?;
        sheet.paragraph(&format!(
            "Not shown: {}, with {} of the time. --kernel GLOB picks some, and --top all shows \
             every kernel and row.",
            count_of(rest.len() as u64, "lighter kernel"),
            Cell::share(left, all)
        ))?;
    }
    let worth = (!fixes.is_empty()).then_some(("", WORTH_LEGEND));
    sheet.legend(&Vec::from_iter(LEGEND.into_iter().chain(worth)))?;
    match view.command_for(None, results, ["--html", "report.html"]) {
        Some(command) => sheet.next("for the source with pictures", &command),
        None => Ok(()),
    }
}

/// The fixes of all kernels, a row each.
fn write_ranking(fixes: &[Fix], top: usize, names: &Names, sheet: &mut Sheet) -> io::Result<()> {
    let mut table =
        Table::new(["Benchmark\nspeed-up", "Kernel\nspeed-up", "\nKernel", "\nFinding"]);
    for fix in fixes.iter().take(top) {
        let finding = fix.first();
        table.push(vec![
            Cell::Factor(finding.benchmark_speedup),
            Cell::Factor(finding.speedup),
            names.whole(&fix.kernel.id).into(),
            fix.title().into(),
        ]);
    }
    let shown = match fixes.len() > top {
        true => format!(" ({top} of {})", fixes.len()),
        false => String::new(),
    };
    sheet.heading(&format!("Findings, by what a fix is worth{shown}:"))?;
    sheet.table(&table)
}

/// A kernel's name and time, and what bounds it.
fn write_heading(row: &Row, results: &Results, names: &Names, sheet: &mut Sheet) -> io::Result<()> {
    let (id, estimate) = (&row.launches[0].id, row.estimate(&results.config));
    let launches = count_of(row.launches.len() as u64, "launch");
    let time = Cell::Nanoseconds(estimate.nanoseconds());
    let name = match names.label(id) {
        label if label == &*id.benchmark => label.to_owned(),
        label => format!("{}: {label}", id.benchmark),
    };
    sheet.heading(&format!("{name}, {launches}, {time}"))?;
    let sentences = [estimate.sentence()].into_iter().chain(estimate.caveat());
    sheet.paragraph(&Vec::from_iter(sentences).join(" "))
}

fn write_findings(
    kernel: &Kernel,
    explanation: &Explanation,
    names: &Names,
    sheet: &mut Sheet,
) -> io::Result<()> {
    if kernel.total.requests == 0 {
        return sheet.paragraph("No memory accesses.");
    }
    if kernel.findings.is_empty() {
        sheet.heading("No findings.")?;
        return sheet.paragraph(&kernel.verdict);
    }
    sheet.heading("Findings:")?;
    kernel.fixes().try_for_each(|fix| write_fix(fix, explanation, names, sheet))?;
    kernel.dropped().map_or(Ok(()), |dropped| sheet.aside(&dropped))
}

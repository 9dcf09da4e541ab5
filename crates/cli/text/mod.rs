//! Reports as people read them in a terminal.

mod curves;
mod diff;
mod findings;
mod hardware;
mod plugins;
mod results;
mod seeds;
mod sheet;
mod sites;
mod view;

use std::collections::HashMap;
use std::io::{self, Write};

pub(crate) use self::curves::write_curves;
pub(crate) use self::diff::{Outcome, write_comparison, write_ranking};
use self::sheet::Sheet;
pub use self::view::View;
pub(crate) use self::view::without_flags;
use crate::{Level, Model, Note, Report, Results};

/// What was run, its figures at a level, what to do about them, and the notes. `results` are the
/// report's, with any counters.
pub(crate) fn write_run(
    report: &Report,
    results: &Results,
    level: Option<Level>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (sheet, suite) = (&mut Sheet::new(out), &report.suite);
    if !suite.description.is_empty() {
        let description = suite.description.trim_end_matches('.');
        sheet.message(&format!("Suite {}: {description}.", suite.name))?;
    }
    write_gpu(results, sheet)?;
    match (level.filter(|level| level.is_of_parts()), &report.explanation) {
        (Some(level), Some(explanation)) => {
            sites::write(explanation, results, level, &report.view, sheet)?;
        }
        _ if results.model == Model::Reuse => results::write(report, results, level, sheet)?,
        _ => {
            results::write(report, results, level, sheet)?;
            findings::write_summary(report, sheet)?;
        }
    }
    write_notes(&results.notes, sheet)
}

fn write_gpu(results: &Results, sheet: &mut Sheet) -> io::Result<()> {
    results.gpu_notes().iter().try_for_each(|note| sheet.message(&note.text))
}

/// The notes, with those about the same benchmarks moved up to the first of them.
pub(crate) fn by_benchmark(notes: &[Note]) -> impl Iterator<Item = &Note> {
    let (mut lots, mut positions) = (Vec::<Vec<&Note>>::new(), HashMap::new());
    for note in notes {
        let position = *positions.entry(&note.benchmarks).or_insert(lots.len());
        lots.resize_with(positions.len(), Vec::new);
        lots[position].push(note);
    }
    lots.into_iter().flatten()
}

fn write_notes(notes: &[Note], sheet: &mut Sheet) -> io::Result<()> {
    let notes: Vec<_> = by_benchmark(notes).map(Note::to_string).collect();
    sheet.notes(&notes)
}

//! A comparison or a ranking, as sentences and tables.

use std::io::{self, Write};

use cachesim_analysis::{Comparison, Ranking, Time};
use cachesim_report::{Tone, count_of};

use super::Sheet;
use crate::{Cell, Diff, DiffLevel};

/// The kernels, and the lines, that are shown unless the reader asks for more.
const USUAL_TOP: usize = 15;

/// What a diff found besides its figures.
pub(crate) struct Outcome<'a> {
    pub diff: &'a Diff,
    pub regressions: &'a [String],
    pub notes: &'a [String],
}

/// `headings` say what A and B are.
pub(crate) fn write_comparison(
    comparison: &Comparison,
    headings: [&str; 2],
    outcome: &Outcome,
    out: &mut dyn Write,
) -> io::Result<()> {
    let sheet = &mut Sheet::new(out);
    let (level, top) = (outcome.diff.level, outcome.diff.top.unwrap_or(USUAL_TOP));
    sheet.message(&format!("A: {}", headings[0]))?;
    sheet.message(&format!("B: {}", headings[1]))?;
    let times = comparison.times();
    if let Some((times, conclusion)) = times.as_ref().zip(comparison.conclusion()) {
        write_times(times, &conclusion, sheet)?;
    }
    if level != Some(DiffLevel::Line) {
        sheet.blank()?;
        sheet.table(&comparison.total_summary())?;
        if let (table, all @ 2..) = comparison.kernel_summary(top) {
            sheet.heading(&format!(
                "Kernels that changed most ({} of {all}):",
                table.rows().len()
            ))?;
            sheet.table(&table)?;
        }
    }
    match outcome.diff.shows_lines(comparison).then(|| comparison.line_summary(top)).flatten() {
        None => {}
        Some((_, 0)) => sheet.heading("No line changed.")?,
        Some((table, all)) => {
            sheet
                .heading(&format!("Lines that changed most ({} of {all}):", table.rows().len()))?;
            sheet.table(&table)?;
        }
    }
    sheet.legend(&[])?;
    let slowdown = times.map(|[before, after]| before.speedup_over(&after));
    write_threshold(outcome, &comparison.guarded(), slowdown, sheet)?;
    sheet.notes(outcome.notes)
}

/// The conclusion, and what bounds each side.
fn write_times(times: &[Time; 2], conclusion: &str, sheet: &mut Sheet) -> io::Result<()> {
    let ([before, after], screen) = (times, sheet.screen);
    let tone = match after.nanoseconds < before.nanoseconds {
        _ if before.is_within_error_of(after) => Tone::Strong,
        true => Tone::Good,
        false => Tone::Bad,
    };
    sheet.blank()?;
    sheet.line(&screen.paint(tone, &screen.paragraph("", 0, conclusion)))?;
    let reasons = times.each_ref().map(|time| {
        time.reason.clone().or_else(|| Some(format!("Mostly bound by {}.", time.limiter.label())))
    });
    for [a, b] in [reasons, times.each_ref().map(|time| time.caveat.clone())] {
        let labelled = if a == b { vec![("A, B: ", a)] } else { vec![("A: ", a), ("B: ", b)] };
        for (label, text) in labelled {
            text.map_or(Ok(()), |text| sheet.line(&screen.paragraph(label, label.len(), &text)))?;
        }
    }
    Ok(())
}

pub(crate) fn write_ranking(
    ranking: &Ranking,
    outcome: &Outcome,
    out: &mut dyn Write,
) -> io::Result<()> {
    let sheet = &mut Sheet::new(out);
    let screen = sheet.screen;
    sheet.line(&screen.paint(Tone::Strong, &screen.paragraph("", 0, &ranking.conclusion())))?;
    sheet.blank()?;
    sheet.table(&ranking.summary())?;
    ranking
        .caveats()
        .iter()
        .try_for_each(|caveat| sheet.line(&screen.paragraph("* ", 2, caveat)))?;
    sheet.legend(&[])?;
    let best = &ranking.variants[0];
    if let Some(reason) = &best.time.reason {
        sheet.blank()?;
        sheet.line(&screen.paragraph("", 2, &format!("{}: {reason}", best.name)))?;
    }
    sheet.blank()?;
    sheet.aside("Give diff just two of them to see which kernels and lines differ.")?;
    write_threshold(outcome, &ranking.guarded(), None, sheet)?;
    sheet.notes(outcome.notes)
}

/// What became of the threshold, if there is one. `slowdown` is B's time over A's.
fn write_threshold(
    outcome: &Outcome,
    guarded: &[&str],
    slowdown: Option<f64>,
    sheet: &mut Sheet,
) -> io::Result<()> {
    let Some(percent) = outcome.diff.threshold else { return Ok(()) };
    match outcome.regressions.len() as u64 {
        0 => sheet.heading(&format!("Nothing rose by more than {percent}%."))?,
        count => sheet.heading(&format!("{} past {percent}%.", count_of(count, "regression")))?,
    }
    let is_time = |name: &&str| ["estimated_ns", "estimated_cycles"].contains(name);
    let rise = slowdown.map(|slowdown| 100.0 * (slowdown - 1.0));
    let unguarded = match rise.filter(|&rise| rise > percent && !guarded.iter().any(is_time)) {
        Some(rise) => {
            format!(" The time rose by {}, which --metric time would guard.", Cell::Percent(rise))
        }
        None => String::new(),
    };
    sheet.paragraph(&format!("Guarded: {}.{unguarded}", guarded.join(", ")))
}

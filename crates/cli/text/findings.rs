//! What bounds kernels, and what is worth fixing in them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;

use cachesim_analysis::{Fix, Kernel, sign_of_fault};
use cachesim_experiment::Row;
use cachesim_report::{Tone, shorten};

use super::Sheet;
use super::view::Names;
use crate::{Cell, Explanation, LaunchId, Level, Report, Results};

/// The fixes, and the kernels, that the summary of a run spells out.
const FEW: usize = 3;
/// The longest source line that is quoted, where the screen's width is not known.
const SOURCE_CHARACTERS: usize = 80;

/// A run's kernels, the one that takes longest first.
pub(super) fn by_time(results: &Results) -> Vec<Row<'_>> {
    let mut kernels: Vec<_> = results.rows(Level::Kernel).collect();
    kernels.sort_by_key(|row| Reverse(row.figures.cycles));
    kernels
}

/// Finds what an explanation has of a row's kernel.
pub(super) struct Examined<'a>(HashMap<(&'a str, &'a str), &'a Kernel>);

impl<'a> Examined<'a> {
    pub fn of(explanation: &'a Explanation) -> Self {
        Self(explanation.kernels.iter().map(|kernel| (kernel.id.kernel_key(), kernel)).collect())
    }

    pub fn find(&self, row: &Row<'a>) -> Option<&'a Kernel> {
        self.0.get(&row.launches[0].id.kernel_key()).copied()
    }
}

/// A fix's title, its line of source, what it is worth, and the advice.
pub(super) fn write_fix(
    fix: Fix,
    explanation: &Explanation,
    names: &Names,
    sheet: &mut Sheet,
) -> io::Result<()> {
    let (screen, finding, id) = (sheet.screen, fix.first(), &fix.kernel.id);
    sheet.line(&screen.paint(Tone::Strong, &screen.message("- ", 2, &fix.title())))?;
    let source = fix.place().map_or("", |place| explanation.sources.line(&id.benchmark, place));
    if !source.is_empty() {
        let room = screen.width.unwrap_or(SOURCE_CHARACTERS) - "  | ".len();
        let source = shorten(&cachesim_report::printable(source), room);
        sheet.line(&format!("  | {source}"))?;
    }
    let whole = match finding.benchmark_speedup < finding.speedup {
        true => format!(", and the whole program {}", Cell::Factor(finding.benchmark_speedup)),
        false => String::new(),
    };
    let worth = format!("Without it, {} would be {}{whole}.", names.whole(id), fix.gain());
    sheet.line(&screen.paint(Tone::Good, &screen.paragraph("  ", 2, &worth)))?;
    sheet.line(&screen.paragraph("  ", 2, &finding.text))
}

/// What follows the table of a run: what bounds its kernels if they are few, the fixes that are
/// worth most, how much was examined for those, and the command to type next.
pub(super) fn write_summary(report: &Report, sheet: &mut Sheet) -> io::Result<()> {
    let results = &report.results;
    let (kernels, names) = (by_time(results), Names::of(results));
    let say = |id: &LaunchId, text: &str, sheet: &mut Sheet| match kernels.len() {
        1 => sheet.paragraph(text),
        _ => sheet.line(&sheet.screen.paragraph("", 2, &format!("{}: {text}", names.whole(id)))),
    };
    if kernels.len() <= FEW {
        sheet.blank()?;
        for row in &kernels {
            say(&row.launches[0].id, &row.estimate(&results.config).sentence(), sheet)?;
        }
    }
    let glanced = report.glance.as_ref().map(|glance| &glance.explanation);
    let Some(explanation) = report.explanation.as_ref().or(glanced) else { return Ok(()) };
    let (fixes, examined) = (explanation.fixes(), Examined::of(explanation));
    if fixes.len() > FEW {
        sheet.heading(&format!("Findings, the {FEW} worth most of {}:", fixes.len()))?;
    } else if !fixes.is_empty() {
        sheet.heading("Findings:")?;
    } else if let Some(kernel) = kernels.iter().find_map(|row| examined.find(row)) {
        let is_all = explanation.kernels.len() == kernels.len();
        sheet.heading(if is_all { "No findings." } else { "No findings in what was examined." })?;
        say(&kernel.id, &kernel.verdict, sheet)?;
    } else {
        sheet.blank()?;
    }
    fixes.iter().take(FEW).try_for_each(|&fix| write_fix(fix, explanation, &names, sheet))?;
    if let Some(scope) = describe_scope(report, &kernels) {
        sheet.aside(&scope)?;
    }
    let unexamined = kernels.iter().filter(|row| examined.find(row).is_none());
    let suspect =
        |row: &Row| Some((row.launches[0].id.clone(), sign_of_fault(row, &results.config)?));
    let suspects: Vec<_> = unexamined.filter_map(suspect).take(FEW).collect();
    if !suspects.is_empty() {
        sheet.heading("Not examined, but suspect:")?;
    }
    for (id, sign) in &suspects {
        sheet.line(&sheet.screen.paragraph("- ", 2, &format!("{}: {sign}.", names.whole(id))))?;
    }

    let mut named = fixes.iter().map(|fix| &fix.kernel.id).chain(suspects.iter().map(|(id, _)| id));
    let first = named.next().filter(|_| kernels.len() > FEW);
    let purpose = match first {
        Some(id) => format!("for the lines of {}", names.whole(id)),
        None => "for each line's cost and every finding".to_owned(),
    };
    match report.view.command_for(first, results, ["--by", "line"]) {
        Some(command) => sheet.next(&purpose, &command),
        None => Ok(()),
    }
}

/// What a glance left out, if anything.
fn describe_scope(report: &Report, kernels: &[Row]) -> Option<String> {
    let glance = report.glance.as_ref()?;
    let (examined, all) = (glance.explanation.kernels.len(), kernels.len());
    let cycles = kernels.iter().map(|row| row.figures.cycles).sum();
    let part = if glance.has_excerpts { "one launch, or its first blocks," } else { "one launch" };
    let scope = match examined {
        0 => "no launch was examined for findings".to_owned(),
        _ if examined == report.results.launches.len() && !glance.has_excerpts => return None,
        1 if report.results.launches.len() == 1 => "only the first blocks were examined".to_owned(),
        _ if examined == all => format!("only {part} of each kernel was examined"),
        _ => format!(
            "only samples of {examined} of the {all} kernels were examined, which take {} of the time",
            Cell::share(glance.cycles, cycles)
        ),
    };
    Some(format!("To keep this quick, {scope}. --by line examines all."))
}

//! Joining the parts into `results.csv`, a summary and a page.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use cachesim_report::{Cell, Format, Table, printable};
use rayon::prelude::*;

use crate::Plan;
use crate::folder::{FAILURES, Folder, PAGE, RESULTS};
use crate::part::{Part, Totals, cell};

/// What a finished sweep came to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Merged {
    /// A row for each point, summed over the benchmarks.
    pub summary: Table,
    /// What was not traced or may be wrong.
    pub notes: Vec<String>,
    /// The replays that failed and so have no rows, a line each.
    pub failures: Vec<String>,
}

/// What a first pass over the parts learns.
#[derive(Default)]
struct Survey {
    /// Every part's columns, each with the cell for a row that lacks it.
    columns: Vec<(String, Cell)>,
    /// By point and benchmark.
    totals: Vec<Vec<Option<Totals>>>,
    notes: Vec<String>,
    failures: Vec<String>,
}

impl Plan {
    /// The points for which `folder` lacks a part.
    pub fn unfinished(&self, folder: &Path) -> Vec<String> {
        let lacks = |&point: &usize| {
            (0..self.benchmarks.len()).any(|it| self.part(folder, point, it).is_none())
        };
        (0..self.points.len())
            .into_par_iter()
            .filter(lacks)
            .map(|point| self.describe(point))
            .collect()
    }

    /// Writes `results.csv` and `report.html`. Fails unless every point has been run.
    pub fn merge(&self, folder: &Path) -> Result<Merged> {
        let Some(survey) = self.survey(folder) else {
            let unfinished = self.unfinished(folder);
            bail!(
                "{} of {} points are not finished, the first being {}; run the sweep again",
                unfinished.len(),
                self.points.len(),
                unfinished.first().map_or("", String::as_str)
            );
        };
        let merged = Merged {
            summary: self.summary(&survey.totals),
            notes: survey.notes,
            failures: survey.failures,
        };
        let folder = Folder::open(folder)?;
        let _turn = folder.claim(&self.manifest())?;
        if !merged.failures.is_empty() {
            let mut lines = merged.failures.iter().map(|failure| printable(failure));
            folder.write(FAILURES, |file| Ok(lines.try_for_each(|it| writeln!(file, "{it}"))?))?;
        }
        folder.write(RESULTS, |file| self.write_rows(folder.path(), &survey.columns, file))?;
        let page = self.page(&survey.totals, &merged);
        folder.write(PAGE, |file| Ok(file.write_all(page.as_bytes())?))?;
        if merged.failures.is_empty() {
            folder.remove(FAILURES)?;
        }
        Ok(merged)
    }

    fn parts(&self, folder: &Path, point: usize) -> Option<Vec<Part>> {
        (0..self.benchmarks.len()).into_par_iter().map(|it| self.part(folder, point, it)).collect()
    }

    fn survey(&self, folder: &Path) -> Option<Survey> {
        let mut survey = Survey::default();
        for point in 0..self.points.len() {
            let parts = self.parts(folder, point)?;
            survey.totals.push(parts.iter().map(Part::totals).collect());
            for (benchmark, part) in parts.iter().enumerate() {
                for (name, value) in
                    part.columns.iter().zip(part.rows.first().into_iter().flatten())
                {
                    if survey.columns.iter().all(|(known, _)| known != name) {
                        let absent = if value.is_number() { Cell::Count(0) } else { Cell::Empty };
                        survey.columns.push((name.clone(), absent));
                    }
                }
                for note in &part.notes {
                    let note = format!("{}: {note}", self.benchmarks[benchmark].name);
                    if !survey.notes.contains(&note) {
                        survey.notes.push(note);
                    }
                }
                let failure = part.failure.as_ref();
                survey
                    .failures
                    .extend(failure.map(|it| self.describe_failure(point, benchmark, it)));
            }
        }
        let unchecked = self.points.iter().filter(|point| !point.is_validated()).count();
        if unchecked > 0 {
            let all = self.points.len();
            survey.notes.push(format!(
                "Unvalidated: {unchecked} of {all} points have not been checked against hardware."
            ));
        }
        Some(survey)
    }

    /// A point at a time, so that memory does not grow with the sweep.
    fn write_rows(
        &self,
        folder: &Path,
        columns: &[(String, Cell)],
        file: &mut impl Write,
    ) -> Result<()> {
        let heading = Table::new(self.keys.iter().chain(columns.iter().map(|(name, _)| name)));
        let mut heading_text = Vec::new();
        heading.write(Format::Csv, &mut heading_text)?;
        file.write_all(&heading_text)?;
        for (index, point) in self.points.iter().enumerate() {
            let text_of = |part: &Part| {
                let positions: Vec<_> =
                    columns.iter().map(|(name, _)| part.position(name)).collect();
                let (mut table, mut text) = (heading.clone(), Vec::new());
                for row in &part.rows {
                    let cells = positions.iter().zip(columns).map(|(position, (_, absent))| {
                        position.and_then(|it| row.get(it)).map_or_else(|| absent.clone(), cell)
                    });
                    table.push(point.values.iter().map(cell).chain(cells).collect());
                }
                table.write(Format::Csv, &mut text).map(|()| text)
            };
            let parts = self.parts(folder, index).context("a part has gone")?;
            for text in parts.par_iter().map(text_of).collect::<Vec<_>>() {
                file.write_all(&text?[heading_text.len()..])?;
            }
        }
        Ok(())
    }

    fn summary(&self, totals: &[Vec<Option<Totals>>]) -> Table {
        let figures = ["L1 hits", "L2 hits", "DRAM read", "DRAM written"];
        let mut table = Table::new(self.keys.iter().map(String::as_str).chain(figures));
        for (point, benchmarks) in self.points.iter().zip(totals) {
            let mut sum = Totals::default();
            benchmarks.iter().flatten().for_each(|&totals| sum += totals);
            // A sum over some of the benchmarks would pass for one over all.
            let figures = if benchmarks.iter().all(Option::is_some) {
                vec![sum.l1_hit_rate(), sum.l2_hit_rate(), sum.dram_read(), sum.dram_written()]
            } else {
                vec!["failed".into(), Cell::Empty, Cell::Empty, Cell::Empty]
            };
            table.push([point.label_cells(), figures].concat());
        }
        table
    }
}

//! One side of a comparison: counts by kernel and by line.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use cachesim_experiment::columns::{Subject, SumOfCounts};
use cachesim_experiment::{
    Gaps, KernelFilter, Level, Model, Place, Results, Row, Severity, l2_mode, spell_place,
};
use serde_json::{Value, json};

use super::counts::{Counts, Metric};
use super::time::Bounds;
use crate::Explanation;
use crate::explain::part_rows;

/// The accesses of one kind that one line makes to one buffer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Statement {
    pub file: String,
    pub line: u32,
    /// 0 where there is a line.
    pub pc: u64,
    /// 0 where there is a line or a pc.
    pub site: u32,
    /// As `load` or `shared load`.
    pub kind: String,
    pub buffer: String,
    pub source: String,
}

impl Statement {
    /// The statement of a row by site, from its columns.
    pub fn read(column: impl Fn(&str) -> Value) -> Self {
        let text = |name| column(name).as_str().unwrap_or_default().to_owned();
        let number = |name| column(name).as_u64().unwrap_or(0);
        let line = number("line") as u32;
        let pc = if line == 0 { number("pc") } else { 0 };
        let is_shared = Place::is_shared_space(&text("space"));
        Self {
            file: text("file"),
            line,
            pc,
            site: if line == 0 && pc == 0 { number("site") as u32 } else { 0 },
            kind: if is_shared { format!("shared {}", text("kind")) } else { text("kind") },
            buffer: text("buffer"),
            source: text("source"),
        }
    }

    pub fn place(&self) -> String {
        spell_place(&self.file, self.line, Some(self.pc).filter(|&pc| pc > 0), self.site)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Kernel {
    pub benchmark: String,
    pub name: String,
    pub launches: u64,
    pub gaps: Gaps,
    pub counts: Counts,
    pub bounds: Bounds,
    /// What bounds it, as a sentence.
    pub reason: Option<String>,
    /// Boxed, since even a map of one entry has room for eleven.
    pub statements: BTreeMap<Box<Statement>, Counts>,
}

impl Kernel {
    /// Adds one site's counts to its statement's, and to the kernel's.
    pub fn add_site(&mut self, statement: Statement, counts: &Counts) {
        self.statements.entry(statement.into()).or_default().add_all(counts);
        self.counts.add_all(counts);
    }
}

/// Results, ready to be compared.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) name: String,
    pub(super) is_hierarchy: bool,
    pub(super) has_lines: bool,
    /// The columns that it has.
    pub(super) metrics: BTreeSet<Metric>,
    /// The config, and whether L2 was kept.
    pub(super) gpu: Value,
    pub(super) notes: Vec<String>,
    pub(super) kernels: Vec<Kernel>,
}

fn counts_of(subject: &Subject, metrics: &[Metric]) -> Counts {
    let mut counts = Counts::default();
    for &metric in metrics {
        counts.add(metric, metric.column().cell(subject).to_json().as_u64().unwrap_or(0));
    }
    counts
}

fn statement_of(subject: &Subject) -> Statement {
    let column = |name: &str| cachesim_experiment::columns::named(name).map(|it| it.cell(subject));
    Statement::read(|name| column(name).unwrap_or_default().to_json())
}

impl Snapshot {
    /// Takes the results of a replay. It has lines where there is an `explanation` of that replay, or
    /// the reuse model kept its sites. `name` stands for it in reports.
    pub fn of(name: &str, results: &Results, explanation: Option<&Explanation>) -> Result<Self> {
        if let Some(failure) = results.failures.first() {
            bail!("{}", failure.cause);
        }
        ensure!(!results.launches.is_empty(), "{name}: there are no results to compare");
        let is_hierarchy = results.model == Model::Hierarchy;
        let has_lines =
            explanation.is_some() || results.launches.iter().any(|it| !it.reuse_sites.is_empty());
        let mut metrics = BTreeSet::new();
        for level in
            [Level::Kernel, Level::Launch].into_iter().chain(has_lines.then_some(Level::Site))
        {
            let layout = results.layout(level, false);
            metrics
                .extend(layout.columns().iter().filter_map(|column| Metric::named(&column.name)));
        }
        metrics.extend(
            SumOfCounts::OF_PARTS.iter().filter(|_| is_hierarchy).map(|it| Metric::known(it.name)),
        );
        let (of_sites, of_launches): (Vec<_>, Vec<_>) =
            metrics.iter().partition(|metric| has_lines && metric.is_of_parts());

        let mut kernels = Vec::new();
        for (index, row) in results.rows(Level::Kernel).enumerate() {
            let id = &row.launches[0].id;
            let mut kernel = Kernel {
                benchmark: id.benchmark.to_string(),
                name: id.kernel.to_string(),
                launches: row.launches.len() as u64,
                gaps: row.gaps(),
                ..Kernel::default()
            };
            if is_hierarchy {
                let estimate = row.estimate(&results.config);
                kernel.bounds.add(estimate.limiter(), row.figures.cycles);
                kernel.reason = Some(estimate.sentence());
            }
            for &launch in &row.launches {
                let row = Row::of(vec![launch]);
                let whole = Subject::whole(results, &row);
                kernel.counts.add_all(&counts_of(&whole, &of_launches));
                for (place, reuse) in &launch.reuse_sites {
                    let site = Subject { place: Some(place), reuse, ..whole };
                    kernel.add_site(statement_of(&site), &counts_of(&site, &of_sites));
                }
            }
            if let Some(explanation) = explanation {
                let explained = explanation.kernels.get(index).filter(|it| it.id == *id);
                let Some(explained) = explained else {
                    bail!("{name}: the explanation is of another replay")
                };
                for part in part_rows(&explained.costs, Level::Site) {
                    explanation.with_subject(results, &row, &part, |site| {
                        kernel.add_site(statement_of(site), &counts_of(site, &of_sites));
                    });
                }
            }
            kernels.push(kernel);
        }

        let doubts =
            results.gpu_notes().into_iter().filter(|note| note.severity >= Severity::Caveat);
        let snapshot = Self {
            name: name.to_owned(),
            is_hierarchy,
            has_lines,
            metrics,
            gpu: json!({"config": results.config, "l2": l2_mode(results.keeps_l2)}),
            notes: doubts.chain(results.notes.iter().cloned()).map(|note| note.text).collect(),
            kernels,
        };
        Ok(snapshot.with_times_from_cycles())
    }

    /// Rounds each kernel's time once, so that it is the same whatever rows it was summed from.
    pub(super) fn with_times_from_cycles(mut self) -> Self {
        let megahertz = self.gpu["config"]["gpu"]["clock_mhz"].as_f64().filter(|&it| it > 0.0);
        if let Some(megahertz) = megahertz.filter(|_| self.has_times()) {
            let cycles = Metric::known("estimated_cycles");
            for Kernel { counts, .. } in &mut self.kernels {
                let nanoseconds =
                    cachesim_report::nanoseconds_of(counts.get(cycles) as f64, megahertz);
                counts.retain(|metric| metric != Metric::time());
                counts.add(Metric::time(), nanoseconds);
            }
        }
        self
    }

    /// The reuse model has none, nor have results that were saved before there were limiters.
    pub(super) fn has_times(&self) -> bool {
        self.metrics.contains(&Metric::time())
    }

    pub(super) fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.kernels.iter().for_each(|kernel| total.add_all(&kernel.counts));
        total
    }

    /// Keeps only the kernels that `kernels` picks, of the named benchmarks or, with none named, of all.
    #[doc(hidden)]
    pub fn select(&mut self, benchmarks: &[String], kernels: &KernelFilter) -> Result<()> {
        self.kernels.retain(|kernel| {
            let is_named = benchmarks.iter().any(|it| it.eq_ignore_ascii_case(&kernel.benchmark));
            kernels.picks(&kernel.name) && (benchmarks.is_empty() || is_named)
        });
        ensure!(!self.kernels.is_empty(), "{}: there are no results to compare", self.name);
        Ok(())
    }

    /// What any of its launches does not record.
    pub(super) fn gaps(&self) -> Gaps {
        self.kernels.iter().fold(Gaps::default(), |gaps, kernel| gaps | kernel.gaps)
    }
}

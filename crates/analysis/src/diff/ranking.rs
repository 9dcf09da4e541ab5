//! Three or more variants of one job, in order of time.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use cachesim_report::{Cell, Rows, Table};

use super::counts::Counts;
use super::metrics::Metrics;
use super::time::{Time, typical_error};
use super::{Comparison, Snapshot, merge_notes};

/// One of the results that are ranked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant<'a> {
    /// The name of its results.
    pub name: &'a str,
    /// The time of all its kernels.
    pub time: Time,
    /// How many times as long as the fastest it takes.
    pub slowdown: f64,
    /// Whether that is less than the model's typical error, so that it may well be the fastest.
    pub is_within_error: bool,
    total: Counts,
}

/// Several sets of results, ranked by time.
#[derive(Clone, Debug)]
pub struct Ranking<'a> {
    /// The fastest first. Those that take as long keep their order.
    pub variants: Vec<Variant<'a>>,
    sides: Vec<&'a Snapshot>,
    metrics: Metrics,
    /// The first side against each of the others.
    pub comparisons: Vec<Comparison<'a>>,
}

impl<'a> Ranking<'a> {
    /// Ranks `sides`, and shows the columns `metrics` beside their times, or the usual ones if that is empty.
    pub fn new(sides: &[&'a Snapshot], metrics: &[String]) -> Result<Self> {
        let (&first, others) = sides.split_first().context("there are no results to rank")?;
        let mut variants = Vec::new();
        for side in sides {
            let time = Time::of(&side.kernels);
            let why = if side.is_hierarchy {
                "an earlier release saved it"
            } else {
                "it is of the reuse model"
            };
            let time =
                time.with_context(|| format!("{} has no times to rank by: {why}", side.name))?;
            let (name, total) = (&*side.name, side.total());
            variants.push(Variant { name, time, slowdown: 1.0, is_within_error: true, total });
        }
        variants.sort_by_cached_key(|variant| variant.time.nanoseconds);
        let best = variants[0].time.clone();
        for variant in &mut variants {
            variant.slowdown = best.speedup_over(&variant.time);
            variant.is_within_error = best.is_within_error_of(&variant.time);
        }
        let compare = |&other| Comparison::new([first, other], metrics, &[]);
        Ok(Self {
            variants,
            sides: sides.to_vec(),
            comparisons: others.iter().map(compare).collect::<Result<_>>()?,
            metrics: Metrics::choose(sides, metrics)?,
        })
    }

    /// Which is fastest, and which others the model cannot tell from it.
    pub fn conclusion(&self) -> String {
        let (best, others) = (&self.variants[0], &self.variants[1..]);
        let fastest = format!("{} is fastest, at {}", best.name, best.time.cell());
        let close: Vec<_> =
            others.iter().filter(|it| it.is_within_error).map(|it| it.name).collect();
        match (&close[..], others.first()) {
            ([], None) => format!("{fastest}."),
            ([], Some(next)) => {
                format!("{fastest}: {} faster than {}.", Cell::Factor(next.slowdown), next.name)
            }
            (close, _) => format!(
                "{fastest}, but too close to call against {}: the difference is within {}.",
                close.join(", "),
                typical_error()
            ),
        }
    }

    /// A sentence for each metric that is more than `percent` higher in some side than in the first.
    pub fn regressions(&self, percent: f64) -> Vec<String> {
        let of_side = |comparison: &Comparison| {
            let name = &comparison.sides[1].name;
            let sentences = comparison.regressions(percent).into_iter();
            sentences.map(|sentence| format!("{name}: {sentence}")).collect::<Vec<_>>()
        };
        self.comparisons.iter().flat_map(of_side).collect()
    }

    /// The names of what a threshold guards.
    pub fn guarded(&self) -> Vec<&'static str> {
        self.metrics.guarded()
    }

    /// What was not traced or may be wrong in them.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = merge_notes(&Vec::from_iter(self.sides.iter().map(|&it| (&*it.name, it))));
        notes.extend(self.metrics.caveat.clone());
        notes
    }

    /// The caveats of the variants' times, each once.
    #[doc(hidden)]
    pub fn caveats(&self) -> BTreeSet<&str> {
        self.variants.iter().filter_map(|variant| variant.time.caveat.as_deref()).collect()
    }

    /// A row for each variant, with exact values.
    pub fn table(&self) -> Table {
        let rows = (1..).zip(&self.variants).map(|(rank, variant): (u64, _)| {
            let time = &variant.time;
            let mut cells = vec![
                ("rank", rank.into()),
                ("variant", variant.name.into()),
                ("estimated_ns", time.cell()),
                ("slowdown", Cell::Factor(variant.slowdown)),
                ("within_error", u64::from(variant.is_within_error).into()),
                ("limiter", time.limiter.name().into()),
                ("estimate_caveat", time.caveat.as_deref().unwrap_or_default().into()),
            ];
            cells.extend(self.metrics.beside_time().map(|it| (it.name(), it.cell(&variant.total))));
            cells
        });
        Rows::named(rows).into_table()
    }

    /// The same for people. A star marks each time that has a caveat.
    #[doc(hidden)]
    pub fn summary(&self) -> Table {
        let rows = (1..).zip(&self.variants).map(|(rank, variant): (u64, _)| {
            let time = &variant.time;
            let mark = if time.caveat.is_some() { " *" } else { "" };
            let mut cells = vec![
                ("\nRank".to_owned(), rank.into()),
                ("\nVariant".into(), format!("{}{mark}", variant.name).into()),
                ("Estimated\ntime".into(), time.cell()),
                ("Against\nbest".into(), Cell::Factor(variant.slowdown)),
                ("\nBound by".into(), time.limiter.label().into()),
            ];
            let metrics = self.metrics.beside_time();
            cells.extend(metrics.map(|it| (it.two_line_heading(), it.cell(&variant.total))));
            cells
        });
        Rows::named(rows).into_table()
    }
}

//! Before against after, by kernel and by line.

mod pairing;
mod report;
mod snapshot;

use anyhow::{Result, ensure};
use cachesim_model::internal::nearest;
use cachesim_report::{Cell, shorten};
use serde_json::Value;

pub use snapshot::Snapshot;

use self::pairing::Pair;
use self::snapshot::{Counts, Kernel, Statement};

/// What is compared unless other columns are named: of the hierarchy model, and of the reuse model.
const METRICS: (&[&str], &[&str]) =
    (&["sectors", "l2_bytes", "dram_bytes"], &["accesses", "misses"]);
/// The most differing fields of the configs that a note names.
const MAX_NAMED_FIELDS: usize = 4;

type Line<'a> = (Statement, &'a Counts);

/// Two sets of results, with their kernels and lines paired.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    sides: [&'a Snapshot; 2],
    metrics: Vec<String>,
    kernels: Vec<Pair<&'a Kernel>>,
    totals: [Counts; 2],
}

/// By how many percent a count rose. A rise from nothing is infinite.
fn rise([before, after]: [u64; 2]) -> f64 {
    if before == after { 0.0 } else { 100.0 * (after as f64 - before as f64) / before as f64 }
}

fn count_cell(metric: &str, count: u64) -> Cell {
    if metric.ends_with("_bytes") { Cell::Bytes(count) } else { Cell::Count(count) }
}

/// A name, or both where it changed.
fn spell_pair(names: Pair<String>) -> String {
    match names {
        [Some(before), Some(after)] if before == after => after,
        [Some(before), Some(after)] => format!("{before} -> {after}"),
        [None, after] => format!("{} (added)", after.unwrap_or_default()),
        [before, None] => format!("{} (removed)", before.unwrap_or_default()),
    }
}

/// The fields in which two JSON objects differ, as `key before -> after`.
fn differences(path: &str, [before, after]: [&Value; 2], found: &mut Vec<String>) {
    match after.as_object() {
        Some(fields) => {
            let is_setting =
                |key: &&String| !["name", "description", "validation"].contains(&key.as_str());
            for key in fields.keys().filter(is_setting) {
                differences(&format!("{path}.{key}"), [&before[key], &after[key]], found);
            }
        }
        // A field that a later release added is no difference.
        None if before == after || before.is_null() => {}
        None => found.push(format!(
            "{} {before} -> {after}",
            path.trim_start_matches(".config").trim_matches('.')
        )),
    }
}

impl<'a> Comparison<'a> {
    /// Compares the count columns `metrics`, or the usual ones if that is empty. `renames` has the
    /// old and new names of kernels that cannot be paired otherwise.
    pub fn new(
        sides: [&'a Snapshot; 2],
        metrics: &[String],
        renames: &'a [(String, String)],
    ) -> Result<Self> {
        let [before, after] = sides;
        ensure!(
            before.is_hierarchy == after.is_hierarchy,
            "{} and {} come from different models",
            before.name,
            after.name
        );
        let [is_by_benchmark, other] =
            sides.map(|side| side.kernels.iter().all(|it| it.name.is_empty()));
        ensure!(
            is_by_benchmark == other,
            "results saved --by benchmark have no kernels to compare"
        );
        let totals = sides.map(|side| {
            let mut total = Counts::default();
            side.kernels.iter().for_each(|kernel| total.add(&kernel.counts));
            total
        });
        let usual = if before.is_hierarchy { METRICS.0 } else { METRICS.1 };
        let mut metrics = metrics.to_vec();
        if metrics.is_empty() {
            metrics.extend(usual.iter().map(|&name| name.to_owned()));
        }
        for (index, (side, total)) in sides.into_iter().zip(&totals).enumerate() {
            for metric in &metrics {
                ensure!(
                    total.0.contains_key(metric),
                    "{} has no count `{metric}`; the nearest is `{}`",
                    side.name,
                    nearest(metric, total.0.keys()).map_or("", String::as_str)
                );
            }
            for name in renames.iter().map(|(old, new)| [old, new][index]) {
                let is_there = side.kernels.iter().any(|kernel| kernel.name == *name);
                ensure!(is_there, "{} has no kernel `{name}`", side.name);
            }
        }
        let kernels = pairing::kernels(sides.map(|side| &side.kernels[..]), renames);
        Ok(Self { sides, metrics, kernels, totals })
    }

    /// Whether both sides know their lines.
    pub fn has_lines(&self) -> bool {
        self.sides.iter().all(|side| side.has_lines)
    }

    /// A sentence for each metric that rose by more than `percent`: in a kernel that both sides have,
    /// or in all kernels together where some were added.
    pub fn regressions(&self, percent: f64) -> Vec<String> {
        let paired = self.kernels.iter().filter_map(|&pair| {
            Some((self.kernel_name(pair), [&pair[0]?.counts, &pair[1]?.counts]))
        });
        let has_added = self.kernels.iter().any(|[before, _]| before.is_none());
        let all = has_added.then(|| ("all kernels together".to_owned(), self.totals.each_ref()));
        let mut sentences = Vec::new();
        for (name, sides) in paired.chain(all) {
            for metric in &self.metrics {
                let counts = sides.map(|side| side.get(metric));
                if rise(counts) > percent {
                    let [before, after] = counts.map(Cell::Count);
                    let by = Some(rise(counts)).filter(|rise| rise.is_finite());
                    let by =
                        by.map_or(String::new(), |rise| format!(" by {}", Cell::Percent(rise)));
                    sentences.push(format!("{name}: {metric} rose{by}, from {before} to {after}"));
                }
            }
        }
        sentences
    }

    /// What makes the sides unlike, and what was not traced or may be wrong in them.
    pub fn notes(&self) -> Vec<String> {
        let (mut notes, mut fields) = (Vec::new(), Vec::new());
        differences("", self.sides.map(|side| &side.gpu), &mut fields);
        if !fields.is_empty() {
            let more = fields.len().checked_sub(MAX_NAMED_FIELDS).filter(|&more| more > 0);
            fields.truncate(MAX_NAMED_FIELDS);
            fields.extend(more.map(|more| format!("and {more} more")));
            notes.push(format!("The GPUs differ: {}.", fields.join(", ")));
        }
        for &pair in &self.kernels {
            if let [Some(before), Some(after)] = pair.map(|side| side.map(|kernel| kernel.launches))
                && before != after
            {
                notes.push(format!(
                    "{}: {before} launches in A and {after} in B.",
                    self.kernel_name(pair)
                ));
            }
        }
        for (letter, side) in ["A", "B"].into_iter().zip(self.sides) {
            if side.gpu["config"]["validation"] == "" {
                notes.push(format!(
                    "{letter}: its configuration has not been checked against hardware."
                ));
            }
            notes.extend(side.notes.iter().map(|note| format!("{letter}: {note}")));
        }
        notes
    }

    /// A kernel's name, after its benchmark's where there are several.
    fn kernel_name(&self, pair: Pair<&Kernel>) -> String {
        let is_one = |side: &&Snapshot| {
            side.kernels.first().map(|it| &it.benchmark)
                == side.kernels.last().map(|it| &it.benchmark)
        };
        spell_pair(pair.map(|side| {
            side.map(|Kernel { benchmark, name, .. }| match shorten(name, 40) {
                name if name.is_empty() => benchmark.clone(),
                name if self.sides.iter().all(is_one) => name,
                name => format!("{benchmark}/{name}"),
            })
        }))
    }

    /// Each line of each kernel, with its counts.
    fn lines(&self) -> Vec<(Pair<&'a Kernel>, Pair<Line<'a>>)> {
        let mut lines = Vec::new();
        for &kernels in &self.kernels {
            let [before, after]: [Vec<&Statement>; 2] = kernels
                .map(|side| side.into_iter().flat_map(|kernel| kernel.statements.keys()).collect());
            for pair in pairing::statements([&before, &after]) {
                let side = |index: usize| {
                    let statement = pair[index]?;
                    Some((statement.clone(), &kernels[index]?.statements[statement]))
                };
                lines.push((kernels, [side(0), side(1)]));
            }
        }
        lines
    }
}

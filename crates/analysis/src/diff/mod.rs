//! Before against after, by kernel and by line; and several variants, by time.

mod counts;
mod metrics;
mod pairing;
mod ranking;
mod rows;
mod saved;
mod snapshot;
mod summary;
mod time;

use anyhow::{Result, ensure};
use cachesim_experiment::Labels;
use cachesim_report::Cell;
use hashbrown::HashMap;
use serde_json::Value;

pub use ranking::{Ranking, Variant};
pub use snapshot::Snapshot;
pub use time::Time;

use self::counts::Counts;
use self::metrics::Metrics;
use self::pairing::Pair;
use self::snapshot::{Kernel, Statement};

/// The most differing fields of the configs that a note names.
const MAX_NAMED_FIELDS: usize = 4;

type Line<'a> = (&'a Statement, &'a Counts);

/// Two sets of results, with their kernels and lines paired.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    sides: [&'a Snapshot; 2],
    metrics: Metrics,
    kernels: Vec<Pair<&'a Kernel>>,
    totals: [Counts; 2],
    labels: Labels,
}

/// By how many percent a count rose. A rise from nothing is infinite.
fn rise([before, after]: [u64; 2]) -> f64 {
    if before == after { 0.0 } else { 100.0 * (after as f64 - before as f64) / before as f64 }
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
            let is_setting = |key: &&String| {
                !["name", "description", "validation", "warm_validation"].contains(&key.as_str())
            };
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

/// The notes of some named sides. One that several have stands once, after all their names.
fn merge_notes(sides: &[(&str, &Snapshot)]) -> Vec<String> {
    let (mut notes, mut positions) = (Vec::<(&str, Vec<&str>)>::new(), HashMap::new());
    for &(name, side) in sides {
        for note in &side.notes {
            let position = *positions.entry(note).or_insert_with(|| {
                notes.push((note, Vec::new()));
                notes.len() - 1
            });
            notes[position].1.push(name);
        }
    }
    let spell = |(note, mut names): (&str, Vec<&str>)| {
        names.dedup();
        let is_of_all = names.len() == sides.len() && names.len() > 2;
        format!("{}: {note}", if is_of_all { "All".to_owned() } else { names.join(", ") })
    };
    notes.into_iter().map(spell).collect()
}

impl<'a> Comparison<'a> {
    /// Compares the columns `metrics`, or the usual ones if that is empty. `renames` has the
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
        let (totals, metrics) = (sides.map(Snapshot::total), Metrics::choose(&sides, metrics)?);
        for (index, side) in sides.into_iter().enumerate() {
            for name in renames.iter().map(|(old, new)| [old, new][index]) {
                let is_there = side.kernels.iter().any(|kernel| kernel.name == *name);
                ensure!(is_there, "{} has no kernel `{name}`", side.name);
            }
        }
        let kernels = pairing::kernels(sides.map(|side| &side.kernels[..]), renames);
        let names = sides.iter().flat_map(|side| &side.kernels).map(|kernel| kernel.name.as_str());
        Ok(Self { sides, metrics, kernels, totals, labels: Labels::new(names) })
    }

    /// The time of all kernels of each side, where both have one.
    pub fn times(&self) -> Option<[Time; 2]> {
        let [before, after] = self.sides.map(|side| Time::of(&side.kernels));
        Some([before?, after?])
    }

    /// Which side is faster, and whether the model can tell, where both have a time.
    pub fn conclusion(&self) -> Option<String> {
        Some(time::conclude(self.times()?.each_ref()))
    }

    /// The names of what a threshold guards.
    pub fn guarded(&self) -> Vec<&'static str> {
        self.metrics.guarded()
    }

    /// What tables call each kernel, with its benchmark and name on each side that has it.
    #[doc(hidden)]
    pub fn kernel_pairs(&self) -> impl Iterator<Item = (String, Pair<(&str, &str)>)> {
        self.kernels.iter().map(|&pair| {
            (self.kernel_name(pair), pair.map(|side| side.map(|it| (&*it.benchmark, &*it.name))))
        })
    }

    /// Whether both sides know their lines.
    pub fn has_lines(&self) -> bool {
        self.sides.iter().all(|side| side.has_lines)
    }

    /// A sentence for each metric that rose by more than `percent`: in a kernel that both sides have,
    /// or in all kernels together where some were added. A guarded limiter must stay as it is.
    pub fn regressions(&self, percent: f64) -> Vec<String> {
        let paired = self.kernels.iter().filter_map(|&pair| {
            Some((self.kernel_name(pair), [&pair[0]?.counts, &pair[1]?.counts]))
        });
        let has_added = self.kernels.iter().any(|[before, _]| before.is_none());
        let all = has_added.then(|| ("all kernels together".to_owned(), self.totals.each_ref()));
        let mut sentences = Vec::new();
        for (name, sides) in paired.chain(all) {
            for &metric in &self.metrics.judged {
                let counts = sides.map(|side| side.get(metric));
                if rise(counts) > percent {
                    let [before, after] = counts.map(Cell::Count);
                    let by = Some(rise(counts)).filter(|rise| rise.is_finite());
                    let by =
                        by.map_or(String::new(), |rise| format!(" by {}", Cell::Percent(rise)));
                    let metric = metric.name();
                    sentences.push(format!("{name}: {metric} rose{by}, from {before} to {after}"));
                }
            }
        }
        for &pair in self.kernels.iter().filter(|_| self.metrics.guards_limiter) {
            if let [Some(before), Some(after)] = pair.map(|side| side?.bounds.limiter())
                && before != after
            {
                let (name, before, after) = (self.kernel_name(pair), before.name(), after.name());
                sentences.push(format!("{name}: limiter changed from {before} to {after}"));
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
        notes.extend(merge_notes(&[("A", self.sides[0]), ("B", self.sides[1])]));
        for side in self.sides.iter().filter(|side| side.is_hierarchy && !side.has_times()) {
            notes.push(format!(
                "Times are not compared, since an earlier release saved {}. Save it again.",
                side.name
            ));
        }
        notes.extend(self.metrics.caveat.clone());
        notes
    }

    /// A kernel's name, after its benchmark's where there are several.
    fn kernel_name(&self, pair: Pair<&Kernel>) -> String {
        let is_one = |side: &&Snapshot| {
            side.kernels.first().map(|it| &it.benchmark)
                == side.kernels.last().map(|it| &it.benchmark)
        };
        spell_pair(pair.map(|side| {
            side.map(|Kernel { benchmark, name, .. }| match self.labels.of(name) {
                "" => benchmark.clone(),
                name if self.sides.iter().all(is_one) => name.to_owned(),
                name => format!("{benchmark}/{name}"),
            })
        }))
    }

    /// Each line of each kernel, with its counts.
    fn lines(&self) -> impl Iterator<Item = (Pair<&'a Kernel>, Pair<Line<'a>>)> {
        self.kernels.iter().flat_map(|&kernels| {
            let statements = kernels.map(|side| {
                let statements = side.into_iter().flat_map(|kernel| kernel.statements.keys());
                statements.map(Box::as_ref).collect::<Vec<_>>()
            });
            let [before, after] = &statements;
            pairing::statements([before, after]).into_iter().map(move |pair| {
                let line =
                    |side: usize| Some((pair[side]?, &kernels[side]?.statements[pair[side]?]));
                (kernels, [line(0), line(1)])
            })
        })
    }
}

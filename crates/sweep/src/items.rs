//! Following a benchmark, or one of its kernels, launches, sites or buffers, from point to point.

use cachesim_experiment::{Level, brief_name};
use cachesim_report::Cell;
use indexmap::IndexMap;
use serde_json::Value;

use crate::figures::{Figures, Readings};
use crate::part::{Part, cell};

/// The most rows of a table of items at every point. `results.csv` has any number.
const MAX_ROWS: usize = 5_000;
/// The columns that tell a benchmark's rows apart, with their headings.
const NAMES: [(&str, &str); 7] = [
    ("kernel", "Kernel"),
    ("launch", "Launch"),
    ("site", "Site"),
    ("kind", "Kind"),
    ("file", "File"),
    ("line", "Line"),
    ("buffer", "Buffer"),
];

/// A benchmark, or a part of one.
pub(crate) struct Item {
    pub benchmark: String,
    /// What tells it from the benchmark's others, under headings.
    pub names: Vec<(&'static str, Cell)>,
    /// By point; `None` where it has no row.
    pub readings: Vec<Option<Readings>>,
}

impl Item {
    pub fn new(benchmark: &str, names: Vec<(&'static str, Cell)>, points: usize) -> Self {
        Self { benchmark: benchmark.into(), names, readings: vec![None; points] }
    }
}

/// Gathers the items of one level. Sites and buffers are summed over their kernel's launches, as in
/// a single run's table.
pub(crate) struct Items {
    level: Level,
    points: usize,
    /// By the benchmark's name, and then the values of [`NAMES`].
    known: IndexMap<(String, Vec<Value>), Item>,
}

impl Items {
    pub fn new(level: Level, points: usize) -> Self {
        Self { level, points, known: IndexMap::new() }
    }

    pub fn add(&mut self, point: usize, benchmark: &str, part: &Part, figures: &Figures) {
        let columns = NAMES
            .into_iter()
            .filter(|&(column, _)| column != "launch" || !self.level.is_of_parts());
        let columns: Vec<_> = columns.collect();
        for row in part.rows(self.level) {
            if self.are_too_many() {
                return;
            }
            let values = columns.iter().map(|(column, _)| row.get(column).cloned());
            let key = (benchmark.to_owned(), values.flatten().collect());
            let name = |&(column, heading): &(&str, _)| match row.get(column)? {
                Value::String(name) if column == "kernel" => {
                    Some((heading, brief_name(name).into()))
                }
                value => Some((heading, cell(value))),
            };
            let new =
                || Item::new(benchmark, columns.iter().filter_map(name).collect(), self.points);
            match &mut self.known.entry(key).or_insert_with(new).readings[point] {
                Some(earlier) => earlier.add(figures.read(&row)),
                none => *none = Some(figures.read(&row)),
            }
        }
    }

    fn are_too_many(&self) -> bool {
        self.known.len() * self.points > MAX_ROWS
    }

    /// `None` if they are too many for a table.
    pub fn finish(self) -> Option<Vec<Item>> {
        (!self.are_too_many()).then(|| self.known.into_values().collect())
    }
}

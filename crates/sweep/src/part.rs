//! The results of one benchmark at one point.

use std::collections::BTreeMap;

use cachesim_analysis::Explanation;
use cachesim_experiment::columns::{self, Need};
use cachesim_experiment::{Level, Results};
use cachesim_report::{Cell, Rows};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// An array of values. It stays text, which takes a twentieth of the room.
type StoredRow = Box<RawValue>;

/// The rows that a single run gives, or why there are none.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Part {
    /// Those of launches, which are all that format 1 has.
    columns: Vec<String>,
    rows: Vec<StoredRow>,
    /// The columns and rows of each further level, by its name.
    levels: BTreeMap<String, (Vec<String>, Vec<StoredRow>)>,
    pub notes: Vec<String>,
    pub failure: Option<String>,
}

/// One row of a part.
pub(crate) struct Record<'a> {
    columns: &'a [String],
    pub values: Vec<Value>,
}

impl Record<'_> {
    pub fn get(&self, column: &str) -> Option<&Value> {
        self.values.get(self.columns.iter().position(|name| name == column)?)
    }

    pub fn count(&self, column: &str) -> Option<u64> {
        self.get(column)?.as_u64()
    }
}

impl Part {
    /// `by` may be a level within launches. The hierarchy model then needs its `explanation`.
    pub fn new(results: &Results, explanation: Option<&Explanation>, by: Level) -> Self {
        if let Some(failure) = results.failures.first() {
            return Self::failed(failure.cause.clone());
        }
        let rows_at = |level: Level| match explanation.filter(|_| level.is_of_parts()) {
            Some(explanation) => store(explanation.rows(results, level)),
            None => store(results.exact_rows(level, false)),
        };
        let within_launches = Some(by).filter(|by| by.is_of_parts());
        let levels = [Level::Benchmark, Level::Kernel].into_iter().chain(within_launches);
        let (columns, rows) = rows_at(Level::Launch);
        Self {
            columns,
            rows,
            levels: levels.map(|level| (level.name().into(), rows_at(level))).collect(),
            notes: results.notes.iter().map(|note| note.text.clone()).collect(),
            failure: None,
        }
    }

    pub fn failed(cause: String) -> Self {
        Self { failure: Some(cause), ..Self::default() }
    }

    pub fn columns(&self, level: Level) -> &[String] {
        self.at(level).0
    }

    pub fn rows(&self, level: Level) -> impl Iterator<Item = Record<'_>> {
        let (columns, rows) = self.at(level);
        let values = |row: &StoredRow| serde_json::from_str(row.get()).unwrap_or_default();
        rows.iter().map(move |row| Record { columns, values: values(row) })
    }

    fn at(&self, level: Level) -> (&[String], &[StoredRow]) {
        match self.levels.get(level.name()) {
            Some((columns, rows)) => (columns, rows),
            None if level == Level::Launch => (&self.columns, &self.rows),
            None => (&[], &[]),
        }
    }
}

/// Leaves out the columns that come from files beside the traces, which no hash covers.
fn store(rows: Rows) -> (Vec<String>, Vec<StoredRow>) {
    let (mut names, rows) = rows.into_parts();
    let is_kept = |name: &String| {
        let need = columns::named(name).and_then(|column| column.need);
        need.is_none_or(|need| need == Need::MissClasses)
    };
    let kept: Vec<usize> = (0..names.len()).filter(|&column| is_kept(&names[column])).collect();
    let rows = rows.map(|cells| {
        let values: Vec<_> = kept.iter().map(|&column| cells[column].to_json()).collect();
        to_raw_value(&values).expect("values are JSON")
    });
    let rows = rows.collect();
    names.retain(is_kept);
    (names, rows)
}

/// A stored value as the cell that a CSV file spells in the same way.
pub(crate) fn cell(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::Empty,
        Value::String(text) => text.as_str().into(),
        other => other.as_u64().map_or_else(|| other.to_string().into(), Cell::Count),
    }
}

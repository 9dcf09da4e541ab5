//! Results as rows with exact values, for CSV and JSON.

use std::collections::BTreeMap;

use cachesim_report::{Cell, Document, Rows, Table};
use cachesim_reuse::Counts;
use hashbrown::HashMap;
use serde_json::{Value, json};

use crate::columns::{self, Column, Need, Subject};
use crate::{Labels, LaunchResult, Level, Note, Place, Results, Row};

/// The columns that the rows of one table have.
#[derive(Clone)]
pub struct Layout(Vec<&'static Column>);

impl Layout {
    /// The columns.
    pub fn columns(&self) -> &[&'static Column] {
        &self.0
    }

    /// Their values in one row.
    pub fn cells(&self, subject: &Subject) -> Vec<Cell> {
        let mut cells = Vec::with_capacity(self.0.len());
        for column in &self.0 {
            cells.push(column.cell(subject));
        }
        cells
    }

    /// Puts rows of [`cells`](Self::cells) under the columns' names.
    pub fn rows<'a>(&self, rows: impl Iterator<Item = Vec<Cell>> + 'a) -> Rows<'a> {
        Rows::new(self.0.iter().map(|column| &column.name), rows)
    }
}

impl Results {
    /// The CSV columns at a level. Only the reuse model has sites here, and neither has buffers:
    /// `cachesim-analysis` attributes the hierarchy model's traffic to those.
    pub fn table(&self, level: Level) -> Table {
        self.exact_rows(level, false).into_table()
    }

    /// The JSON document at a level.
    pub fn to_json(&self, level: Level) -> Value {
        self.document(level, self.exact_rows(level, true)).into_value()
    }

    /// The launches grouped by benchmark or kernel, or else one by one.
    #[doc(hidden)]
    pub fn rows(&self, level: Level) -> impl ExactSizeIterator<Item = Row<'_>> {
        let (mut groups, mut positions) = (Vec::<Vec<&LaunchResult>>::new(), HashMap::new());
        for launch in &self.launches {
            let (benchmark, kernel) = launch.id.kernel_key();
            let position = match level {
                Level::Benchmark => *positions.entry((benchmark, "")).or_insert(groups.len()),
                Level::Kernel => *positions.entry((benchmark, kernel)).or_insert(groups.len()),
                Level::Launch | Level::Line | Level::Site | Level::Buffer => groups.len(),
            };
            match groups.get_mut(position) {
                Some(group) => group.push(launch),
                None => groups.push(vec![launch]),
            }
        }
        groups.into_iter().map(Row::of)
    }

    /// Short names for its kernels.
    #[doc(hidden)]
    pub fn labels(&self) -> Labels {
        Labels::new(self.launches.iter().map(|launch| &*launch.id.kernel))
    }

    /// Whether the replay has what some columns need.
    #[doc(hidden)]
    pub fn has(&self, need: Need) -> bool {
        match need {
            Need::MissClasses => self.is_classified,
            Need::Counters => self.launches.iter().any(|launch| launch.measured.is_some()),
            Need::Profiles => self.launches.iter().any(|launch| launch.profile.is_some()),
            Need::Json => false,
        }
    }

    /// The columns of its rows at a level.
    #[doc(hidden)]
    pub fn layout(&self, level: Level, is_json: bool) -> Layout {
        // A line is some sites together.
        let level = if level == Level::Line { Level::Site } else { level };
        let is_shown = |column: &&Column| {
            column.levels.contains(&level)
                && column.model.is_none_or(|model| model == self.model)
                && column.need.is_none_or(|need| self.has(need) || (need == Need::Json && is_json))
        };
        let ranges = if self.seeds() > 1 { columns::ranges() } else { &[] };
        let all = columns::all().iter().chain(self.counter_columns()).chain(ranges);
        Layout(all.filter(is_shown).collect())
    }

    /// The rows of [`table`](Self::table), made as they are written.
    #[doc(hidden)]
    pub fn exact_rows(&self, level: Level, is_json: bool) -> Rows<'_> {
        let level = if level == Level::Buffer { Level::Launch } else { level };
        let layout = self.layout(level, is_json);
        layout.clone().rows(self.rows(level).flat_map(move |row| {
            let whole = Subject::whole(self, &row);
            if !level.is_of_parts() {
                return vec![layout.cells(&whole)];
            }
            let parts = row.launches[0].reuse_parts(level);
            let sites =
                parts.iter().map(|(place, reuse)| Subject { place: Some(place), reuse, ..whole });
            sites.map(|site| layout.cells(&site)).collect()
        }))
    }

    /// The JSON document around any rows.
    #[doc(hidden)]
    pub fn document<'a>(&self, level: Level, rows: Rows<'a>) -> Document<'a> {
        let notes = |notes: &[Note]| notes.iter().map(Note::to_json).collect::<Value>();
        let errors = self.failures.iter();
        let errors = errors.map(|it| json!({"benchmark": it.benchmark, "cause": it.cause}));
        Document::default()
            .with("model", self.model.name())
            .with("l2", l2_mode(self.keeps_l2))
            .with("by", level.name())
            .with("config", &self.config)
            .with("gpu_notes", notes(&self.gpu_notes()))
            .with("notes", notes(&self.notes))
            .with("errors", errors.collect::<Value>())
            .with_rows("launches", rows)
    }
}

impl LaunchResult {
    /// The reuse model's counts for each site, or with [`Level::Line`] for each line.
    #[doc(hidden)]
    pub fn reuse_parts(&self, level: Level) -> Vec<(Place, Counts)> {
        if level != Level::Line {
            return self.reuse_sites.clone();
        }
        let mut lines = BTreeMap::new();
        for (place, counts) in &self.reuse_sites {
            let new = || (place.clone(), Counts::default());
            lines.entry(place.statement()).or_insert_with(new).1 += counts;
        }
        lines.into_values().collect()
    }
}

/// What L2 holds when a launch starts, as JSON and the command line spell it.
pub fn l2_mode(keeps_l2: bool) -> &'static str {
    if keeps_l2 { "keep" } else { "cold" }
}

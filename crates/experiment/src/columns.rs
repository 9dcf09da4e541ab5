//! Results as rows with exact values, for CSV and JSON. `docs/output.md` defines the columns.

use std::str::FromStr;

use cachesim_model::Tally;
use cachesim_report::{Cell, Table};
use cachesim_reuse::Counts;
use hashbrown::HashMap;
use serde_json::{Value, json};

use crate::{Comparison, Figures, LaunchResult, Model, Results};

const SCHEMA: u32 = 1;

type Cells = Vec<(String, Cell)>;

/// What one row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// A program.
    Benchmark,
    /// All launches of a kernel.
    Kernel,
    /// One launch.
    Launch,
    /// One static instruction.
    Site,
    /// One buffer.
    Buffer,
}

impl Level {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Benchmark => "benchmark",
            Self::Kernel => "kernel",
            Self::Launch => "launch",
            Self::Site => "site",
            Self::Buffer => "buffer",
        }
    }
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let levels = [Self::Benchmark, Self::Kernel, Self::Launch, Self::Site, Self::Buffer];
        let found = levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(name));
        found.ok_or("the levels are benchmark, kernel, launch, site and buffer")
    }
}

/// Launches that are reported together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row<'a> {
    /// The launches; never empty.
    pub launches: Vec<&'a LaunchResult>,
    /// The sum of their figures.
    pub figures: Figures,
}

impl Row<'_> {
    /// Model against hardware, over those of its launches that were measured.
    pub fn comparison(&self) -> Comparison {
        Comparison::of(self.launches.iter().copied())
    }

    /// The hits and the accesses of the `.prof` files of its launches, and the model's for the same.
    pub(crate) fn profiled(&self) -> [(u64, u64); 2] {
        let pairs = self
            .launches
            .iter()
            .filter_map(|launch| Some((launch.profile?, &launch.figures.reuse)));
        pairs.fold([(0, 0); 2], |[measured, modelled], ((hits, misses), counts)| {
            let accesses = hits.saturating_add(misses).saturating_add(measured.1);
            [
                (hits.saturating_add(measured.0), accesses),
                (modelled.0 + counts.hits, modelled.1 + counts.accesses),
            ]
        })
    }
}

fn named<const N: usize>(cells: [(&str, Cell); N]) -> Cells {
    cells.map(|(name, cell)| (name.to_owned(), cell)).into()
}

/// The hierarchy model's count columns, with the miss classes where there are any.
pub fn count_cells(tally: &Tally, is_classified: bool) -> Vec<(String, Cell)> {
    let mut cells: Cells =
        tally.counters.named().map(|(name, count)| (name.to_owned(), count.into())).collect();
    for (level, classes) in
        [("l1", &tally.l1), ("l2", &tally.l2)].into_iter().filter(|_| is_classified)
    {
        cells
            .extend(classes.named().map(|(name, count)| (format!("{level}_{name}"), count.into())));
    }
    cells
}

fn reuse_cells(counts: &Counts, is_json: bool) -> Cells {
    let mut cells = named([
        ("accesses", counts.accesses.into()),
        ("hits", counts.hits.into()),
        ("misses", counts.misses.into()),
        ("compulsory_misses", counts.compulsory_misses.into()),
        ("capacity_misses", counts.capacity_misses.into()),
        ("associativity_misses", counts.associativity_misses.into()),
        ("latency_misses", counts.latency_misses.into()),
        ("mshr_misses", counts.mshr_misses.into()),
    ]);
    if is_json {
        let bin = |(distance, count): (Option<u32>, u64)| {
            (distance.map_or("inf".to_owned(), |distance| distance.to_string()), count)
        };
        cells.push((
            "reuse_histogram".into(),
            Cell::Json(counts.histogram.bins().map(bin).collect()),
        ));
    }
    cells
}

impl LaunchResult {
    /// The identity columns of a launch.
    #[doc(hidden)]
    pub fn identity_cells(&self) -> Vec<(String, Cell)> {
        named([
            ("suite", (*self.id.suite).into()),
            ("benchmark", (*self.id.benchmark).into()),
            ("kernel", (*self.id.kernel).into()),
            ("launch", self.id.launch.into()),
            ("grid", self.grid.to_string().into()),
            ("block", self.block.to_string().into()),
            ("threads", self.figures.threads.into()),
        ])
    }
}

impl Results {
    /// The launches grouped by benchmark or kernel, or else one by one.
    #[doc(hidden)]
    pub fn rows(&self, level: Level) -> Vec<Row<'_>> {
        let (mut rows, mut positions) = (Vec::<Row>::new(), HashMap::new());
        for launch in &self.launches {
            let position = match level {
                Level::Benchmark => {
                    *positions.entry((&launch.id.benchmark, None)).or_insert(rows.len())
                }
                Level::Kernel => *positions
                    .entry((&launch.id.benchmark, Some(&launch.id.kernel)))
                    .or_insert(rows.len()),
                _ => rows.len(),
            };
            if position == rows.len() {
                rows.push(Row { launches: Vec::new(), figures: Figures::default() });
            }
            rows[position].launches.push(launch);
            rows[position].figures += &launch.figures;
        }
        rows
    }

    /// The CSV columns at a level. Only the reuse model has sites here, and neither has buffers:
    /// `cachesim-analysis` attributes the hierarchy model's traffic to those.
    pub fn table(&self, level: Level) -> Table {
        self.exact(level, false)
    }

    /// The JSON document at a level.
    pub fn to_json(&self, level: Level) -> Value {
        self.document(level, &self.exact(level, true))
    }

    /// The JSON document around any rows.
    #[doc(hidden)]
    pub fn document(&self, level: Level, rows: &Table) -> Value {
        let notes =
            self.notes.iter().map(|note| json!({"benchmarks": note.benchmarks, "text": note.text}));
        let errors = self
            .failures
            .iter()
            .map(|failure| json!({"benchmark": failure.benchmark, "cause": failure.cause}));
        json!({
            "schema": SCHEMA,
            "version": env!("CARGO_PKG_VERSION"),
            "model": self.model.name(),
            "l2": if self.keeps_l2 { "keep" } else { "cold" },
            "by": level.name(),
            "config": self.config,
            "notes": notes.collect::<Value>(),
            "errors": errors.collect::<Value>(),
            "launches": rows.to_json(),
        })
    }

    fn exact(&self, level: Level, is_json: bool) -> Table {
        let is_measured = self.launches.iter().any(|launch| launch.measured.is_some());
        let is_profiled = self.launches.iter().any(|launch| launch.profile.is_some());
        let mut table = Table::default();
        for row in self.rows(level) {
            let (first, figures) = (row.launches[0], &row.figures);
            let mut cells = first.identity_cells();
            if let Level::Benchmark | Level::Kernel = level {
                cells.truncate(if level == Level::Kernel { 3 } else { 2 });
                cells.extend(named([
                    ("launches", (row.launches.len() as u64).into()),
                    ("threads", figures.threads.into()),
                ]));
            }
            if level == Level::Site {
                for (index, site, counts) in &first.reuse_sites {
                    let place = named([
                        ("site", (*index as u64).into()),
                        ("kind", site.kind.name().into()),
                        ("file", site.file.as_str().into()),
                        ("line", u64::from(site.line).into()),
                        ("pc", site.pc.unwrap_or(0).into()),
                    ]);
                    table.push_named([cells.clone(), place, reuse_cells(counts, is_json)].concat());
                }
                continue;
            }
            if self.model == Model::Reuse {
                cells.extend(reuse_cells(&figures.reuse, is_json));
            } else {
                cells.extend(count_cells(&figures.tally, self.is_classified));
                cells.extend(named([
                    ("estimated_cycles", figures.cycles.into()),
                    ("traced_ns", figures.traced_nanoseconds.into()),
                ]));
            }
            if self.model == Model::Hierarchy && level == Level::Launch {
                cells.extend(named([
                    ("traced_device", first.device.as_str().into()),
                    ("blocks_per_sm", u64::from(first.occupancy.blocks).into()),
                    ("carveout_bytes", first.occupancy.carveout.into()),
                    (
                        "l1_bytes",
                        (first.occupancy.l1.bytes() * u64::from(self.config.l1.enabled)).into(),
                    ),
                ]));
            }
            if is_measured {
                cells.extend(row.comparison().cells());
            }
            if is_profiled {
                let [(hits, accesses), _] = row.profiled();
                cells.extend(named([
                    ("measured_hits", hits.into()),
                    ("measured_misses", (accesses - hits).into()),
                ]));
            }
            table.push_named(cells);
        }
        table
    }
}

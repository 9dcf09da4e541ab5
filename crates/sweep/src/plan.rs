//! A study with every point resolved and checked, and every trace hashed.

use std::path::Path;

use anyhow::{Result, bail};
use cachesim_experiment::{Benchmark, KernelFilter, Level, Suite, VariedCache, columns};
use cachesim_model::internal::nearest;
use cachesim_report::Table;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::Study;
use crate::fingerprint::{self, digest};
use crate::folder::{FORMAT, Folder};
use crate::grid::Grid;
use crate::part::Part;

/// A study that is ready to run. Its points are in a fixed order, the last key changing fastest.
#[derive(Debug)]
pub struct Plan {
    pub(crate) study: Study,
    pub(crate) grid: Grid,
    pub(crate) benchmarks: Vec<Benchmark>,
    /// The suite's.
    pub(crate) description: String,
    /// What a row of `results.csv` stands for.
    pub(crate) level: Level,
    build: String,
    trace_hashes: Vec<String>,
    /// The halves of the parts' names.
    point_names: Vec<String>,
    benchmark_names: Vec<String>,
}

impl Plan {
    /// Checks the whole study. An error names the points that are impossible.
    pub fn new(study: &Study) -> Result<Self> {
        let (level, grid) = (study.level()?, Grid::new(study)?);
        // A plug-in's columns are known once a config has named it.
        study.show.iter().try_for_each(|name| check_column(name))?;
        let Suite { benchmarks, description, .. } = suite(study)?;
        let build = fingerprint::of_build()?;
        let trace_hashes: Vec<_> =
            benchmarks.iter().map(fingerprint::of_trace).collect::<Result<_>>()?;
        let name = |value: Value| digest(value.to_string().as_bytes())[..20].to_owned();
        let within_launches = level.is_of_parts().then(|| level.name());
        let point_names = grid.points.iter().map(|point| {
            let mut settings = point.to_json();
            // One file can be reached by many paths.
            settings["config"]["name"].take();
            name(json!([build, study.kernel, study.classify, within_launches, settings]))
        });
        let benchmark_names = benchmarks.iter().zip(&trace_hashes).map(|(benchmark, hash)| {
            // Some formats name a launch after its file.
            let launches: Vec<_> =
                benchmark.trace.launches.iter().map(|it| (&it.kernel, it.number)).collect();
            name(json!([benchmark.suite, benchmark.name, benchmark.notes, launches, hash]))
        });
        Ok(Self {
            point_names: point_names.collect(),
            benchmark_names: benchmark_names.collect(),
            study: study.clone(),
            grid,
            benchmarks,
            description,
            level,
            build,
            trace_hashes,
        })
    }

    /// How many points and how many benchmarks it has.
    pub fn size(&self) -> (usize, usize) {
        (self.grid.points.len(), self.benchmarks.len())
    }

    /// Sentences on the sizes of ranges that had to be rounded. A merge's notes repeat them.
    pub fn roundings(&self) -> &[String] {
        &self.grid.roundings
    }

    /// A row for each point: its values, and how many benchmarks `folder` still lacks for it.
    pub fn list(&self, folder: Option<&Path>) -> Table {
        let mut table =
            Table::new(self.grid.keys.iter().map(String::as_str).chain(["benchmarks to replay"]));
        for (index, point) in self.grid.points.iter().enumerate() {
            let is_missing =
                |&benchmark: &usize| folder.is_none_or(|it| !self.has(it, index, benchmark));
            let missing = (0..self.benchmarks.len()).filter(is_missing).count() as u64;
            table.push([point.label_cells(), vec![missing.into()]].concat());
        }
        table
    }

    pub(crate) fn part_name(&self, point: usize, benchmark: usize) -> String {
        format!("{}-{}", self.point_names[point], self.benchmark_names[benchmark])
    }

    pub(crate) fn part(&self, folder: &Path, point: usize, benchmark: usize) -> Option<Part> {
        Folder::read_part(folder, &self.part_name(point, benchmark))
    }

    /// A part that failed is tried again by the next run.
    pub(crate) fn has(&self, folder: &Path, point: usize, benchmark: usize) -> bool {
        self.part(folder, point, benchmark).is_some_and(|part| part.failure.is_none())
    }

    /// Every benchmark's part, unless one is missing.
    pub(crate) fn parts(&self, folder: &Path, point: usize) -> Option<Vec<Part>> {
        (0..self.benchmarks.len()).into_par_iter().map(|it| self.part(folder, point, it)).collect()
    }

    pub(crate) fn varied_caches(&self) -> Vec<VariedCache> {
        VariedCache::among(&self.grid.keys)
    }

    /// The text of `sweep.json`.
    pub(crate) fn manifest(&self) -> String {
        let traces = self.benchmarks.iter().zip(&self.trace_hashes).zip(&self.benchmark_names);
        let traces = traces.map(|((benchmark, hash), part)| {
            json!({"suite": benchmark.suite, "benchmark": benchmark.name, "hash": hash, "part": part})
        });
        let points = self.grid.points.iter().zip(&self.point_names).map(|(point, part)| {
            let mut entry = point.to_json();
            entry["values"] = self.grid.keys.iter().cloned().zip(point.values.clone()).collect();
            entry["part"] = json!(part);
            entry
        });
        let manifest = json!({
            "format": FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "build": self.build,
            "kernel": self.study.kernel,
            "classify": self.study.classify,
            "by": self.level.name(),
            "show": self.study.show,
            "baseline": self.grid.baseline,
            "traces": traces.collect::<Value>(),
            "points": points.collect::<Value>(),
        });
        format!("{manifest:#}\n")
    }
}

fn check_column(name: &str) -> Result<()> {
    if columns::named(name).is_none() {
        let closest = nearest(name, columns::all().iter().map(|column| &column.name));
        bail!("there is no column `{name}` to show; the nearest is `{}`", closest.expect("any"));
    }
    Ok(())
}

/// Only the benchmarks that have a chosen kernel.
fn suite(study: &Study) -> Result<Suite> {
    let mut suite = match (&study.suite, &study.traces[..]) {
        (Some(name), []) => Suite::open(name, study.trace_dir.as_deref(), &study.benchmarks)?,
        (None, [_, ..]) => Suite::from_paths(&study.traces, &study.benchmarks)?,
        _ => bail!("a sweep needs either a suite or traces"),
    };
    if study.kernel.is_some() {
        let filter = KernelFilter::new(study.kernel.as_deref())?;
        filter.check(&suite.benchmarks)?;
        let is_picked =
            |it: &Benchmark| it.trace.launches.iter().any(|it| filter.picks(&it.kernel));
        suite.benchmarks.retain(is_picked);
    }
    Ok(suite)
}

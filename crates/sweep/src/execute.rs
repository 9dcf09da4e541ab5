//! Replaying what is missing: one benchmark at a time, decoded once for all its points.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};
use cachesim_analysis::{Detail, Explainer};
use cachesim_experiment::{
    Benchmark, Meter, Model, Options, OtherL1s, Probe, Progress, replay_with_probes,
};
use cachesim_output::Leftover;
use rayon::prelude::*;

use crate::decoded::decoded;
use crate::families::Families;
use crate::folder::Folder;
use crate::part::Part;
use crate::{Merged, Plan, Shard};

/// With this many points for each thread, the points alone keep every thread busy.
const POINTS_PER_THREAD: usize = 4;

/// How a plan is run. None of it changes a result.
#[derive(Clone)]
#[non_exhaustive]
pub struct Execution {
    /// The points to run.
    pub shard: Shard,
    /// Bytes for decoded launches. Launches beyond that are decoded again for each point. As many
    /// again, up to 256 MiB, remember what launches asked of L1.
    pub memory: u64,
    /// Who hears of progress.
    pub progress: Option<Progress>,
}

impl Default for Execution {
    fn default() -> Self {
        Self { shard: Shard::ALL, memory: 1 << 30, progress: None }
    }
}

/// What a run did, counted in pairs of a point and a benchmark.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Executed {
    /// Replayed now.
    pub replayed: usize,
    /// Found finished.
    pub reused: usize,
    /// The replays that failed, a line each.
    pub failures: Vec<String>,
}

impl Plan {
    /// Runs a shard's points, and merges the results if no point is then missing: the shard that
    /// finishes last does that. With no `folder`, only what it gives is kept.
    pub fn complete(
        &self,
        folder: Option<&Path>,
        execution: &Execution,
    ) -> Result<(Executed, Option<Merged>)> {
        let Some(folder) = folder else {
            let scratch = tempfile::tempdir().with_context(|| {
                format!("cannot make a folder in {} (set TMPDIR)", std::env::temp_dir().display())
            })?;
            return self.complete(Some(Leftover::new(scratch.keep()).path()), execution);
        };
        let executed = self.run(folder, execution)?;
        let is_finished = execution.shard == Shard::ALL || self.unfinished(folder).is_empty();
        Ok((executed, is_finished.then(|| self.merge(folder)).transpose()?))
    }

    /// Replays and saves the parts that `folder` lacks. It stops early only if it cannot save.
    pub fn run(&self, folder: &Path, execution: &Execution) -> Result<Executed> {
        let folder = Folder::open(folder)?;
        folder.claim(&self.manifest())?;
        let points = (0..self.grid.points.len()).filter(|&point| execution.shard.holds(point));
        let points: Vec<_> = points.collect();
        let missing: Vec<Vec<usize>> = (0..self.benchmarks.len())
            .map(|benchmark| {
                let lacks = |&point: &usize| !self.has(folder.path(), point, benchmark);
                points.par_iter().copied().filter(lacks).collect()
            })
            .collect();
        let work = self
            .benchmarks
            .iter()
            .zip(&missing)
            .map(|(it, points)| weight(it) * points.len() as u64);
        let meter = Meter::new(work.sum(), execution.progress.clone());

        let families = Families::of(&self.grid.points);
        let (replayed, mut failures) = (AtomicUsize::new(0), Vec::new());
        for (index, points) in missing.iter().enumerate().filter(|(_, points)| !points.is_empty()) {
            let memory = if points.len() > 1 { execution.memory } else { 0 };
            let decoded = decoded(&self.benchmarks[index], memory);
            let is_serial = points.len() >= POINTS_PER_THREAD * rayon::current_num_threads();
            let shared = families.share(points, memory);
            let run_point = |(&point, other_l1s): (&usize, _)| {
                let (progress, mut failure) = (meter.part(weight(&self.benchmarks[index])), None);
                // Another process may have done it since.
                if !self.has(folder.path(), point, index) {
                    let report = progress.clone();
                    let listener =
                        Arc::new(move |done, total: u64| report(done as f64 / total.max(1) as f64));
                    let part = self.replay(&decoded, point, is_serial, other_l1s, listener);
                    folder.write_part(&self.part_name(point, index), &part)?;
                    replayed.fetch_add(1, Relaxed);
                    failure = part.failure.map(|cause| self.describe_failure(point, index, &cause));
                }
                progress(1.0);
                Ok(failure)
            };
            let failed: Vec<_> = points
                .par_iter()
                .zip(shared)
                .with_max_len(1)
                .map(run_point)
                .collect::<Result<_>>()?;
            failures.extend(failed.into_iter().flatten());
        }
        let replayed = replayed.into_inner();
        Ok(Executed { replayed, reused: points.len() * self.benchmarks.len() - replayed, failures })
    }

    fn replay(
        &self,
        benchmark: &Benchmark,
        point: usize,
        is_serial: bool,
        other_l1s: Option<Arc<OtherL1s>>,
        progress: Progress,
    ) -> Part {
        let (point, mut options) = (&self.grid.points[point], Options::default());
        options.model = point.model;
        options.keeps_l2 = point.keeps_l2;
        options.kernel = self.study.kernel.clone();
        options.classifies = self.study.classify;
        options.keeps_sites = self.level.is_of_parts();
        options.is_serial = is_serial;
        options.other_l1s = other_l1s;
        options.progress = Some(progress);
        // A sweep takes a simulator for each thread, whether its points or their launches fill them.
        options.memory = Some(u64::MAX);
        let run = || {
            let (benchmarks, config) = (std::slice::from_ref(benchmark), &point.config);
            let explainer = (options.keeps_sites && point.model == Model::Hierarchy)
                .then(|| Explainer::new(benchmarks, config, &options, &[Detail::Launches]))
                .transpose()?
                .map(Explainer::without_findings);
            let probes: Vec<&dyn Probe> = explainer.iter().map(|probe| probe as _).collect();
            let results = replay_with_probes(benchmarks, config, &options, &probes)?;
            let explanation = explainer.map(|probe| probe.finish(benchmarks, &results));
            anyhow::Ok(Part::new(&results, explanation.as_ref(), self.level))
        };
        match catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(part)) => part,
            Ok(Err(error)) => Part::failed(format!("{error:#}")),
            Err(_) => Part::failed("the replay panicked, which is a bug in cachesim".into()),
        }
    }

    pub(crate) fn describe_failure(&self, point: usize, benchmark: usize, cause: &str) -> String {
        format!("{}: {}: {cause}", self.grid.describe(point), self.benchmarks[benchmark].name)
    }
}

fn weight(benchmark: &Benchmark) -> u64 {
    benchmark.trace.launches.iter().map(|launch| launch.bytes + 1).sum()
}

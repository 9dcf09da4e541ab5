//! The one runner: it numbers and picks launches, replays them with either model, skips repeats,
//! checks what was asked for, and gathers the notes.

mod hierarchy;
mod list;
mod other_l1s;
mod reuse;
mod sampling;
mod steady;
mod threads;

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use cachesim_model::{Config, Simulator};
use hashbrown::HashSet;

use self::hierarchy::Repeats;
pub use self::list::KernelFilter;
use self::list::{Entry, list};
pub use self::other_l1s::OtherL1s;
pub use self::sampling::is_worth_sampling;
use self::threads::Work;
use crate::logs::Logs;
use crate::{
    Benchmark, Failure, Figures, Job, LaunchResult, Model, Notes, Options, Probe, Results,
    SelectionError, caveats,
};

/// What came of one launch.
struct Replayed {
    result: LaunchResult,
    caveats: Vec<String>,
}

struct Runner<'a> {
    config: &'a Config,
    options: &'a Options,
    probes: Vec<&'a dyn Probe>,
    /// The names among `l1.bypass_sites` and `l1.bypass_buffers` that some launch has.
    bypassed: Mutex<HashSet<String>>,
    repeats: Repeats,
}

/// Replays benchmarks. A launch that cannot be read is listed in the results and hides no other.
pub fn replay(benchmarks: &[Benchmark], config: &Config, options: &Options) -> Result<Results> {
    replay_with_probes(benchmarks, config, options, &[])
}

/// The same, while `probes` watch. The reuse model has nothing to show them.
pub fn replay_with_probes(
    benchmarks: &[Benchmark],
    config: &Config,
    options: &Options,
    probes: &[&dyn Probe],
) -> Result<Results> {
    let mut to_bypass = config.l1.bypass_sites.iter().chain(&config.l1.bypass_buffers);
    if let Some(name) = to_bypass.clone().next().filter(|_| options.model != Model::Hierarchy) {
        return Err(SelectionError::BypassInReuseModel(name.clone()).into());
    }
    let entries = &list(benchmarks, options)?;
    let logs = Logs::create(options)?;
    let probes = probes.iter().copied().chain(logs.as_ref().map(|logs| logs as _)).collect();
    let runner =
        Runner { config, options, probes, bypassed: Mutex::default(), repeats: Repeats::default() };
    let work = Work {
        entries,
        config,
        options,
        classifies: options.classifies || runner.probes.iter().any(|it| it.needs_miss_classes()),
        is_in_order: runner.probes.iter().any(|probe| probe.needs_trace_order()),
    };

    let (mut failures, mut notes) = (Vec::new(), Notes::of(benchmarks));
    let outcomes = work.share(|entry, simulator| runner.run(entry, simulator))?;
    let sort_out = |(outcome, entry): (Result<Replayed>, &Entry)| match outcome {
        Ok(replayed) if entry.is_picked => {
            notes.add_launch(&entry.id, replayed.caveats);
            Some(replayed.result)
        }
        Ok(_) => None,
        Err(error) => {
            notes.add_failure(&entry.id);
            failures.push(Failure::new(&entry.id, &error));
            None
        }
    };
    // Collecting reuses the outcomes' memory, which is most of what a run of many launches takes.
    let launches = outcomes.into_iter().zip(entries).filter_map(sort_out).collect();

    // A launch that failed may have had the site, and has left the logs incomplete.
    if failures.is_empty() {
        let bypassed = runner.bypassed.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = to_bypass.find(|name| !options.is_excerpt && !bypassed.contains(*name))
        {
            return Err(SelectionError::NothingToBypass(name.clone()).into());
        }
        logs.map(Logs::finish).transpose()?;
    }
    let mut results = Results {
        config: config.clone(),
        model: options.model,
        keeps_l2: options.keeps_l2,
        is_classified: options.classifies,
        launches,
        failures,
        notes: notes.finish(),
        flags: Vec::new(),
        measured_on: String::new(),
        all_launches: benchmarks.iter().flat_map(Benchmark::launches).map(|(id, _)| id).collect(),
    };
    if options.seeds > 1 {
        results.add_seeds(benchmarks, options)?;
        results.notes.extend(results.placement_notes());
    }
    Ok(results)
}

impl Runner<'_> {
    fn run(&self, entry: &Entry, simulator: &mut Simulator) -> Result<Replayed> {
        let job = Job {
            id: &entry.id,
            benchmark: entry.benchmark,
            benchmark_index: entry.benchmark_index,
            launch: &entry.handle.load()?,
            config: self.config,
            is_picked: entry.is_picked,
            passes_on_l2: entry.passes_on_l2,
            position: entry.position,
            scale: 1.0,
            digest: None,
        };
        let caveats = caveats::of_launch(&job, self.options.model);
        let mut replayed = Replayed { result: describe(&job), caveats };
        match self.options.model {
            Model::Hierarchy => self.replay_hierarchy(job, simulator, &mut replayed)?,
            Model::Reuse => reuse::replay(job, self.options, &mut replayed)?,
        }
        Ok(replayed)
    }
}

/// What is known of a launch before it is replayed.
fn describe(job: &Job) -> LaunchResult {
    let info = job.launch.info();
    let traced_nanoseconds = info.measured_nanoseconds.unwrap_or(0);
    LaunchResult {
        id: job.id.clone(),
        grid: info.grid,
        block: info.block,
        device: info.device.clone(),
        occupancy: job.config.occupancy(info),
        bounds: Default::default(),
        figures: Figures { threads: info.threads, traced_nanoseconds, ..Figures::default() },
        measured: None,
        sampled_blocks: None,
        other_seeds: Vec::new(),
        gaps: job.gaps(),
        profile: None,
        reuse_sites: Vec::new(),
    }
}

//! The few launches that stand for a kernel in what-if replays.

use std::sync::{Arc, Mutex};

use cachesim_experiment::{Benchmark, LaunchId, LaunchResult, Level, Results, Row};
use cachesim_model::Counters;
use cachesim_trace::{Launch, LaunchHandle, Result};
use hashbrown::HashMap;

use crate::explain::findings::reaches;
use crate::explain::scale::Scale;
use crate::gather::lock;

/// Launches whose times are within this many percent are taken for repeats.
const ALIKE_PERCENT: u64 = 90;

/// A run's results, with the way back to their traces.
pub(super) struct Run<'a> {
    pub results: &'a Results,
    traces: HashMap<LaunchId, (&'a Benchmark, &'a LaunchHandle)>,
    benchmark_cycles: HashMap<&'a str, u64>,
}

/// One launch, which stands for some of its kernel's time.
#[derive(Clone)]
pub(super) struct Sample<'a> {
    pub benchmark: &'a Benchmark,
    pub launch: Shared,
    /// What it takes from a cold L2, where that is known.
    pub cycles: Option<u64>,
    pub counters: Counters,
    /// The cycles that it stands for, without those of launching.
    pub busy_cycles: u64,
}

/// A launch that several replays need, and that is read only once.
#[derive(Clone)]
pub(super) struct Shared {
    pub handle: LaunchHandle,
    loaded: Arc<Mutex<Option<Launch>>>,
}

impl Shared {
    pub fn new(handle: LaunchHandle) -> Self {
        Self { handle, loaded: Arc::default() }
    }

    pub fn load(&self) -> Result<Launch> {
        match &mut *lock(&self.loaded) {
            Some(launch) => Ok(launch.clone()),
            none => Ok(none.insert(self.handle.load()?).clone()),
        }
    }

    pub fn first_blocks(&self, blocks: u64) -> Self {
        Self::new(self.map(move |launch| Ok(launch.first_blocks(blocks))))
    }

    /// A handle of what `change` makes of it.
    pub fn map(
        &self,
        change: impl Fn(Launch) -> Result<Launch> + Send + Sync + 'static,
    ) -> LaunchHandle {
        let (own, kernel) = (self.clone(), self.handle.kernel.clone());
        LaunchHandle::new(kernel, self.handle.bytes, move || change(own.load()?))
    }
}

/// The counts of as much of a launch as was replayed.
pub(super) fn replayed_counters(launch: &LaunchResult) -> Counters {
    let share = launch.sampled_blocks.map_or(1.0, |it| it as f64 / launch.grid.count() as f64);
    Counters::combine([&launch.figures.tally.counters], |[count]| Scale(share).of(count))
}

impl<'a> Run<'a> {
    pub fn new(benchmarks: &'a [Benchmark], results: &'a Results) -> Self {
        let traces = benchmarks.iter().flat_map(|benchmark| {
            benchmark.launches().map(move |(id, handle)| (id, (benchmark, handle)))
        });
        let benchmark_cycles = results
            .rows(Level::Benchmark)
            .map(|row| (&*row.launches[0].id.benchmark, row.figures.cycles));
        Self { results, traces: traces.collect(), benchmark_cycles: benchmark_cycles.collect() }
    }

    /// The time of all kernels of a row's benchmark.
    pub fn benchmark_cycles(&self, kernel: &Row) -> u64 {
        self.benchmark_cycles[&*kernel.launches[0].id.benchmark]
    }

    /// A launch's cycles without those of launching it, which no repair shortens.
    pub fn busy(&self, cycles: u64) -> u64 {
        cycles.saturating_sub(self.results.config.gpu.launch_cycles.into())
    }

    /// Up to `count` launches of a kernel. Its launches are put in order of time and cut into `count`
    /// lots that take as long, and the one in the middle of each lot stands for it.
    pub fn samples(&self, kernel: &Row<'a>, count: u64) -> Vec<(&'a LaunchResult, Sample<'a>)> {
        let mut launches = kernel.launches.clone();
        launches.sort_by_cached_key(|launch| launch.figures.cycles);
        let busy = |launch: &LaunchResult| self.busy(launch.figures.cycles);
        let total: u64 = launches.iter().map(|launch| busy(launch)).sum();
        let mut samples = Vec::<(&LaunchResult, Sample)>::new();
        for lot in 0..count {
            let (middle, mut passed) = (total / (2 * count) * (2 * lot + 1), 0);
            let Some(&launch) = launches.iter().find(|launch| {
                passed += busy(launch);
                passed > middle
            }) else {
                break;
            };
            match samples.last_mut() {
                Some((last, sample)) if reaches(busy(last), ALIKE_PERCENT, busy(launch)) => {
                    sample.busy_cycles += total / count;
                }
                _ => samples.push((launch, self.sample(launch, total / count))),
            }
        }
        samples
    }

    fn sample(&self, launch: &LaunchResult, busy_cycles: u64) -> Sample<'a> {
        let (benchmark, handle) = self.traces[&launch.id];
        let mut replayed = Shared::new(handle.clone());
        if let Some(blocks) = launch.sampled_blocks {
            replayed = replayed.first_blocks(blocks);
        }
        let is_timed = !self.results.keeps_l2 && launch.sampled_blocks.is_none();
        Sample {
            benchmark,
            launch: replayed,
            cycles: is_timed.then_some(launch.figures.cycles),
            counters: replayed_counters(launch),
            busy_cycles,
        }
    }
}

//! Watching a replay. Sites, curves, pictures, logs and a user's own observer are all probes of
//! the one replay that gives the counts.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cachesim_model::{Config, Observer, Outcome};
use cachesim_trace::{Launch, Recording, Result};

use crate::{Benchmark, Gaps, LaunchId};

/// One launch, about to be replayed.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Job<'a> {
    /// Its names.
    pub id: &'a LaunchId,
    /// Its benchmark.
    pub benchmark: &'a Benchmark,
    /// That benchmark's place among those of the replay.
    pub benchmark_index: usize,
    /// The launch.
    pub launch: &'a Launch,
    /// The GPU.
    pub config: &'a Config,
    /// False for a launch of a kernel that was not picked, which is replayed only for what it leaves
    /// in a kept L2.
    pub is_picked: bool,
    /// Whether another launch will find in L2 what this one leaves there.
    pub passes_on_l2: bool,
    /// How many blocks each of the launch's stands for: more than 1 where it is only a sample.
    pub scale: f64,
    /// Its digest, where another launch with the same one would do the same.
    #[doc(hidden)]
    pub digest: Option<u128>,
    /// Its place among the benchmark's launches.
    pub(crate) position: usize,
}

impl Job<'_> {
    pub(crate) fn recording(&self) -> Recording {
        self.launch.info().recorded(self.benchmark.trace.run.origin)
    }

    pub(crate) fn gaps(&self) -> Gaps {
        Gaps::of(self.launch, self.recording())
    }
}

/// Watches the launches of a replay by the hierarchy model.
///
/// Launches are replayed side by side and end in any order, unless the probe asks otherwise. Those
/// that share a kept L2 always come in order.
///
/// A `Mutex` around an [`Observer`] is a probe that sees every picked launch, in trace order.
pub trait Probe: Sync {
    /// Begins to watch a launch, or with `None` lets it pass.
    fn watch<'a>(&'a self, job: Job<'a>) -> Result<Option<Box<dyn Watch + 'a>>>;

    /// Counts a launch that repeats an earlier one without watching it, if it can, and says whether it did.
    #[doc(hidden)]
    fn recall(&self, _job: Job) -> bool {
        false
    }

    /// Whether accesses must come with the class of their miss.
    fn needs_miss_classes(&self) -> bool {
        false
    }

    /// Whether launches must come one at a time, in trace order.
    fn needs_trace_order(&self) -> bool {
        false
    }
}

/// What a [`Probe`] keeps while one launch is replayed.
pub trait Watch {
    /// Who is told of the launch's accesses.
    fn observer(&mut self) -> &mut dyn Observer;

    /// The launch has ended. It is not called for one that failed.
    fn finish(self: Box<Self>, _outcome: &Outcome) -> Result<()> {
        Ok(())
    }
}

impl<O: Observer + Send> Probe for Mutex<O> {
    fn watch<'a>(&'a self, job: Job<'a>) -> Result<Option<Box<dyn Watch + 'a>>> {
        let lock = || Box::new(self.lock().unwrap_or_else(PoisonError::into_inner)) as _;
        Ok(job.is_picked.then(lock))
    }

    fn needs_trace_order(&self) -> bool {
        true
    }
}

impl<O: Observer> Watch for MutexGuard<'_, O> {
    fn observer(&mut self) -> &mut dyn Observer {
        &mut **self
    }
}

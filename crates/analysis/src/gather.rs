//! What probes keep from one launch to another: sums by kernel, and the order of L2's lines.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use cachesim_experiment::{
    Benchmark, Job, LaunchId, Model, Options, Probe, Results, replay_with_probes,
};
use cachesim_model::Config;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::curve::Stack;

/// A panic in one replay ends the whole run, so what it left half done is never reported.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The names of a benchmark and of a kernel in it.
pub(crate) type KernelKey = (Arc<str>, Arc<str>);

pub(crate) fn kernel_key(id: &LaunchId) -> KernelKey {
    (id.benchmark.clone(), id.kernel.clone())
}

/// A replay by the hierarchy model whose only product is what `probe` gathers.
pub(crate) fn replay_for(
    probe: &dyn Probe,
    benchmarks: &[Benchmark],
    config: &Config,
    options: &Options,
) -> Result<Results> {
    let mut options = options.clone();
    options.model = Model::Hierarchy;
    options.request_log = None;
    options.dram_trace = None;
    replay_with_probes(benchmarks, config, &options, &[probe])
}

/// A value for each kernel, summed over its launches. Those end in any order, so adding must commute.
pub(crate) struct ByKernel<T>(Mutex<HashMap<KernelKey, T>>);

impl<T> Default for ByKernel<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> ByKernel<T> {
    pub fn add(&self, id: &LaunchId, value: T, add: impl FnOnce(&mut T, T)) {
        match lock(&self.0).entry(kernel_key(id)) {
            Entry::Occupied(mut total) => add(total.get_mut(), value),
            Entry::Vacant(total) => _ = total.insert(value),
        }
    }

    /// The same for a value that is only lent, and so has to be copied if it is the `first`.
    pub fn add_with(&self, id: &LaunchId, first: impl FnOnce() -> T, add: impl FnOnce(&mut T)) {
        lock(&self.0).entry(kernel_key(id)).and_modify(add).or_insert_with(first);
    }

    /// The sums in trace order, each under the names of its kernel's first launch.
    pub fn in_order(self, results: &Results) -> impl Iterator<Item = (LaunchId, T)> {
        let mut totals = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let ids = results.launches.iter().map(|launch| &launch.id);
        ids.filter_map(move |id| Some((id.clone(), totals.remove(&kernel_key(id))?)))
    }
}

/// The recency stack of each benchmark's L2, between the launches that share it.
pub(crate) struct L2Stacks {
    empty: Stack,
    kept: Mutex<HashMap<usize, Stack>>,
}

impl L2Stacks {
    pub fn new(empty: Stack) -> Self {
        Self { empty, kept: Mutex::default() }
    }

    /// The stack as a launch finds it.
    pub fn take(&self, job: &Job) -> Stack {
        let Some(mut stack) = lock(&self.kept).remove(&job.benchmark_index) else {
            return self.empty.clone();
        };
        job.launch.info().host_copies.iter().for_each(|copy| stack.overwrite(copy));
        stack
    }

    /// Keeps the stack as a launch left it, if another will need it.
    pub fn pass_on(&self, job: &Job, stack: Stack) {
        if job.passes_on_l2 {
            lock(&self.kept).insert(job.benchmark_index, stack);
        }
    }
}

//! Visiting launches, and gathering what comes of them by kernel.

use std::sync::Mutex;

use anyhow::Result;
use cachesim_experiment::{Benchmark, Failure, Job, LaunchId, Options, visit_launches};
use cachesim_model::{Config, Simulator};
use globset::Glob;
use hashbrown::{HashMap, HashSet};

use crate::curve::Stack;

/// What came of a walk.
pub(crate) struct Walked<L, K> {
    pub launches: Vec<(LaunchId, L)>,
    /// In trace order, each under the name of its first launch.
    pub kernels: Vec<(LaunchId, K)>,
    pub failures: Vec<Failure>,
}

/// Replays each chosen launch through `visit`, which is lent the recency stack of its L2, and gives
/// something to keep and something to `add` to its kernel. Launches end in any order, so adding must
/// commute.
pub(crate) fn walk<L: Send, K: Send>(
    benchmarks: &[Benchmark],
    config: &Config,
    options: &Options,
    new_l2: impl Fn() -> Stack + Sync,
    visit: impl Fn(&Job, &mut Simulator, &mut Stack) -> Result<(L, K)> + Sync,
    add: impl Fn(&mut K, K) + Sync,
) -> Result<Walked<L, K>> {
    // A kept stack must see the kernels that were not asked for as well.
    let mut options = options.clone();
    let glob = options.kernel.take_if(|_| options.keeps_l2);
    let filter = glob.as_deref().map(Glob::new).transpose()?.map(|glob| glob.compile_matcher());
    let (kept, kernels) = (Mutex::new(HashMap::new()), Mutex::new(HashMap::new()));
    let visited = visit_launches(benchmarks, config, &options, |job, simulator| {
        let LaunchId { benchmark, kernel, .. } = job.id;
        let before = kept.lock().expect("no replay panicked").remove(benchmark);
        let mut l2 = before.unwrap_or_else(&new_l2);
        job.launch.info().host_copies.iter().for_each(|copy| l2.overwrite(copy));
        let (own, share) = visit(job, simulator, &mut l2)?;
        let last = job.benchmark.trace.launches.last();
        if options.keeps_l2 && last.is_some_and(|last| !std::ptr::eq(last, job.handle)) {
            kept.lock().expect("no replay panicked").insert(benchmark.clone(), l2);
        }
        if filter.as_ref().is_some_and(|filter| !filter.is_match(&**kernel)) {
            return Ok(None);
        }
        let mut kernels = kernels.lock().expect("no replay panicked");
        let key = (benchmark.clone(), kernel.clone());
        match kernels.get_mut(&key) {
            Some(total) => add(total, share),
            None => _ = kernels.insert(key, share),
        }
        Ok(Some(own))
    })?;

    let launches: Vec<_> =
        visited.launches.into_iter().filter_map(|(id, own)| Some((id, own?))).collect();
    let mut totals = kernels.into_inner().expect("no replay panicked");
    let take = |(id, _): &(LaunchId, L)| {
        Some((id.clone(), totals.remove(&(id.benchmark.clone(), id.kernel.clone()))?))
    };
    let kernels = launches.iter().filter_map(take).collect();
    Ok(Walked { launches, kernels, failures: visited.failures })
}

/// The launch with the longest trace, of each of the `limit` kernels whose traces are longest in
/// all. A launch is known by the address of its handle.
pub(crate) fn largest_launches(
    benchmarks: &[Benchmark],
    options: &Options,
    limit: usize,
) -> Result<HashSet<usize>> {
    let filter = Glob::new(options.kernel.as_deref().unwrap_or("*"))?.compile_matcher();
    let (mut kernels, mut positions) = (Vec::new(), HashMap::new());
    for benchmark in benchmarks {
        for handle in benchmark.trace.launches.iter().filter(|next| filter.is_match(&next.kernel)) {
            let position =
                *positions.entry((&benchmark.name, &handle.kernel)).or_insert_with(|| {
                    kernels.push((0, handle));
                    kernels.len() - 1
                });
            let (bytes, largest) = &mut kernels[position];
            *bytes += handle.bytes;
            if handle.bytes > largest.bytes {
                *largest = handle;
            }
        }
    }
    kernels.sort_by_key(|&(bytes, _)| std::cmp::Reverse(bytes));
    Ok(kernels.iter().take(limit).map(|&(_, handle)| std::ptr::from_ref(handle).addr()).collect())
}

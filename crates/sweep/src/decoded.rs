//! A benchmark made ready for many replays.
//!
//! Iterating programs often repeat a launch address for address. With a cold L2 a repeat gives what
//! the first one gave, so it is found once and then replayed at no point.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use cachesim_experiment::{Benchmark, Model, Options, Results, replay};
use cachesim_model::Config;
use cachesim_trace::{
    Instruction, Launch, LaunchBuilder, LaunchHandle, STORED_WARP_SIZE, WarpCursor,
};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

pub(crate) struct Decoded {
    whole: Benchmark,
    /// The same, with no blocks in the repeats.
    distinct: Benchmark,
    /// Each repeat's kernel, its place among that kernel's launches, and the first one's.
    repeats: Vec<(String, usize, usize)>,
}

impl Decoded {
    /// Brings as many launches into memory as fit in `budget` bytes.
    pub fn new(benchmark: &Benchmark, budget: u64) -> Self {
        let (mut whole, left) = (benchmark.clone(), AtomicU64::new(budget));
        let handles = whole.trace.launches.par_iter_mut();
        let launches: Vec<_> = handles.map(|handle| decode(handle, &left)).collect();
        let fingerprints: Vec<_> =
            launches.par_iter().map(|it| fingerprint(it.as_ref()?).ok()).collect();

        let (mut distinct, mut repeats) = (whole.clone(), Vec::new());
        let (mut counts, mut firsts) = (HashMap::<String, usize>::new(), HashMap::new());
        for ((handle, launch), fingerprint) in
            distinct.trace.launches.iter_mut().zip(launches).zip(fingerprints)
        {
            let count = counts.entry(handle.kernel.clone()).or_default();
            let place = std::mem::replace(count, *count + 1);
            let (Some(launch), Some(fingerprint)) = (launch, fingerprint) else { continue };
            let first = *firsts.entry((handle.kernel.clone(), fingerprint)).or_insert(place);
            if first != place {
                hold(handle, LaunchBuilder::default().finish(launch.info().clone(), Vec::new()));
                repeats.push((handle.kernel.clone(), place, first));
            }
        }
        Self { whole, distinct, repeats }
    }

    /// Gives what [`replay`] gives for the benchmark.
    pub fn replay(&self, config: &Config, options: &Options) -> Result<Results> {
        if options.keeps_l2 || options.model != Model::Hierarchy {
            return replay(std::slice::from_ref(&self.whole), config, options);
        }
        let mut results = replay(std::slice::from_ref(&self.distinct), config, options)?;
        let mut kernels = HashMap::<_, Vec<_>>::new();
        for launch in &mut results.launches {
            kernels.entry(launch.id.kernel.clone()).or_default().push(&mut launch.figures);
        }
        // After a failure the places are off, but then no row is kept.
        for (kernel, place, first) in self.repeats.iter().filter(|_| results.failures.is_empty()) {
            if let Some(figures) = kernels.get_mut(kernel.as_str()) {
                let traced_nanoseconds = figures[*place].traced_nanoseconds;
                *figures[*place] = figures[*first].clone();
                figures[*place].traced_nanoseconds = traced_nanoseconds;
            }
        }
        Ok(results)
    }
}

/// Makes a handle give `launch` from now on.
fn hold(handle: &mut LaunchHandle, launch: cachesim_trace::Result<Launch>) {
    let mut held = LaunchHandle::new(handle.kernel.clone(), handle.bytes, move || launch.clone());
    (held.number, held.path) = (handle.number, handle.path.clone());
    *handle = held;
}

/// Decodes a handle's launch, if it fits in what is `left`.
fn decode(handle: &mut LaunchHandle, left: &AtomicU64) -> Option<Launch> {
    if left.load(Relaxed) == 0 {
        return None;
    }
    let decoded = handle.load().and_then(|launch| {
        // The sites are counted too, since they can outweigh a small launch's accesses.
        let bytes = launch.encoded_bytes() + size_of_val(&launch.sites()[..]) as u64;
        let fits = left.try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok();
        fits.then(|| launch.unpacked()).transpose()
    });
    // An error is kept as well, so that a damaged file is read only once.
    let decoded = decoded.transpose()?;
    hold(handle, decoded.clone());
    decoded.ok()
}

/// A hash of all that a replay with a cold L2 sees of a launch.
fn fingerprint(launch: &Launch) -> Result<u128> {
    let (mut hasher, mut info) = (Xxh3::new(), launch.info().clone());
    (info.number, info.measured_nanoseconds, info.host_copies) = (None, None, Vec::new());
    (serde_json::to_string(&info)?, launch.sites()).hash(&mut hasher);
    let (mut cursor, mut instruction) = (WarpCursor::default(), Instruction::default());
    for block in launch.blocks() {
        block.index()?.hash(&mut hasher);
        for warp in 0..launch.warps_per_block(STORED_WARP_SIZE) {
            cursor.start(&block, warp, STORED_WARP_SIZE)?;
            while cursor.next(&mut instruction)? {
                [warp.into(), instruction.site.into(), instruction.step, instruction.mask]
                    .hash(&mut hasher);
                instruction.stride().hash(&mut hasher);
                instruction.spans().for_each(|span| [span.lanes, span.first].hash(&mut hasher));
            }
        }
    }
    Ok(hasher.digest128())
}

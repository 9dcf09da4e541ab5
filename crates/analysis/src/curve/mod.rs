//! Miss-ratio curves: every size of L1 or L2 from one replay.

mod ratios;
mod report;
mod stack;

use anyhow::{Result, ensure};
use cachesim_experiment::{Benchmark, Failure, Job, LaunchId, Options};
use cachesim_model::config::Cache;
use cachesim_model::{Access, Config, Lookup, Observer, Simulator};

pub(crate) use ratios::Histogram;
pub use ratios::{Curve, Knee};
pub(crate) use stack::{NEVER, Stack};

use crate::walk::walk;

/// The cache that a curve is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheLevel {
    /// Each SM's L1.
    L1,
    /// The L2, taken as one cache.
    L2,
}

impl CacheLevel {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::L1 => "L1",
            Self::L2 => "L2",
        }
    }

    /// The largest size that is followed unless another is asked for.
    pub fn default_max_bytes(self, config: &Config) -> u64 {
        match self {
            Self::L1 => (4 * config.l1_geometry(0).bytes()).next_power_of_two().max(4 << 20),
            Self::L2 => (4 * config.l2.size).next_power_of_two().max(1 << 30),
        }
    }

    pub(crate) fn cache(self, config: &Config) -> &Cache {
        match self {
            Self::L1 => &config.l1.cache,
            Self::L2 => &config.l2.cache,
        }
    }

    pub(crate) fn stack(self, config: &Config) -> Stack {
        Stack::new(self.cache(config), self.default_max_bytes(config))
    }
}

/// One kernel's curve, over all its launches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelCurve {
    /// The names of its first launch.
    pub id: LaunchId,
    /// The size that the GPU has; of an L1 that depends on the launch, the least.
    pub configured_bytes: u64,
    /// The sectors that the model itself missed, with that GPU's sets and policy.
    pub modelled_misses: u64,
    /// The sectors that skipped the cache, and so miss at every size.
    pub bypassed_sectors: u64,
    /// The curve.
    pub curve: Curve,
}

/// The curves of the kernels of some benchmarks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Curves {
    /// The cache that they are of.
    pub level: CacheLevel,
    /// The largest size that they hold for.
    pub max_bytes: u64,
    /// The kernels, in trace order.
    pub kernels: Vec<KernelCurve>,
    /// The launches that are missing from them.
    pub failures: Vec<Failure>,
    /// What was not traced or may be wrong.
    pub notes: Vec<String>,
}

#[derive(Default)]
struct Counts {
    histogram: Histogram,
    configured_bytes: u64,
    modelled_misses: u64,
    bypassed_sectors: u64,
}

struct Watcher<'a> {
    level: CacheLevel,
    stacks: &'a mut [Stack],
    counts: Counts,
}

impl Watcher<'_> {
    #[inline]
    fn watch(&mut self, cache: u32, access: &Access) {
        let (is_counted, counts) = (access.is_counted_read(), &mut self.counts);
        if Stack::is_used_by(access) {
            self.stacks[cache as usize].touch(
                access.address,
                access.sector_mask,
                |distance, sectors| {
                    if is_counted {
                        counts.histogram.count(distance, sectors);
                    }
                },
            );
        }
        if is_counted {
            counts.modelled_misses += u64::from(access.sectors - access.hits);
            if access.lookup == Lookup::Bypass {
                counts.histogram.count(NEVER, access.sectors);
                counts.bypassed_sectors += u64::from(access.sectors);
            }
        }
    }
}

impl Observer for Watcher<'_> {
    fn l1(&mut self, access: &Access) {
        if self.level == CacheLevel::L1 {
            self.watch(access.cache, access);
        }
    }

    fn l2(&mut self, access: &Access) {
        if self.level == CacheLevel::L2 {
            self.watch(0, access);
        }
    }
}

impl Curves {
    /// Reads a size that a curve can reach, such as `64KiB`. Units are binary, as in a config.
    #[doc(hidden)]
    pub fn parse_size(text: &str) -> Result<u64> {
        let bytes = parse_size::Config::new().with_binary().parse_size(text.trim())?;
        ensure!((1..=16 << 30).contains(&bytes), "a size is from 1 byte to 16GiB");
        Ok(bytes)
    }

    /// Replays benchmarks once on `config`, which fixes the order of the accesses. Memory grows with
    /// the lines in use, up to what `max_bytes` holds.
    pub fn of(
        benchmarks: &[Benchmark],
        config: &Config,
        options: &Options,
        level: CacheLevel,
        max_bytes: u64,
    ) -> Result<Self> {
        let is_l1 = level == CacheLevel::L1;
        let is_enabled = if is_l1 { config.l1.enabled } else { config.l2.enabled };
        ensure!(is_enabled, "{} has no {}", config.name, level.name());
        let cache = level.cache(config);
        ensure!(
            max_bytes >= cache.line,
            "the largest size is less than a line of {} bytes",
            cache.line
        );
        let empty = Stack::new(cache, max_bytes);
        let visit = |job: &Job, simulator: &mut Simulator, l2: &mut Stack| {
            let mut l1 = vec![empty.clone(); config.gpu.sms as usize];
            let stacks = if is_l1 { &mut l1[..] } else { std::slice::from_mut(l2) };
            let mut watcher = Watcher { level, stacks, counts: Counts::default() };
            let l1 = simulator.observe(job.launch, &mut watcher)?.occupancy.l1;
            watcher.counts.configured_bytes = if is_l1 { l1.bytes() } else { config.l2.size };
            Ok((job.launch.info().caveats.clone(), watcher.counts))
        };
        let add = |total: &mut Counts, more: Counts| {
            total.histogram.add(&more.histogram);
            total.configured_bytes = total.configured_bytes.min(more.configured_bytes);
            total.modelled_misses += more.modelled_misses;
            total.bypassed_sectors += more.bypassed_sectors;
        };
        let walked = walk(benchmarks, config, options, || empty.clone(), visit, add)?;

        let of_runs = benchmarks.iter().flat_map(|benchmark| {
            let texts = benchmark.notes.iter().chain(&benchmark.trace.run.caveats);
            texts.map(|text| format!("{}: {text}", benchmark.name))
        });
        let of_launches = walked.launches.iter().flat_map(|(id, caveats)| {
            caveats.iter().map(|text| format!("{}: {text}", id.benchmark))
        });
        let notes: std::collections::BTreeSet<_> = of_runs.chain(of_launches).collect();
        let finish = |(id, counts): (LaunchId, Counts)| KernelCurve {
            id,
            configured_bytes: counts.configured_bytes,
            modelled_misses: counts.modelled_misses,
            bypassed_sectors: counts.bypassed_sectors,
            curve: counts.histogram.into_curve(cache.line),
        };
        Ok(Self {
            level,
            max_bytes: u64::from(empty.depth) * cache.line,
            kernels: walked.kernels.into_iter().map(finish).collect(),
            failures: walked.failures,
            notes: notes.into_iter().collect(),
        })
    }
}

//! Miss-ratio curves: every size of L1 or L2 from one replay.

mod fills;
mod histogram;
mod optimum;
mod probe;
mod ratios;
mod report;
mod slots;
mod stack;
mod vacancies;

use anyhow::Result;
use cachesim_experiment::{Benchmark, Failure, LaunchId, Options};
use cachesim_model::Config;
use cachesim_model::config::Cache;

pub(crate) use histogram::Histogram;
pub use probe::CurveProbe;
pub use ratios::{Curve, Knee};
pub(crate) use stack::{NEVER, Stack};

use crate::gather::replay_for;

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
    /// The curve under LRU.
    pub curve: Curve,
    /// Belady's optimum, which no policy betters, where it was asked for and fitted in memory. It is
    /// worked out at some sizes, and between those has the misses of the next larger.
    pub optimum: Option<Curve>,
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

impl Curves {
    /// Replays benchmarks once on `config`, which fixes the order of the accesses. Memory grows with
    /// the lines in use, up to what `max_bytes` holds.
    pub fn of(
        benchmarks: &[Benchmark],
        config: &Config,
        options: &Options,
        level: CacheLevel,
        max_bytes: u64,
    ) -> Result<Self> {
        let probe = CurveProbe::new(config, level, max_bytes)?;
        let mut results = replay_for(&probe, benchmarks, config, options)?;
        Ok(probe.finish(&mut results))
    }
}

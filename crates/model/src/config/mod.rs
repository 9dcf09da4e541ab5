//! GPU configurations. `configs/generic.toml` gives every field with its unit.
//!
//! [`Settings`] gathers values from a preset, a file and overrides; resolving them gives a checked
//! [`Config`].

mod check;
mod geometry;
mod gpgpusim;
pub(crate) mod settings;
mod six_keys;
pub(crate) mod values;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use geometry::{Geometry, Occupancy};
pub use settings::{Settings, preset_names};
use values::{auto, auto_size, lowercase, part_of_line, size, sizes, unlimited, words};

/// Why a configuration was refused, with the nearest valid choice where there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(pub(crate) String);

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ConfigError {}

/// A whole GPU. Sizes are in bytes and times in SM cycles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Config {
    /// The preset or file that it came from.
    #[serde(default)]
    pub name: String,
    /// One line on the GPU.
    pub description: String,
    /// What its figures were checked against. Empty for nothing, as after any change to a preset.
    pub validation: String,
    /// Starts every random choice.
    pub seed: u64,
    /// The SMs.
    pub gpu: Gpu,
    /// Each SM's cache.
    pub l1: L1,
    /// The shared cache.
    pub l2: L2,
    /// Device memory.
    pub dram: Dram,
    /// The reuse-distance model's own fields.
    pub reuse: Reuse,
    /// Settings of an imported file that have no counterpart here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_honoured: Vec<String>,
}

impl Config {
    /// A preset with `key=value` overrides, as `--config` and `--set` give it.
    pub fn preset(name: &str, overrides: &[&str]) -> Result<Self, ConfigError> {
        Settings::preset(name)?.with(overrides)?.resolve()
    }
}

/// The `[gpu]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gpu {
    /// Streaming multiprocessors.
    pub sms: u32,
    /// Groups of SMs that each share a path to L2.
    pub clusters: u32,
    /// Lanes in a warp.
    pub warp_size: u32,
    /// The most resident threads.
    pub max_threads_per_sm: u32,
    /// The most resident blocks.
    pub max_blocks_per_sm: u32,
    /// 32-bit registers.
    pub registers_per_sm: u32,
    /// The most shared memory that resident blocks can have.
    #[serde(with = "size")]
    pub shared_per_sm: u64,
    /// Shared memory that the driver adds to each block.
    #[serde(with = "size")]
    pub shared_per_block_overhead: u64,
    /// The SM clock.
    pub clock_mhz: u32,
    /// What an empty launch takes.
    pub launch_cycles: u32,
    /// From a block's end to the start of its successor.
    pub dispatch_latency: u32,
    /// Between block starts, over the whole GPU.
    pub dispatch_interval: f64,
    /// How many SMs early or late each round of the first blocks can start.
    pub dispatch_drift: u32,
    /// Warp schedulers per SM.
    pub schedulers: u32,
    /// How each picks a warp.
    #[serde(with = "lowercase")]
    pub scheduler: Scheduler,
    /// For [`Scheduler::MostlyOldest`].
    pub keep_age_probability: f64,
    /// What one other instruction delays its warp.
    pub cycles_per_instruction: u32,
    /// Iterations of a simple loop whose loads go out together.
    pub unroll: u32,
    /// Loads that one warp has in flight.
    pub max_batch: u32,
}

/// The `[l1]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct L1 {
    /// Whether there is an L1.
    pub enabled: bool,
    /// Its size, or `None` for what the carve-out leaves.
    #[serde(with = "auto_size")]
    pub size: Option<u64>,
    /// L1 and shared memory together.
    #[serde(with = "size")]
    pub unified_size: u64,
    /// The part of that which holds neither.
    #[serde(with = "size")]
    pub reserved: u64,
    /// The sizes that shared memory can take, rising.
    #[serde(with = "sizes")]
    pub carveouts: Vec<u64>,
    /// How one of them is chosen.
    #[serde(with = "lowercase")]
    pub carveout_rule: CarveoutRule,
    /// What L1 and L2 have in common.
    #[serde(flatten)]
    pub cache: Cache,
    /// Whether stores to a thread's stack stay in L1 under any write policy.
    pub local_write_back: bool,
    /// Whether global memory is cached, or only a thread's stack.
    pub caches_global: bool,
    /// Lines that it looks up in a cycle.
    pub lookups_per_cycle: u32,
    /// Cycles of work that can queue for its data banks.
    pub bank_queue: u32,
    /// The throughput of its port to L2. A request takes at least a cycle.
    pub sectors_per_cycle: u32,
    /// Cycles of work that can queue for that port.
    pub port_queue: u32,
    /// Site numbers, or `file:line`, that skip L1.
    #[serde(with = "words")]
    pub bypass_sites: Vec<String>,
    /// Names of buffers that skip L1.
    #[serde(with = "words")]
    pub bypass_buffers: Vec<String>,
}

/// The `[l2]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct L2 {
    /// Whether there is an L2.
    pub enabled: bool,
    /// Its size over all slices.
    #[serde(with = "size")]
    pub size: u64,
    /// Parts that each keep a copy of what their own SMs read.
    pub partitions: u32,
    /// Slices over all partitions.
    pub slices: u32,
    /// Consecutive bytes in one slice.
    #[serde(with = "size")]
    pub interleave: u64,
    /// How an address picks its slice.
    #[serde(with = "lowercase")]
    pub slice_indexing: Indexing,
    /// Consecutive bytes whose DRAM hangs on one partition.
    #[serde(with = "size")]
    pub home_interleave: u64,
    /// What L1 and L2 have in common.
    #[serde(flatten)]
    pub cache: Cache,
    /// Whether a host copy fills its lines rather than dropping them.
    pub filled_by_host_copies: bool,
    /// Cycles added where the other partition is asked.
    pub crossing_latency: u32,
    /// The throughput of one slice.
    pub sectors_per_cycle: f64,
    /// Equal reads of one cluster that go to L2 as one.
    pub merge_limit: u32,
    /// The most lines with partly written sectors, if there is a limit.
    #[serde(with = "unlimited")]
    pub partial_lines: Option<u32>,
}

/// The fields that both cache levels have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cache {
    /// Bytes under one tag.
    #[serde(with = "size")]
    pub line: u64,
    /// Bytes that a miss fetches, or `None` for the whole line.
    #[serde(with = "part_of_line")]
    pub sector: Option<u64>,
    /// Lines in a set, or `None` to follow from the sets.
    #[serde(with = "auto")]
    pub ways: Option<u32>,
    /// Sets (in L2, per slice), or `None` to follow from the ways.
    #[serde(with = "auto")]
    pub sets: Option<u32>,
    /// How a line picks its set.
    #[serde(with = "lowercase")]
    pub indexing: Indexing,
    /// The name of a replacement policy.
    #[serde(with = "lowercase")]
    pub policy: String,
    /// For the `clock` policy: how often it tries a random way first.
    pub clock_randomness: f64,
    /// What a store does.
    #[serde(with = "lowercase")]
    pub write_policy: WritePolicy,
    /// Whether a store that misses takes a line.
    pub write_allocate: bool,
    /// The most misses in flight, if there is a limit.
    #[serde(with = "unlimited")]
    pub mshrs: Option<u32>,
    /// Cycles from a load to its data, for a hit at this level.
    pub latency: u32,
}

/// The `[dram]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dram {
    /// Cycles added to an L2 miss.
    pub latency: u32,
    /// 32-byte sectors per cycle, over all channels.
    pub sectors_per_cycle: f64,
}

/// The `[reuse]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reuse {
    /// Which of the two published models runs.
    #[serde(with = "lowercase")]
    pub variant: ReuseVariant,
    /// Cores, or `None` for the variant's own number.
    #[serde(with = "auto")]
    pub cores: Option<u32>,
    /// Ticks that a miss takes.
    pub latency: u32,
    /// The deviation of the half-normal jitter that is added to it.
    pub latency_deviation: f64,
    /// Whether to count as the original programs did.
    pub as_published: bool,
}

/// How a line number picks a set or slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Indexing {
    /// The remainder.
    Modulo,
    /// The low bits XOR the next higher ones.
    Xor,
    /// The hash that Nugteren et al. measured on Fermi.
    Fermi,
    /// The remainder, rotated by a hash of the quotient: no stride conflicts, nor does a dense range.
    Hashed,
}

/// What a store does to a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WritePolicy {
    /// Updates the line and goes on to the next level.
    #[serde(alias = "write-through")]
    Through,
    /// Updates the line, which goes to the next level when it is evicted.
    #[serde(alias = "write-back")]
    Back,
    /// Drops the line and goes on to the next level.
    #[serde(alias = "write-evict")]
    Evict,
}

/// Which ready warp issues next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scheduler {
    /// The one that started first.
    #[serde(alias = "oldest-first")]
    Oldest,
    /// The same, but a warp that waits sometimes becomes the youngest.
    MostlyOldest,
    /// The one that issued longest ago.
    RoundRobin,
    /// The SM stays with one warp, even through its waits, until it ends or meets a barrier.
    OneWarp,
    /// Any, by the seed.
    Random,
}

/// How the shared-memory carve-out is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CarveoutRule {
    /// The smallest that holds the resident blocks.
    Fit,
    /// With room for twice the resident blocks, as Hopper's driver leaves.
    Headroom,
}

/// The published reuse-distance models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReuseVariant {
    /// Five-column for a five-column trace, else four-column.
    Auto,
    /// Nugteren et al.: one core, four runs, five miss classes.
    FourColumn,
    /// Zhang's: all cores, blocking loads, one run.
    FiveColumn,
}

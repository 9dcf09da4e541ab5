//! What the model takes from a config and from a launch's sites.

use cachesim_model::config::{Indexing, ReuseVariant};
use cachesim_model::internal::Indexer;
use cachesim_model::{Config, Geometry};
use cachesim_trace::{Error, Eviction, Kind, Launch, Origin, Result, Site, Space};
use hashbrown::HashMap;

use crate::timing::Latency;

/// Fermi's hash has six bits.
const FERMI_SETS: u32 = 64;

pub struct Model {
    pub is_five_column: bool,
    pub as_published: bool,
    pub cache: Geometry,
    indexer: Indexer,
    pub mshrs: usize,
    pub latency: Latency,
    pub seed: u64,
    pub cores: u64,
    /// Blocks that a core runs together.
    pub batch_blocks: u64,
    pub block_threads: u32,
    pub sites: Vec<Role>,
    pub caveats: Vec<String>,
}

/// What a site is to the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ignored,
    /// Takes a lane's turn and touches nothing.
    Placeholder,
    Load {
        bytes: u32,
        blocking: bool,
    },
}

impl Model {
    pub fn new(launch: &Launch, origin: Origin, config: &Config) -> Result<Self> {
        let l1 = &config.l1.cache;
        if !config.l1.enabled || l1.policy != "lru" {
            return Err(Error::new(
                "the reuse model is of an LRU L1: it needs l1.enabled=true and l1.policy=lru",
            ));
        }
        if let Indexing::Plugin(name) = l1.indexing {
            return Err(Error::new(format_args!(
                "the reuse model runs no plug-ins, so l1.indexing cannot be `{name}`"
            )));
        }
        if l1.mshrs == Some(0) {
            return Err(Error::new("with no MSHRs, no miss could ever be served"));
        }
        let is_five_column = match config.reuse.variant {
            ReuseVariant::Auto => origin == Origin::TrcFiveColumn,
            variant => variant == ReuseVariant::FiveColumn,
        };
        let cores = config.reuse.cores.unwrap_or(if is_five_column { config.gpu.sms } else { 1 });
        let (cache, block_threads) = (config.occupancy(launch.info()).l1, launch.block_threads());
        let fitting =
            config.gpu.max_blocks_per_sm.min(config.gpu.max_threads_per_sm / block_threads);
        let bypasses = !config.l1.bypass_sites.is_empty()
            || !config.l1.bypass_buffers.is_empty()
            || !config.l1.caches_global
            || launch.sites().iter().any(|site| site.kind == Kind::Load && site.bypasses_l1);
        let steers_l1 = |site: &Site| {
            site.kind == Kind::InvalidateL1 || site.hints.eviction != Eviction::Normal
        };
        let is_folded = l1.indexing == Indexing::Fermi && !FERMI_SETS.is_multiple_of(cache.sets);
        let hashed_sets = if is_folded { FERMI_SETS } else { cache.sets };
        let caveats = [
            (
                fitting == 0,
                "A block has more threads than a core holds, so blocks ran one at a time.",
            ),
            (
                config.gpu.warp_size != 32,
                "The reuse model's warps have 32 lanes, whatever gpu.warp_size says.",
            ),
            (
                bypasses,
                "The reuse model sends every global load through L1, even those that bypass it.",
            ),
            (
                l1.prefetcher != "none"
                    || config.gpu.block_order != "row-major"
                    || config.gpu.max_active_warps.is_some(),
                "The reuse model leaves out l1.prefetcher, gpu.block_order and gpu.max_active_warps.",
            ),
            (
                launch.sites().iter().any(steers_l1),
                "The reuse model leaves out eviction hints, and instructions that empty L1.",
            ),
            (
                l1.indexing == Indexing::Fermi && cache.sets > FERMI_SETS,
                "Fermi's hash reaches only 64 sets, so the rest of L1 went unused; see l1.indexing.",
            ),
        ];
        Ok(Self {
            is_five_column,
            as_published: config.reuse.as_published,
            cache,
            indexer: Indexer::new(l1.indexing, hashed_sets, 1),
            mshrs: l1.mshrs.map_or(usize::MAX, |mshrs| mshrs as usize),
            latency: Latency::new(config.reuse.latency, config.reuse.latency_deviation),
            seed: config.seed,
            cores: cores.into(),
            batch_blocks: fitting.max(1).into(),
            block_threads,
            sites: roles(
                launch.sites(),
                launch.info().recorded(origin).dependence_depths,
                is_five_column,
            ),
            caveats: caveats
                .iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, text)| (*text).into())
                .collect(),
        })
    }

    /// The published model takes Fermi's six bits first, and then the remainder.
    #[inline(always)]
    pub fn set(&self, line: u64) -> u32 {
        let hash = self.indexer.split(line).0 as u32;
        if hash < self.cache.sets { hash } else { hash % self.cache.sets }
    }

    /// The number, among its core's batches, of the one that holds a block.
    pub fn batch_of(&self, block: u64) -> u64 {
        block / self.cores / self.batch_blocks
    }

    pub fn warps_per_block(&self) -> u32 {
        self.block_threads.div_ceil(32)
    }
}

fn roles(sites: &[Site], has_depths: bool, is_five_column: bool) -> Vec<Role> {
    let is_load = |site: &Site| site.kind == Kind::Load && site.space == Space::Global;
    // Where a trace says which loads are independent, a warp waits at the last of each such group.
    let group = |site: &Site| (site.basic_block, site.depth);
    let loads = sites.iter().enumerate().filter(|(_, site)| is_load(site) && has_depths);
    let last_of_group: HashMap<_, _> = loads.map(|(number, site)| (group(site), number)).collect();
    let role = |(number, site): (usize, &Site)| match site.kind {
        Kind::Masked if is_five_column => Role::Placeholder,
        _ if is_load(site) => {
            let blocking = site.blocking || last_of_group.get(&group(site)) == Some(&number);
            Role::Load { bytes: site.bytes, blocking }
        }
        _ => Role::Ignored,
    };
    sites.iter().enumerate().map(role).collect()
}

//! The structure of a GPU, as opposed to its sizes and latencies: all that the hot loops branch on.

use crate::cache::LineShape;
use crate::config::pools::pooling;
use crate::config::{Cache, Config, Indexing, Scheduler, WritePolicy};
use crate::geometry::Geometry;
use crate::host::simd::Simd;
use crate::host::specialise::Copies;
use crate::host::tag_store::Layout;
use crate::host::wake_table::TableShape;
use crate::plugin::prefetch::NO_PREFETCHER;

/// The structure of one level's caches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Level {
    pub is_enabled: bool,
    pub shape: LineShape,
    pub tags: Layout,
    pub indexing: Indexing,
    pub mshrs: Option<u32>,
    pub has_prefetcher: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Structure {
    pub l1: Level,
    pub l2: Level,
    /// Whether L1 has more tags than data lines.
    pub has_pools: bool,
    /// L1's data banks.
    pub banks: u32,
    pub lookups_per_cycle: u32,
    pub scheduler: Scheduler,
    /// Whether a plug-in or a limit has a say in which warp issues.
    pub is_steered: bool,
    pub warps: TableShape,
    pub partitions: u32,
    pub merge_entries: u32,
    pub slice_indexing: Indexing,
    /// So many low bits of a line's number do not choose its slice.
    pub interleave_shift: u32,
    pub l2_write_policy: WritePolicy,
    /// Whether any site asks L2 to fetch more than it reads.
    pub has_l2_prefetch_hints: bool,
    pub is_observed: bool,
    pub simd: Simd,
    pub copies: Copies,
}

impl Level {
    fn new(config: &Config, cache: &Cache, geometry: Geometry, is_enabled: bool) -> Self {
        let granule = config.l1.cache.line.max(config.l2.cache.line) / 32;
        Self {
            is_enabled,
            shape: LineShape::new(cache.line, cache.sector.unwrap_or(cache.line), granule),
            tags: Layout::new(geometry, cache),
            indexing: cache.indexing,
            mshrs: cache.mshrs,
            has_prefetcher: is_enabled && cache.prefetcher != NO_PREFETCHER,
        }
    }
}

impl Structure {
    #[inline(always)]
    pub fn has_prefetchers(&self) -> bool {
        self.l1.has_prefetcher || self.l2.has_prefetcher
    }

    /// The structure for a launch with no hints and no observer.
    pub fn new(config: &Config, l1_geometry: Geometry) -> Self {
        let Config { gpu, l1, l2, .. } = config;
        let schedulers = if gpu.scheduler == Scheduler::OneWarp { 1 } else { gpu.schedulers };
        Self {
            l1: Level::new(config, &l1.cache, l1_geometry, l1.enabled),
            l2: Level::new(config, &l2.cache, config.l2_geometry(), l2.enabled),
            has_pools: pooling(l1, l1_geometry).is_some(),
            banks: l1.banks,
            lookups_per_cycle: l1.lookups_per_cycle,
            scheduler: gpu.scheduler,
            is_steered: matches!(gpu.scheduler, Scheduler::Plugin(_))
                || gpu.max_active_warps.is_some(),
            warps: TableShape { schedulers: schedulers as usize, simd: Simd::detect() },
            partitions: l2.partitions,
            merge_entries: l2.merge_entries,
            slice_indexing: l2.slice_indexing,
            interleave_shift: (l2.interleave / l2.cache.line).max(1).ilog2(),
            l2_write_policy: l2.cache.write_policy,
            has_l2_prefetch_hints: false,
            is_observed: false,
            simd: Simd::detect(),
            copies: Copies::default(),
        }
    }
}

//! Where in L2 an address belongs, and what it costs there.

use super::queue::FRACTION;
use crate::Config;
use crate::hierarchy::granules::LineShape;
use crate::hierarchy::index::Indexer;
use crate::random::{scale, spread};

/// Where an address belongs.
pub(crate) struct Router {
    pub shape: LineShape,
    /// Slices in one partition.
    pub slices: usize,
    partitions: u64,
    slice_indexer: Indexer,
    set_indexer: Indexer,
    interleave_shift: u32,
    home_shift: u32,
    /// What one sector takes at a slice and at its DRAM channel, in parts of a cycle.
    slice_cost: u64,
    pub dram_cost: u64,
    /// Each SM's cluster and partition.
    pub places: Vec<(u16, u16)>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Route {
    pub set: u32,
    pub slice: u16,
    /// The partition of the SM that asks, and the one whose DRAM has the line.
    pub near: u8,
    pub home: u8,
}

impl Router {
    pub fn new(config: &Config) -> Self {
        let l2 = &config.l2;
        let slices = l2.slices / l2.partitions;
        let cost = |rate: f64| (f64::from(1 << FRACTION) / rate).round() as u64;
        let cluster = |sm| sm * config.gpu.clusters / config.gpu.sms;
        Self {
            shape: LineShape::new(config, &l2.cache),
            slices: slices as usize,
            partitions: l2.partitions.into(),
            slice_indexer: Indexer::new(l2.slice_indexing, slices, 2),
            set_indexer: Indexer::new(l2.cache.indexing, config.l2_geometry().sets, 3),
            interleave_shift: (l2.interleave / l2.cache.line).max(1).ilog2(),
            home_shift: (l2.home_interleave / l2.cache.line).max(1).ilog2(),
            slice_cost: cost(l2.sectors_per_cycle),
            dram_cost: cost(config.dram.sectors_per_cycle / f64::from(slices)),
            places: (0..config.gpu.sms)
                .map(|sm| (cluster(sm) as u16, (sm * l2.partitions / config.gpu.sms) as u16))
                .collect(),
        }
    }

    #[inline(always)]
    pub fn route(&self, line: u64, sm: u16) -> Route {
        let (slice, rank) = self.slice_indexer.split(line >> self.interleave_shift);
        let within_slice =
            rank << self.interleave_shift | line & ((1 << self.interleave_shift) - 1);
        let (near, home) = (self.places[usize::from(sm)].1 as u8, self.home(line) as u8);
        Route {
            slice: slice as u16,
            set: self.set_indexer.split(within_slice).0 as u32,
            near,
            home,
        }
    }

    /// Slices are dealt out in turn to `groups`, a power of two.
    #[inline(always)]
    pub fn group_of(&self, line: u64, groups: usize) -> usize {
        if groups == 1 {
            0
        } else {
            self.slice_indexer.split(line >> self.interleave_shift).0 & (groups - 1)
        }
    }

    /// What a request takes at a slice: at least a cycle.
    #[inline(always)]
    pub fn occupies(&self, granules: u32) -> u64 {
        (u64::from(self.shape.sectors.count(granules)) * self.slice_cost).max(1 << FRACTION)
    }

    #[inline(always)]
    pub fn home(&self, line: u64) -> usize {
        scale(spread(line >> self.home_shift), self.partitions) as usize
    }
}

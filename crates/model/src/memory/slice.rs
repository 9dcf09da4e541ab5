//! The slices of one number in every partition, with their merge table and their DRAM channel.

use super::channel::Channel;
use super::merge::Merger;
use super::partition::PartitionSlice;
use super::prefetches::Prefetches;
use super::transaction::L2Transaction;
use crate::plan::{Level, Plan};
use crate::plugin::plugged::Maker;
use crate::random::mix;
use crate::time::SliceBusy;

#[derive(Default)]
pub(crate) struct Slice {
    pub partitions: Vec<PartitionSlice>,
    pub merger: Merger,
    pub(super) dram: Channel,
    /// Only of use where L2 `has_prefetcher`.
    pub(super) prefetches: Box<Prefetches>,
}

impl Slice {
    /// Empties it, and gives it the config's shape.
    pub fn reset(&mut self, number: usize, maker: Maker) {
        let config = maker.config;
        self.partitions.resize_with(config.l2.partitions as usize, PartitionSlice::default);
        for (index, partition) in self.partitions.iter_mut().enumerate() {
            partition.reset(maker, mix(!config.seed) ^ (number << 8 | index) as u64);
        }
        if config.l2.merge_limit > 1 {
            self.merger.resize(config.l2.merge_entries);
        }
    }

    /// Gets ready for a launch, whether it is empty or not.
    pub fn begin_launch(&mut self, plan: &Plan) {
        if plan.general().structure.l2.has_prefetcher {
            *self.prefetches = Prefetches::new(&self.partitions, plan);
        }
    }

    /// When all that it was asked for is done.
    pub fn idle_from(&self) -> u64 {
        let ends = |it: &PartitionSlice| {
            it.queue.idle_from().max(it.answers.idle_from()).max(it.atomics.idle_from)
        };
        self.partitions.iter().map(ends).fold(self.dram.idle_from(), u64::max)
    }

    /// Gives what it was kept busy for, and forgets all that would bear on the next launch's time.
    pub fn end_launch(&mut self) -> SliceBusy {
        let dram = SliceBusy { dram: self.dram.end_launch(), ..SliceBusy::default() };
        let of_partition = |partition: &mut PartitionSlice| {
            partition.latest_write = (0, 0);
            let (atomics, longest_contest) = partition.atomics.end_launch();
            let others = partition.queue.take_busy().saturating_sub(atomics);
            let l2 = others.max(partition.answers.take_busy());
            SliceBusy { l2, atomics: atomics.max(longest_contest), dram: 0 }
        };
        self.partitions.iter_mut().map(of_partition).fold(dram, SliceBusy::max)
    }

    /// How many sectors it holds that DRAM lacks.
    pub fn dirty_sectors(&self) -> u64 {
        self.partitions.iter().map(|partition| partition.dirty_sectors).sum()
    }

    /// How many partly written sectors wait under `l2.partial_lines`.
    pub fn partial_sectors(&self, level: Level) -> u64 {
        let of_partition = |partition: &PartitionSlice| -> u64 {
            let waiting = partition.partial_lines.iter();
            let mut slots: Vec<_> =
                waiting.filter_map(|it| partition.tags.find(level.tags, it.target)).collect();
            slots.sort_unstable();
            slots.dedup();
            let sectors = level.shape.sectors;
            let valid = slots.into_iter().map(|slot| partition.lines[slot].contents.valid);
            valid.map(|valid| u64::from(sectors.count(sectors.whole(valid) & !valid))).sum()
        };
        self.partitions.iter().map(of_partition).sum()
    }

    /// Gives the request's line an empty slot of a partition. A dirty victim goes to DRAM.
    #[inline(always)]
    pub(super) fn allocate(
        &mut self,
        partition: usize,
        now: u64,
        transaction: &mut L2Transaction,
    ) -> usize {
        let level = transaction.plan.structure.l2;
        let (slot, victim) = self.partitions[partition].insert(level, transaction.target());
        if level.has_prefetcher {
            self.prefetches.forget(partition, slot);
        }
        if let Some(line) = victim {
            transaction.write_back(&mut self.dram, now, &line);
        }
        slot
    }
}

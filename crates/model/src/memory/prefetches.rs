//! What becomes of the sectors that `l2.prefetcher` brings from DRAM, within one launch.

use super::partition::PartitionSlice;
use super::request::Request;
use crate::cache::Target;
use crate::observe::access::Action;
use crate::plan::{Level, Plan};
use crate::plugin::prefetch::worth::Worth;

#[derive(Default)]
pub(super) struct Prefetches {
    /// By partition and slot, the prefetched granules that no load has read in any partition.
    unread: Vec<Vec<u32>>,
    worth: Worth,
}

impl Prefetches {
    pub fn new(partitions: &[PartitionSlice], plan: &Plan) -> Self {
        let unread = partitions.iter().map(|partition| vec![0; partition.tags.slots()]).collect();
        Self { unread, worth: Worth::new("l2", plan.maker().ledger) }
    }

    /// A slot has a new line.
    pub fn forget(&mut self, partition: usize, slot: usize) {
        self.unread[partition][slot] = 0;
    }

    /// Follows a read or a prefetch that has been served, with `fetched` granules from DRAM.
    pub fn note(
        &mut self,
        partitions: &[PartitionSlice],
        level: Level,
        request: Request,
        target: Target,
        fetched: u32,
    ) {
        let sectors = |granules: u32| u64::from(level.shape.sectors.count(granules));
        let read = if request.action == Action::Read { request.granules } else { 0 };
        let brought = if request.sender.is_prefetcher() { fetched } else { 0 };
        let mut was_unread = 0;
        for (partition, unread) in partitions.iter().zip(&mut self.unread) {
            let Some(slot) = partition.tags.find(level.tags, target) else { continue };
            was_unread |= unread[slot];
            let valid = partition.lines[slot].contents.valid;
            unread[slot] = unread[slot] & !read & !fetched | brought & valid;
        }
        self.worth.fetched.add(sectors(brought));
        self.worth.used.add(sectors(read & was_unread & !fetched));
        self.worth.missed.add(sectors(read & fetched));
    }
}

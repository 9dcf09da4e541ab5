//! Writing a line. Only its home partition ever holds it dirty.

use cachesim_trace::lanes;

use super::partition::PartialLine;
use super::slice::Slice;
use super::transaction::{Direction, L2Transaction, Stop};
use crate::cache::Finding;
use crate::config::WritePolicy;

/// Where a write went in one partition.
struct Placed {
    /// The slot that has the line from now on, if any does.
    slot: Option<usize>,
    /// When the partition served it.
    time: u64,
}

impl Slice {
    /// Updates the copy in the writer's partition. A new copy is made only of whole sectors.
    #[inline(always)]
    pub(super) fn write_copy(&mut self, now: u64, transaction: &mut L2Transaction) {
        let (near, granules) = (transaction.near(), transaction.request.granules);
        let is_whole = transaction.plan.structure.l2.shape.sectors.are_whole(granules);
        if let Some(slot) = self.place(near, is_whole, now, transaction).slot {
            self.partitions[near.partition].lines[slot].contents.valid |= granules;
        }
    }

    /// Updates the line at its home, or DRAM if it has no slot there.
    #[inline(always)]
    pub(super) fn write_at_home(&mut self, now: u64, transaction: &mut L2Transaction) {
        let (home, sectors) = (transaction.home(), transaction.plan.structure.l2.shape.sectors);
        let Placed { slot, time } = self.place(home, true, now, transaction);
        let Some(slot) = slot else { return self.write_through(time, transaction) };
        let valid = &mut self.partitions[home.partition].lines[slot].contents.valid;
        let was_whole = sectors.are_whole(*valid);
        *valid |= transaction.request.granules;
        if was_whole && !sectors.are_whole(*valid) {
            let missing = sectors.whole(*valid) & !*valid;
            self.note_partial_line(missing, time, transaction);
        }
        self.mark_written(slot, time, transaction);
    }

    /// Does to one partition's tags what the write policy says.
    #[inline(always)]
    fn place(
        &mut self,
        stop: Stop,
        may_allocate: bool,
        now: u64,
        transaction: &mut L2Transaction,
    ) -> Placed {
        let (plan, part) = (transaction.plan, transaction.request.part());
        let drops_line = plan.structure.l2_write_policy == WritePolicy::Evict;
        let allocates = plan.config.l2.absorbs_writes() && may_allocate;
        let partition = &mut self.partitions[stop.partition];
        let time = transaction.queue_at(partition, now, part.granules);
        transaction.enter(partition);
        let found = transaction.find_in(partition);
        // A write hits a sector of which any part is there.
        let sectors = plan.structure.l2.shape.sectors;
        let present = found.map(|slot| sectors.whole(partition.lines[slot].contents.valid));
        let needs_line = allocates && found.is_none();
        let is_declined = needs_line && !transaction.is_admitted_to(partition);
        let enters = needs_line && !is_declined;
        let evicts = enters && transaction.is_full_in(partition);
        let finding =
            Finding { allocates, drops_line, evicts, is_declined, ..Finding::new(part, present) };
        transaction.count(stop, finding);
        let slot = match found {
            Some(slot) if drops_line => {
                partition.remove(plan.structure.l2, slot);
                None
            }
            Some(slot) => {
                transaction.touch_in(partition, slot);
                Some(slot)
            }
            None if enters => Some(self.allocate(stop.partition, time, transaction)),
            None => None,
        };
        Placed { slot, time }
    }

    /// Makes the request's granules dirty in a slot at home, or sends them on to DRAM.
    #[inline(always)]
    pub(super) fn mark_written(&mut self, slot: usize, now: u64, transaction: &mut L2Transaction) {
        if transaction.plan.structure.l2_write_policy != WritePolicy::Back {
            return self.write_through(now, transaction);
        }
        let (plan, home) = (transaction.plan, &mut self.partitions[transaction.home().partition]);
        let line = &mut home.lines[slot];
        line.writer = transaction.request.site;
        line.contents.ready = line.contents.ready.max(plan.start);
        let (granules, share) = (transaction.request.granules, plan.config.l2.dirty_share);
        if let Some(cleaned) = home.dirty(plan.structure.l2, slot, granules, share) {
            transaction.write_back(&mut self.dram, now, &cleaned);
        }
    }

    #[inline(always)]
    fn write_through(&mut self, now: u64, transaction: &mut L2Transaction) {
        let (part, site) = (transaction.request.part(), transaction.request.site);
        transaction.transfer(&mut self.dram, now, part, site, Direction::ToDram);
    }

    /// Drops the line from the partitions that a write or an atomic did not reach.
    #[inline(always)]
    pub(super) fn drop_stale_copies(&mut self, transaction: &L2Transaction) {
        for partition in lanes(transaction.stale_partitions()) {
            let partition = &mut self.partitions[partition];
            if let Some(slot) = transaction.find_in(partition) {
                partition.remove(transaction.plan.structure.l2, slot);
            }
        }
    }

    /// Only so many lines can have partly written sectors. One more completes the oldest from DRAM,
    /// if it is still there and the same sectors are still partial, and writes it out.
    #[inline(always)]
    fn note_partial_line(&mut self, missing: u32, now: u64, transaction: &mut L2Transaction) {
        let l2 = &transaction.plan.config.l2;
        let Some(limit) = l2.partial_lines else { return };
        let home = &mut self.partitions[transaction.home().partition];
        let target = transaction.target();
        home.partial_lines.push_back(PartialLine { target, missing });
        if home.partial_lines.len() <= (limit / l2.slices).max(1) as usize {
            return;
        }
        let Some(oldest) = home.partial_lines.pop_front() else { return };
        let Some(slot) = home.tags.find(transaction.layout(), oldest.target) else {
            return;
        };
        let level = transaction.plan.structure.l2;
        if oldest.missing & !home.lines[slot].contents.valid != 0 {
            transaction.write_back(&mut self.dram, now, &home.clean(level, slot));
        }
    }
}

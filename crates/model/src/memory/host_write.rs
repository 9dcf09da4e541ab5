//! What the host's copies and fills do to an L2 that keeps its lines between launches. Their own
//! traffic belongs to no launch, and is not counted.

use std::ops::RangeInclusive;

use cachesim_trace::{HostCopy, LaunchInfo};

use super::partition::PartitionSlice;
use super::router::Router;
use super::slice::Slice;
use crate::cache::Target;
use crate::config::{L2, WritePolicy};
use crate::observe::access::Action;
use crate::plan::{Level, Plan};
use crate::plugin::policy::Reference;
use crate::random::{mix, scale};

/// A fill is done by SMs, each of which writes so many consecutive bytes.
const FILL_BYTES_PER_BLOCK: u64 = 4096;

/// A way in which the host has device memory written.
#[derive(Clone, Copy)]
pub(crate) enum HostWrite {
    /// A copy from the host's memory.
    Copy,
    /// A fill, or a copy on the device.
    Fill,
}

/// The granules of one line that are written.
#[derive(Clone, Copy)]
struct Written {
    level: Level,
    target: Target,
    granules: u32,
}

impl HostWrite {
    /// The addresses that were written since the launch before.
    pub fn before(launch: &LaunchInfo) -> impl Iterator<Item = (RangeInclusive<u64>, Self)> {
        let copies = launch.host_copies.iter().map(|copy| (copy, Self::Copy));
        let fills = launch.host_fills.iter().map(|fill| (fill, Self::Fill));
        copies.chain(fills).filter_map(|(&HostCopy { base, bytes }, write)| {
            Some((base..=base.saturating_add(bytes.checked_sub(1)?), write))
        })
    }

    /// Puts the new data in the partitions that get it, and drops the old from the others.
    pub fn apply(
        self,
        slices: &mut [Slice],
        addresses: &RangeInclusive<u64>,
        plan: &Plan,
        router: &Router,
    ) {
        let (structure, l2) = (plan.general().structure, &plan.config.l2);
        let (level, line_shift) = (structure.l2, structure.l2.shape.line_shift);
        let (base, last) = (*addresses.start(), *addresses.end());
        // Of a write larger than the cache, only the end can remain there.
        let first = base.max(last.saturating_sub(l2.size));
        if first > base {
            let lines = base >> line_shift..=first >> line_shift;
            for partition in slices.iter_mut().flat_map(|slice| &mut slice.partitions) {
                partition.drop_lines(level, &lines);
            }
        }
        let stores_stay = l2.absorbs_writes();
        level.shape.cover(first, last, |part| {
            let block = (part.line << line_shift) / FILL_BYTES_PER_BLOCK;
            let writer = scale(mix(block), plan.config.gpu.sms.into()) as u16;
            let route = router.route(&structure, part.line, writer);
            let target = Target { set: route.set as usize, line: part.line };
            let written = Written { level, target, granules: part.granules };
            for (index, partition) in (0..).zip(&mut slices[usize::from(route.slice)].partitions) {
                let (is_home, is_near) = (index == route.home, index == route.near);
                match self {
                    Self::Copy if is_home && l2.filled_by_host_copies => {
                        partition.copy(written, l2)
                    }
                    Self::Fill if is_home && stores_stay => partition.store(written, l2),
                    Self::Fill if is_near && stores_stay => _ = partition.hold(written),
                    _ => partition.drop_granules(written),
                }
            }
        });
    }
}

impl PartitionSlice {
    /// Takes in the granules as a use of their line, and gives its slot.
    fn hold(&mut self, Written { level, target, granules }: Written) -> usize {
        let write = Reference { action: Action::Write, is_from_host: true, ..Reference::default() };
        self.tags.serve(level.tags, || write);
        let found = self.tags.find(level.tags, target);
        let slot = found.inspect(|&slot| self.touch(level, slot, target));
        let slot = slot.unwrap_or_else(|| self.insert(level, target).0);
        self.lines[slot].contents.valid |= granules;
        slot
    }

    /// A fill's store, at the line's home.
    fn store(&mut self, written: Written, l2: &L2) {
        let slot = self.hold(written);
        if l2.cache.write_policy == WritePolicy::Back {
            self.dirty(written.level, slot, written.granules, l2.dirty_share);
        }
    }

    /// A copy from the host goes to DRAM too, so it dirties nothing.
    fn copy(&mut self, written: Written, l2: &L2) {
        let slot = self.hold(written);
        match self.lines[slot].dirty {
            0 if l2.host_copies_leave_first => self.copied.mark(slot),
            // Such a line keeps its place, and is still written back.
            _ if l2.host_copies_leave_first => {}
            dirty => self.set_dirty(written.level, slot, dirty & !written.granules),
        }
    }

    fn drop_granules(&mut self, Written { level, target, granules }: Written) {
        let Some(slot) = self.tags.find(level.tags, target) else { return };
        self.set_dirty(level, slot, self.lines[slot].dirty & !granules);
        self.lines[slot].contents.valid &= !granules;
        if self.lines[slot].contents.valid == 0 {
            self.remove(level, slot);
        }
    }

    fn drop_lines(&mut self, level: Level, lines: &RangeInclusive<u64>) {
        for slot in self.tags.occupied() {
            if lines.contains(&self.lines[slot].number) {
                self.remove(level, slot);
            }
        }
    }
}

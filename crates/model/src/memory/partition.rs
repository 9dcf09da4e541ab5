//! One slice of one partition: a cache of its own, and what waits there.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::Zeroable;

use super::atomics::AtomicUnit;
use super::marks::Marks;
use super::queue::Queue;
use crate::cache::{Contents, Inserted, Tags, Target};
use crate::host::zeroed::provide;
use crate::plan::Level;
use crate::plugin::field::Field;
use crate::plugin::plugged::Maker;

#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Line {
    /// Its address over the line size.
    pub(super) number: u64,
    /// A write makes it ready no sooner than its launch's start, which dates `writer`.
    pub(super) contents: Contents,
    /// The granules that DRAM lacks.
    pub(super) dirty: u32,
    /// The site that last wrote it, which may be one of an earlier launch.
    pub(super) writer: u32,
}

/// A line that was left with partly written sectors.
pub(super) struct PartialLine {
    pub target: Target,
    /// The granules that those sectors lacked.
    pub missing: u32,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct PartitionSlice {
    pub(super) queue: Queue,
    /// Its share of the way back to the SMs.
    pub(super) answers: Queue,
    /// The line and granules of the latest write.
    pub(super) latest_write: (u64, u32),
    /// By slot.
    pub lines: Vec<Line>,
    pub tags: Tags,
    /// The lines that a host copy filled, and that nothing has used since.
    pub(super) copied: Marks,
    /// The dirty lines.
    pub dirtied: Marks,
    pub(super) dirty_sectors: u64,
    /// When each miss that holds an MSHR is answered.
    pub(super) misses: VecDeque<u64>,
    /// Oldest first.
    pub(super) partial_lines: VecDeque<PartialLine>,
    pub(super) atomics: AtomicUnit,
}

impl PartitionSlice {
    /// Empties it, and gives it the config's shape.
    pub(super) fn reset(&mut self, maker: Maker, seed: u64) {
        self.tags.reset(maker, Field::L2Policy, maker.config.l2_geometry(), seed);
        provide(&mut self.lines, self.tags.slots());
        self.copied.reset(self.tags.slots());
        self.dirtied.reset(self.tags.slots());
        self.dirty_sectors = 0;
        self.partial_lines.clear();
        self.misses.clear();
    }

    /// Notes a use of the line in a slot.
    #[inline(always)]
    pub(super) fn touch(&mut self, level: Level, slot: usize, target: Target) {
        self.tags.touch(level.tags, target, slot);
        self.copied.unmark(slot);
    }

    /// Gives a line an empty slot, and gives the victim too if that was dirty.
    #[inline(always)]
    pub(super) fn insert(&mut self, level: Level, target: Target) -> (usize, Option<Line>) {
        if self.copied.count() != 0
            && self.tags.is_full(level.tags, target.set)
            && let Some(slot) = self.copied.oldest_beyond(0, slots_of(level, target.set))
        {
            self.remove(level, slot);
        }
        let Inserted { slot, evicts } = self.tags.insert(level.tags, target);
        let victim = (evicts && self.lines[slot].dirty != 0).then(|| self.clean(level, slot));
        self.lines[slot] = Line { number: target.line, ..Line::default() };
        (slot, victim)
    }

    /// Drops the line in a slot, dirty or not.
    #[inline]
    pub(super) fn remove(&mut self, level: Level, slot: usize) {
        self.set_dirty(level, slot, 0);
        self.copied.unmark(slot);
        self.tags.remove(level.tags, slot);
    }

    /// Makes a line clean and its sectors whole, and gives it as it was.
    #[inline(always)]
    pub(super) fn clean(&mut self, level: Level, slot: usize) -> Line {
        let line = self.lines[slot];
        self.set_dirty(level, slot, 0);
        self.lines[slot].contents.valid = level.shape.sectors.whole(line.contents.valid);
        line
    }

    /// Makes granules dirty. If their set then has more than its `share` of dirty lines, this cleans
    /// the one that was dirtied first, and gives it as it was.
    #[inline(always)]
    pub(super) fn dirty(
        &mut self,
        level: Level,
        slot: usize,
        granules: u32,
        share: f64,
    ) -> Option<Line> {
        let before = self.lines[slot].dirty;
        self.set_dirty(level, slot, before | granules);
        if before != 0 || share == 1.0 {
            return None;
        }
        // Where the share is no whole number of ways, some sets get one more than others.
        let set = slot >> level.tags.way_bits();
        let allowed_before = |set: usize| (share * (set * level.tags.ways) as f64) as usize;
        let allowed = allowed_before(set + 1) - allowed_before(set);
        let oldest = self.dirtied.oldest_beyond(allowed, slots_of(level, set))?;
        Some(self.clean(level, oldest))
    }

    /// The only place where a held line's dirty granules change.
    #[inline(always)]
    pub(super) fn set_dirty(&mut self, level: Level, slot: usize, granules: u32) {
        let before = std::mem::replace(&mut self.lines[slot].dirty, granules);
        self.dirty_sectors += u64::from(level.shape.sectors.count(granules));
        self.dirty_sectors -= u64::from(level.shape.sectors.count(before));
        match (before, granules) {
            (0, 1..) => self.dirtied.mark(slot),
            (1.., 0) => self.dirtied.unmark(slot),
            _ => {}
        }
    }
}

#[inline(always)]
fn slots_of(level: Level, set: usize) -> Range<usize> {
    let first = level.tags.first_slot(set);
    first..first + level.tags.ways
}

//! Marks on the lines of a cache that remember the order in which they were made.

use std::ops::Range;

use crate::host::prefetch::host_prefetch;
use crate::host::zeroed::provide;

#[derive(Default)]
pub(crate) struct Marks {
    /// By slot, what `clock` was when it was marked.
    stamps: Vec<u32>,
    /// Counts the marks made.
    clock: u32,
    /// Stamps up to this one are no marks, so that a reset need not clear them.
    expired: u32,
    count: usize,
}

impl Marks {
    /// Removes every mark, and makes room for so many slots.
    pub fn reset(&mut self, slots: usize) {
        if self.clock > u32::MAX / 2 {
            *self = Self::default();
        }
        provide(&mut self.stamps, slots);
        self.expired = self.clock;
        self.count = 0;
    }

    /// How many slots are marked.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Makes a slot's mark the newest.
    #[inline]
    pub fn mark(&mut self, slot: usize) {
        self.count += usize::from(self.stamps[slot] <= self.expired);
        self.clock = self.clock.saturating_add(1);
        self.stamps[slot] = self.clock;
    }

    #[inline(always)]
    pub fn unmark(&mut self, slot: usize) {
        if self.count != 0 {
            self.count -= usize::from(std::mem::take(&mut self.stamps[slot]) > self.expired);
        }
    }

    #[inline(always)]
    pub fn host_prefetch(&self, slot: usize) {
        host_prefetch(&self.stamps, slot);
    }

    /// The slot with the oldest mark, if more than `allowed` of `slots` are marked.
    #[inline]
    pub fn oldest_beyond(&self, allowed: usize, slots: Range<usize>) -> Option<usize> {
        let stamps = &self.stamps[slots.clone()];
        if stamps.iter().filter(|&&stamp| stamp > self.expired).count() <= allowed {
            return None;
        }
        // What is no mark wraps round, and so sorts last.
        let order = |stamp: u32| stamp.wrapping_sub(self.expired).wrapping_sub(1);
        let oldest = stamps.iter().map(|&stamp| order(stamp)).min()?;
        stamps.iter().position(|&stamp| order(stamp) == oldest).map(|way| slots.start + way)
    }
}

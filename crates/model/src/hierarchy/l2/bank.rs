//! A slice's share of one partition: its lines, and what waits there.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use bytemuck::Zeroable;

use super::queue::Queue;
use crate::hierarchy::granules::Contents;
use crate::hierarchy::tags::{Layout, Tags, provide};
use crate::{Config, lanes};

#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Line {
    /// Its address over the line size.
    pub number: u64,
    /// A write makes it ready no sooner than its launch's start.
    pub contents: Contents,
    pub dirty: u32,
    /// The site that last wrote it, which may be one of an earlier launch.
    pub writer: u32,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Bank {
    pub queue: Queue,
    /// By slot.
    pub lines: Vec<Line>,
    pub tags: Tags,
    /// When each miss that holds an MSHR is answered.
    pub misses: VecDeque<u64>,
    /// The lines that were left with partly written sectors, and their sets, oldest first.
    pub partial: VecDeque<(u64, usize)>,
}

impl Bank {
    /// Makes it cold.
    pub fn reset(&mut self, config: &Config, seed: u64) {
        self.tags.reset(config.l2_geometry(), &config.l2.cache, seed);
        provide(&mut self.lines, self.tags.slots());
        self.partial.clear();
        self.misses.clear();
    }

    /// Prefetches the slot that a line is in or is likely to go to.
    #[inline(always)]
    pub fn prefetch_line(&self, layout: Layout, set: usize, line: u64) {
        lanes::prefetch(self.lines.as_ptr().wrapping_add(self.tags.guess(layout, set, line)));
    }

    /// A host copy, which either `fills` these granules or drops them.
    pub fn overwrite(
        &mut self,
        number: u64,
        granules: u32,
        set: usize,
        fills: bool,
        layout: Layout,
    ) {
        let slot = match self.tags.find(layout, set, number) {
            Some(slot) => slot,
            None if fills => {
                let (slot, _) = self.tags.insert(layout, set, number, 0);
                self.lines[slot] = Line { number, ..Line::default() };
                slot
            }
            None => return,
        };
        let Line { contents: Contents { valid, .. }, dirty, .. } = &mut self.lines[slot];
        *dirty &= !granules;
        *valid = if fills { *valid | granules } else { *valid & !granules };
        if *valid == 0 {
            self.tags.remove(slot);
        }
    }

    /// Drops every line of a range.
    pub fn forget(&mut self, lines: &RangeInclusive<u64>) {
        for slot in self.tags.occupied() {
            if lines.contains(&self.lines[slot].number) {
                self.tags.remove(slot);
            }
        }
    }
}

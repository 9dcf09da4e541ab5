//! Which line each slot of a cache holds, in 32 bits a slot, so that sixteen are compared at once.
//!
//! A tag is the low bits of a line's number, with a 1 above them. The rest is the line's *region*.
//! Nearly every launch stays within one region, and then tags alone tell its lines apart.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, must_cast_slice, must_cast_slice_mut};

use super::prefetch::{host_prefetch, warm};
use super::replacement::Replacement;
use super::simd::{Simd, WIDTH, Words, equal_of_four};
use super::zeroed::{provide, zero};
use crate::config::Cache;
use crate::geometry::Geometry;

const TAG_BITS: u32 = 31;
const VACANT: u32 = 0;
/// No line is in this region.
const NO_REGION: u64 = u64::MAX;

/// What all tag arrays of one level have in common. It is handed to each call, so that it can be a
/// constant there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Layout {
    pub ways: usize,
    pub replacement: Replacement,
    pub simd: Simd,
}

impl Layout {
    pub fn new(geometry: Geometry, cache: &Cache) -> Self {
        let ways = geometry.ways as usize;
        Self { ways, replacement: Replacement::new(&cache.policy, ways), simd: Simd::detect() }
    }

    /// So many low bits of a slot are its way, and the rest is its set.
    #[inline(always)]
    pub fn way_bits(self) -> u32 {
        usize::BITS - (self.ways - 1).leading_zeros()
    }

    /// The slot of a set's first way.
    #[inline(always)]
    pub fn first_slot(self, set: usize) -> usize {
        set << self.way_bits()
    }
}

/// The tags in one of the host's cache lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Row(Words);

#[derive(Default)]
#[repr(C)]
pub(crate) struct TagStore {
    rows: Vec<Row>,
    /// The region of all its lines, while there is only one.
    only_region: u64,
    first_region: u64,
    /// For each slot, its line's region XORed with the first. Empty until there is a second.
    regions: Vec<u32>,
    slots: usize,
}

#[inline(always)]
fn tag(line: u64) -> u32 {
    line as u32 | 1 << TAG_BITS
}

impl TagStore {
    /// Gives it a new size. Every slot must be vacant.
    pub fn resize(&mut self, slots: usize) {
        self.slots = slots;
        self.only_region = NO_REGION;
        self.first_region = NO_REGION;
        provide(&mut self.rows, slots.div_ceil(WIDTH));
    }

    /// By slot.
    #[inline(always)]
    fn tags(&self) -> &[u32] {
        must_cast_slice(&self.rows)
    }

    #[inline(always)]
    fn tags_mut(&mut self) -> &mut [u32] {
        must_cast_slice_mut(&mut self.rows)
    }

    /// One more than the highest slot.
    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn is_vacant(&self, slot: usize) -> bool {
        self.tags()[slot] == VACANT
    }

    /// The line in a slot that is not vacant.
    pub fn line(&self, slot: usize) -> u64 {
        let region = self.first_region ^ u64::from(self.regions.get(slot).copied().unwrap_or(0));
        region << TAG_BITS | u64::from(self.tags()[slot] ^ 1 << TAG_BITS)
    }

    #[inline(always)]
    pub fn vacate(&mut self, slot: usize) {
        self.tags_mut()[slot] = VACANT;
    }

    #[inline]
    pub fn clear(&mut self, slots: Range<usize>) {
        self.tags_mut()[slots.clone()].fill(VACANT);
        zero(&mut self.regions, slots);
    }

    #[inline(always)]
    pub fn put(&mut self, slot: usize, line: u64) {
        self.tags_mut()[slot] = tag(line);
        if line >> TAG_BITS != self.only_region {
            self.note_region(slot, line >> TAG_BITS);
        }
    }

    #[cold]
    fn note_region(&mut self, slot: usize, region: u64) {
        if self.first_region == NO_REGION {
            self.first_region = region;
            self.only_region = region;
        } else {
            self.only_region = NO_REGION;
            provide(&mut self.regions, self.slots);
            self.regions[slot] = (region ^ self.first_region) as u32;
        }
    }

    /// The slot of a line, if its set has it.
    #[inline(always)]
    pub fn find(&self, layout: Layout, set: usize, line: u64) -> Option<usize> {
        if line >> TAG_BITS != self.only_region || layout.ways > 2 * WIDTH {
            return self.find_in_any_region(layout.ways, layout.simd, set, line);
        }
        self.likely_slot(layout, set, line)
    }

    /// It may miss a line that is there.
    #[inline(always)]
    pub fn find_quickly(&self, layout: Layout, set: usize, line: u64) -> Option<usize> {
        if line >> TAG_BITS != self.only_region {
            return None;
        }
        self.likely_slot(layout, set, line)
    }

    /// It takes the layout in pieces, which its callers can pass without storing them.
    #[cold]
    fn find_in_any_region(&self, ways: usize, simd: Simd, set: usize, line: u64) -> Option<usize> {
        let layout = Layout { ways, simd, replacement: Replacement::General };
        let region = line >> TAG_BITS ^ self.first_region;
        self.search(layout, set, tag(line), |slot| {
            u64::from(self.regions.get(slot).copied().unwrap_or(0)) == region
        })
    }

    /// The lowest slot of a set that holds no line.
    #[inline(always)]
    pub fn find_vacant(&self, layout: Layout, set: usize) -> Option<usize> {
        self.search(layout, set, VACANT, |_| true)
    }

    /// The first of a set's first 32 slots that has the line's tag, in whatever region.
    #[inline(always)]
    pub fn likely_slot(&self, layout: Layout, set: usize, line: u64) -> Option<usize> {
        let ways = self.matches(layout, set, 0, tag(line));
        if ways == 0 {
            return None;
        }
        Some(layout.first_slot(set) + ways.trailing_zeros() as usize)
    }

    /// A bit for each of a set's ways, and at most 32, from `way` on that has this tag.
    #[inline(always)]
    fn matches(&self, layout: Layout, set: usize, way: usize, tag: u32) -> u32 {
        let (Layout { ways, simd, .. }, first) = (layout, layout.first_slot(set) + way);
        match ways {
            4 => return equal_of_four(&must_cast_slice(&self.rows)[set], tag),
            WIDTH => return simd.equal(&self.rows[set].0, tag),
            _ => {}
        }
        let equal = |row: usize| simd.equal(&self.rows[first / WIDTH + row].0, tag);
        let both = if ways > WIDTH { equal(0) | equal(1) << WIDTH } else { equal(0) };
        both >> (first % WIDTH) & u32::MAX >> 32_usize.saturating_sub(ways)
    }

    /// The first slot of a set that has this tag and that `accepts` agrees to.
    #[inline(always)]
    fn search(
        &self,
        layout: Layout,
        set: usize,
        tag: u32,
        accepts: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        for way in (0..layout.ways).step_by(2 * WIDTH) {
            let first = layout.first_slot(set) + way;
            let mut ways = self.matches(layout, set, way, tag);
            while ways != 0 {
                let slot = first + ways.trailing_zeros() as usize;
                if accepts(slot) {
                    return Some(slot);
                }
                ways &= ways - 1;
            }
        }
        None
    }

    #[inline(always)]
    pub fn host_prefetch(&self, slot: usize) {
        host_prefetch(self.tags(), slot);
    }

    /// Warms every tag and gives true, unless that takes more than `most` of the host's lines.
    #[inline(always)]
    pub fn warm(&self, most: usize) -> bool {
        let is_small = self.slots / WIDTH <= most;
        if is_small {
            warm(self.tags(), self.slots * size_of::<u32>());
        }
        is_small
    }
}

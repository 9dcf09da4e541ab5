//! The tag array of one cache: which lines it holds, and which to give up.
//!
//! A line's place is a *slot*: its set and its way, side by side in one number. What the cache knows
//! of the line's data is kept by its owner, under that slot.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use crate::Geometry;
use crate::config::Cache;
use crate::lanes::{self, Simd, WIDTH};
use crate::policy::packed::{self, clock, lru};
use crate::policy::{self, Clock, Lru, Policy, Reference};

/// A tag is so many low bits of a line's number, with a 1 above them. The rest is the line's *region*.
const TAG_BITS: u32 = 31;
const EMPTY: u32 = 0;
/// No line is in this region.
const NO_REGION: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replacement {
    PackedLru,
    PackedClock,
    General,
}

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
        let replacement = match cache.policy.as_str() {
            Lru::NAME if ways <= lru::MAX_WAYS => Replacement::PackedLru,
            Clock::NAME if ways <= clock::MAX_WAYS => Replacement::PackedClock,
            _ => Replacement::General,
        };
        Self { ways, replacement, simd: Simd::detect() }
    }

    #[inline(always)]
    fn way_bits(self) -> u32 {
        usize::BITS - (self.ways - 1).leading_zeros()
    }

    /// The slot of a set's first way.
    #[inline(always)]
    fn first(self, set: usize) -> usize {
        set << self.way_bits()
    }
}

#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C)]
struct Set {
    state: packed::State,
    lines: u16,
    is_used: bool,
}

/// Memory comes zeroed from the system and only used sets are cleared, so a launch pays for the
/// lines that it touches and not for the size of the cache.
#[derive(Default)]
#[repr(C)]
pub(super) struct Tags {
    tags: Vec<u32>,
    /// Where slot 0 is in `tags`, so that small sets do not straddle the host's cache lines.
    skip: usize,
    sets: Vec<Set>,
    /// The region of all its lines, which is the usual case. Then tags alone tell them apart.
    only_region: u64,
    clock: Clock,
    policy: Option<Box<dyn Policy>>,
    /// For each slot, the state of a policy that is not packed.
    states: Vec<u32>,
    first_region: u64,
    /// For each slot, its line's region XORed with the first. Empty until there is a second.
    regions: Vec<u32>,
    used_sets: Vec<u32>,
    slots: usize,
    way_bits: u32,
}

#[inline(always)]
fn tag(line: u64) -> u32 {
    line as u32 | 1 << TAG_BITS
}

/// Makes room for `length` values, without clearing those that there are.
pub(super) fn provide<T: Zeroable>(values: &mut Vec<T>, length: usize) {
    if values.len() < length {
        *values = bytemuck::zeroed_vec(length);
    }
}

impl Tags {
    /// Makes it an empty cache of the given shape.
    pub fn reset(&mut self, geometry: Geometry, cache: &Cache, seed: u64) {
        for set in self.used_sets.drain(..) {
            let slots = (set as usize) << self.way_bits..(set as usize + 1) << self.way_bits;
            self.sets[set as usize] = Set::default();
            self.tags[self.skip..][slots.clone()].fill(EMPTY);
            for words in [&mut self.states, &mut self.regions] {
                words.get_mut(slots.clone()).unwrap_or_default().fill(0);
            }
        }
        let layout = Layout::new(geometry, cache);
        (self.way_bits, self.slots) = (layout.way_bits(), layout.first(geometry.sets as usize));
        (self.only_region, self.first_region) = (NO_REGION, NO_REGION);
        provide(&mut self.sets, geometry.sets as usize);
        provide(&mut self.tags, self.slots + 3 * WIDTH);
        self.skip = self.tags.as_ptr().align_offset(64).min(WIDTH);
        self.clock = Clock::new(cache.clock_randomness, seed);
        if layout.replacement == Replacement::General {
            provide(&mut self.states, self.slots);
            self.policy = Some(match cache.policy.as_str() {
                Clock::NAME => Box::new(self.clock.clone()),
                other => policy::create(other, geometry, seed),
            });
        }
    }

    /// One more than the highest slot.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// The slots that hold a line.
    pub fn occupied(&self) -> Vec<usize> {
        let slots = |&set: &u32| {
            (0..1 << self.way_bits).map(move |way| (set as usize) << self.way_bits | way)
        };
        let holds = |slot: &usize| self.tags[self.skip + slot] != EMPTY;
        self.used_sets.iter().flat_map(slots).filter(holds).collect()
    }

    /// A bit for each of 32 ways from slot `first` on that has this tag.
    #[inline(always)]
    fn matches(&self, Layout { ways, simd, .. }: Layout, first: usize, tag: u32) -> u32 {
        let halves = self.tags[self.skip + first..][..2 * WIDTH].as_chunks().0;
        let high = if ways > WIDTH { simd.equal(&halves[1], tag) } else { 0 };
        (simd.equal(&halves[0], tag) | high << WIDTH) & u32::MAX >> 32_usize.saturating_sub(ways)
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
            let first = layout.first(set) + way;
            let mut ways = self.matches(layout, first, tag);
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

    /// The slot of a line, if the cache has it.
    #[inline(always)]
    pub fn find(&self, layout: Layout, set: usize, line: u64) -> Option<usize> {
        if line >> TAG_BITS != self.only_region || layout.ways > 2 * WIDTH {
            return self.find_anywhere(layout, set, line);
        }
        let ways = self.matches(layout, layout.first(set), tag(line));
        (ways != 0).then(|| layout.first(set) + ways.trailing_zeros() as usize)
    }

    #[cold]
    fn find_anywhere(&self, layout: Layout, set: usize, line: u64) -> Option<usize> {
        let region = line >> TAG_BITS ^ self.first_region;
        self.search(layout, set, tag(line), |slot| {
            u64::from(self.regions.get(slot).copied().unwrap_or(0)) == region
        })
    }

    /// Whether a guess at a line's slot is right. It may also say no to a right one.
    #[inline(always)]
    pub fn holds(&self, slot: usize, line: u64) -> bool {
        self.tags.get(self.skip + slot) == Some(&tag(line)) && line >> TAG_BITS == self.only_region
    }

    /// Brings all of it into the host's cache, unless that takes more than `most` lines there.
    #[inline(always)]
    pub fn warm_up(&self, most: usize) {
        if self.slots / WIDTH <= most {
            lanes::warm(&self.tags[self.skip..][..self.slots], usize::MAX);
            lanes::warm(&self.sets[..self.slots >> self.way_bits], usize::MAX);
        }
    }

    /// Prefetches a set's tags and state.
    #[inline(always)]
    pub fn prefetch_set(&self, layout: Layout, set: usize) {
        lanes::prefetch(self.tags.as_ptr().wrapping_add(self.skip + layout.first(set)));
        lanes::prefetch(self.sets.as_ptr().wrapping_add(set));
    }

    /// The slot that `line` is in or is likely to go to.
    #[inline(always)]
    pub fn guess(&self, layout: Layout, set: usize, line: u64) -> usize {
        let Set { state, lines, .. } = self.sets[set];
        let ways = self.matches(layout, layout.first(set), tag(line));
        let oldest = lru::victim(state, layout.ways.min(lru::MAX_WAYS));
        let next = select_unpredictable(usize::from(lines) == layout.ways, oldest, lines.into());
        let way = select_unpredictable(ways != 0, ways.trailing_zeros() as usize, next);
        layout.first(set) + way
    }

    /// A policy that is not packed, and its states for a set.
    fn general(&mut self, layout: Layout, set: usize) -> (&mut dyn Policy, &mut [u32]) {
        let policy = self.policy.as_deref_mut().expect("a reset made it");
        (policy, &mut self.states[layout.first(set)..][..layout.ways])
    }

    /// Tells the policy of a hit.
    #[inline(always)]
    pub fn touch(&mut self, layout: Layout, slot: usize, line: u64, site: u32) {
        let set = slot >> layout.way_bits();
        let way = slot - layout.first(set);
        match layout.replacement {
            Replacement::PackedLru => lru::touch(&mut self.sets[set].state, way),
            Replacement::PackedClock => clock::hit(&mut self.sets[set].state, way),
            Replacement::General => {
                let (policy, states) = self.general(layout, set);
                policy.hit(states, way, Reference { set, line, site });
            }
        }
    }

    /// Puts a line in its set. Gives its slot, and whether another line left that.
    #[inline(always)]
    pub fn insert(&mut self, layout: Layout, set: usize, line: u64, site: u32) -> (usize, bool) {
        let (first, ways) = (layout.first(set), layout.ways);
        let is_full = usize::from(self.sets[set].lines) == ways;
        let mut way = if is_full { 0 } else { self.take_vacant(layout, set) - first };
        let state = &mut self.sets[set].state;
        match layout.replacement {
            Replacement::PackedLru if is_full => way = lru::replace(state, ways),
            Replacement::PackedLru => lru::touch(state, way),
            Replacement::PackedClock => {
                if is_full {
                    way = clock::victim(state, ways, &mut self.clock);
                }
                clock::fill(state, way);
            }
            Replacement::General => {
                let (policy, states) = self.general(layout, set);
                if is_full {
                    way = policy.victim(states, Reference { set, line, site }) % ways;
                }
                policy.fill(states, way, Reference { set, line, site });
            }
        }
        self.tags[self.skip + first + way] = tag(line);
        if line >> TAG_BITS != self.only_region {
            self.note_region(first + way, line >> TAG_BITS);
        }
        (first + way, is_full)
    }

    #[inline(always)]
    fn take_vacant(&mut self, layout: Layout, set: usize) -> usize {
        self.sets[set].lines += 1;
        if !std::mem::replace(&mut self.sets[set].is_used, true) {
            self.used_sets.push(set as u32);
        }
        self.search(layout, set, EMPTY, |_| true).expect("the set is not full")
    }

    #[cold]
    fn note_region(&mut self, slot: usize, region: u64) {
        if self.first_region == NO_REGION {
            (self.first_region, self.only_region) = (region, region);
        } else {
            self.only_region = NO_REGION;
            provide(&mut self.regions, self.slots);
            self.regions[slot] = (region ^ self.first_region) as u32;
        }
    }

    /// Empties a slot.
    pub fn remove(&mut self, slot: usize) {
        self.tags[self.skip + slot] = EMPTY;
        self.sets[slot >> self.way_bits].lines -= 1;
    }
}

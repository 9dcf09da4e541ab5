//! The tag array of one cache: which lines it holds, and which to give up.
//!
//! A line's place is a *slot*: its set and its way, side by side in one number. What the cache knows
//! of the line's data is kept by its owner, under that slot.

use std::ops::Range;

use crate::geometry::Geometry;
use crate::host::prefetch::warm;
use crate::host::replacement::Replacer;
use crate::host::tag_store::{Layout, TagStore};
use crate::host::zeroed::provide;
use crate::plugin::field::Field;
use crate::plugin::plugged::Maker;
use crate::plugin::policy::Reference;

/// Clearing so many neighbouring sets takes the host as long as clearing one by itself.
const SETS_CLEARED_AS_ONE: usize = 8;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Tags {
    store: TagStore,
    /// By set, how many of its ways hold a line.
    lines: Vec<u16>,
    policy: Replacer,
    /// Only these have to be cleared, so a launch does not pay for the size of the cache.
    used_sets: Vec<u32>,
    /// By set, whether it is among those.
    is_used: Vec<bool>,
    way_bits: u32,
}

/// A line, and the set that it belongs in.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub set: usize,
    pub line: u64,
}

/// Where a new line went.
pub(crate) struct Inserted {
    pub slot: usize,
    /// Whether another line left that slot for it.
    pub evicts: bool,
}

impl Inserted {
    /// The slot that a line has left, if one has.
    #[inline(always)]
    pub fn victim(&self) -> Option<usize> {
        self.evicts.then_some(self.slot)
    }
}

impl Tags {
    /// Makes it an empty cache of the given shape, under the policy that `field` names.
    pub fn reset(&mut self, maker: Maker, field: Field, geometry: Geometry, seed: u64) {
        self.policy.dismiss();
        self.clear();
        let layout = Layout::new(geometry, field.cache(maker.config));
        let sets = geometry.sets as usize;
        self.way_bits = layout.way_bits();
        provide(&mut self.lines, sets);
        provide(&mut self.is_used, sets);
        self.store.resize(layout.first_slot(sets));
        self.policy.reset(maker, field, geometry, seed);
    }

    /// Drops every line.
    pub fn clear(&mut self) {
        self.policy.clear_general(&self.used_sets);
        let sets = self.slots() >> self.way_bits;
        if self.used_sets.len() * SETS_CLEARED_AS_ONE > sets {
            self.clear_sets(0..sets);
            self.used_sets.clear();
        }
        while let Some(set) = self.used_sets.pop() {
            self.clear_sets(set as usize..set as usize + 1);
        }
    }

    #[inline(always)]
    fn clear_sets(&mut self, sets: Range<usize>) {
        self.store.clear(sets.start << self.way_bits..sets.end << self.way_bits);
        self.lines[sets.clone()].fill(0);
        self.is_used[sets.clone()].fill(false);
        self.policy.clear_packed(sets);
    }

    #[inline]
    fn slots_of(&self, set: u32) -> Range<usize> {
        (set as usize) << self.way_bits..(set as usize + 1) << self.way_bits
    }

    /// One more than the highest slot.
    #[inline]
    pub fn slots(&self) -> usize {
        self.store.slots()
    }

    /// The slots that hold a line.
    pub fn occupied(&self) -> Vec<usize> {
        let slots = self.used_sets.iter().flat_map(|&set| self.slots_of(set));
        slots.filter(|&slot| !self.store.is_vacant(slot)).collect()
    }

    /// The lines that it holds.
    pub fn lines(&self) -> Vec<u64> {
        self.occupied().into_iter().map(|slot| self.store.line(slot)).collect()
    }

    /// The slot of a line, if the cache has it.
    #[inline(always)]
    pub fn find(&self, layout: Layout, Target { set, line }: Target) -> Option<usize> {
        self.store.find(layout, set, line)
    }

    /// Says whose access the next calls are for. Only a policy that is not packed asks.
    #[inline(always)]
    pub fn serve(&mut self, layout: Layout, reference: impl FnOnce() -> Reference) {
        self.policy.serve(layout, reference);
    }

    /// Whether the policy lets in a line that has missed.
    #[inline(always)]
    pub fn admits(&mut self, layout: Layout, target: Target) -> bool {
        self.policy.admits(layout, target)
    }

    /// Tells the policy of a hit.
    #[inline(always)]
    pub fn touch(&mut self, layout: Layout, target: Target, slot: usize) {
        self.policy.hit(layout, target, slot - layout.first_slot(target.set));
    }

    #[inline(always)]
    pub fn is_full(&self, layout: Layout, set: usize) -> bool {
        usize::from(self.lines[set]) == layout.ways
    }

    /// Puts a line in the lowest vacant way of its set, or else in that of the policy's victim.
    #[inline(always)]
    pub fn insert(&mut self, layout: Layout, target: Target) -> Inserted {
        let evicts = self.is_full(layout, target.set);
        let slot =
            if evicts { self.replace(layout, target) } else { self.fill_vacant(layout, target) };
        Inserted { slot, evicts }
    }

    /// Puts a line in a full set, and gives its slot.
    #[inline(always)]
    pub fn replace(&mut self, layout: Layout, target: Target) -> usize {
        let slot = layout.first_slot(target.set) + self.policy.replace(layout, target);
        self.store.put(slot, target.line);
        slot
    }

    /// Puts a line in a set that is not full, and gives its slot.
    #[inline(always)]
    pub fn fill_vacant(&mut self, layout: Layout, target: Target) -> usize {
        let set = target.set;
        self.lines[set] += 1;
        if !self.is_used[set] {
            self.is_used[set] = true;
            self.used_sets.push(set as u32);
        }
        let slot = self.store.find_vacant(layout, set).expect("the set is not full");
        self.policy.fill(layout, target, slot - layout.first_slot(set));
        self.store.put(slot, target.line);
        slot
    }

    /// Puts a line in a full set, in a slot that is not `spared`, of which there must be one. A spared
    /// line that the policy chooses counts as newly filled, and the policy chooses again.
    pub fn insert_sparing(
        &mut self,
        layout: Layout,
        target: Target,
        is_spared: impl Fn(usize) -> bool,
    ) -> usize {
        let first_slot = layout.first_slot(target.set);
        let may_leave = |way: &usize| !is_spared(first_slot + way);
        let chosen = (0..layout.ways).find_map(|_| {
            let way = self.policy.victim(layout, target);
            if !may_leave(&way) {
                self.policy.renew(layout, target, way);
            }
            Some(way).filter(may_leave)
        });
        // A policy such as MRU chooses the same line for ever.
        let way = chosen.or_else(|| (0..layout.ways).find(may_leave));
        let way = way.expect("not every line is spared");
        self.policy.fill(layout, target, way);
        self.store.put(first_slot + way, target.line);
        first_slot + way
    }

    /// Empties a slot.
    #[inline(always)]
    pub fn remove(&mut self, layout: Layout, slot: usize) {
        let set = slot >> layout.way_bits();
        self.policy.drop_line(layout, set, slot - layout.first_slot(set));
        self.store.vacate(slot);
        self.lines[set] -= 1;
    }
}

/// For a cache whose sets give up lines before they are full. Its policy lists the ways by age, and
/// these keep a set's vacant ways last in that list.
impl Tags {
    #[inline(always)]
    pub fn is_empty(&self, set: usize) -> bool {
        self.lines[set] == 0
    }

    /// The slots of a set's lines, the oldest first.
    pub fn by_age(&self, layout: Layout, set: usize) -> impl Iterator<Item = usize> {
        let oldest_of =
            move |latest| layout.first_slot(set) + self.policy.oldest(layout, set, latest);
        (1..=self.lines[set].into()).rev().map(oldest_of)
    }

    /// Empties the slot of a set's oldest line, and gives it.
    #[inline(always)]
    pub fn remove_oldest(&mut self, layout: Layout, set: usize) -> usize {
        let way = self.policy.oldest(layout, set, self.lines[set].into());
        self.retire_way(layout, set, way)
    }

    /// Empties any slot.
    #[inline(always)]
    pub fn retire(&mut self, layout: Layout, slot: usize) {
        let set = slot >> layout.way_bits();
        self.retire_way(layout, set, slot - layout.first_slot(set));
    }

    #[inline(always)]
    fn retire_way(&mut self, layout: Layout, set: usize, way: usize) -> usize {
        let slot = layout.first_slot(set) + way;
        self.lines[set] -= 1;
        self.policy.retire(layout, set, way);
        self.store.vacate(slot);
        slot
    }
}

/// For the host's sake alone.
impl Tags {
    /// [`Self::find`], except that it may miss a line that is there.
    #[inline(always)]
    pub fn find_quickly(&self, layout: Layout, Target { set, line }: Target) -> Option<usize> {
        self.store.find_quickly(layout, set, line)
    }

    /// The slot that a line is likely to be in.
    #[inline(always)]
    pub fn likely_slot(&self, layout: Layout, Target { set, line }: Target) -> Option<usize> {
        self.store.likely_slot(layout, set, line)
    }

    /// The slot that a new line of a set is likely to take.
    #[inline(always)]
    pub fn likely_new_slot(&self, layout: Layout, set: usize) -> usize {
        let way = match self.is_full(layout, set) {
            true => self.policy.likely_victim(layout, set),
            false => self.lines[set].into(),
        };
        layout.first_slot(set) + way
    }

    #[inline(always)]
    pub fn host_prefetch_set(&self, layout: Layout, set: usize) {
        self.store.host_prefetch(layout.first_slot(set));
        self.policy.host_prefetch(set);
    }

    /// Brings all of it into the host's cache, unless its tags take more than `most` lines there.
    #[inline(always)]
    pub fn warm(&self, layout: Layout, most: usize) {
        if self.store.warm(most) {
            let sets = self.slots() >> layout.way_bits();
            warm(&self.lines, sets * size_of::<u16>());
            self.policy.warm(layout, sets);
        }
    }
}

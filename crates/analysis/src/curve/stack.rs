//! Exact stack distances for a fully associative, sectored LRU cache.
//!
//! Each use gives its line the next stamp, so a line's distance is the number of later stamps still
//! in use, which a tree counts in logarithmic time.
//!
//! A line that is dropped leaves a *hole* in its place, since no cache gets back what it had evicted.
//! The next line to come from below the topmost hole takes that free place, and evicts nothing there.

use std::collections::BinaryHeap;

use cachesim_model::config::Cache;
use cachesim_model::{Access, Action, Lookup};
use cachesim_trace::HostCopy;

use super::fills::{FillTable, Fills};
use super::slots::{Slot, Slots};
use super::vacancies::Vacancies;

/// The distance of a sector that no cache of up to the stack's depth would hold.
pub(crate) const NEVER: u32 = u32::MAX;
/// Stands under a stamp whose line has been used again.
const VACANT: u32 = u32::MAX;
/// Stands under the stamp of a hole.
const HOLE: u32 = u32::MAX - 1;

/// The lines of one cache in order of use. Memory is bounded by its depth: deeper lines are forgotten.
#[derive(Clone, Debug)]
pub(crate) struct Stack {
    /// The largest cache that it answers for, in lines.
    pub depth: u32,
    line_shift: u32,
    slots: Slots,
    fills: FillTable,
    slots_by_stamp: Vec<u32>,
    /// The stamps of the holes.
    holes: BinaryHeap<u32>,
    vacancies: Vacancies,
}

impl Stack {
    /// An empty stack for caches with the lines and sectors of `cache`, of up to `max_bytes`.
    pub fn new(cache: &Cache, max_bytes: u64) -> Self {
        Self {
            depth: (max_bytes / cache.line).clamp(1, 1 << 29) as u32,
            line_shift: cache.line.ilog2(),
            slots: Slots::default(),
            fills: FillTable::new(cache),
            slots_by_stamp: Vec::new(),
            holes: BinaryHeap::new(),
            vacancies: Vacancies::default(),
        }
    }

    /// Whether an access uses the cache. Stores that do not allocate are left out, since what they
    /// do to the order of lines would depend on the size.
    pub fn is_used_by(access: &Access) -> bool {
        !matches!(access.lookup, Lookup::Bypass | Lookup::Merged)
            && !access.crossed
            && (access.allocates || access.action == Action::Read)
    }

    /// Uses sectors of a line, and tells `found` of each fill's distance and how many of the sectors
    /// lie in it. They hit in a cache of more lines than that. Gives a small number that is the
    /// line's own for as long as it is remembered.
    #[inline]
    pub fn touch(&mut self, address: u64, sectors: u32, found: impl FnMut(u32, u32)) -> usize {
        let (slot, distance) = self.move_to_front(address >> self.line_shift);
        self.fills.touch(&mut self.slots[slot].fills, distance, sectors, found);
        slot as usize
    }

    /// Removes a line from caches of every size, as an atomic does from L1.
    pub fn drop_line(&mut self, address: u64) {
        if let Some(slot) = self.slots.find(address >> self.line_shift) {
            let stamp = self.slots[slot].stamp;
            self.slots_by_stamp[stamp as usize] = HOLE;
            self.holes.push(stamp);
            self.forget(slot);
        }
    }

    /// Removes every line.
    pub fn drop_all(&mut self) {
        self.renumber(0);
    }

    fn forget(&mut self, slot: u32) {
        self.fills.empty(&mut self.slots[slot].fills);
        self.slots.remove(slot);
    }

    /// Empties the lines that the host wrote to. They keep their places.
    pub fn overwrite(&mut self, copy: &HostCopy) {
        let Some(extent) = copy.bytes.checked_sub(1) else { return };
        let lines =
            copy.base >> self.line_shift..=copy.base.saturating_add(extent) >> self.line_shift;
        let written: Vec<u32> = if lines.end() - lines.start() < self.slots.len() as u64 {
            lines.filter_map(|line| self.slots.find(line)).collect()
        } else {
            self.slots.numbers().filter(|&slot| lines.contains(&self.slots[slot].line)).collect()
        };
        written.into_iter().for_each(|slot| self.fills.empty(&mut self.slots[slot].fills));
    }

    /// Gives the line's slot and its distance.
    #[inline(always)]
    fn move_to_front(&mut self, line: u64) -> (u32, u32) {
        if self.slots_by_stamp.len() == self.vacancies.room() {
            self.renumber(self.depth);
        }
        let slot = self.slots.find_or_insert(Slot { line, stamp: VACANT, fills: Fills::default() });
        let next = self.slots_by_stamp.len() as u32;
        let stamp = std::mem::replace(&mut self.slots[slot].stamp, next);
        self.slots_by_stamp.push(slot);
        if stamp == VACANT {
            if let Some(hole) = self.holes.pop() {
                self.vacate(hole);
            }
            return (slot, NEVER);
        }
        let distance = next - 1 - stamp - self.vacancies.count_from(stamp, next);
        let given_up = match self.holes.peek_mut() {
            Some(mut hole) if *hole > stamp => {
                self.slots_by_stamp[stamp as usize] = HOLE;
                std::mem::replace(&mut *hole, stamp)
            }
            _ => stamp,
        };
        self.vacate(given_up);
        (slot, if distance < self.depth { distance } else { NEVER })
    }

    #[inline]
    fn vacate(&mut self, stamp: u32) {
        self.slots_by_stamp[stamp as usize] = VACANT;
        self.vacancies.insert(stamp);
    }

    /// Closes the gaps between stamps, and forgets what lies below `depth`. It leaves room for twice
    /// as many uses as there are lines, but not for many more than `depth`, which pays for doing so.
    #[cold]
    fn renumber(&mut self, depth: u32) {
        self.slots_by_stamp.retain(|&slot| slot != VACANT);
        let excess = self.slots_by_stamp.len().saturating_sub(depth as usize);
        for stamp in 0..excess {
            let slot = self.slots_by_stamp[stamp];
            if slot != HOLE {
                self.forget(slot);
            }
        }
        self.slots_by_stamp.drain(..excess);
        self.holes.clear();
        for (stamp, &slot) in (0..).zip(&self.slots_by_stamp) {
            match slot {
                HOLE => self.holes.push(stamp),
                _ => self.slots[slot].stamp = stamp,
            }
        }
        let lines = self.slots_by_stamp.len();
        let words = (3 * lines + 512).min(self.depth as usize * 3 / 2) / 64 + 2;
        self.slots_by_stamp.reserve_exact(64 * words - lines);
        self.vacancies = Vacancies::new(words);
    }
}

#[cfg(test)]
mod tests {
    use cachesim_model::Config;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::curve::Histogram;

    /// The sectors that a cache of `capacity` lines misses, from a plain list of lines and sectors.
    /// An access with no sectors drops its line.
    fn simulate(accesses: &[(u64, u32)], fill_sectors: u32, capacity: usize) -> u64 {
        let (mut cache, mut misses) = (Vec::<(u64, u32)>::new(), 0);
        for &(line, sectors) in accesses {
            let position = cache.iter().position(|&(held, _)| held == line);
            let mut valid = position.map_or(0, |position| cache.remove(position).1);
            if sectors == 0 {
                continue;
            }
            misses += u64::from((sectors & !valid).count_ones());
            for sector in (0..4).filter(|sector| sectors >> sector & 1 != 0) {
                valid |= ((1 << fill_sectors) - 1) << (sector / fill_sectors * fill_sectors);
            }
            cache.insert(0, (line, valid));
            cache.truncate(capacity);
        }
        misses
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn one_pass_equals_direct_simulation_at_every_size(
            fill_sectors in prop::sample::select(&[1_u32, 2, 4][..]),
            depth in 1..100_u64,
            span in 1..400_u64,
            picks in prop::collection::vec((any::<u64>(), 0..16_u32), 0..1500),
        ) {
            let mut cache = Config::preset("generic", &[]).unwrap().l1.cache;
            cache.sector = Some(32 * u64::from(fill_sectors));
            let accesses: Vec<_> = picks.iter().map(|&(pick, sectors)| (pick % span, sectors)).collect();
            let (mut stack, mut histogram) = (Stack::new(&cache, depth * 128), Histogram::default());
            for &(line, sectors) in &accesses {
                match sectors {
                    0 => stack.drop_line(line * 128),
                    _ => _ = stack.touch(line * 128, sectors, |distance, count| histogram.count(distance, count)),
                }
            }
            let curve = histogram.into_curve(128);
            for lines in 1..=depth {
                prop_assert_eq!(curve.misses(lines * 128), simulate(&accesses, fill_sectors, lines as usize));
            }
            prop_assert!(stack.slots.len() as u64 <= depth + depth / 2 + 128, "memory is bounded by the depth");
        }
    }
}

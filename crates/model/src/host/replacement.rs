//! Running a cache's replacement policy: by a table or packed into a word a set where that is
//! possible, and else through its [`Driver`].

use std::ops::Range;

use super::packed::{State, clock, hopper, lru};
use super::prefetch::{host_prefetch, warm};
use super::tabled::{self, Row};
use super::tag_store::Layout;
use super::zeroed::{provide, zero};
use crate::cache::Target;
use crate::geometry::Geometry;
use crate::plugin::field::Field;
use crate::plugin::plugged::Maker;
use crate::plugin::policy::{Clock, Driver, Hopper, Lru, Reference};

/// The form in which a policy runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replacement {
    PackedLru,
    PackedHopper,
    TabledHopper,
    PackedClock,
    General,
}

impl Replacement {
    pub fn new(policy: &str, ways: usize) -> Self {
        match policy {
            Lru::NAME if ways <= lru::MAX_WAYS => Self::PackedLru,
            Hopper::NAME if ways == tabled::WAYS => Self::TabledHopper,
            Hopper::NAME if ways <= lru::MAX_WAYS => Self::PackedHopper,
            Clock::NAME if ways <= clock::MAX_WAYS => Self::PackedClock,
            _ => Self::General,
        }
    }

    /// Whether it knows the order of a set's ways by age.
    pub fn lists_ways(self) -> bool {
        matches!(self, Self::PackedLru | Self::PackedHopper | Self::TabledHopper)
    }
}

/// One cache's policy, with the states of its sets in the form that it runs in.
#[derive(Default)]
pub(crate) struct Replacer {
    /// By set, the number of its row.
    numbers: Vec<u16>,
    rows: &'static [Row],
    /// By set.
    packed: Vec<State>,
    clock: Clock,
    driver: Option<Box<Driver>>,
}

impl Replacer {
    /// Ends the policy, which is then not told of the lines that are cleared.
    pub fn dismiss(&mut self) {
        if let Some(driver) = &mut self.driver {
            driver.dismiss();
        }
    }

    /// Starts the policy that `field` names afresh. Every used set must have been cleared.
    pub fn reset(&mut self, maker: Maker, field: Field, geometry: Geometry, seed: u64) {
        let (cache, sets, ways) =
            (field.cache(maker.config), geometry.sets as usize, geometry.ways as usize);
        self.clock = Clock::new(cache.clock_randomness, seed);
        let driver = self.driver.take();
        match Replacement::new(&cache.policy, ways) {
            Replacement::TabledHopper => {
                self.rows = &tabled::ROWS;
                provide(&mut self.numbers, sets);
            }
            Replacement::General => {
                let policy = maker.make(field, geometry, seed).expect("every policy has a factory");
                self.driver.insert(driver.unwrap_or_default()).start(policy, sets, ways);
            }
            _ => provide(&mut self.packed, sets),
        }
    }

    /// Makes sets cold, under a policy that runs through its driver.
    pub fn clear_general(&mut self, sets: &[u32]) {
        if let Some(driver) = &mut self.driver {
            sets.iter().rev().for_each(|&set| driver.clear(set as usize));
        }
    }

    /// Makes sets cold, under any other.
    #[inline(always)]
    pub fn clear_packed(&mut self, sets: Range<usize>) {
        zero(&mut self.numbers, sets.clone());
        zero(&mut self.packed, sets);
    }

    #[inline(always)]
    fn driver(&mut self) -> &mut Driver {
        self.driver.as_deref_mut().expect("a general policy has one")
    }

    #[inline(always)]
    fn row(&self, set: usize) -> &'static Row {
        &self.rows[usize::from(self.numbers[set])]
    }

    #[inline(always)]
    pub fn serve(&mut self, layout: Layout, reference: impl FnOnce() -> Reference) {
        if layout.replacement == Replacement::General {
            self.driver().serving = reference();
        }
    }

    #[inline(always)]
    pub fn admits(&mut self, layout: Layout, target: Target) -> bool {
        layout.replacement != Replacement::General || self.driver().admits(target)
    }

    #[inline(always)]
    pub fn hit(&mut self, layout: Layout, target: Target, way: usize) {
        let set = target.set;
        match layout.replacement {
            Replacement::PackedLru => lru::touch(&mut self.packed[set], way),
            Replacement::PackedHopper => hopper::hit(&mut self.packed[set], way),
            Replacement::TabledHopper => self.numbers[set] = self.row(set).hit[way % tabled::WAYS],
            Replacement::PackedClock => clock::hit(&mut self.packed[set], way),
            Replacement::General => self.driver().hit(target, way),
        }
    }

    #[inline(always)]
    pub fn fill(&mut self, layout: Layout, target: Target, way: usize) {
        let set = target.set;
        match layout.replacement {
            Replacement::PackedLru => lru::touch(&mut self.packed[set], way),
            Replacement::PackedHopper => hopper::fill(&mut self.packed[set], way, layout.ways),
            Replacement::TabledHopper => self.numbers[set] = self.row(set).fill[way % tabled::WAYS],
            Replacement::PackedClock => clock::fill(&mut self.packed[set], way),
            Replacement::General => self.driver().fill(target, way),
        }
    }

    /// Has the line in a way count as newly filled.
    pub fn renew(&mut self, layout: Layout, target: Target, way: usize) {
        match layout.replacement {
            Replacement::General => self.driver().renew(target.set, way),
            _ => self.fill(layout, target, way),
        }
    }

    /// Chooses a victim in a full set.
    #[inline(always)]
    pub fn victim(&mut self, layout: Layout, target: Target) -> usize {
        match layout.replacement {
            Replacement::PackedClock => {
                clock::victim(&mut self.packed[target.set], layout.ways, &mut self.clock)
            }
            Replacement::General => self.driver().victim(target),
            _ => self.oldest(layout, target.set, layout.ways),
        }
    }

    /// Chooses a victim in a full set, and fills its way.
    #[inline(always)]
    pub fn replace(&mut self, layout: Layout, target: Target) -> usize {
        if layout.replacement == Replacement::PackedLru {
            return lru::replace(&mut self.packed[target.set], layout.ways);
        }
        let way = self.victim(layout, target);
        self.fill(layout, target, way);
        way
    }

    /// A line has left that was no victim.
    #[inline(always)]
    pub fn drop_line(&mut self, layout: Layout, set: usize, way: usize) {
        if layout.replacement == Replacement::General {
            self.driver().evict(set, way, false);
        }
    }

    /// The oldest of a set's `latest` ways, under a policy that [lists](Replacement::lists_ways) them.
    #[inline(always)]
    pub fn oldest(&self, layout: Layout, set: usize, latest: usize) -> usize {
        match layout.replacement {
            Replacement::TabledHopper => self.row(set).order[(latest - 1) % tabled::WAYS].into(),
            _ => lru::victim(self.packed[set], latest),
        }
    }

    /// Puts a way whose line has left last in such a list.
    #[inline(always)]
    pub fn retire(&mut self, layout: Layout, set: usize, way: usize) {
        match layout.replacement {
            Replacement::TabledHopper => {
                self.numbers[set] = self.row(set).retire[way % tabled::WAYS];
            }
            _ => hopper::retire(&mut self.packed[set], way, layout.ways),
        }
    }

    /// The way that a full set would give up, or any way where that is not known.
    #[inline(always)]
    pub fn likely_victim(&self, layout: Layout, set: usize) -> usize {
        if layout.replacement.lists_ways() { self.oldest(layout, set, layout.ways) } else { 0 }
    }

    #[inline(always)]
    pub fn host_prefetch(&self, set: usize) {
        host_prefetch(&self.packed, set);
    }

    /// Brings the states of the first so many sets into the host's cache.
    #[inline(always)]
    pub fn warm(&self, layout: Layout, sets: usize) {
        match layout.replacement {
            Replacement::TabledHopper => warm(&self.numbers, sets * size_of::<u16>()),
            _ => warm(&self.packed, sets * size_of::<State>()),
        }
    }
}

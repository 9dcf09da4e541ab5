//! How often each reuse distance occurred.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use hashbrown::HashMap;

/// Accesses by reuse distance: the number of other lines of the same set used since the last use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    finite: BTreeMap<u32, u64>,
    infinite: u64,
}

impl Histogram {
    /// Each bin that is not empty, nearest first. `None`, which comes last, is infinitely far.
    pub fn bins(&self) -> impl Iterator<Item = (Option<u32>, u64)> {
        let finite = self.finite.iter().map(|(&distance, &count)| (Some(distance), count));
        finite.chain((self.infinite > 0).then_some((None, self.infinite)))
    }

    /// Accesses to a line that had not arrived before.
    pub fn infinite(&self) -> u64 {
        self.infinite
    }
}

impl AddAssign<&Self> for Histogram {
    fn add_assign(&mut self, other: &Self) {
        for (&distance, &count) in &other.finite {
            *self.finite.entry(distance).or_default() += count;
        }
        self.infinite += other.infinite;
    }
}

/// A histogram that is quick to add to.
#[derive(Clone, Default)]
pub(crate) struct Recorder {
    near: Vec<u64>,
    far: HashMap<u32, u64>,
    infinite: u64,
}

impl Recorder {
    /// Distances below this have a place in an array.
    const NEAR: usize = 2048;

    #[inline]
    pub fn record(&mut self, distance: Option<u32>) {
        match distance {
            Some(distance) => self.add(distance, 1),
            None => self.infinite += 1,
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.infinite += other.infinite;
        other.finite().for_each(|(distance, count)| self.add(distance, count));
    }

    pub fn finish(self) -> Histogram {
        Histogram { infinite: self.infinite, finite: self.finite().collect() }
    }

    #[inline(always)]
    fn add(&mut self, distance: u32, count: u64) {
        match self.near.get_mut(distance as usize) {
            Some(bin) => *bin += count,
            None => self.add_past_array(distance, count),
        }
    }

    #[inline(never)]
    fn add_past_array(&mut self, distance: u32, count: u64) {
        if (distance as usize) < Self::NEAR {
            self.near.resize(distance as usize, 0);
            self.near.push(count);
        } else {
            *self.far.entry(distance).or_default() += count;
        }
    }

    fn finite(self) -> impl Iterator<Item = (u32, u64)> {
        (0..).zip(self.near).filter(|&(_, count)| count > 0).chain(self.far)
    }
}

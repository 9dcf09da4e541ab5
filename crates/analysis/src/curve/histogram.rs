//! Counting sectors by their stack distance.

use hashbrown::HashMap;

use super::{Curve, NEVER};

/// Distances below this are counted in an array while a launch runs, which is quicker.
const NEAR: u32 = 4096;

/// Its memory follows the distances that occur, however far they are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram {
    near: Vec<u64>,
    counts: HashMap<u32, u64>,
    sectors: u64,
}

impl Histogram {
    /// Of so many sectors, some hit at each distance.
    pub fn of_hits(sectors: u64, hits: impl Iterator<Item = (u32, u64)>) -> Self {
        Self { near: Vec::new(), counts: hits.filter(|&(_, count)| count > 0).collect(), sectors }
    }

    pub fn sectors(&self) -> u64 {
        self.sectors
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.near[..]) + self.counts.allocation_size()
    }

    #[inline]
    pub fn count(&mut self, distance: u32, sectors: u32) {
        let sectors = u64::from(sectors);
        self.sectors += sectors;
        if distance < NEAR {
            if self.near.len() <= distance as usize {
                self.near.resize(distance as usize + 1, 0);
            }
            self.near[distance as usize] += sectors;
        } else if distance != NEVER {
            *self.counts.entry(distance).or_default() += sectors;
        }
    }

    /// Each distance with its count, in no order and perhaps twice.
    fn bins(&self) -> impl Iterator<Item = (u32, u64)> {
        let near = (0..).zip(self.near.iter().copied()).filter(|&(_, count)| count > 0);
        near.chain(self.counts.iter().map(|(&distance, &count)| (distance, count)))
    }

    pub fn add(&mut self, other: &Self) {
        self.sectors += other.sectors;
        for (distance, count) in other.bins() {
            *self.counts.entry(distance).or_default() += count;
        }
    }

    /// Gives up the array, which is mostly zeros.
    pub fn compact(&mut self) {
        let near = Self { near: std::mem::take(&mut self.near), ..Self::default() };
        self.add(&near);
    }

    pub fn into_curve(mut self, line: u64) -> Curve {
        self.compact();
        let mut bins: Vec<_> = self.bins().collect();
        bins.sort_unstable();
        let mut misses = self.sectors;
        let step = |(distance, count): (u32, u64)| {
            misses -= count;
            ((u64::from(distance) + 1) * line, misses)
        };
        Curve { line, sectors: self.sectors, steps: bins.into_iter().map(step).collect() }
    }
}

//! Choosing a set or a slice, of any number of them.

use strength_reduce::StrengthReducedU64;

use crate::config::Indexing;
use crate::random::{mix, scale, spread};

/// Maps numbers onto sets or slices.
#[derive(Clone, Copy, Debug)]
pub struct Indexer {
    indexing: Indexing,
    count: StrengthReducedU64,
    /// Keeps the hashes of different levels apart.
    salt: u64,
}

impl Indexer {
    /// An indexer onto `0..count`.
    pub fn new(indexing: Indexing, count: u32, salt: u64) -> Self {
        Self { indexing, count: StrengthReducedU64::new(count.into()), salt: mix(salt) }
    }

    /// The index of `number`, and its rank among the numbers that share that index.
    #[inline(always)]
    pub fn split(&self, number: u64) -> (usize, u64) {
        let count = self.count.get();
        let (quotient, remainder) = StrengthReducedU64::div_rem(number, self.count);
        let index = match self.indexing {
            Indexing::Hashed => {
                let rotated = remainder + scale(spread(quotient ^ self.salt), count);
                rotated.min(rotated.wrapping_sub(count))
            }
            Indexing::Modulo => remainder,
            Indexing::Xor if count.is_power_of_two() => remainder ^ (quotient & (count - 1)),
            Indexing::Xor => {
                let bits = count.next_power_of_two().ilog2();
                (number ^ (number >> bits & ((1 << bits) - 1))) % self.count
            }
            Indexing::Fermi => {
                let high = (number >> 6 & 7) | (number >> 7 & 8) | (number >> 8 & 16);
                (number ^ high) % self.count
            }
        };
        (index as usize, quotient)
    }
}

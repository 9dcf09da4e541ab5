//! Counting the vacant stamps that follow a stamp.

/// Each count stands for so many below it.
const FAN_BITS: u32 = 4;
const FAN: usize = 1 << FAN_BITS;

/// A set of stamps. Counting is quickest for late ones, as most reuse is.
#[derive(Clone, Debug, Default)]
pub(super) struct Vacancies {
    bits: Vec<u64>,
    /// The first level counts the bits of each word, and each later one sums `FAN` of the one before.
    levels: Vec<Vec<u32>>,
}

impl Vacancies {
    /// An empty set, with room for 64 stamps in each word.
    pub fn new(words: usize) -> Self {
        let above = |&counts: &usize| (counts > FAN).then(|| counts.div_ceil(FAN));
        let levels = std::iter::successors(Some(words), above).map(|counts| vec![0; counts]);
        Self { bits: vec![0; words], levels: levels.collect() }
    }

    /// How many stamps it has room for.
    #[inline]
    pub fn room(&self) -> usize {
        64 * self.bits.len()
    }

    #[inline]
    pub fn insert(&mut self, stamp: u32) {
        let mut index = stamp as usize / 64;
        self.bits[index] |= 1 << (stamp % 64);
        for level in &mut self.levels {
            level[index] += 1;
            index >>= FAN_BITS;
        }
    }

    /// How many lie from `stamp` on. None is after `last`.
    #[inline]
    pub fn count_from(&self, stamp: u32, last: u32) -> u32 {
        let (mut index, mut end) = (stamp as usize / 64, last as usize / 64);
        let mut count = (self.bits[index] >> (stamp % 64)).count_ones();
        for level in &self.levels {
            if index == end {
                break;
            }
            count += level[index + 1..=end.min(index | (FAN - 1))].iter().sum::<u32>();
            (index, end) = (index >> FAN_BITS, end >> FAN_BITS);
        }
        count
    }
}

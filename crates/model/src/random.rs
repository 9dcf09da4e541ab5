//! Hashing and seeded random numbers (SplitMix64), written out so that results never change with a
//! library's version.

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
pub(crate) fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// A well-mixed value for what differs from run to run of the hardware. That of seed 1 is 0.
pub(crate) fn variation(seed: u64) -> u64 {
    mix(seed.wrapping_sub(1))
}

/// A cheaper hash, of which only the high bits are well mixed.
#[inline(always)]
pub(crate) const fn spread(value: u64) -> u64 {
    let value = value.wrapping_mul(GOLDEN_RATIO);
    (value ^ value >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

/// Maps a well-mixed value evenly onto `0..limit`.
#[inline(always)]
pub(crate) fn scale(mixed: u64, limit: u64) -> u64 {
    ((u128::from(mixed) * u128::from(limit)) >> 64) as u64
}

/// A stream of random numbers.
#[derive(Clone, Debug, Default)]
pub struct Random(u64);

impl Random {
    /// The stream of a seed.
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// The next number, in `0..limit`.
    #[inline(always)]
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_RATIO);
        scale(mix(self.0), limit)
    }
}

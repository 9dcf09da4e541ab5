//! Whether a load overlaps a recent one of its warp at another start, as a stencil's do.

use std::ops::Range;

/// How many of a warp's loads are remembered.
const LOADS: usize = 32;

/// A ring. Starts are kept in halves, so that the compiler compares many of the low ones at once.
#[derive(Default)]
pub(super) struct RecentLoads {
    low_starts: [u32; LOADS],
    high_starts: [u32; LOADS],
    /// In bytes; 0 where there is no load.
    lengths: [i32; LOADS],
    next: usize,
}

impl RecentLoads {
    pub fn clear(&mut self) {
        self.lengths = [0; LOADS];
    }

    /// Adds the first bytes of a load, and gives whether it is shifted.
    #[inline]
    pub fn is_shifted(&mut self, own: &Range<u64>) -> bool {
        let (low, length) = (own.start as u32, (own.end - own.start) as i32);
        let overlaps = |distance: i64, other_length: i32| {
            (other_length != 0)
                & (distance != 0)
                & (distance < length.into())
                & (distance > (-other_length).into())
        };
        let may_overlap = |load: usize| {
            overlaps((self.low_starts[load].wrapping_sub(low) as i32).into(), self.lengths[load])
        };
        let does_overlap = |load: usize| {
            let start = u64::from(self.high_starts[load]) << 32 | u64::from(self.low_starts[load]);
            overlaps(start.wrapping_sub(own.start) as i64, self.lengths[load])
        };
        let is_shifted = (0..LOADS).fold(false, |any, load| any | may_overlap(load))
            && (0..LOADS).any(does_overlap);
        self.next = (self.next + 1) % LOADS;
        self.low_starts[self.next] = low;
        self.high_starts[self.next] = (own.start >> 32) as u32;
        self.lengths[self.next] = length;
        is_shifted
    }
}

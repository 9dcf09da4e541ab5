//! What a cache knows of one line's data.

use bytemuck::Zeroable;

/// The granules that a cache has of one line. Times are cycles in L2, and the port's tickets in L1.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub(crate) struct Contents {
    /// When the last of `arriving` is there.
    pub ready: u64,
    /// What is there or on its way.
    pub valid: u32,
    /// What was on its way when the line last missed.
    pub arriving: u32,
}

impl Contents {
    /// Which of `granules` are still on their way at `now`.
    #[inline(always)]
    pub fn in_flight(&self, granules: u32, now: u64) -> u32 {
        std::hint::select_unpredictable(self.ready > now, self.arriving & granules, 0)
    }

    /// If it has all of `granules`, a time by which they are there.
    #[inline(always)]
    pub fn hit(&self, granules: u32) -> Option<u64> {
        let ready = std::hint::select_unpredictable(self.arriving & granules != 0, self.ready, 0);
        (granules & !self.valid == 0).then_some(ready)
    }

    /// Notes that `granules` have been asked for, and are there at `ready`. What was asked for
    /// before may have arrived.
    #[inline(always)]
    pub fn expect(&mut self, granules: u32, has_arrived: bool, ready: u64) {
        self.arriving = std::hint::select_unpredictable(has_arrived, 0, self.arriving) | granules;
        self.valid |= granules;
        self.ready = ready;
    }
}

//! The parts of a line as a bit mask. A granule is a 32nd of the longest line of either level: one
//! word of a 128-byte line. That is fine enough to tell a partly written sector from a whole one.

use bytemuck::Zeroable;

use crate::SECTOR_BYTES;

/// The granules that a cache has of one line. Times are cycles in L2, and the port's tickets in L1.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub(super) struct Contents {
    /// When the last of `arriving` is there.
    pub ready: u64,
    /// What is there or on its way.
    pub valid: u32,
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

    /// Notes that `granules` have been asked for, and are there at `ready`.
    #[inline(always)]
    pub fn expect(&mut self, granules: u32, now: u64, ready: u64) {
        self.arriving = self.in_flight(u32::MAX, now) | granules;
        self.valid |= granules;
        self.ready = ready;
    }
}

/// Granules taken in aligned groups, such as sectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Groups {
    /// The top bit of each group.
    tops: u32,
    width: u32,
}

impl Groups {
    #[inline(always)]
    fn new(width: u32) -> Self {
        let lowest = u64::from(u32::MAX) / ((1 << width) - 1);
        Self { tops: (lowest << (width - 1)) as u32, width }
    }

    /// The top bit of each group that `mask` touches.
    #[inline(always)]
    fn touched(self, mask: u32) -> u32 {
        (((mask & !self.tops) + !self.tops) | mask) & self.tops
    }

    /// How many groups `mask` touches.
    #[inline(always)]
    pub fn count(self, mask: u32) -> u32 {
        self.touched(mask).count_ones()
    }

    /// All of each group that `mask` touches.
    #[inline(always)]
    pub fn whole(self, mask: u32) -> u32 {
        let tops = self.touched(mask);
        tops | (tops - (tops >> (self.width - 1)))
    }

    /// One bit for each group that `mask` touches.
    pub fn compact(self, mask: u32) -> u32 {
        let (mut tops, mut bits) = (self.touched(mask), 0);
        while tops != 0 {
            bits |= 1 << (tops.trailing_zeros() / self.width);
            tops &= tops - 1;
        }
        bits
    }
}

/// How one level's lines divide into granules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LineShape {
    pub line_shift: u32,
    pub granule_shift: u32,
    /// The 32-byte sectors that are counted.
    pub sectors: Groups,
    /// The units that a miss fetches.
    pub fills: Groups,
}

impl LineShape {
    /// The sizes are in bytes. `fill` is what a miss fetches.
    #[inline(always)]
    pub fn new(line: u64, fill: u64, granule: u64) -> Self {
        Self {
            line_shift: line.ilog2(),
            granule_shift: granule.ilog2(),
            sectors: Groups::new((SECTOR_BYTES / granule) as u32),
            fills: Groups::new((fill / granule) as u32),
        }
    }

    /// Which granule of its line an address is in.
    #[inline(always)]
    pub fn granule(self, address: u64) -> u32 {
        (address as u32 & ((1 << self.line_shift) - 1)) >> self.granule_shift
    }

    /// The granules from byte `first` to byte `last` of one line.
    #[inline(always)]
    pub fn between(self, first: u64, last: u64) -> u32 {
        ((2_u64 << self.granule(last)) - (1 << self.granule(first))) as u32
    }

    /// Each line with bytes from `first` to `last`, and their granules.
    #[inline(always)]
    pub fn cover(self, first: u64, last: u64, mut visit: impl FnMut(u64, u32)) {
        let mut start = first;
        loop {
            let end = last.min(start | ((1 << self.line_shift) - 1));
            visit(start >> self.line_shift, self.between(start, end));
            if end == last {
                return;
            }
            start = end + 1;
        }
    }

    /// The same granules as lines of another level.
    #[inline(always)]
    pub fn convert(self, line: u64, mask: u32, other: Self, mut visit: impl FnMut(u64, u32)) {
        if self.line_shift == other.line_shift {
            return visit(line, mask);
        }
        let address = line << self.line_shift;
        let offset = (address & ((1 << other.line_shift) - 1)) >> self.granule_shift;
        let width = 1 << (other.line_shift - self.granule_shift);
        let (mut line, mut rest) = (address >> other.line_shift, u64::from(mask) << offset);
        while rest != 0 {
            let part = rest & ((1 << width) - 1);
            if part != 0 {
                visit(line, part as u32);
            }
            (line, rest) = (line + 1, rest >> width);
        }
    }
}

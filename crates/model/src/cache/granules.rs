//! The parts of a line as a bit mask. A granule is a 32nd of the longest line of either level: one
//! word of a 128-byte line. That is fine enough to tell a partly written sector from a whole one.

use cachesim_trace::SECTOR_BYTES;

/// Some granules of one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(crate) struct LinePart {
    /// The line's address over the line size.
    pub line: u64,
    pub granules: u32,
}

/// Granules taken in aligned groups, such as sectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Groups {
    /// The top bit of each group.
    tops: u32,
    /// Granules in a group.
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

    /// Whether `mask` has all of each group that it touches.
    #[inline(always)]
    pub fn are_whole(self, mask: u32) -> bool {
        self.whole(mask) == mask
    }

    /// One bit for each group that `mask` touches.
    #[inline(always)]
    pub fn compact(self, mask: u32) -> u32 {
        let (mut tops, mut bits) = (self.touched(mask), 0);
        while tops != 0 {
            bits |= 1 << (tops.trailing_zeros() >> self.width.trailing_zeros());
            tops &= tops - 1;
        }
        bits
    }
}

/// How one level's lines divide into granules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LineShape {
    /// The base-2 logarithm of a line's bytes.
    pub line_shift: u32,
    /// The base-2 logarithm of a granule's bytes.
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

    /// Visits the part of each line that the bytes from `first` to `last` cover.
    #[inline(always)]
    pub fn cover(self, first: u64, last: u64, mut visit: impl FnMut(LinePart)) {
        let mut start = first;
        loop {
            let end = last.min(start | ((1 << self.line_shift) - 1));
            visit(LinePart { line: start >> self.line_shift, granules: self.between(start, end) });
            if end == last {
                return;
            }
            start = end + 1;
        }
    }

    /// Visits the parts of another level's lines that a part of one of this level's makes up.
    #[inline(always)]
    pub fn convert(self, part: LinePart, other: Self, mut visit: impl FnMut(LinePart)) {
        if self.line_shift == other.line_shift {
            return visit(part);
        }
        let address = part.line << self.line_shift;
        let offset = (address & ((1 << other.line_shift) - 1)) >> self.granule_shift;
        let width = 1 << (other.line_shift - self.granule_shift);
        let mut line = address >> other.line_shift;
        let mut rest = u64::from(part.granules) << offset;
        while rest != 0 {
            let granules = (rest & ((1 << width) - 1)) as u32;
            if granules != 0 {
                visit(LinePart { line, granules });
            }
            line += 1;
            rest >>= width;
        }
    }

    /// What a miss on the `absent` granules fetches: the sectors of its fill units that are not
    /// wholly `valid`.
    #[inline(always)]
    pub fn to_fetch(self, absent: u32, valid: u32) -> u32 {
        if self.fills == self.sectors {
            return self.sectors.whole(absent);
        }
        self.sectors.whole(self.fills.whole(absent) & !valid)
    }
}

//! How an instruction's lanes lie, wherever its first one is. A kernel's millions of requests are
//! mostly a few such patterns, so what follows from each is worked out once.

use cachesim_trace::Instruction;

/// A pattern has at most so many spans.
const MAX_SPANS: usize = 4;

/// No request has the default, whose mask is empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pattern([u64; 5]);

impl Pattern {
    /// `None` for lanes that are irregular or far apart. Requests have equal patterns only if they are
    /// of one `class`, and a whole number of units apart. `unit_bytes` is a power of two.
    #[inline(always)]
    pub fn new(instruction: &Instruction, class: u16, unit_bytes: u64) -> Option<Self> {
        let starts = instruction.span_starts();
        let (&first, later) = starts.split_first().filter(|_| starts.len() <= MAX_SPANS)?;
        let narrow = |distance: u64| Some(u64::from(i32::try_from(distance as i64).ok()? as u32));
        let distance =
            |span: usize| later.get(span).map_or(Some(0), |it| narrow(it.wrapping_sub(first)));
        let place = u64::from(class) << 16 | first & (unit_bytes - 1);
        let words = [
            instruction.mask,
            instruction.span_lanes(),
            narrow(instruction.stride() as u64)? << 32 | place,
            distance(0)? << 32 | distance(1)?,
            distance(2)?,
        ];
        // Higher up, a lane could wrap round.
        (first >> 62 == 0).then_some(Self(words))
    }

    /// Only the high bits are well mixed.
    #[inline(always)]
    pub fn hash(&self) -> u64 {
        let [mask, span_lanes, stride_and_place, near, far] = self.0;
        let lanes = (mask ^ span_lanes << 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let folded = lanes ^ stride_and_place ^ near.rotate_left(11) ^ far.rotate_left(22);
        folded.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

impl PartialEq for Pattern {
    /// Word by word, since a pattern that was just made is still in registers.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let (own, other) = (self.0, other.0);
        own[2] == other[2]
            && own[0] == other[0]
            && own[3] == other[3]
            && own[1] == other[1]
            && own[4] == other[4]
    }
}

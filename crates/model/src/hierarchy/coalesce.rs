//! Turning a warp instruction's addresses into the lines that it touches.

use std::ops::RangeInclusive;

use cachesim_trace::Instruction;

use super::granules::LineShape;

/// The granules of one line that an instruction touches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Touch {
    pub line: u64,
    pub granules: u32,
    /// What L1 has claimed for it.
    pub slot: u32,
}

impl Touch {
    #[inline(always)]
    pub fn new(line: u64, granules: u32) -> Self {
        Self { line, granules, slot: 0 }
    }
}

/// An instruction's lines, as they wait with its warp. Most need no list, which keeps the thousands
/// of resident warps small.
#[derive(Clone, Copy, Debug)]
pub(super) enum Lines {
    /// These granules of one line.
    One { line: u64, granules: u32 },
    /// Those of neighbouring lanes a whole number of granules apart. No lane straddles a line.
    Rising { first: u64, stride: u32, lanes: u8, bytes: u8 },
    /// A part of the warp's list.
    Listed { first: u32, count: u32 },
}

impl Lines {
    pub const NONE: Self = Self::Listed { first: 0, count: 0 };

    /// Replaces `out` by each line once, in the order of its first lane.
    #[inline(always)]
    pub fn expand(self, list: &[Touch], shape: LineShape, out: &mut Vec<Touch>) {
        out.clear();
        match self {
            Self::One { line, granules } => out.push(Touch::new(line, granules)),
            Self::Listed { first, count } => {
                // Field by field, as they were written: a call to copy them costs more than most lists.
                let listed = list[first as usize..][..count as usize].iter();
                out.extend(listed.map(|touch| Touch::new(touch.line, touch.granules)));
            }
            Self::Rising { first, stride, lanes, bytes } => {
                let (stride, lanes) = (u64::from(stride), u64::from(lanes));
                let lowest = shape.between(0, u64::from(bytes) - 1);
                if stride >> shape.line_shift == 0 {
                    return expand_close(
                        first..=first + (lanes - 1) * stride,
                        stride,
                        lowest,
                        shape,
                        out,
                    );
                }
                out.extend((0..lanes as usize).map(
                    #[inline(always)]
                    |lane| {
                        let address = first + lane as u64 * stride;
                        Touch::new(address >> shape.line_shift, lowest << shape.granule(address))
                    },
                ));
            }
        }
    }
}

/// Lanes that are less than a line apart make the same pattern in every line, only shifted. `lowest`
/// is the granules of a lane at the start of a line.
#[inline(always)]
fn expand_close(
    addresses: RangeInclusive<u64>,
    stride: u64,
    lowest: u32,
    shape: LineShape,
    out: &mut Vec<Touch>,
) {
    let ((first, last), whole) = (addresses.into_inner(), shape.between(0, u64::MAX));
    let step = (stride >> shape.granule_shift) as u32;
    let pattern =
        (0..5).fold(1_u32, |pattern, doubling| pattern | pattern.unbounded_shl(step << doubling));
    let mut starts = pattern << shape.granule(first) & whole;
    for line in first >> shape.line_shift..last >> shape.line_shift {
        out.push(Touch::new(line, starts * lowest));
        starts = pattern << (starts.ilog2() + step - whole.count_ones()) & whole;
    }
    out.push(Touch::new(last >> shape.line_shift, (starts & shape.between(0, last)) * lowest));
}

pub(super) struct Coalescer {
    /// By a hash of the line, where in the list it went. Entries are checked, so never cleared.
    positions: [u16; 1 << BUCKET_BITS],
}

const BUCKET_BITS: u32 = 10;

impl Default for Coalescer {
    fn default() -> Self {
        Self { positions: [0; _] }
    }
}

#[inline(always)]
fn bucket(line: u64) -> usize {
    ((line as u32).wrapping_mul(0x9e37_79b1) >> (32 - BUCKET_BITS)) as usize
}

#[inline(always)]
fn is_one_run(lanes: u64) -> bool {
    lanes & lanes.wrapping_add(lanes & lanes.wrapping_neg()) == 0
}

impl Coalescer {
    /// The lines of an instruction that has addresses. Those that need a list are appended to `list`.
    #[inline(always)]
    pub fn coalesce(
        &mut self,
        instruction: &Instruction,
        bytes: u32,
        shape: LineShape,
        list: &mut Vec<Touch>,
    ) -> Lines {
        let (stride, bytes) = (instruction.stride() as u64, u64::from(bytes));
        if let [first] = *instruction.span_starts()
            && (stride == 0 || is_one_run(instruction.mask))
            && first >> 56 | stride >> 32 == 0
        {
            let lanes = instruction.mask.count_ones();
            let last = first + stride * u64::from(lanes - 1) + (bytes - 1);
            if stride <= bytes && (first ^ last) >> shape.line_shift == 0 {
                let granules = shape.between(first, last);
                return Lines::One { line: first >> shape.line_shift, granules };
            }
            let is_aligned = (bytes | first | stride) & (bytes - 1) == 0
                && stride.trailing_zeros() >= shape.granule_shift;
            if stride > bytes && bytes <= crate::SECTOR_BYTES && is_aligned {
                let (stride, lanes, bytes) = (stride as u32, lanes as u8, bytes as u8);
                return Lines::Rising { first, stride, lanes, bytes };
            }
        }
        let start = list.len();
        self.list(instruction, bytes, shape, list);
        Lines::Listed { first: start as u32, count: (list.len() - start) as u32 }
    }

    #[inline(always)]
    fn list(
        &mut self,
        instruction: &Instruction,
        bytes: u64,
        shape: LineShape,
        list: &mut Vec<Touch>,
    ) {
        let (start, extent) = (list.len(), bytes - 1);
        let starts = instruction.span_starts();
        if starts.len() == instruction.mask.count_ones() as usize {
            for &address in starts {
                self.add_range(address, extent, shape, start, list);
            }
            return;
        }
        let stride = instruction.stride() as u64;
        for span in instruction.spans() {
            let mut lanes = span.lanes >> span.lanes.trailing_zeros();
            let mut extent = extent;
            if stride == 0 || (stride <= bytes && is_one_run(lanes)) {
                (extent, lanes) = (stride * u64::from(lanes.ilog2()) + extent, 1);
            }
            while lanes != 0 {
                let offset = stride.wrapping_mul(lanes.trailing_zeros().into());
                self.add_range(span.first.wrapping_add(offset), extent, shape, start, list);
                lanes &= lanes - 1;
            }
        }
    }

    #[inline(always)]
    fn add_range(
        &mut self,
        first: u64,
        extent: u64,
        shape: LineShape,
        start: usize,
        list: &mut Vec<Touch>,
    ) {
        shape.cover(
            first,
            first.saturating_add(extent),
            #[inline(always)]
            |line, granules| {
                let (own, position) = (&mut list[start..], &mut self.positions[bucket(line)]);
                // The entry is that of the first line in its bucket.
                let is_seen = own
                    .get(usize::from(*position))
                    .is_some_and(|touch| bucket(touch.line) == bucket(line));
                if is_seen {
                    if let Some(touch) =
                        own[usize::from(*position)..].iter_mut().find(|touch| touch.line == line)
                    {
                        touch.granules |= granules;
                        return;
                    }
                } else {
                    *position = own.len() as u16;
                }
                list.push(Touch::new(line, granules));
            },
        );
    }
}

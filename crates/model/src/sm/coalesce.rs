//! Turning a warp instruction's addresses into the lines that it touches: each line once, in the order
//! of its first lane, with the granules of all its lanes.

use cachesim_trace::{Instruction, MAX_ACCESS_BYTES, MAX_WARP_SIZE, SECTOR_BYTES};

use super::size::{Size, measure};
use crate::cache::{LinePart, LineShape};
use crate::host::lines::{LineIndex, Lines, PatternLines, is_one_run, within_a_line};
use crate::host::pattern::Pattern;
use crate::plan::Specialised;

/// The most lines of one instruction. None is shorter than a sector.
const MAX_LINES: usize =
    MAX_WARP_SIZE as usize * (MAX_ACCESS_BYTES as usize / SECTOR_BYTES as usize + 1);

pub(super) struct Coalescer {
    pub patterns: PatternLines<Size>,
    index: LineIndex,
    parts: Box<[LinePart; MAX_LINES]>,
}

impl Default for Coalescer {
    fn default() -> Self {
        let parts = Box::new([LinePart::default(); _]);
        Self { patterns: PatternLines::default(), index: LineIndex::default(), parts }
    }
}

/// The list of one instruction, while it is being made.
struct Listing<'a> {
    parts: &'a mut [LinePart; MAX_LINES],
    count: usize,
    index: &'a mut LineIndex,
    shape: LineShape,
}

impl Coalescer {
    /// The lines of an instruction that has addresses. Those that need a list are appended to `list`.
    #[inline(always)]
    pub fn coalesce(
        &mut self,
        instruction: &Instruction,
        bytes: u32,
        plan: &Specialised,
        list: &mut Vec<LinePart>,
    ) -> (Lines, Size) {
        let shape = plan.structure.l1.shape;
        if let Some(part) = within_a_line(instruction, bytes.into(), shape) {
            return (Lines::One(part), measure(&[part], plan));
        }
        let pattern = Pattern::new(instruction, bytes as u16, 1 << shape.line_shift);
        if let Some(pattern) = &pattern
            && let line = instruction.span_starts()[0] >> shape.line_shift
            && let Some(known) = self.patterns.find(pattern, line)
        {
            return known;
        }
        self.index.begin_list();
        let mut listing =
            Listing { parts: &mut self.parts, count: 0, index: &mut self.index, shape };
        listing.add_lanes(instruction, bytes.into());
        let parts = &listing.parts[..listing.count];
        let (first, size) = (list.len() as u32, measure(parts, plan));
        if let Some(pattern) = pattern {
            self.patterns.learn(pattern, parts, size);
        }
        list.extend_from_slice(parts);
        (Lines::Listed { first, count: parts.len() as u32 }, size)
    }
}

impl Listing<'_> {
    #[inline(always)]
    fn add_lanes(&mut self, instruction: &Instruction, bytes: u64) {
        let (starts, shape) = (instruction.span_starts(), self.shape);
        // Aligned lanes of a sector or less have the same shape, and none straddles a line.
        if starts.len() == instruction.mask.count_ones() as usize
            && bytes <= SECTOR_BYTES
            && starts.iter().fold(bytes, |bits, start| bits | start) & (bytes - 1) == 0
        {
            let lowest = shape.between(0, bytes - 1);
            for &address in starts {
                let granules = lowest << shape.granule(address);
                self.add(LinePart { line: address >> shape.line_shift, granules });
            }
            return;
        }
        let stride = instruction.stride() as u64;
        for span in instruction.spans() {
            let mut lanes = span.lanes >> span.lanes.trailing_zeros();
            let mut bytes = bytes;
            // Lanes that leave no gap between them are one range.
            if stride == 0 || (stride <= bytes && is_one_run(lanes)) {
                bytes += stride * u64::from(lanes.ilog2());
                lanes = 1;
            }
            while lanes != 0 {
                let offset = stride.wrapping_mul(lanes.trailing_zeros().into());
                let first = span.first.wrapping_add(offset);
                shape.cover(
                    first,
                    first.saturating_add(bytes - 1),
                    #[inline(always)]
                    |part| self.add(part),
                );
                lanes &= lanes - 1;
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, part: LinePart) {
        match self.index.find(&mut self.parts[..self.count], part.line) {
            Some(listed) => listed.granules |= part.granules,
            None => {
                self.parts[self.count] = part;
                self.count += 1;
            }
        }
    }
}

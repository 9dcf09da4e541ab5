//! Turning a warp instruction's addresses into the lines that it touches.

use cachesim_trace::Instruction;

use super::granules::LineShape;

/// The granules of one line that an instruction touches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Touch {
    pub line: u64,
    pub granules: u32,
    /// Its set in L1, once the warp has worked that out.
    pub set: u32,
}

pub(super) struct Coalescer {
    /// By a hash of the line, where in the output it went. Entries are checked, so never cleared.
    positions: [u16; 256],
}

impl Default for Coalescer {
    fn default() -> Self {
        Self { positions: [0; 256] }
    }
}

#[inline(always)]
fn bucket(line: u64) -> usize {
    ((line as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize
}

impl Coalescer {
    /// Appends each line once, in the order of its first lane.
    #[inline(always)]
    pub fn coalesce(
        &mut self,
        instruction: &Instruction,
        bytes: u32,
        shape: LineShape,
        out: &mut Vec<Touch>,
    ) {
        let (start, extent) = (out.len(), u64::from(bytes) - 1);
        let starts = instruction.span_starts();
        if starts.len() == instruction.mask.count_ones() as usize {
            for &address in starts {
                self.add_range(address, extent, shape, start, out);
            }
            return;
        }
        let stride = instruction.stride() as u64;
        if let [first] = *starts
            && stride > bytes.into()
            && add_rising(first, stride, instruction.mask, bytes.into(), shape, out)
        {
            return;
        }
        for span in instruction.spans() {
            let mut lanes = span.lanes >> span.lanes.trailing_zeros();
            if stride == 0 || (stride <= bytes.into() && lanes & lanes.wrapping_add(1) == 0) {
                self.add_range(
                    span.first,
                    stride * u64::from(lanes.ilog2()) + extent,
                    shape,
                    start,
                    out,
                );
                continue;
            }
            while lanes != 0 {
                let address =
                    span.first.wrapping_add(stride.wrapping_mul(lanes.trailing_zeros().into()));
                self.add_range(address, extent, shape, start, out);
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
        out: &mut Vec<Touch>,
    ) {
        shape.cover(
            first,
            first.saturating_add(extent),
            #[inline(always)]
            |line, granules| {
                let (own, position) = (&mut out[start..], &mut self.positions[bucket(line)]);
                let found = match own.get(usize::from(*position)) {
                    Some(touch) if touch.line == line => Some(usize::from(*position)),
                    Some(touch) if bucket(touch.line) == bucket(line) => {
                        own.iter().position(|touch| touch.line == line)
                    }
                    _ => None,
                };
                match found {
                    Some(index) => own[index].granules |= granules,
                    None => {
                        *position = own.len() as u16;
                        out.push(Touch { line, granules, set: 0 });
                    }
                }
            },
        );
    }
}

/// The common strided access: aligned, so that no lane straddles a line, and rising, so that a line
/// can only repeat the one before it. False for any other.
#[inline(always)]
fn add_rising(
    first: u64,
    stride: u64,
    mask: u64,
    bytes: u64,
    shape: LineShape,
    out: &mut Vec<Touch>,
) -> bool {
    if !bytes.is_power_of_two()
        || bytes > crate::SECTOR_BYTES
        || (first | stride) & (bytes - 1) != 0
        || (first | stride) >> 56 != 0
    {
        return false;
    }
    let granules = shape.between(0, bytes - 1);
    let touch = |address: u64| Touch {
        line: address >> shape.line_shift,
        granules: granules << shape.granule(address),
        set: 0,
    };
    let (mut lanes, mut open) = (mask >> mask.trailing_zeros(), touch(first));
    if stride >> shape.line_shift != 0 && lanes & lanes.wrapping_add(1) == 0 {
        out.extend((0..u64::from(lanes.count_ones())).map(|lane| touch(first + lane * stride)));
        return true;
    }
    while lanes != 0 {
        let next = touch(first + u64::from(lanes.trailing_zeros()) * stride);
        if next.line == open.line {
            open.granules |= next.granules;
        } else {
            out.push(std::mem::replace(&mut open, next));
        }
        lanes &= lanes - 1;
    }
    out.push(open);
    true
}

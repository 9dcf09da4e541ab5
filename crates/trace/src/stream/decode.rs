//! Reading a warp's instructions.

use super::*;
use crate::launch::Body;
use crate::{Error, Instruction, Result, varint};

/// Differences are read as whole words, which may reach this far past the last one.
const PADDING: usize = 8;

/// A position in the stream of one stored warp. It holds one piece at a time.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Stream {
    position: usize,
    end: usize,
    bytes: Vec<u8>,
    history: History,
    /// The pieces still to come, last first.
    pieces: Vec<u32>,
}

impl Stream {
    /// Starts on a stream that is `inline`, or else in `pieces`.
    pub(crate) fn start(&mut self, inline: &[u8], pieces: &[u32]) {
        self.history.clear();
        self.pieces.clear();
        self.pieces.extend(pieces.iter().rev());
        self.bytes.clear();
        self.bytes.reserve_exact(inline.len() + PADDING);
        self.bytes.extend_from_slice(inline);
        self.rewind();
    }

    fn rewind(&mut self) {
        (self.position, self.end) = (0, self.bytes.len());
        self.bytes.reserve_exact(PADDING);
        self.bytes.extend([0; PADDING]);
    }

    #[inline(always)]
    pub(crate) fn upcoming(&self) -> &[u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    /// Fills in the next instruction; false at the end.
    #[inline(always)]
    pub(crate) fn next(&mut self, body: &Body, out: &mut Instruction) -> Result<bool> {
        if self.position == self.end && (self.pieces.is_empty() || !self.next_piece(body)?) {
            return Ok(false);
        }
        match self.decode(out) {
            Some(()) if (out.site as usize) < body.sites.len() => Ok(true),
            _ => Err(body.locate(Error::damaged("an instruction cannot be decoded"))),
        }
    }

    #[inline(never)]
    fn next_piece(&mut self, body: &Body) -> Result<bool> {
        while let Some(piece) = self.pieces.pop() {
            body.read_piece(piece, &mut self.bytes)?;
            self.rewind();
            if self.end != 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn decode(&mut self, out: &mut Instruction) -> Option<()> {
        let history = &mut self.history;
        let mut rest = self.bytes.get(self.position..)?;
        let [flags] = take(&mut rest)?;
        out.site = varint::read(&mut rest)?.try_into().ok()?;
        if flags & HAS_MASK != 0 {
            history.mask = Some(u32::from_le_bytes(take(&mut rest)?)).filter(|&mask| mask != 0)?;
        }
        out.mask = history.mask.into();
        out.step = history.next_step;
        if flags & HAS_STEP != 0 {
            out.step = out.step.wrapping_add_signed(varint::read_signed(&mut rest)?);
        }
        history.next_step = out.step.wrapping_add(1);
        out.stride = match COMMON_STRIDES.get(usize::from(flags >> STRIDE_SHIFT & 7)) {
            Some(&stride) => stride,
            None => varint::read_signed(&mut rest)?,
        };
        let lowest = out.mask & out.mask.wrapping_neg();
        out.breaks = match flags >> SHAPE_SHIFT {
            NO_ADDRESSES => 0,
            ONE_SPAN => lowest,
            SOME_SPANS => u64::from(u32::from_le_bytes(take(&mut rest)?)) & out.mask | lowest,
            SPAN_PER_LANE => out.mask,
            _ => return None,
        };
        if out.breaks != 0 {
            let first =
                history.predict(out.site).wrapping_add_signed(varint::read_signed(&mut rest)?);
            history.remember(out.site, first);
            out.starts[0] = first;
            if flags >> SHAPE_SHIFT != ONE_SPAN {
                read_starts(&mut rest, &mut out.starts[..out.breaks.count_ones() as usize])?;
            }
        }
        self.position = self.bytes.len() - rest.len();
        (self.position <= self.end).then_some(())
    }
}

#[inline(always)]
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

#[inline(always)]
fn read_starts(bytes: &mut &[u8], starts: &mut [u64]) -> Option<()> {
    let [format] = take(bytes)?;
    let (shift, width) = (format >> 3, usize::from(format & 7) + 1);
    let unused_bits = 64 - 8 * width;
    let (&mut mut address, later) = starts.split_first_mut()?;
    for start in later {
        let word = i64::from_le_bytes(*bytes.first_chunk()?);
        address = address.wrapping_add_signed(word << unused_bits >> unused_bits << shift);
        *start = address;
        *bytes = &bytes[width..];
    }
    Some(())
}

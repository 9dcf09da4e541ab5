//! Reading a warp's instructions.

use super::*;
use crate::launch::Body;
use crate::{Error, Instruction, Result, varint};

/// An instruction's head is read from a window of this size, which may reach past the stream's end.
pub(crate) const PADDING: usize = 64;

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
        if !self.has_more(body)? {
            return Ok(false);
        }
        match self.decode(out) {
            Some(()) if (out.site as usize) < body.sites.len() => Ok(true),
            _ => Err(body.locate(Error::damaged("an instruction cannot be decoded"))),
        }
    }

    /// The site of the next instruction, unchecked.
    #[inline(always)]
    pub(crate) fn peek(&mut self, body: &Body) -> Result<Option<u64>> {
        Ok(if self.has_more(body)? {
            varint::read(&mut &self.bytes[self.position + 1..])
        } else {
            None
        })
    }

    #[inline(always)]
    fn has_more(&mut self, body: &Body) -> Result<bool> {
        Ok(self.position != self.end || (!self.pieces.is_empty() && self.next_piece(body)?))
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
        let rest = self.bytes.get(self.position..)?;
        let mut head = Head { bytes: rest.first_chunk()?, length: 0 };
        let flags = head.byte();
        out.site = head.varint()?.try_into().ok()?;
        let mut step = history.next_step;
        if flags & HAS_MASK != 0 {
            history.mask = Some(head.word()).filter(|&mask| mask != 0)?;
        }
        if flags & HAS_STEP != 0 {
            step = step.wrapping_add_signed(varint::signed(head.varint()?));
        }
        (out.mask, out.step, history.next_step) = (history.mask.into(), step, step.wrapping_add(1));
        out.stride = match COMMON_STRIDES.get(usize::from(flags >> STRIDE_SHIFT & 7)) {
            Some(&stride) => stride,
            None => varint::signed(head.varint()?),
        };
        let (shape, lowest) = (flags >> SHAPE_SHIFT, out.mask & out.mask.wrapping_neg());
        out.breaks = if shape <= ONE_SPAN {
            lowest * u64::from(shape)
        } else if shape == SOME_SPANS {
            u64::from(head.word()) & out.mask | lowest
        } else {
            (shape == SPAN_PER_LANE).then_some(out.mask)?
        };
        if shape != NO_ADDRESSES {
            let difference = varint::signed(head.varint()?);
            out.starts[0] = history.predict(out.site).wrapping_add_signed(difference);
            history.remember(out.site, out.starts[0]);
            if shape != ONE_SPAN {
                let starts = &mut out.starts[..out.breaks.count_ones() as usize];
                head.length += read_starts(&rest[head.length..], starts)?;
            }
        }
        self.position += head.length;
        (self.position <= self.end).then_some(())
    }
}

/// An instruction up to its first address. That is never longer than the window, so reading it needs
/// no checks.
struct Head<'a> {
    bytes: &'a [u8; PADDING],
    length: usize,
}

impl Head<'_> {
    #[inline(always)]
    fn byte(&mut self) -> u8 {
        self.length += 1;
        self.bytes[(self.length - 1) % PADDING]
    }

    #[inline(always)]
    fn word(&mut self) -> u32 {
        u32::from_le_bytes([self.byte(), self.byte(), self.byte(), self.byte()])
    }

    #[inline(always)]
    fn varint(&mut self) -> Option<u64> {
        varint::read_from(
            #[inline(always)]
            || Some(self.byte()),
        )
    }
}

/// Fills in all starts but the first, and gives the number of bytes that they took.
#[inline(always)]
fn read_starts(bytes: &[u8], starts: &mut [u64]) -> Option<usize> {
    let (&format, differences) = bytes.split_first()?;
    let (shift, width) = (format >> 3, usize::from(format & 7) + 1);
    let unused_bits = 64 - 8 * width;
    let (&mut mut address, later) = starts.split_first_mut()?;
    let mut offset = 0;
    for start in later {
        let word = i64::from_le_bytes(*differences.get(offset..offset + 8)?.first_chunk()?);
        address = address.wrapping_add_signed(word << unused_bits >> unused_bits << shift);
        (*start, offset) = (address, offset + width);
    }
    Some(1 + offset)
}

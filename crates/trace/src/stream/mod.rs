//! The byte encoding of one 32-lane warp's instructions, as `docs/gct.md` specifies it.

mod decode;
mod encode;

pub(crate) use decode::{PADDING, Stream};
pub use encode::WarpEncoder;

/// A long stream is cut into pieces of about this size. Each resident warp holds one, and a large
/// GPU has some 8,000 of those.
const PIECE_BYTES: usize = 8 << 10;
/// The longest piece: the instruction that crosses the size stays whole.
pub(crate) const MAX_PIECE_BYTES: usize = PIECE_BYTES + 512;

const HAS_MASK: u8 = 1;
const HAS_STEP: u8 = 2;
const STRIDE_SHIFT: u8 = 2;
const COMMON_STRIDES: [i64; 7] = [0, 1, 2, 4, 8, 12, 16];
const OTHER_STRIDE: u8 = 7;
const SHAPE_SHIFT: u8 = 5;
const NO_ADDRESSES: u8 = 0;
const ONE_SPAN: u8 = 1;
const SOME_SPANS: u8 = 2;
const SPAN_PER_LANE: u8 = 3;

/// What the encoder and the decoder both remember of the instructions so far.
#[derive(Clone, Debug)]
#[repr(C)]
struct History {
    mask: u32,
    seen: u32,
    next_step: u64,
    latest: u64,
    by_site: [u64; 32],
}

impl Default for History {
    fn default() -> Self {
        Self { mask: u32::MAX, next_step: 0, latest: 0, seen: 0, by_site: [0; 32] }
    }
}

impl History {
    fn clear(&mut self) {
        (self.mask, self.next_step, self.latest, self.seen) = (u32::MAX, 0, 0, 0);
    }

    /// A site in a loop is near its last address, and any other near the instruction before it.
    /// Either difference tends to be the same in every warp, which is what compresses.
    #[inline(always)]
    fn predict(&self, site: u32) -> u64 {
        if self.seen >> (site % 32) & 1 != 0 {
            self.by_site[site as usize % 32]
        } else {
            self.latest
        }
    }

    #[inline(always)]
    fn remember(&mut self, site: u32, address: u64) {
        self.seen |= 1 << (site % 32);
        self.by_site[site as usize % 32] = address;
        self.latest = address;
    }
}

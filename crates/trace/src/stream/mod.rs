//! The byte encoding of one 32-lane warp's streams, as `docs/gct.md` specifies it.

mod decode;
mod encode;
mod pieces;
mod shape;
mod work;

pub(crate) use decode::AccessDecoder;
pub(crate) use encode::AccessEncoder;
pub(crate) use pieces::{Input, Output, PADDING};
pub use shape::AccessShape;
pub use work::Work;
pub(crate) use work::{WorkDecoder, WorkEncoder};

/// The streams of a warp, in the order in which a block stores them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stream {
    /// All that L1 sees, and barriers.
    #[default]
    Global,
    Shared,
    Work,
}

impl Stream {
    pub const ALL: [Self; 3] = [Self::Global, Self::Shared, Self::Work];

    /// The bit that says, beside a block's number of warps, that the block stores this stream.
    /// The global stream is always there.
    pub fn flag(self) -> u64 {
        match self {
            Self::Global => 0,
            Self::Shared => 1 << 12,
            Self::Work => 1 << 13,
        }
    }
}

/// In place of a stream's length: the stream equals that of the same warp in the block before.
pub(crate) const REPEATED: u64 = 1;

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
        self.mask = u32::MAX;
        self.seen = 0;
        self.next_step = 0;
        self.latest = 0;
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

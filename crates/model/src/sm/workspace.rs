//! What an SM needs from the thread that runs it.

use super::context::Output;
use super::program::{Decoder, Program};
use crate::memory::{Request, Router};

/// When, and on which SM, a block ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockEnd {
    pub time: u64,
    pub sm: u32,
}

/// What the SMs of one thread share.
pub(crate) struct Workspace {
    pub output: Output,
    /// The requests of the epoch before, answered.
    pub answered: Vec<Vec<Request>>,
    /// When that epoch began.
    pub answered_start: u64,
    pub block_ends: Vec<BlockEnd>,
    pub decoder: Decoder,
    /// Those that have been read to their end. Most warps are short, and all use the same one.
    #[expect(clippy::vec_box, reason = "they move to and from warps")]
    pub(super) spare_programs: Vec<Box<Program>>,
    /// The warps that a barrier is releasing.
    pub(super) released: Vec<u32>,
}

impl Workspace {
    /// For SMs whose requests go to so many shards of slices.
    pub fn new(router: &Router, shards: usize) -> Self {
        Self {
            output: Output::new(router, shards),
            answered: vec![Vec::new(); shards],
            answered_start: 0,
            block_ends: Vec::new(),
            decoder: Decoder::default(),
            spare_programs: Vec::new(),
            released: Vec::new(),
        }
    }
}

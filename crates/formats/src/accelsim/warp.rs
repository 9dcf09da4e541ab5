//! What is remembered of a warp between the lines of a kernel file.
//!
//! A scoreboard holds the registers that loads have yet to fill. When an instruction needs one, the
//! warp would wait, which marks its latest load. Shared accesses take no part in this.

use cachesim_trace::InstructionCounts;

use super::instruction::Decoded;
use crate::nvbit::Registers;

/// The active lanes of an instruction, with an address for each or for none.
#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub mask: u32,
    pub addresses: &'a [u64],
}

#[derive(Default)]
pub struct Warp {
    pub outstanding: Registers,
    pub latest_load: u32,
    /// Instructions since its latest global site.
    pub others: u64,
    /// The instructions that the sink has not been told of.
    pub executed: InstructionCounts,
    /// Lanes that have been seen and have not exited.
    pub running: u32,
    pub held: Option<Box<HeldCopy>>,
}

/// An asynchronous copy whose line may turn out to be the shared half of a pair.
pub struct HeldCopy {
    pub decoded: Decoded,
    pub mask: u32,
    pub addresses: Vec<u64>,
}

//! What the tracers built on NVBit share: SASS opcodes, and a launch made from their warps' rows.
//! The capture of CUDA programs uses it too.

mod assemble;
mod modifiers;
mod omissions;
mod opcode;
mod registers;
mod sites;
mod timing;

pub use assemble::LaunchAssembler;
pub use omissions::Omissions;
pub use opcode::{Opcode, Operation, Window};
pub use registers::Registers;
pub use sites::{SiteList, SiteTable};
pub use timing::Timing;

/// The span of one block's shared memory. Higher bits of an address are the window's base, or the
/// block's rank in its cluster.
pub const SHARED_BYTES: u64 = 1 << 24;

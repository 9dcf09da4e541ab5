//! GPU memory traces and the `.gct` format.
//!
//! A [`Trace`] lists launches, which are loaded one at a time. A [`Launch`] is a grid of blocks. A
//! [`Block`] gives its warp instructions through a [`WarpCursor`], at any warp size, or an access
//! list per thread. Launches are made with a [`LaunchBuilder`] and stored with [`gct::Writer`].
//!
//! A warp has three streams, which step numbers put in order: all that L1 sees, with barriers
//! ([`Block::warp`]); shared accesses ([`Block::shared_warp`]); and counts of executed instructions
//! ([`Block::work`]). [`LaunchInfo::recorded`] says which of them a launch's tracer filled.
//!
//! ```
//! use cachesim_trace::{Dimensions, Kind, LaunchBuilder, LaunchInfo, Site, WarpEncoder};
//!
//! // One warp loads 32 consecutive floats.
//! let mut warp = WarpEncoder::default();
//! warp.push_strided(0, 0, u32::MAX, 0x1000, 4);
//! let mut builder = LaunchBuilder::default();
//! builder.push_block(0, &mut [warp])?;
//! let mut info = LaunchInfo::default();
//! info.block = Dimensions([32, 1, 1]);
//! let launch = builder.finish(info, vec![Site::new(Kind::Load, 4)])?;
//!
//! for block in launch.blocks() {
//!     assert_eq!(block.threads()?[3][0].address, 0x100c);
//! }
//! # Ok::<(), cachesim_trace::Error>(())
//! ```

mod block;
mod body;
mod builder;
mod cursor;
mod describe;
mod encoder;
mod error;
pub mod gct;
mod instruction;
mod launch;
pub mod produce;
#[doc(hidden)]
pub mod sampling;
mod segment;
mod spill_store;
mod store;
mod stream;
mod trace;
mod varint;

pub use block::{Access, Block};
pub use builder::LaunchBuilder;
pub use cursor::{WarpCursor, WorkCursor};
pub use describe::{
    AccessVariant, Buffer, CacheHints, DeviceKind, Dimensions, Eviction, HostCopy,
    InstructionClass, InstructionCounts, Kind, LaunchInfo, Origin, Recording, Run, SharedArray,
    Site, Source, Space,
};
pub use encoder::WarpEncoder;
pub use error::{Error, ErrorKind, Result};
pub use instruction::{Instruction, Span};
pub use launch::{Blocks, Launch};
#[doc(inline)]
pub use sampling::Sampling;
pub use stream::Work;
pub use trace::{LaunchHandle, Trace};
#[doc(hidden)]
pub use {instruction::lanes, spill_store::SpillStore, stream::AccessShape};

/// The unit of every count of sectors, whatever a cache fetches on a miss.
pub const SECTOR_BYTES: u64 = 32;
/// The widest access of one lane.
pub const MAX_ACCESS_BYTES: u32 = 256;
/// The most threads in one block.
pub const MAX_BLOCK_THREADS: u64 = 65_536;
/// The widest warp that a launch can be read at.
pub const MAX_WARP_SIZE: u32 = 64;
/// The warp size at which instructions are stored.
pub const STORED_WARP_SIZE: u32 = 32;

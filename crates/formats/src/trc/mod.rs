//! `.trc`: a block size, then a line for each access of each thread. [`crate::open`] reads it.

mod companions;
mod line_up;
mod read;
mod record;
mod scanner;
mod template;
mod write;

#[doc(hidden)]
pub use companions::{measured, out_path};
pub(crate) use read::{is_header, open};
pub use write::{Losses, write};

/// Thread ids are below this.
pub const MAX_THREADS: u32 = 1 << 28;

/// The two layouts of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// `thread direction address bytes`
    FourColumn,
    /// `thread address bytes pc blocking`, loads only.
    FiveColumn,
}

//! Readers for the traces that other tools write: `.trc` in both dialects, Accel-Sim's files and
//! NVBit `mem_trace` logs. `docs/formats.md` describes them.
//!
//! [`open`] takes a file, a command list or a folder, and recognises what it holds by content,
//! plain or compressed. A launch is parsed when it is loaded. It then gives its block dimensions,
//! its warp instructions and an access list per thread:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("copy.trc");
//! std::fs::write(&path, "blocksize: 2 1 1\n1 0 4100 4\n0 0 4096 4\n1 1 8196 4\n")?;
//!
//! let trace = cachesim_formats::open(&path)?;
//! let launch = trace.launches[0].load()?;
//! assert_eq!(launch.info().block.0, [2, 1, 1]);
//!
//! let threads = launch.blocks().next().unwrap().threads()?;
//! let store = threads[1][1];
//! assert_eq!(store.address, 8196);
//! assert_eq!(launch.sites()[store.site as usize].kind, cachesim_trace::Kind::Store);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accelsim;
mod assemble;
mod buffers;
mod command_list;
mod copies;
mod folder;
mod join;
mod limits;
mod mem_trace;
#[doc(hidden)]
pub mod nvbit;
mod parallel;
mod recognise;
#[doc(hidden)]
pub mod regroup;
mod source;
mod summary;
mod text;
pub mod trc;
mod walk;

use std::path::Path;

use cachesim_trace::{Result, Trace};

pub use limits::MAX_LINE_BYTES;
pub use summary::{Footprint, SiteSummary, Summary};
#[doc(hidden)]
pub use {
    folder::{files_of, trace_files},
    recognise::is_trace,
    source::stem,
};

/// Opens a trace file of any format, an Accel-Sim command list, or a folder of either.
///
/// Each launch's handle names its file. In a list or a folder, a file that cannot be read becomes
/// a launch that fails to load, so that it hides none of the others.
pub fn open(path: &Path) -> Result<Trace> {
    let opened = if path.is_dir() { folder::open(path) } else { recognise::open(path) };
    opened.map_err(|error| error.in_file(path))
}

//! GPU configurations and the cache hierarchy model.
//!
//! A [`Simulator`] replays launches on the GPU that a [`Config`] describes and gives their
//! [`Counters`]. An [`Observer`] can watch every request, and [`plugin`] adds rules of your own.
//!
//! ```
//! use cachesim_model::{Config, Simulator};
//! use cachesim_trace::{Dimensions, Kind, LaunchBuilder, LaunchInfo, Site, WarpEncoder};
//!
//! // One warp loads the same 128 bytes twice.
//! let mut warp = WarpEncoder::default();
//! warp.push_strided(0, 0, u32::MAX, 0x1000, 4);
//! warp.push_strided(0, 1, u32::MAX, 0x1000, 4);
//! let mut builder = LaunchBuilder::default();
//! builder.push_block(0, &mut [warp])?;
//! let mut info = LaunchInfo::default();
//! info.block = Dimensions([32, 1, 1]);
//! let launch = builder.finish(info, vec![Site::new(Kind::Load, 4)])?;
//!
//! let config = Config::preset("h100", &["l1.size=64KiB"])?;
//! let counters = Simulator::new(&config)?.replay(&launch)?.counters;
//! assert_eq!((counters.l1_load_sectors, counters.l1_load_hits), (8, 4));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
pub mod config;
mod engine;
mod geometry;
mod host;
mod memory;
mod observe;
mod plan;
pub mod plugin;
mod random;
mod simulator;
mod sm;
mod time;

pub use cachesim_trace::SECTOR_BYTES;
pub use config::{Config, ConfigError, Geometry, Occupancy, OccupancyLimit, Settings};
pub use observe::access::{Access, Action, Lookup, MissClass, SharedAccess, SharedKind, Transfer};
pub use observe::counters::{Counters, MissClasses};
pub use observe::observer::Observer;
pub use observe::tally::Tally;
pub use plugin::policy;
pub use simulator::{Outcome, Simulator};
pub use time::{Bounds, Limiter, Resource};

/// Shared with the workspace's other crates, and no part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::config::pools::{Pooling, pooling};
    pub use crate::config::presets::is_preset;
    pub use crate::config::values::{nearest, spell_size};
    pub use crate::host::footprint::host_bytes;
    pub use crate::plan::unmodelled_hints;
    pub use crate::plugin::check::idle_options;
    pub use crate::plugin::indexing::Indexer;
    pub use crate::plugin::ledger::counter_columns;
    pub use crate::random::Random;
    pub use crate::simulator::l1_use::{L1Use, without_l1_shape};
    pub use crate::sm::banks::{BankCost, Banks};
}

//! The reuse-distance model of a GPU's L1 cache by Nugteren et al. (HPCA 2014), and its five-column
//! variant. `docs/reuse.md` gives the rules.
//!
//! ```
//! use cachesim_model::Config;
//! use cachesim_trace::{Dimensions, Kind, LaunchBuilder, LaunchInfo, Origin, Site, WarpEncoder};
//!
//! // One warp reads a line, another line, and the first again.
//! let mut warp = WarpEncoder::default();
//! for (step, address) in (0..).zip([0x1000, 0x1080, 0x1000]) {
//!     warp.push_strided(0, step, u32::MAX, address, 4);
//! }
//! let mut builder = LaunchBuilder::default();
//! builder.push_block(0, &mut [warp])?;
//! let mut info = LaunchInfo::default();
//! info.block = Dimensions([32, 1, 1]);
//! let launch = builder.finish(info, vec![Site::new(Kind::Load, 4)])?;
//!
//! let config = Config::preset("fermi-16k", &[])?;
//! let outcome = cachesim_reuse::simulate(&launch, Origin::Capture, &config)?;
//! assert_eq!((outcome.total.hits, outcome.total.compulsory_misses), (1, 2));
//! assert_eq!(outcome.total.histogram.infinite(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod classes;
mod coalesce;
mod cores;
mod five_column;
mod four_column;
mod histogram;
mod lines;
mod model;
mod progress;
mod published;
mod recency;
mod run;
mod timing;
mod variant;

use cachesim_model::{Config, Geometry};
use cachesim_trace::{Launch, Origin, Result};

pub use classes::Counts;
pub use histogram::Histogram;

/// What the model found in one launch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The launch as a whole.
    pub total: Counts,
    /// The same for each of the launch's sites. Accesses, hits, misses and histograms add up to the
    /// total. Classes are differences between runs, held at 0 or above, and so need not.
    pub sites: Vec<Counts>,
    /// Whether the five-column variant ran.
    pub is_five_column: bool,
    /// The cache of each core.
    pub cache: Geometry,
    /// What the model made of a launch or a config that it was not built for, one sentence each.
    pub caveats: Vec<String>,
}

/// Runs the model on a launch's global loads, from an empty cache. `origin` is that of the launch's
/// run; it chooses the variant, unless the launch has its own or `reuse.variant` is set. Cores
/// and runs go in parallel, with the same result on any number of threads.
pub fn simulate(launch: &Launch, origin: Origin, config: &Config) -> Result<Outcome> {
    let model = model::Model::new(launch, launch.info().origin.unwrap_or(origin), config)?;
    let tallies = cores::run_all(launch, &model)?;
    let (total, sites) = classes::classify(tallies, model.as_published);
    let (is_five_column, cache) = (model.is_five_column, model.cache);
    Ok(Outcome { total, sites, is_five_column, cache, caveats: model.caveats })
}

//! Finds suites and traces, replays them on all cores, and lays the results out as tables.
//!
//! ```
//! use cachesim_experiment::{Level, Options, Suite, replay};
//! use cachesim_model::Config;
//!
//! let suite = Suite::open("micro", None, &[])?;
//! let results = replay(&suite.benchmarks[..1], &Config::preset("h100", &[])?, &Options::default())?;
//! let table = results.table(Level::Benchmark);
//! assert_eq!(table.rows().len(), 1);
//! assert!(table.columns().iter().any(|name| name == "l1_load_hits"));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod columns;
mod files;
mod launches;
mod logs;
mod measured;
mod notes;
mod progress;
mod replay;
mod results;
mod suite;
mod summary;

pub use columns::Level;
pub use files::load_settings;
pub use launches::Options;
pub use measured::{Measured, Measurements};
pub use notes::Note;
pub use progress::Progress;
pub use replay::{Model, replay};
pub use results::{Failure, Figures, LaunchId, LaunchResult, Results};
pub use suite::{Benchmark, Suite};
#[doc(hidden)]
pub use {
    columns::{Row, count_cells},
    files::{names_file, read_text},
    launches::{Job, Visited, visit_launches},
    measured::Comparison,
    notes::{describe_config, is_warning},
    progress::Meter,
    suite::Input,
};

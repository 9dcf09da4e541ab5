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
mod replay;
mod results;
mod suite;
mod summary;

pub use columns::{Level, Row, count_cells};
pub use files::{load_settings, read_text};
pub use launches::{Job, Options, Progress, Visited, visit_launches};
pub use measured::{Comparison, Measured, Measurements};
pub use notes::{Note, describe_config};
pub use replay::{Model, replay};
pub use results::{Failure, Figures, LaunchId, LaunchResult, Results};
pub use suite::{Benchmark, Input, Suite, bundled_suites};

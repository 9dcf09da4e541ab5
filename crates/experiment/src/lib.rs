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

mod caveats;
pub mod columns;
mod error;
mod estimate;
mod files;
mod gaps;
mod labels;
mod level;
mod logs;
mod measured;
mod notes;
mod options;
mod place;
mod probe;
mod progress;
mod results;
mod row;
mod runner;
mod seeds;
mod suite;
mod tables;
mod varied;

pub use error::SelectionError;
pub use estimate::{Estimate, Roofline, TYPICAL_TIME_ERROR};
pub use files::load_settings;
pub use level::Level;
pub use measured::{Measured, Measurements};
pub use notes::{Note, Severity};
pub use options::{Model, Options};
pub use place::Place;
pub use probe::{Job, Probe, Watch};
pub use progress::Progress;
pub use results::{Failure, Figures, LaunchId, LaunchResult, Results};
pub use runner::{replay, replay_with_probes};
pub use seeds::MAX_SEEDS;
pub use suite::{Benchmark, Suite};
#[doc(hidden)]
pub use {
    files::{names_file, open_text, read_text},
    gaps::Gaps,
    labels::{Labels, brief_name, demangle},
    measured::Comparison,
    notes::{Notes, describe_config},
    place::{Statement, spell_place},
    progress::Meter,
    row::{AgainstHardware, HitsAndMisses, Profiled, Row, miss_causes},
    runner::{KernelFilter, OtherL1s, is_worth_sampling},
    seeds::{Range, Spread},
    suite::Input,
    tables::{Layout, l2_mode},
    varied::VariedCache,
};

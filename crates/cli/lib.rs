//! A GPU cache simulator, fed by memory traces. Whatever the `cachesim` command does is a call here.
//!
//! | Command | Call |
//! |---|---|
//! | `cachesim PATH`, `--suite` | [`Run`], then [`Report::write`] |
//! | `--by line`, `--html` | [`Run::sites`], [`Run::page`] |
//! | `curve` | [`Run::curves`], then [`Report::write_curves`] |
//! | `diff` | [`Diff`] |
//! | `sweep` | [`sweep::Plan::complete`] |
//! | `convert`, `inspect` | [`Conversion`], [`Inspection`] |
//! | `configs` | [`load_config`], [`list_configs`], [`write_config`] |
//! | `capture`, `capture-kernel`, `profile`, `devices` | [`capture`] |
//!
//! ```
//! use cachesim::{Format, Run, Suite, load_config};
//!
//! let suite = Suite::open("micro", None, &["transpose".into()])?;
//! let config = load_config("h100", &["l1.size=64KiB"])?;
//! let report = Run::new(suite, config).sites().execute()?;
//!
//! let counters = &report.results.launches[0].figures.tally.counters;
//! assert!(counters.l1_load_sectors > counters.l1_store_sectors);
//! let kernel = &report.explanation.as_ref().unwrap().kernels[0];
//! assert_eq!(kernel.findings[0].cause.name(), "uncoalesced");
//! report.write(None, Format::Csv, &mut std::io::stdout())?;
//! # Ok::<(), cachesim::Error>(())
//! ```
//!
//! A program that registers a [`plugin`] and then calls [`cli::main`] has the whole command line with
//! that plug-in in it. Replays use the threads of the current rayon pool.

pub mod cli;
mod configs;
mod convert;
mod diff;
mod error;
mod inspect;
mod outputs;
mod report;
mod run;
mod text;

pub use cachesim_analysis::{CacheLevel, Curves, Explanation};
pub use cachesim_experiment::{
    Benchmark, Failure, Job, LaunchId, LaunchResult, Level, Model, Note, Probe, Progress, Results,
    SelectionError, Severity, Suite, Watch, columns,
};
pub use cachesim_model::{Config, ConfigError, plugin, policy};
pub use cachesim_output::Refusal;
pub use cachesim_report::{Cell, Format, Table};
pub use cachesim_trace::Sampling;
/// The allocator that the `cachesim` command uses. It asks for huge pages, which make replay about a
/// third faster.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: cachesim::Allocator = cachesim::Allocator;
/// # fn main() {}
/// ```
pub use mimalloc::MiMalloc as Allocator;
pub use {
    cachesim_analysis as analysis, cachesim_capture as capture, cachesim_formats as formats,
    cachesim_model as model, cachesim_sweep as sweep, cachesim_trace as trace,
};

pub use self::configs::{list_configs, load_config, write_config};
pub use self::convert::{Conversion, Converted, Target};
pub use self::diff::{Diff, DiffLevel, DiffReport, Operand, RankingReport, Side};
pub use self::error::{Error, Feature, Result};
pub use self::inspect::Inspection;
pub use self::report::{CurveSizes, Report};
pub use self::run::Run;
pub use self::text::View;

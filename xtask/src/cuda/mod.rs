//! The chores of CUDA capture. `docs/cuda.md` says what each needs.

mod bundle;
mod compare;
mod patch;
mod record;
mod text_size;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::shell;
use crate::table::{self, Row};

pub const WORKLOADS: &str = "xtask/workloads/cuda";
/// The counters of our own kernels, and of PyTorch's.
const COUNTERS: [&str; 2] = ["counters.csv", "torch-counters.csv"];

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    chore: Chore,
    /// The cachesim to use [default: a fresh release build]
    #[arg(long, global = true)]
    binary: Option<PathBuf>,
    /// Where the traces are kept [default: target/cuda]
    #[arg(long, global = true)]
    folder: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Chore {
    /// Rebuild the device patch; needs nvcc, but no GPU
    Patch,
    /// On a GPU: record, then compare
    Check,
    /// On a GPU: capture the workloads, and check that they compute what they do uncaptured
    Record {
        /// [default: all]
        parts: Vec<record::Part>,
    },
    /// Compare the recorded traces with an H100's counters, and rewrite the table in docs/cuda.md
    Compare,
    /// Make traces/ml from the recorded traces
    Bundle,
}

/// The binary and the folder of traces.
struct Setting {
    binary: PathBuf,
    folder: PathBuf,
}

impl Setting {
    fn trace(&self, case: &str) -> PathBuf {
        self.folder.join(format!("{case}.gct"))
    }
}

pub fn run(args: Args) -> Result<()> {
    let setting = || -> Result<Setting> {
        let binary = shell::binary(args.binary.clone())?;
        let folder = args.folder.clone().unwrap_or_else(|| shell::target().join("cuda"));
        std::fs::create_dir_all(&folder)?;
        Ok(Setting { binary, folder: folder.canonicalize()? })
    };
    match &args.chore {
        Chore::Patch => patch::run(),
        Chore::Check => setting().and_then(|it| record::run(&it, &[]).and(compare::run(&it))),
        Chore::Record { parts } => record::run(&setting()?, parts),
        Chore::Compare => compare::run(&setting()?),
        Chore::Bundle => bundle::run(&setting()?),
    }
}

/// The rows of a file among the workloads.
pub fn rows(name: &str) -> Result<Vec<Row>> {
    table::read(&Path::new(WORKLOADS).join(name))
}

/// The cases of some rows of counters, each once.
fn cases(counters: &[Row]) -> Vec<&str> {
    let mut cases: Vec<_> = counters.iter().map(|row| row["program"].as_str()).collect();
    cases.dedup();
    cases
}

//! `cargo xtask validate-sampling`: samples against whole replays of the same launches.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::performance::cost;
use crate::validate::cases;
use crate::{figures, shell};

const RUNS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The cachesim to check [default: a release build]
    #[arg(long)]
    binary: Option<PathBuf>,
}

/// A launch's row of CSV, and the CPU seconds that it took.
struct Replay {
    row: HashMap<String, String>,
    seconds: f64,
}

impl Replay {
    fn of(binary: &Path, trace: &Path, flags: &[&str]) -> Result<Self> {
        let csv = trace.with_extension("csv");
        let mut command = Command::new(binary);
        command.arg(trace).args(["-j", "1", "--format", "csv", "-o"]).arg(&csv).args(flags);
        let seconds = cost(&mut command, RUNS)?.cpu_seconds;
        let row = csv::Reader::from_path(csv)?.deserialize().next().context("no launch")??;
        Ok(Self { row, seconds })
    }

    fn number(&self, column: &str) -> f64 {
        self.row[column].parse().unwrap_or(f64::NAN)
    }

    fn hit_rates(&self) -> [f64; 2] {
        [("l1_load_hits", "l1_load_sectors"), ("l2_read_hits", "l2_read_sectors")]
            .map(|(hits, sectors)| 100.0 * self.number(hits) / self.number(sectors).max(1.0))
    }

    fn dram_sectors(&self) -> f64 {
        self.number("dram_read_sectors") + self.number("dram_write_sectors")
    }
}

pub fn run(args: Args) -> Result<()> {
    let binary = shell::binary(args.binary)?;
    let folder = shell::target().join("sampled");
    let mut table = String::from(
        "| Launch | Waves | Sample | L1 hit rate | L2 hit rate | DRAM traffic | Time | Faster |\n\
         |---|--:|--:|--:|--:|--:|--:|--:|\n",
    );
    for case in cases::read(&Path::new(cases::FOLDER).join("sampled.txt"))? {
        let trace = case.trace(&folder);
        if !trace.exists() {
            case.capture(&binary, &folder)?;
        }
        let whole = Replay::of(&binary, &trace, &[])?;
        let sample = Replay::of(&binary, &trace, &["--sample", "auto"])?;
        write!(table, "| {} | {:.0} |", case.name, whole.number("waves"))?;
        let speedup = whole.seconds / sample.seconds;
        if sample.number("sampled_launches") == 0.0 {
            writeln!(table, " Whole | | | | | {speedup:.1} x |")?;
            continue;
        }
        write!(table, " {:.0}% |", sample.number("replayed_share"))?;
        for (sample, whole) in sample.hit_rates().into_iter().zip(whole.hit_rates()) {
            write!(table, " {:+.1} |", sample - whole)?;
        }
        let error = |read: fn(&Replay) -> f64| 100.0 * (read(&sample) / read(&whole) - 1.0);
        let (dram, time) = (error(Replay::dram_sectors), error(|it| it.number("estimated_cycles")));
        writeln!(table, " {dram:+.1}% | {time:+.1}% | {speedup:.1} x |")?;
    }
    figures::replace("docs/sampling.md", "accuracy", &table)
}

//! `cargo xtask cuda-source`: kernels captured from their CUDA source, against an H100.
//!
//! `launches.csv` has each launch that the host code of `workloads.cu` makes. In its words, `@` and
//! a recipe is a generated buffer, and `file:N/NAME.bin` is what the case's launch N left.

mod data;
mod page;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::cuda::{WORKLOADS, rows};
use crate::table::{Row, parse_rows};
use crate::{figures, shell};

/// Fewer cases than this within the tolerance is a failure.
const LEAST_CLOSE: usize = 25;

#[derive(clap::Args)]
pub struct Args {
    /// Only these cases, leaving the docs as they are
    cases: Vec<String>,
    /// The cachesim to run, rather than building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

/// A case whose launches were all traced.
struct Traced {
    /// What `cachesim` counts in each launch.
    launches: Vec<Row>,
    has_checksum: bool,
}

pub fn run(args: Args) -> Result<()> {
    let binary = shell::binary(args.binary)?;
    let (launches, checksums) = (rows("launches.csv")?, rows("checksums.csv")?);
    let mut page = page::Page::new(rows("counters.csv")?, rows("ptx-counters.csv")?);
    for launches in launches.chunk_by(|a, b| a["program"] == b["program"]) {
        let name = &launches[0]["program"];
        if !args.cases.is_empty() && !args.cases.contains(name) {
            continue;
        }
        let checksum = checksums.iter().find(|row| row["program"] == *name);
        match trace(&binary, launches, &checksum.context("a case has no checksum")?["checksum"]) {
            Ok(traced) => page.add(name, &traced)?,
            Err(error) => page.add_refusal(name, &error.to_string())?,
        }
    }
    if args.cases.is_empty() {
        figures::replace("docs/cuda-source.md", "workloads", &page.text())?;
        ensure!(page.close >= LEAST_CLOSE, "fewer than {LEAST_CLOSE} cases are close to the H100");
    } else {
        println!("{}", page.text());
    }
    ensure!(page.right == page.traced, "a kernel computed other results than on the H100");
    Ok(())
}

fn trace(binary: &Path, launches: &[Row], checksum: &str) -> Result<Traced> {
    let folder = tempfile::tempdir()?;
    let cachesim = || {
        let mut command = Command::new(binary);
        command.current_dir(&folder);
        command
    };
    let mut traced = Traced { launches: Vec::new(), has_checksum: false };
    for (number, launch) in launches.iter().enumerate() {
        eprintln!("{}: {}", launch["program"], launch["kernel"]);
        let mut capture = cachesim();
        capture.arg("capture-kernel").arg(shell::root().join(WORKLOADS).join("workloads.cu"));
        for option in ["kernel", "grid", "block"] {
            capture.arg(format!("--{option}")).arg(&launch[option]);
        }
        capture.args(["-o", "launch.gct", "--results", &number.to_string()]);
        for word in launch["words"].split(' ') {
            if let Some((_, recipe)) = word.split_once('@') {
                fs::write(folder.path().join(recipe), data::generate(recipe)?)?;
            }
            capture.arg(word.replace('@', "file:"));
        }
        let output = capture.output()?;
        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr));
        }
        let replay = ["launch.gct", "--config", "h100", "--format", "csv"];
        traced.launches.extend(parse_rows(&shell::read(cachesim().args(replay))?)?);
        if let Some((element, buffer)) = launch["result"].split_once(' ') {
            let bytes = fs::read(folder.path().join(format!("{number}/{buffer}.bin")))?;
            traced.has_checksum = data::has_checksum(element, &bytes, checksum)?;
        }
    }
    Ok(traced)
}

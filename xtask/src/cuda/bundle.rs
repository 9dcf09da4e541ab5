//! Making the suite `ml` from recorded traces. Its folders say which cases it has.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{COUNTERS, Setting, WORKLOADS};
use crate::shell;

const SUITE: &str = "traces/ml";
const MOST_BYTES: u64 = 4_000_000;

pub fn run(setting: &Setting) -> Result<()> {
    let suite = Path::new(SUITE);
    let (mut cases, mut bytes) = (Vec::new(), 0);
    for entry in fs::read_dir(suite)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            let case = entry.file_name().to_string_lossy().into_owned();
            let trace = entry.path().join(format!("{case}.gct"));
            let mut command = Command::new(&setting.binary);
            shell::run(
                command.args(["convert", "--level", "19"]).arg(setting.trace(&case)).arg(&trace),
            )?;
            bytes += trace.metadata()?.len();
            cases.push(case);
        }
    }
    let read = |name| fs::read_to_string(Path::new(WORKLOADS).join(name));
    // Both files have the same columns.
    let counters = read(COUNTERS[0])? + &read(COUNTERS[1])?;
    let is_bundled = |line: &&str| cases.iter().any(|case| line.split(',').next() == Some(case));
    let lines = counters.lines().take(1).chain(counters.lines().filter(is_bundled));
    fs::write(suite.join("measured.csv"), lines.flat_map(|line| [line, "\n"]).collect::<String>())?;
    println!("{} benchmarks in {bytes} bytes", cases.len());
    ensure!(bytes <= MOST_BYTES, "the suite may take {MOST_BYTES} bytes");
    Ok(())
}

//! `cargo xtask time`: estimated times against those of a GPU, on families of kernels that each do
//! one job in several ways.

mod families;
mod tables;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::families::{Family, Variant};
use self::tables::{Summary, Timed, TimedFamily};
use crate::table::parse_rows;
use crate::{figures, shell};

const PAGE: &str = "docs/accuracy.md";
/// Each set's title, and its list without the extension. The first is the one that is judged.
const SETS: [(&str, &str); 2] = [
    ("Set aside", "xtask/workloads/families/aside"),
    ("Fitted", "xtask/workloads/families/fitted"),
];
const PROBES: &str = "xtask/probes/rates";
/// A list's times on one of these are in `LIST-GPU.csv`.
const GPUS: [&str; 2] = ["h100", "h200"];

#[derive(clap::Args)]
pub struct Args {
    /// Print the probes' measured and estimated times, and do nothing else
    #[arg(long)]
    probes: bool,
    /// Use the traces that an earlier run captured
    #[arg(long)]
    keep_traces: bool,
    /// The cachesim to run, rather than building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let binary = &shell::binary(args.binary)?;
    if args.probes {
        for (gpu, probes) in time_list(PROBES, binary, args.keep_traces)? {
            println!("{gpu}\n{}", tables::speedups(&probes));
        }
        return Ok(());
    }
    let mut sets = Vec::new();
    for (title, list) in SETS {
        let timed = time_list(list, binary, args.keep_traces)?;
        sets.extend(timed.into_iter().map(|(gpu, families)| (title, gpu, families)));
    }
    let summary = |(title, gpu, families): &(&str, &str, Vec<TimedFamily>)| {
        Summary::of(format!("{title}, on an {}", gpu.to_uppercase()), families)
    };
    let summaries: Vec<_> = sets.iter().map(summary).collect();
    figures::replace(PAGE, "time", &tables::summaries(&summaries))?;
    for ((title, _), name) in SETS.into_iter().zip(["aside-speed-ups", "fitted-speed-ups"]) {
        let (_, gpu, families) = sets.iter().find(|set| set.0 == title).context("no times")?;
        let heading = format!("{title}, on an {}:", gpu.to_uppercase());
        figures::replace(PAGE, name, &format!("{heading}\n\n{}", tables::speedups(families)))?;
    }
    figures::replace("README.md", "time", &summaries[0].headline())?;
    summaries[0].check()
}

/// Captures a list, and times it for each GPU that it was measured on.
fn time_list(
    list: &str,
    binary: &Path,
    keeps_traces: bool,
) -> Result<Vec<(&'static str, Vec<TimedFamily>)>> {
    let families = families::read(format!("{list}.txt").as_ref())?;
    let folder = shell::target().join("time");
    let cases = || families.iter().flat_map(|family| &family.variants).map(|it| &it.case);
    for case in cases().filter(|it| !(keeps_traces && it.trace(&folder).exists())) {
        case.capture(binary, &folder)?;
    }
    let mut timed = Vec::new();
    for gpu in GPUS {
        let Ok(measured) = std::fs::read_to_string(format!("{list}-{gpu}.csv")) else { continue };
        let mut replay = Command::new(binary);
        replay.args(cases().map(|case| case.trace(&folder)));
        replay.args(["--config", gpu, "--l2", "cold", "--format", "csv"]);
        let times = [
            column(&measured, "program", "duration_ns")?,
            column(&shell::read(&mut replay)?, "benchmark", "estimated_ns")?,
        ];
        let families = families.iter().map(|family| time_family(family, &times));
        timed.push((gpu, families.collect::<Result<_>>()?));
    }
    ensure!(!timed.is_empty(), "{list}.txt has no times beside it");
    Ok(timed)
}

fn column(table: &str, key: &str, value: &str) -> Result<HashMap<String, f64>> {
    let entry =
        |row: &crate::table::Row| Some((row.get(key)?.clone(), row.get(value)?.parse().ok()?));
    let entries = parse_rows(table)?.iter().map(entry).collect::<Option<_>>();
    entries.with_context(|| format!("a row lacks {key} or {value}"))
}

fn time_family(family: &Family, times: &[HashMap<String, f64>; 2]) -> Result<TimedFamily> {
    let time = |variant: &Variant| {
        let [measured, estimated] = times.each_ref().map(|it| it.get(&variant.case.name).copied());
        let missing = || format!("{} has no time", variant.case.name);
        let (measured, estimated) = measured.zip(estimated).with_context(missing)?;
        Ok(Timed { name: variant.name.clone(), measured, estimated })
    };
    let variants = family.variants.iter().map(time).collect::<Result<_>>()?;
    Ok(TimedFamily { name: family.name.clone(), variants })
}

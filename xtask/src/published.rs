//! `cargo xtask validate-presets`: `v100` and `fermi-16k` against counters that others published.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use cachesim_model::{Access, Config, Counters, Lookup, Observer, Simulator};
use rayon::prelude::*;
use serde::Deserialize;

use crate::figures::{self, mean_size};
use crate::table;

const FOLDER: &str = "xtask/workloads/published";

struct Gpu {
    /// Of its counters' file, its folder of traces and its table.
    name: &'static str,
    title: &'static str,
    preset: &'static str,
    /// Where the measured GPU differs from the preset.
    overrides: &'static [&'static str],
    /// Whether its profiler counts L1's hits in lines rather than in sectors.
    counts_lines: bool,
}

const GPUS: [Gpu; 2] = [
    Gpu { name: "gv100", title: "GV100", preset: "v100", overrides: &[], counts_lines: false },
    Gpu {
        name: "gtx570",
        title: "GTX 570",
        preset: "fermi-16k",
        overrides: &["l2.size=640KiB", "l2.slices=10"],
        counts_lines: true,
    },
];

#[derive(Deserialize)]
struct Published {
    trace: String,
    l1_hit_rate: f64,
    l2_hit_rate: f64,
    dram_read_sectors: Option<u64>,
    dram_write_sectors: Option<u64>,
    /// Whether it played no part in choosing the preset's values.
    is_set_aside: bool,
}

struct Modelled {
    l1_hit_rate: f64,
    l2_hit_rate: f64,
    counters: Counters,
}

#[derive(Default)]
struct Lines {
    lookups: u64,
    hits: u64,
}

impl Observer for Lines {
    fn l1(&mut self, access: &Access) {
        if access.is_counted_read() {
            self.lookups += 1;
            self.hits += u64::from(access.lookup == Lookup::Hit);
        }
    }
}

pub fn run() -> Result<()> {
    for gpu in &GPUS {
        let file = Path::new(FOLDER).join(gpu.name).with_extension("csv");
        let published: Vec<Published> = table::read(&file)?;
        let modelled: Vec<_> =
            published.par_iter().map(|case| replay(gpu, case)).collect::<Result<_>>()?;
        let cases: Vec<_> = published.iter().zip(&modelled).collect();
        figures::replace("docs/presets.md", gpu.name, &table(&cases)?)?;
        let [l1, l2] = mean_errors(&cases);
        let text = format!(
            "on {} kernels, hit rates were on average {l1:.1} points from a {}'s published ones in \
             L1 and {l2:.1} in L2; times were not checked (docs/presets.md)",
            cases.len(),
            gpu.title
        );
        figures::set_in_preset(gpu.preset, "validation", &text)?;
    }
    Ok(())
}

fn replay(gpu: &Gpu, case: &Published) -> Result<Modelled> {
    let path = Path::new(FOLDER).join(gpu.name).join(&case.trace).with_extension("gct");
    let trace = cachesim_trace::gct::open(&path)?;
    let launch = trace.launches.first().context("a trace has no launch")?.load()?;
    let mut simulator = Simulator::new(&Config::preset(gpu.preset, gpu.overrides)?)?;
    let mut lines = Lines::default();
    let counters = simulator.observe(&launch, &mut lines)?.counters;
    let percent = |part: u64, whole: u64| 100.0 * part as f64 / whole as f64;
    let l1_hit_rate = match gpu.counts_lines {
        true => percent(lines.hits, lines.lookups),
        false => percent(counters.l1_load_hits, counters.l1_load_sectors),
    };
    let l2_hit_rate = percent(counters.l2_read_hits, counters.l2_read_sectors);
    Ok(Modelled { l1_hit_rate, l2_hit_rate, counters })
}

type Case<'a> = (&'a Published, &'a Modelled);

fn mean_errors(cases: &[Case]) -> [f64; 2] {
    [
        mean_size(cases.iter().map(|(theirs, ours)| ours.l1_hit_rate - theirs.l1_hit_rate)),
        mean_size(cases.iter().map(|(theirs, ours)| ours.l2_hit_rate - theirs.l2_hit_rate)),
    ]
}

fn table(cases: &[Case]) -> Result<String> {
    let mut table = String::from("| Kernel | L1 hit rate | L2 hit rate |");
    table += match cases[0].0.dram_read_sectors {
        Some(_) => " Sectors read from DRAM | Sectors written |\n|---|--:|--:|--:|--:|\n",
        None => "\n|---|--:|--:|\n",
    };
    for (theirs, ours) in cases {
        write!(table, "| {}{} |", theirs.trace, if theirs.is_set_aside { " \\*" } else { "" })?;
        write!(table, " {:.1}, {:.1} |", theirs.l1_hit_rate, ours.l1_hit_rate)?;
        write!(table, " {:.1}, {:.1} |", theirs.l2_hit_rate, ours.l2_hit_rate)?;
        if let Some((reads, writes)) = theirs.dram_read_sectors.zip(theirs.dram_write_sectors) {
            write!(table, " {reads}, {} |", ours.counters.dram_read_sectors)?;
            write!(table, " {writes}, {} |", ours.counters.dram_write_sectors)?;
        }
        table.push('\n');
    }
    let set_aside: Vec<Case> = cases.iter().copied().filter(|it| it.0.is_set_aside).collect();
    for (name, cases) in [("Mean error, in points", cases), ("Of those with \\*", &set_aside)] {
        let [l1, l2] = mean_errors(cases);
        writeln!(table, "| **{name}** | **{l1:.1}** | **{l2:.1}** |")?;
    }
    Ok(table)
}

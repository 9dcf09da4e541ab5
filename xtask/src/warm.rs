//! `cargo xtask validate-warm`: a kept L2 against the sequences of `xtask/probes/warm_l2.cu`.

use std::fmt::Write;

use anyhow::{Result, bail};
use cachesim_model::{Config, Counters, SECTOR_BYTES, Simulator};
use cachesim_trace::{
    Dimensions, HostCopy, Kind, Launch, LaunchBuilder, LaunchInfo, Site, WarpEncoder,
};
use rayon::prelude::*;
use serde::Deserialize;

use crate::figures::{self, mean_size};
use crate::table;

const MEASURED: &str = "xtask/workloads/warm-h100.csv";
const MEBIBYTE: u64 = 1 << 20;
/// Each of a block's 256 threads has 16 bytes.
const BLOCK_BYTES: u64 = 4096;
const DATA: u64 = 0x7f00_0000_0000;
const OTHER: u64 = DATA + 256 * MEBIBYTE;
/// The probe evicts with 256 MiB. In the model this much does the same, and sooner.
const EVICTING_BYTES: u64 = 64 * MEBIBYTE;
/// The sizes at which the data neither fits easily nor overflows by far.
const NEAR_CAPACITY: std::ops::RangeInclusive<u64> = 24..=40;

/// One measured launch.
#[derive(Deserialize)]
struct Measured {
    steps: String,
    mebibytes: u64,
    step: char,
    dram_read_sectors: u64,
    dram_write_sectors: u64,
}

/// A launch's DRAM reads and writes in MiB, on each side.
struct Compared<'a> {
    launch: &'a Measured,
    hardware: [f64; 2],
    model: [f64; 2],
}

impl Compared<'_> {
    /// The errors of reads and of writes together, in percent of the data's size. They never cancel.
    fn error(&self) -> f64 {
        let size = |side: usize| (self.model[side] - self.hardware[side]).abs();
        100.0 * (size(0) + size(1)) / self.launch.mebibytes as f64
    }

    fn has_host_steps(&self) -> bool {
        self.launch.steps.contains(char::is_uppercase)
    }

    fn is_near_capacity(&self) -> bool {
        !self.has_host_steps() && NEAR_CAPACITY.contains(&self.launch.mebibytes)
    }

    /// Whether it is neither a first touch of the data nor the eviction that ends a sequence.
    fn is_reuse(&self, position: usize) -> bool {
        position > 0 && self.launch.step != 'e'
    }
}

pub fn run() -> Result<()> {
    let measured: Vec<Measured> = table::read(MEASURED.as_ref())?;
    let sequences = measured.chunk_by(|a, b| (&a.steps, a.mebibytes) == (&b.steps, b.mebibytes));
    // A trace cannot say that lines were discarded, nor what a copy on the device read.
    let sequences: Vec<_> = sequences.filter(|it| !it[0].steps.contains(['x', 'D'])).collect();
    let config = Config::preset("h100", &[])?;
    let compared: Vec<_> =
        sequences.par_iter().map(|launches| compare(&config, launches)).collect::<Result<_>>()?;

    let errors = |is_in_set: &dyn Fn(&Compared, usize) -> bool| -> Vec<f64> {
        let launches = compared.iter().flat_map(|sequence| sequence.iter().zip(0..));
        launches.filter(|(it, position)| is_in_set(it, *position)).map(|it| it.0.error()).collect()
    };
    let near_reuse = errors(&|it, position| it.is_near_capacity() && it.is_reuse(position));
    let mut summary = String::from("| Launches | Count | Mean | Worst |\n|---|--:|--:|--:|\n");
    for (name, errors) in [
        ("Reads and writes of 24 to 40 MiB", &errors(&|it, _| it.is_near_capacity())),
        ("Those of them that use the data again", &near_reuse),
        ("Other sizes", &errors(&|it, _| !it.has_host_steps() && !it.is_near_capacity())),
        ("With copies or fills by the host", &errors(&|it, _| it.has_host_steps())),
    ] {
        let (mean, worst) = (mean_size(errors.clone()), errors.iter().copied().fold(0.0, f64::max));
        writeln!(summary, "| {name} | {} | {mean:.1}% | {worst:.0}% |", errors.len())?;
    }
    figures::replace("docs/warm-l2.md", "summary", &summary)?;
    figures::replace("docs/warm-l2.md", "second-launch", &second_launches(&compared)?)?;
    let text = format!(
        "on launches that reuse 24 to 40 MiB, DRAM traffic was on average {:.1}% of the data's size \
         from an H100's; hit rates are less sure (docs/warm-l2.md)",
        mean_size(near_reuse)
    );
    figures::set_in_preset("h100", "warm_validation", &text)
}

fn second_launches(compared: &[Vec<Compared>]) -> Result<String> {
    let sizes = [20, 24, 28, 32, 36, 40, 48];
    let heading: String = sizes.iter().map(|size| format!(" {size} |")).collect();
    let mut table = format!("| MiB of data |{heading}\n|---|{}\n", "--:|".repeat(sizes.len()));
    for (name, steps, side) in [
        ("Read by a second read", "rrre", 0),
        ("The same, backwards", "rbe", 0),
        ("Read by a read after a write", "wrre", 0),
        ("Written by a second write", "wwe", 1),
    ] {
        write!(table, "| {name} |")?;
        for launch in compared.iter().map(|sequence| &sequence[1]) {
            if launch.launch.steps == steps && sizes.contains(&launch.launch.mebibytes) {
                write!(table, " {:.1}, {:.1} |", launch.hardware[side], launch.model[side])?;
            }
        }
        table.push('\n');
    }
    Ok(table)
}

fn compare<'a>(config: &Config, launches: &'a [Measured]) -> Result<Vec<Compared<'a>>> {
    let replayed = replay(config, &launches[0].steps, launches[0].mebibytes * MEBIBYTE)?;
    let compare = |(launch, counters): (&'a Measured, Counters)| {
        // What an eviction reads is not the data.
        let traffic = |reads, writes| {
            [if launch.step == 'e' { 0 } else { reads }, writes]
                .map(|sectors: u64| (sectors * SECTOR_BYTES) as f64 / MEBIBYTE as f64)
        };
        let hardware = traffic(launch.dram_read_sectors, launch.dram_write_sectors);
        let model = traffic(counters.dram_read_sectors, counters.dram_write_sectors);
        Compared { launch, hardware, model }
    };
    Ok(launches.iter().zip(replayed).map(compare).collect())
}

/// The counts of each launch of a sequence. The probe's source explains the letters.
fn replay(config: &Config, steps: &str, bytes: u64) -> Result<Vec<Counters>> {
    let mut simulator = Simulator::new(config)?;
    simulator.keep_l2(true);
    let evict = stream(OTHER, EVICTING_BYTES, &[Kind::Load], false)?;
    // Only a copy from the host can tell an empty L2 from one that is full of useless lines.
    if steps.contains(['H', 'P']) {
        simulator.replay(&evict)?;
    }
    let (mut counts, mut copies, mut fills) = (Vec::new(), Vec::new(), Vec::new());
    for step in steps.chars() {
        let kinds: &[Kind] = match step {
            'r' | 'b' => &[Kind::Load],
            'w' => &[Kind::Store],
            'u' => &[Kind::Load, Kind::Store],
            'e' => {
                counts.push(simulator.replay(&evict)?.counters);
                continue;
            }
            'H' | 'P' | 'S' => {
                let writes = if step == 'S' { &mut fills } else { &mut copies };
                writes.push(HostCopy { base: DATA, bytes });
                continue;
            }
            'O' | '.' => continue,
            _ => bail!("{MEASURED} has the unknown step {step}"),
        };
        let mut launch = stream(DATA, bytes, kinds, step == 'b')?;
        launch.info_mut().host_copies.append(&mut copies);
        launch.info_mut().host_fills.append(&mut fills);
        counts.push(simulator.replay(&launch)?.counters);
    }
    Ok(counts)
}

/// A launch in which each thread makes these accesses to its own 16 bytes.
fn stream(base: u64, bytes: u64, kinds: &[Kind], is_backwards: bool) -> Result<Launch> {
    let (mut builder, blocks) = (LaunchBuilder::default(), bytes / BLOCK_BYTES);
    for block in 0..blocks {
        let first = base + BLOCK_BYTES * if is_backwards { blocks - 1 - block } else { block };
        let mut warps: [WarpEncoder; 8] = Default::default();
        for (number, warp) in (0..).zip(&mut warps) {
            let addresses: [u64; 32] =
                std::array::from_fn(|lane| first + 16 * (32 * number + lane as u64));
            (0..kinds.len() as u32).for_each(|site| warp.push(site, site.into(), !0, &addresses));
        }
        builder.push_block(block, &mut warps)?;
    }
    let mut info = LaunchInfo::default();
    info.grid = Dimensions([blocks as u32, 1, 1]);
    info.block = Dimensions([256, 1, 1]);
    let sites: Vec<_> = kinds.iter().map(|&kind| Site::new(kind, 16)).collect();
    Ok(builder.finish(info, sites)?)
}

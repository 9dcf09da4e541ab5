//! Replaying traces, and how far each launch is from its counters.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{shell, table};

/// Below this many sectors, the hardware's own reads swamp a launch's.
const DRAM_SECTORS: u64 = 100_000;
/// How far from its record an error may be, in points or percent. Other clangs count a little
/// differently.
const TOLERANCE: f64 = 0.5;

/// The columns that we need of the model's CSV and of a counter file alike.
#[derive(Deserialize)]
struct Row {
    #[serde(alias = "program")]
    benchmark: String,
    kernel: String,
    launch: u64,
    l1_load_sectors: u64,
    l1_load_hits: u64,
    l2_read_sectors: u64,
    l2_read_hits: u64,
    dram_read_sectors: u64,
    estimated_cycles: Option<u64>,
    duration_ns: Option<u64>,
}

/// Measured, then modelled.
pub type Pair = Option<(f64, f64)>;

#[derive(Clone)]
pub struct Compared {
    pub name: String,
    pub load_sectors: u64,
    /// Hit rates in percent.
    pub l1: Pair,
    pub l2: Pair,
    dram: Pair,
    nanoseconds: Pair,
}

/// Model less hardware: hit rates in points, the rest in percent.
#[derive(Debug, Serialize, Deserialize)]
pub struct Errors {
    pub name: String,
    pub l1: Option<f64>,
    pub l2: Option<f64>,
    pub dram: Option<f64>,
    pub time: Option<f64>,
}

impl Errors {
    fn figures(&self) -> [(&'static str, Option<f64>); 4] {
        [("l1", self.l1), ("l2", self.l2), ("dram", self.dram), ("time", self.time)]
    }

    /// Fails where `record` has a figure and this has none.
    pub fn covers(&self, record: &Self) -> Result<()> {
        for ((name, now), (_, then)) in self.figures().into_iter().zip(record.figures()) {
            ensure!(now.is_some() || then.is_none(), "the figure `{name}` has disappeared");
        }
        Ok(())
    }

    /// Fails where a figure is gone, or a count's error has moved either way. Time depends too much
    /// on how one clang or another counts instructions.
    pub fn hold_to(&self, record: &Self) -> Result<()> {
        self.covers(record)?;
        for ((name, now), (_, then)) in self.figures().into_iter().zip(record.figures()) {
            if let (Some(now), Some(then)) = (now, then) {
                let is_held = name == "time" || (now - then).abs() <= TOLERANCE;
                ensure!(is_held, "the error `{name}` is {now}, and was {then}");
            }
        }
        Ok(())
    }
}

impl Compared {
    pub fn errors(&self) -> Errors {
        let round = |error: f64| (error * 100.0).round() / 100.0 + 0.0;
        let points = |pair: Pair| pair.map(|(measured, modelled)| round(modelled - measured));
        let percent = |pair: Pair| {
            pair.map(|(measured, modelled)| round(100.0 * (modelled / measured - 1.0)))
        };
        Errors {
            name: self.name.clone(),
            l1: points(self.l1),
            l2: points(self.l2),
            dram: percent(self.dram),
            time: percent(self.nanoseconds),
        }
    }
}

/// Replays `inputs` with a cold L2, and pairs each launch that `counters` has with its row there.
pub fn compare(
    binary: &Path,
    inputs: &[PathBuf],
    preset: &str,
    counters: &Path,
) -> Result<Vec<Compared>> {
    let config = shell::read(Command::new(binary).args(["configs", preset, "--format", "json"]))?;
    let megahertz = serde_json::from_str::<serde_json::Value>(&config)?["gpu"]["clock_mhz"]
        .as_f64()
        .context("no clock")?;
    let printed = shell::read(
        Command::new(binary)
            .args(inputs)
            .args(["--config", preset, "--l2", "cold", "--format", "csv"]),
    )?;
    let modelled: Vec<Row> = table::parse(&printed)?;
    let measured: Vec<Row> = table::read(counters)?;
    let pair = |model: &Row| {
        let is_it = |row: &&Row| {
            (&row.benchmark, &row.kernel, row.launch)
                == (&model.benchmark, &model.kernel, model.launch)
        };
        let hardware = measured.iter().find(is_it)?;
        let both = |value: fn(&Row) -> Option<f64>| value(hardware).zip(value(model));
        let is_alone =
            modelled.iter().filter(|other| other.benchmark == model.benchmark).count() == 1;
        let time = hardware.duration_ns.zip(model.estimated_cycles);
        Some(Compared {
            name: if is_alone {
                model.benchmark.clone()
            } else {
                format!("{} {} {}", model.benchmark, model.kernel, model.launch)
            },
            load_sectors: hardware.l1_load_sectors,
            l1: both(|row| rate(row.l1_load_hits, row.l1_load_sectors)),
            l2: both(|row| rate(row.l2_read_hits, row.l2_read_sectors)),
            dram: both(|row| Some(row.dram_read_sectors as f64))
                .filter(|_| hardware.dram_read_sectors > DRAM_SECTORS),
            nanoseconds: time.map(|(nanoseconds, cycles)| {
                (nanoseconds as f64, cycles as f64 * 1000.0 / megahertz)
            }),
        })
    };
    Ok(modelled.iter().filter_map(pair).collect())
}

fn rate(hits: u64, sectors: u64) -> Option<f64> {
    (sectors > 0).then(|| 100.0 * hits as f64 / sectors as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_l2(l2: Option<f64>) -> Errors {
        Errors { name: "copy".into(), l1: Some(0.2), l2, dram: None, time: Some(-6.0) }
    }

    #[test]
    fn an_error_is_held_on_both_sides_and_may_not_disappear() {
        let record = with_l2(Some(4.0));
        with_l2(Some(4.4)).hold_to(&record).unwrap();
        for moved in [Some(4.6), Some(3.4), Some(-4.0), Some(f64::NAN), None] {
            assert!(with_l2(moved).hold_to(&record).is_err(), "{moved:?}");
        }
    }
}

//! The `.out` file of the published programs.

use std::io::{self, Write};

use crate::Outcome;

/// Stands for an infinite distance.
const INFINITE: u32 = 99_999_999;

impl Outcome {
    /// Writes the launch's `.out` file. `measured` is the hits and misses of its `.prof` file.
    pub fn write_out(&self, measured: Option<(u64, u64)>, out: &mut impl Write) -> io::Result<()> {
        let (cache, total) = (self.cache, &self.total);
        writeln!(out, "line_size: {}", cache.line)?;
        writeln!(out, "cache_bytes: {}", cache.bytes())?;
        writeln!(out, "cache_lines: {}", cache.lines())?;
        writeln!(out, "cache_ways: {}", cache.ways)?;
        writeln!(out, "cache_sets: {}", cache.sets)?;
        writeln!(out, "\nhistogram:")?;
        for (distance, count) in total.histogram.bins() {
            writeln!(out, "{} {count}", distance.unwrap_or(INFINITE))?;
        }
        writeln!(out)?;
        if self.is_five_column {
            writeln!(out, "CASE: 0 miss_compulsory: {}", total.compulsory_misses)?;
            writeln!(out, "CASE: 0 miss_capacity: {}", total.capacity_misses)?;
            return writeln!(out, "modelled_hits: {}", total.hits);
        }
        writeln!(out, "modelled_accesses: {}", total.accesses)?;
        for (class, misses) in [
            ("compulsory", total.compulsory_misses),
            ("capacity", total.capacity_misses),
            ("associativity", total.associativity_misses),
            ("latency", total.latency_misses),
            ("mshr", total.mshr_misses),
            ("tot_associativity", total.misses_if_fully_associative),
            ("tot_latency", total.misses_if_no_latency),
            ("tot_mshr", total.misses_if_unlimited_mshrs),
        ] {
            writeln!(out, "modelled_misses({class}): {misses}")?;
        }
        writeln!(out, "modelled_hits: {}", total.hits)?;
        writeln!(out, "modelled_miss_rate: {}", miss_rate(total.hits, total.misses))?;
        if let Some((hits, misses)) = measured {
            writeln!(out, "\nverified_misses: {misses}")?;
            writeln!(out, "verified_hits: {hits}")?;
            writeln!(out, "verified_miss_rate: {}", miss_rate(hits, misses))?;
        }
        Ok(())
    }
}

/// In percent, to six significant digits, in single precision as the programs have it.
fn miss_rate(hits: u64, misses: u64) -> f64 {
    let accesses = (u128::from(hits) + u128::from(misses)).max(1);
    let rate = (100 * u128::from(misses)) as f32 / accesses as f32;
    format!("{rate:.5e}").parse().unwrap_or(rate.into())
}

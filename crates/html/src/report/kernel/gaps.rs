//! Why neighbouring figures of the traffic diagram differ, wherever they do.

use cachesim_analysis::Line;
use cachesim_model::config::Cache;
use cachesim_model::{Config, Counters, SECTOR_BYTES};
use cachesim_report::Cell;

use super::Entry;
use super::traffic::{Link, links};
use crate::words::bytes;

/// Figures that differ by less than this share, or that round to the same, need no reason.
const TOLERANCE: f64 = 0.02;

const SAMPLED: &str = "These figures and those of the lines are a sample's, scaled by the number of blocks. \
    They keep its cold start and lack later write-backs, so the whole kernel's differ a little. \
    Working sets, curves and maps are of the sample alone.";

fn exceeds(more: u64, less: u64) -> bool {
    more as f64 * (1.0 - TOLERANCE) > less as f64
        && bytes(more).to_string() != bytes(less).to_string()
}

/// A sentence for each gap.
pub(super) fn gaps(entry: &Entry, config: &Config) -> Vec<String> {
    let (counts, [l1, l2, dram]) = (&entry.kernel.total.tally.counters, links(&entry.kernel.total));
    let sentences = [
        entry.row.is_sampled().then(|| SAMPLED.into()),
        smaller_l1(entry, config),
        reads_at_l2(l1, l2, counts, config),
        reads_at_dram(l2, dram, entry, config),
        writes_at_l2(l1, l2),
        writes_at_dram(l2, dram, entry).filter(|_| !entry.row.is_sampled()),
    ];
    sentences.into_iter().flatten().collect()
}

fn smaller_l1(Entry { kernel, row, .. }: &Entry, config: &Config) -> Option<String> {
    let least_shared = config.l1.carveouts.first().copied().unwrap_or(0);
    let (own, most) = (kernel.l1.bytes(), config.l1_geometry(least_shared).bytes());
    let carveout = row.launches.iter().map(|launch| launch.occupancy.carveout).max()?;
    (config.l1.enabled && own < most).then(|| {
        let [own, most, carveout] = [own, most, carveout].map(Cell::Bytes);
        format!(
            "L1 has {own} of a possible {most}, as the driver sets {carveout} aside for this kernel \
             as shared memory."
        )
    })
}

/// Why a cache fetches more than its reads missed, as far as its configuration tells.
fn overfetch(name: &str, cache: &Cache) -> Vec<String> {
    let fill = cache.sector.unwrap_or(cache.line);
    let whole = (fill > SECTOR_BYTES).then(|| format!("{name} fetches {fill} bytes at a time"));
    let ahead = prefetches(cache)
        .then(|| format!("{name}'s prefetcher `{}` reads ahead", cache.prefetcher));
    whole.into_iter().chain(ahead).collect()
}

pub(super) fn prefetches(cache: &Cache) -> bool {
    cache.prefetcher != "none"
}

/// `reasons` as a list, or if there are none, the one that any trace can bring with it.
fn list(reasons: &[String]) -> String {
    match reasons {
        [] => "the loads ask for data to be fetched ahead".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{}, and {last}", others.join(", ")),
    }
}

fn reads_at_l2(l1: Link, l2: Link, counts: &Counters, config: &Config) -> Option<String> {
    let (missed, merged) = (l1.read - l1.hits, counts.l2_merged_sectors);
    if !exceeds(missed, l2.read) && !exceeds(l2.read, missed) {
        return None;
    }
    let mut reasons = Vec::new();
    if exceeds(l2.read + merged, missed) {
        reasons.push(list(&overfetch("L1", &config.l1.cache)));
    }
    if merged > 0 {
        let merged = bytes(merged);
        reasons.push(format!("{merged} join an equal read that a neighbouring SM has on its way"));
    }
    let (missed, read) = (bytes(missed), bytes(l2.read));
    Some(format!("L1 misses {missed} but reads {read} from L2: {}.", list(&reasons)))
}

fn reads_at_dram(
    l2: Link,
    dram: Link,
    Entry { kernel, .. }: &Entry,
    config: &Config,
) -> Option<String> {
    let (counts, missed) = (&kernel.total.tally.counters, l2.read - l2.hits);
    let writes_in_part = |Line { cost, .. }: &Line| {
        cost.tally.counters.l2_write_sectors > 0 && cost.used_bytes < cost.fetched_bytes
    };
    let reason = if exceeds(dram.read, missed) {
        let mut reasons = Vec::new();
        if missed > 0 {
            reasons = overfetch("L2", &config.l2.cache);
        }
        if counts.atomic_sectors > 0 {
            reasons.push("atomics fetch what they change".into());
        }
        if kernel.lines().iter().any(writes_in_part) {
            reasons.push("any partly written sector is completed from DRAM".into());
        }
        list(&reasons)
    } else if exceeds(missed, dram.read) {
        format!(
            "L2 has {} partitions, and a miss in an SM's own is often served by another",
            config.l2.partitions
        )
    } else {
        return None;
    };
    Some(format!("L2 misses {} but reads {} from DRAM: {reason}.", bytes(missed), bytes(dram.read)))
}

fn writes_at_l2(l1: Link, l2: Link) -> Option<String> {
    let reason = if exceeds(l1.written, l2.written) {
        "L1 gathers the writes to a sector before it passes that on"
    } else if exceeds(l2.written, l1.written) {
        "L1 writes back more of a line than was stored to"
    } else {
        return None;
    };
    Some(format!("Warps write {} but L2 gets {}: {reason}.", bytes(l1.written), bytes(l2.written)))
}

fn writes_at_dram(l2: Link, dram: Link, entry: &Entry) -> Option<String> {
    let (sent, written) = (bytes(l2.written), bytes(dram.written));
    if exceeds(dram.written, l2.written) {
        return Some(format!(
            "DRAM is written {written} though L2 gets {sent}: L2 also evicts what was written before \
             the launch."
        ));
    }
    exceeds(l2.written, dram.written).then(|| {
        let dirty = Cell::Bytes(entry.row.figures.dirty_bytes);
        let held = match entry.kernel.launches {
            1 => format!("{dirty} of them when the launch ends"),
            _ => format!("up to {dirty} of them when a launch ends"),
        };
        format!(
            "L2 is written {sent} but DRAM {written}: L2 gathers writes until it needs the room, and \
             still holds {held}."
        )
    })
}

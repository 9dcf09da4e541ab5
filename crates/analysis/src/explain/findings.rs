//! What is wrong with a kernel, in plain words. `docs/explain.md` gives each rule.
//!
//! A finding needs both a part that does badly and a kernel in which that matters, so that the edge
//! of a grid or the load of one scalar raises none.

use std::collections::BTreeMap;

use cachesim_model::{Config, Geometry, SECTOR_BYTES};
use cachesim_report::Cell;

use super::cost::{Losses, Pattern};
use super::parts::{Costs, UNNAMED};
use super::{Cost, Place};
use crate::CacheLevel;

/// Fewer wasted sectors than this are never a finding.
const LEAST_SECTORS: u64 = 8;
/// The share of the lost reuse that the suggested size would keep.
const RECOVERED_PERCENT: u64 = 90;

/// The kinds of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// The lanes of a warp lie apart.
    Uncoalesced,
    /// They lie together, but start within a sector.
    Misaligned,
    /// Sectors are moved for a few of their bytes.
    UnusedBytes,
    /// Data comes round again after a cache has had to drop it.
    Capacity,
    /// Data that would fit is dropped because its lines share sets.
    Conflict,
}

impl Cause {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uncoalesced => "uncoalesced",
            Self::Misaligned => "misaligned",
            Self::UnusedBytes => "unused_bytes",
            Self::Capacity => "capacity",
            Self::Conflict => "conflict",
        }
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Uncoalesced => "Uncoalesced access",
            Self::Misaligned => "Misaligned access",
            Self::UnusedBytes => "Unused bytes",
            Self::Capacity => "Reuse lost to capacity",
            Self::Conflict => "Set conflicts",
        }
    }
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub cause: Cause,
    /// The first site of the line that suffers most.
    pub place: Place,
    /// The buffer that it accesses.
    pub buffer: String,
    /// The cache, for lost reuse and conflicts.
    pub level: Option<CacheLevel>,
    /// The sectors that it wastes.
    pub wasted_sectors: u64,
    /// Bytes from lane to lane, or from one run of lanes to the next, where that is regular.
    pub stride_bytes: Option<i64>,
    /// The size of cache that would keep the lost reuse.
    pub needed_bytes: Option<u64>,
    /// What happens, with the figures, and what may help. It holds names from the trace.
    pub text: String,
}

/// The global accesses of one kind that one line makes to one buffer. Unrolling splits those into
/// several sites.
struct Group<'a> {
    place: &'a Place,
    buffer: &'a str,
    cost: Cost,
}

fn reaches(part: u64, percent: u64, whole: u64) -> bool {
    u128::from(part) * 100 >= u128::from(percent) * u128::from(whole)
}

/// The key with more than half of `total`.
fn majority<K: Copy>(counts: &BTreeMap<K, u64>, total: u64) -> Option<K> {
    counts.iter().find(|&(_, &count)| 2 * count > total).map(|(&key, _)| key)
}

impl Group<'_> {
    fn finding(&self, cause: Cause, wasted_sectors: u64, text: String) -> Finding {
        Finding {
            cause,
            place: self.place.clone(),
            buffer: self.buffer.to_owned(),
            level: None,
            wasted_sectors,
            stride_bytes: self.pattern().map(|pattern| pattern.stride),
            needed_bytes: None,
            text,
        }
    }

    fn pattern(&self) -> Option<Pattern> {
        majority(&self.cost.evidence.patterns, self.cost.evidence.scattered_sectors)
    }

    /// Such as "load of `a`".
    fn subject(&self) -> String {
        match (self.place.kind, self.buffer) {
            (kind, UNNAMED) => kind.to_owned(),
            ("load", buffer) => format!("load of `{buffer}`"),
            ("store", buffer) => format!("store to `{buffer}`"),
            (kind, buffer) => format!("{kind} on `{buffer}`"),
        }
    }

    fn against_ideal(&self) -> String {
        let [actual, ideal] = [self.cost.sectors(), self.cost.ideal_sectors]
            .map(|sectors| Cell::ratio(sectors, self.cost.requests));
        format!("The {} takes {actual} sectors per request where {ideal} would do", self.subject())
    }

    fn uncoalesced(&self, wasted: u64) -> Finding {
        let regular = "Let neighbouring threads take neighbouring elements, or pass the data through \
                       shared (local) memory";
        let (layout, advice) = match self.pattern() {
            Some(Pattern { stride, run }) => {
                let stride = Cell::Count(stride.unsigned_abs());
                let lanes = match run {
                    1 => "neighbouring threads".to_owned(),
                    _ => format!("runs of {run} threads"),
                };
                (format!("{lanes} are {stride} bytes apart (the stride)"), regular)
            }
            None => (
                "the addresses are scattered, with no one stride".to_owned(),
                "Order the data or the work so that a warp's addresses lie close together",
            ),
        };
        self.finding(
            Cause::Uncoalesced,
            wasted,
            format!("{}: {layout}. {advice}.", self.against_ideal()),
        )
    }

    fn misaligned(&self, wasted: u64) -> Finding {
        let start = match majority(&self.cost.evidence.offsets, wasted) {
            Some(offset @ 1..) => format!("start {offset} bytes into a sector"),
            _ => "start at varying places within a sector".to_owned(),
        };
        let text = format!(
            "{}: its addresses are consecutive (stride {} bytes), but {start}. Shift the data or pad \
             its rows so that each warp starts on a multiple of {SECTOR_BYTES} bytes.",
            self.against_ideal(),
            self.place.bytes
        );
        let stride_bytes = Some(self.place.bytes.into());
        Finding { stride_bytes, ..self.finding(Cause::Misaligned, wasted, text) }
    }

    fn unused(&self, wasted: u64) -> Finding {
        let evidence = &self.cost.evidence;
        let bytes = evidence.footprint_sectors * SECTOR_BYTES;
        let text = format!(
            "The {} touches {} of sectors, and no thread uses {} of those bytes ({}). Pack what is \
             used together, as with an array for each field of a structure.",
            self.subject(),
            Cell::Bytes(bytes),
            Cell::share(evidence.untouched_bytes, bytes),
            Cell::Bytes(evidence.untouched_bytes),
        );
        self.finding(Cause::UnusedBytes, wasted, text)
    }
}

/// The groups that `waste` names a number of sectors for, worst first, if together they waste
/// `percent` of `whole`. Those with less than a tenth of the worst are left out.
fn culprits<'a>(
    groups: &'a [Group<'a>],
    percent: u64,
    whole: u64,
    waste: impl Fn(&Cost) -> Option<u64>,
) -> Vec<(&'a Group<'a>, u64)> {
    let mut found: Vec<_> =
        groups.iter().filter_map(|group| Some((group, waste(&group.cost)?))).collect();
    found.sort_by_key(|&(_, wasted)| std::cmp::Reverse(wasted));
    let (all, worst) =
        found.iter().fold((0, 0), |(all, worst), next| (all + next.1, next.1.max(worst)));
    let matters = all >= LEAST_SECTORS && reaches(all, percent, whole);
    found.retain(|&(_, wasted)| matters && reaches(wasted, 10, worst));
    found
}

pub(super) fn find(costs: &Costs, total: &Cost, config: &Config, l1: Geometry) -> Vec<Finding> {
    let mut groups = BTreeMap::new();
    for ((place, buffer), cost) in costs.iter().filter(|((place, _), _)| place.is_global()) {
        let new = || Group { place, buffer, cost: Cost::default() };
        groups.entry((place.line, place.name(), place.kind, buffer)).or_insert_with(new).cost +=
            cost;
    }
    let groups: Vec<Group> = groups.into_values().collect();
    let mut findings = Vec::new();

    let scattered = culprits(&groups, 10, total.sectors(), |cost| {
        Some(cost.evidence.scattered_sectors).filter(|&wasted| reaches(wasted, 40, cost.sectors()))
    });
    findings.extend(scattered.into_iter().map(|(group, wasted)| group.uncoalesced(wasted)));

    // A stencil reads the same row at several offsets, and no shift could align them all.
    let is_stencil = reaches(total.evidence.shifted_requests, 5, total.requests);
    let misaligned = culprits(&groups, 5, total.sectors(), |cost| {
        let (wasted, scattered) =
            (cost.evidence.misaligned_sectors, cost.evidence.scattered_sectors);
        (!is_stencil && wasted > scattered && reaches(wasted, 10, cost.sectors())).then_some(wasted)
    });
    findings.extend(misaligned.into_iter().map(|(group, wasted)| group.misaligned(wasted)));

    // A sector that many threads share, such as a scalar's, is no waste worth the name.
    let unused = culprits(&groups, 10, total.evidence.footprint_sectors, |cost| {
        let wasted = cost.evidence.untouched_bytes / SECTOR_BYTES;
        reaches(wasted, 40, cost.evidence.footprint_sectors).then_some(wasted)
    });
    let is_felt =
        reaches(unused.iter().map(|next| next.1).sum(), 1, total.l2_bytes() / SECTOR_BYTES);
    findings
        .extend(unused.into_iter().filter(|_| is_felt).map(|(group, wasted)| group.unused(wasted)));

    for cause in [Cause::Capacity, Cause::Conflict] {
        for level in [CacheLevel::L1, CacheLevel::L2] {
            findings.extend(lost_reuse(&groups, total, config, l1, level, cause));
        }
    }
    findings
}

/// A cache is shared, so there is one finding for the kernel, placed at the line that suffers most.
fn lost_reuse(
    groups: &[Group],
    total: &Cost,
    config: &Config,
    l1: Geometry,
    level: CacheLevel,
    cause: Cause,
) -> Option<Finding> {
    let sizes = |cost: &Cost| {
        let Losses { capacity, conflict } =
            &cost.evidence.losses[usize::from(level == CacheLevel::L2)];
        if cause == Cause::Capacity { capacity.clone() } else { conflict.clone() }
    };
    let lost_by = |cost: &Cost| sizes(cost).values().sum::<u64>();
    let (counts, lost, name) = (&total.tally.counters, lost_by(total), level.name());
    let l1_misses = counts.l1_load_sectors - counts.l1_load_hits;
    let (reads, fetches, below, bytes, ways, copies) = match level {
        CacheLevel::L1 => (counts.l1_load_sectors, l1_misses, "L2", l1.bytes(), l1.ways, 1),
        CacheLevel::L2 => {
            let (l2, ways) = (&config.l2, config.l2_geometry().ways);
            (counts.l2_read_sectors, counts.dram_read_sectors, "DRAM", l2.size, ways, l2.partitions)
        }
    };
    // A trip to DRAM costs more than one to L2, so fewer of them matter.
    let percent_of_reads = if level == CacheLevel::L1 { 10 } else { 2 };
    if lost < LEAST_SECTORS
        || !reaches(lost, 20, fetches)
        || !reaches(lost, percent_of_reads, reads)
    {
        return None;
    }
    let mut kept = 0;
    let (working_set, _) = sizes(total).into_iter().find(|&(_, count)| {
        kept += count;
        reaches(kept, RECOVERED_PERCENT, lost)
    })?;
    let worst = groups.iter().rev().max_by_key(|group| lost_by(&group.cost))?;
    let loss = format!(
        "{} ({}) of what {name} reads from {below} had been in {name} before; the {} accounts for {} of \
         that.",
        Cell::share(lost, fetches),
        Cell::Bytes(lost * SECTOR_BYTES),
        worst.subject(),
        Cell::share(lost_by(&worst.cost), lost),
    );
    let needed = working_set * u64::from(copies);
    let [working_set, size, enough] = [working_set, bytes, needed].map(Cell::Bytes);
    let reason = if cause == Cause::Capacity {
        let shared = match copies {
            1 => String::new(),
            _ => format!(", and each of {copies} partitions keeps its own copy"),
        };
        format!(
            "Up to {working_set} of lines pass between two uses{shared}: an {name} of {enough} would hold \
             {RECOVERED_PERCENT}% of the reuse, and this one has {size}. Work in smaller tiles, or use \
             all of a line while it is there."
        )
    } else {
        let (cache, sets) =
            (level.cache(config), bytes / level.cache(config).line / u64::from(ways));
        if sets == 1 {
            return None;
        }
        let stride = worst.pattern().map_or(String::new(), |pattern| {
            format!(" at a stride of {} bytes", Cell::Count(pattern.stride.unsigned_abs()))
        });
        let policy = match cache.policy.as_str() {
            "lru" => String::new(),
            policy => format!(" (or the {policy} policy drops the wrong ones)"),
        };
        format!(
            "The {working_set} in use would fit its {size}, but lines{stride} crowd into sets of {ways} \
             ways{policy}. Pad rows or arrays so that they are not a power of two apart."
        )
    };
    Some(Finding {
        level: Some(level),
        needed_bytes: (cause == Cause::Capacity).then_some(needed),
        ..worst.finding(cause, lost, format!("{loss} {reason}"))
    })
}

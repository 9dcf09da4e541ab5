//! What the addresses alone tell: how each request's lanes lie.

use std::ops::Range;

use cachesim_model::SECTOR_BYTES;
use cachesim_trace::{Instruction, Kind, Launch, Result, Site, Space, WarpCursor};
use hashbrown::HashSet;

use super::cost::{Cost, Evidence, Pattern};
use super::findings::reaches;
use super::footprint::Footprint;
use super::parts::Parts;
use super::recent_loads::RecentLoads;

/// The most patterns that are told apart in one part of one launch.
const MAX_PATTERNS: usize = 16;

/// Consecutive addresses of neighbouring lanes.
#[derive(Clone)]
struct Run {
    lane: u32,
    addresses: Range<u64>,
}

#[derive(Default)]
struct Survey {
    seeks_faults: bool,
    footprint: Footprint,
    /// The current request's runs in order of lane, and its bytes in order of address.
    runs: Vec<Run>,
    pieces: Vec<Range<u64>>,
    recent_loads: RecentLoads,
    /// The lanes of a full warp, and the threads in a row of a block.
    lanes: u64,
    block_width: u64,
    /// How many blocks came before this one.
    block: u64,
    /// By site, the latest block in which it ran, and its first address there.
    first_addresses: Vec<Option<(u64, u64)>>,
    /// The words that this block has updated atomically.
    updated: HashSet<u64>,
}

/// Reads a launch's instructions and adds their shapes to `parts`.
pub(super) fn survey(
    launch: &Launch,
    warp_size: u32,
    seeks_faults: bool,
    parts: &mut Parts,
) -> Result<Footprint> {
    let (mut cursor, mut instruction) = (WarpCursor::default(), Instruction::default());
    let mut survey = Survey {
        seeks_faults,
        lanes: warp_size.min(launch.block_threads()).into(),
        block_width: launch.info().block.0[0].into(),
        first_addresses: vec![None; launch.sites().len()],
        ..Survey::default()
    };
    for block in launch.blocks() {
        for warp in 0..launch.warps_per_block(warp_size) {
            cursor.start(&block, warp, warp_size)?;
            survey.recent_loads.clear();
            while cursor.next(&mut instruction)? {
                survey.add(&instruction, &launch.sites()[instruction.site as usize], parts);
            }
        }
        survey.block += 1;
        survey.updated.clear();
    }
    survey.footprint.finish(&mut parts.costs);
    Ok(survey.footprint)
}

/// How many different addresses a request has.
pub(super) fn distinct_addresses(instruction: &Instruction) -> u64 {
    if let [_] = instruction.span_starts() {
        return if instruction.stride() == 0 { 1 } else { instruction.mask.count_ones().into() };
    }
    let mut addresses: Vec<u64> = instruction.addresses().map(|(_, address)| address).collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses.len() as u64
}

impl Survey {
    fn add(&mut self, instruction: &Instruction, site: &Site, parts: &mut Parts) {
        let first = instruction.span_starts().first();
        let Some(&first) = first.filter(|_| site.kind.touches_memory()) else { return };
        let part = match site.space {
            Space::Global | Space::Constant | Space::Local => parts.find(instruction.site, first),
            // These come in a stream of their own.
            Space::Shared | Space::ClusterShared => return,
        };
        let cost = &mut parts.costs[part];
        cost.requests += 1;
        if site.space == Space::Constant {
            cost.evidence.constant_addresses += distinct_addresses(instruction);
            return;
        }
        self.split(instruction, site.bytes.into());
        let sectors = self.count(site.kind, cost);
        if self.seeks_faults && site.space == Space::Global {
            self.judge(instruction.mask, site.bytes.into(), sectors, cost);
            self.follow_blocks(instruction.site, site.bytes.into(), first, &mut cost.evidence);
            match site.kind {
                Kind::Load => {
                    cost.evidence.shifted_requests +=
                        u64::from(self.recent_loads.is_shifted(&self.pieces[0]));
                }
                Kind::Atomic => self.count_atomics(instruction, &mut cost.evidence),
                _ => {}
            }
            for piece in &self.pieces {
                self.footprint.mark(piece, part as u32, &mut parts.costs);
            }
        }
    }

    /// Notes how far a site's first address has moved since the block before.
    fn follow_blocks(&mut self, site: u32, bytes: u64, address: u64, evidence: &mut Evidence) {
        let latest = &mut self.first_addresses[site as usize];
        if latest.is_some_and(|(block, _)| block == self.block) {
            return;
        }
        if let Some((_, before)) = latest.replace((self.block, address)) {
            evidence.block_pairs += 1;
            let step = address.wrapping_sub(before);
            if step <= self.block_width * bytes {
                *evidence.block_steps.entry(step).or_default() += 1;
            }
        }
    }

    fn count_atomics(&mut self, instruction: &Instruction, evidence: &mut Evidence) {
        for (_, address) in instruction.addresses() {
            evidence.thread_atomics += 1;
            evidence.repeated_atomics += u64::from(!self.updated.insert(address));
        }
    }

    fn split(&mut self, instruction: &Instruction, bytes: u64) {
        self.runs.clear();
        let mut add = |lane: u32, start: u64, length: u64| {
            // The very last byte of the address space is left out, so that ranges can end.
            let start = start.min(u64::MAX - length);
            match self.runs.last_mut() {
                Some(Run { addresses, .. })
                    if (addresses.start..=addresses.end).contains(&start) =>
                {
                    addresses.end = addresses.end.max(start + length);
                }
                _ => self.runs.push(Run { lane, addresses: start..start + length }),
            }
        };
        let stride = instruction.stride() as u64;
        for span in instruction.spans() {
            let lowest = span.lanes.trailing_zeros();
            let mut lanes = span.lanes >> lowest;
            if stride == 0 || (stride <= bytes && lanes & lanes.wrapping_add(1) == 0) {
                add(lowest, span.first, stride * u64::from(lanes.ilog2()) + bytes);
                continue;
            }
            while lanes != 0 {
                let lane = lanes.trailing_zeros();
                add(
                    lowest + lane,
                    span.first.wrapping_add(stride.wrapping_mul(lane.into())),
                    bytes,
                );
                lanes &= lanes - 1;
            }
        }
        self.pieces.clear();
        self.pieces.extend(self.runs.iter().map(|run| run.addresses.clone()));
        if self.pieces.windows(2).all(|pair| pair[0].end < pair[1].start) {
            return;
        }
        self.pieces.sort_unstable_by_key(|piece| piece.start);
        self.pieces.dedup_by(|next, piece| {
            let joins = next.start <= piece.end;
            if joins {
                piece.end = piece.end.max(next.end);
            }
            joins
        });
    }

    /// Counts the request's bytes, and gives its sectors.
    fn count(&self, kind: Kind, cost: &mut Cost) -> u64 {
        let (mut bytes, mut sectors, mut next_sector) = (0, 0, 0);
        for piece in &self.pieces {
            let end = piece.end.div_ceil(SECTOR_BYTES);
            sectors += end - (piece.start / SECTOR_BYTES).max(next_sector);
            bytes += piece.end - piece.start;
            next_sector = end;
        }
        cost.requested_bytes += bytes;
        cost.ideal_sectors += bytes.div_ceil(SECTOR_BYTES);
        if kind != Kind::Load {
            cost.fetched_bytes += sectors * SECTOR_BYTES;
            cost.used_bytes += bytes;
        }
        sectors
    }

    /// Blames the sectors beyond those of a plain consecutive access by the same lanes on alignment
    /// or on distance. Broadcasts and idle lanes thus cost nothing.
    fn judge(&self, mask: u64, bytes: u64, sectors: u64, cost: &mut Cost) {
        let lanes = u64::from(mask.ilog2() - mask.trailing_zeros() + 1);
        let plain = (lanes * bytes).div_ceil(SECTOR_BYTES);
        if sectors <= plain {
            let idle_lanes = self.lanes.saturating_sub(mask.count_ones().into());
            cost.evidence.sparse_requests += u64::from(reaches(idle_lanes, 40, self.lanes));
            return;
        }
        let evidence = &mut cost.evidence;
        let (start, end) = (self.pieces[0].start, self.pieces[self.pieces.len() - 1].end);
        let aligned =
            self.pieces.iter().map(|piece| (piece.end - piece.start).div_ceil(SECTOR_BYTES));
        let aligned =
            aligned.sum::<u64>().min((end - start).div_ceil(SECTOR_BYTES)).clamp(plain, sectors);
        if sectors > aligned {
            evidence.misaligned_sectors += sectors - aligned;
            *evidence.offsets.entry(start % SECTOR_BYTES).or_default() += sectors - aligned;
        }
        evidence.scattered_sectors += aligned - plain;
        if let Some(pattern) = self.pattern(mask.count_ones()).filter(|_| aligned > plain) {
            // As in Misra and Gries's count, rare patterns make way and a common one cannot be lost.
            *evidence.patterns.entry(pattern).or_default() += aligned - plain;
            if evidence.patterns.len() > MAX_PATTERNS {
                let least = evidence.patterns.values().copied().min().unwrap_or(0);
                evidence.patterns.retain(|_, count| {
                    *count -= least;
                    *count > 0
                });
            }
        }
    }

    /// The distance that most neighbouring runs have, if there is one.
    fn pattern(&self, lanes: u32) -> Option<Pattern> {
        let runs = self.runs.len() as u32;
        let run = (lanes + runs / 2) / runs;
        let strides = self.runs.windows(2).map(|pair| {
            let distance = pair[1].addresses.start.wrapping_sub(pair[0].addresses.start) as i64;
            let lanes = i64::from(pair[1].lane - pair[0].lane);
            if run == 1 && lanes > 1 && distance % lanes == 0 { distance / lanes } else { distance }
        });
        let (stride, _) = strides.clone().fold((0, 0), |(leader, lead), next| match lead {
            0 => (next, 1),
            _ => (leader, if next == leader { lead + 1 } else { lead - 1 }),
        });
        let votes = strides.filter(|&next| next == stride).count() as u32;
        (2 * votes >= runs).then_some(Pattern { stride, run })
    }
}

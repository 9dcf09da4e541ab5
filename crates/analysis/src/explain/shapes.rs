//! What the addresses alone tell: how each request's lanes lie, and which bytes are ever touched.

use std::collections::VecDeque;
use std::ops::Range;

use cachesim_model::SECTOR_BYTES;
use cachesim_trace::{Instruction, Kind, Launch, Result, Space, WarpCursor};
use hashbrown::HashMap;

use super::cost::{Cost, Pattern};
use super::parts::Parts;

/// The bytes that one entry of the footprint covers.
pub(super) const CHUNK_BYTES: u64 = 128;
/// How many of a warp's loads a shifted load is looked for among.
const RECENT_LOADS: usize = 32;
/// The most patterns that are told apart in one part of one launch.
const MAX_PATTERNS: usize = 16;

/// The touched bytes of a chunk, and the part that first touched each sector.
#[derive(Default)]
struct Chunk {
    bytes: [u32; 4],
    parts: [u32; 4],
}

/// Consecutive addresses of neighbouring lanes.
#[derive(Clone)]
struct Run {
    lane: u32,
    addresses: Range<u64>,
}

#[derive(Default)]
struct Survey {
    footprint: HashMap<u64, Chunk>,
    /// The current request's runs in order of lane, and its bytes in order of address.
    runs: Vec<Run>,
    pieces: Vec<Range<u64>>,
    recent_loads: VecDeque<Range<u64>>,
}

/// Reads a launch's instructions and adds their shapes to `parts`. Gives the chunks of global memory
/// that it touches, in no order.
pub(super) fn survey(
    launch: &Launch,
    warp_size: u32,
    parts: &mut Parts,
) -> Result<impl Iterator<Item = u64> + use<>> {
    let (mut cursor, mut instruction) = (WarpCursor::default(), Instruction::default());
    let mut survey = Survey::default();
    for block in launch.blocks() {
        for warp in 0..launch.warps_per_block(warp_size) {
            cursor.start(&block, warp, warp_size)?;
            survey.recent_loads.clear();
            while cursor.next(&mut instruction)? {
                let site = &launch.sites()[instruction.site as usize];
                let Some(&first) = instruction.span_starts().first() else { continue };
                if !site.kind.touches_memory() {
                    continue;
                }
                let part = parts.find(instruction.site, first);
                let cost = &mut parts.costs[part];
                cost.requests += 1;
                if site.space == Space::Constant {
                    continue;
                }
                survey.split(&instruction, site.bytes.into());
                let sectors = survey.count(site.kind, cost);
                if site.space == Space::Global {
                    survey.judge(instruction.mask, site.bytes.into(), sectors, cost);
                    survey.mark(part as u32);
                    if site.kind == Kind::Load {
                        cost.evidence.shifted_requests += u64::from(survey.is_shifted());
                    }
                }
            }
        }
    }
    for chunk in survey.footprint.values() {
        for (bytes, part) in
            chunk.bytes.into_iter().zip(chunk.parts).filter(|&(bytes, _)| bytes != 0)
        {
            let evidence = &mut parts.costs[part as usize].evidence;
            evidence.footprint_sectors += 1;
            evidence.untouched_bytes += u64::from(bytes.count_zeros());
        }
    }
    Ok(survey.footprint.into_keys())
}

impl Survey {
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
            (bytes, next_sector) = (bytes + (piece.end - piece.start), end);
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

    fn mark(&mut self, part: u32) {
        for piece in &self.pieces {
            for number in piece.start / CHUNK_BYTES..piece.end.div_ceil(CHUNK_BYTES) {
                let base = number * CHUNK_BYTES;
                let (from, to) =
                    (piece.start.saturating_sub(base), (piece.end - base).min(CHUNK_BYTES));
                let touched = u128::MAX >> (CHUNK_BYTES - (to - from)) << from;
                let chunk = self.footprint.entry(number).or_default();
                for (sector, (bytes, first)) in
                    chunk.bytes.iter_mut().zip(&mut chunk.parts).enumerate()
                {
                    if *bytes == 0 {
                        *first = part;
                    }
                    *bytes |= (touched >> (32 * sector)) as u32;
                }
            }
        }
    }

    fn is_shifted(&mut self) -> bool {
        let own = self.pieces[0].clone();
        let overlaps = |other: &Range<u64>| {
            other.start != own.start && other.start < own.end && own.start < other.end
        };
        let is_shifted = self.recent_loads.iter().any(overlaps);
        self.recent_loads.truncate(RECENT_LOADS - 1);
        self.recent_loads.push_front(own);
        is_shifted
    }
}

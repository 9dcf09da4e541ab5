//! A short cut for loops in which each access moves as far in one lane as in every other. It changes
//! no trace.
//!
//! Such an access has one shape in every iteration. So the lanes' records are only compared, each
//! lane's in one run, and the first lane's say where the access lies.

use cachesim_instrument::{Event, Tag};
use cachesim_trace::{AccessShape, WarpEncoder};

use crate::addresses::Region;
use crate::decoder::{Issue, Lane, Progress, RecordDecoder, WARP_LANES, record};

/// The most records of one iteration.
const LONGEST_PERIOD: usize = 64;
/// A shorter loop is not worth the shapes.
const LEAST_ITERATIONS: usize = 4;
/// Each stretch that is compared ends so many times as far on as the one before.
const GROWTH: usize = 32;

/// The records that all unfinished lanes begin with.
#[derive(Clone, Copy)]
struct SteadyLoop {
    /// Those of one iteration.
    period: usize,
    /// Those of all.
    rows: usize,
}

/// One warp's access in the loop's first iteration.
struct Pattern {
    shape: AccessShape,
    region: Region,
    first: u64,
    lowest: u64,
    highest: u64,
}

impl RecordDecoder<'_> {
    /// Merges the loop that the lanes are in, and gives whether it was a steady one.
    pub fn merge_steady(
        self,
        lanes: &mut [Lane],
        warps: &mut [WarpEncoder],
        progress: &mut Progress,
    ) -> bool {
        let Some(leader) = unfinished(lanes).next() else { return false };
        let Some(SteadyLoop { period, rows }) = SteadyLoop::find(leader, lanes) else {
            return false;
        };
        let tag = |bytes| self.instrumented.tags.get(record(bytes).tag() as usize);
        let Some(tags) = leader[..period].iter().map(tag).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let (start, mut addresses) = (progress.step, [0; WARP_LANES]);
        for (warp, (lanes, encoder)) in lanes.chunks(WARP_LANES).zip(warps).enumerate() {
            let is_unfinished = lanes.iter().map(|lane| u32::from(!lane.records.is_empty()));
            let mask = is_unfinished.rev().fold(0, |mask, bit| mask << 1 | bit);
            if mask == 0 {
                continue;
            }
            let pattern = |(row, tag): (usize, &&Tag)| {
                self.pattern(tag.event, mask, gather(lanes, row, &mut addresses))
            };
            let patterns: Vec<_> = tags.iter().enumerate().map(pattern).collect();
            progress.step = start;
            let mut row = 0;
            for iteration in leader[..rows].chunks(period) {
                let records = iteration.iter().zip(leader);
                for ((now, then), (&tag, pattern)) in records.zip(tags.iter().zip(&patterns)) {
                    let distance = record(now).address().wrapping_sub(record(then).address());
                    match pattern.as_ref().filter(|pattern| pattern.stays_within(distance)) {
                        Some(pattern) => {
                            progress.execute(warp, tag.work, encoder);
                            pattern.push(tag.event, distance, progress.step, encoder);
                        }
                        None => {
                            let addresses = gather(lanes, row, &mut addresses);
                            self.issue(tag, Issue { warp, mask, addresses }, encoder, progress);
                        }
                    }
                    progress.pass(tag);
                    row += 1;
                }
            }
        }
        lanes.iter_mut().for_each(|lane| lane.records = lane.records.get(rows..).unwrap_or(&[]));
        true
    }

    /// `None` unless the trace's addresses are the kernel's plus a constant.
    fn pattern(self, event: Event, mask: u32, addresses: &[u64]) -> Option<Pattern> {
        let region = match event {
            Event::Global(site) if self.instrumented.sites[site as usize].kind.touches_memory() => {
                self.map.region(addresses[0])
            }
            Event::Shared(_) => Region::local(self.local_bytes),
            _ => return None,
        };
        let (lowest, highest) = (*addresses.iter().min()?, *addresses.iter().max()?);
        let shape = AccessShape::new(mask, addresses);
        Some(Pattern { shape, region, first: addresses[0], lowest, highest })
    }
}

impl Pattern {
    #[inline]
    fn stays_within(&self, distance: u64) -> bool {
        let ends = [self.lowest, self.highest];
        ends.into_iter().all(|end| self.region.holds(end.wrapping_add(distance)))
    }

    #[inline]
    fn push(&self, event: Event, distance: u64, step: u64, encoder: &mut WarpEncoder) {
        let first = self.region.translate(self.first.wrapping_add(distance));
        match event {
            Event::Global(site) => encoder.push_shaped(site, step, &self.shape, first),
            Event::Shared(site) => encoder.push_shared_shaped(site, step, &self.shape, first),
            _ => unreachable!("only those accesses have patterns"),
        }
    }
}

impl SteadyLoop {
    fn find(leader: &[[u8; 8]], lanes: &[Lane]) -> Option<Self> {
        let length = unfinished(lanes).map(<[_]>::len).min()?;
        let longest = LONGEST_PERIOD.min(length / LEAST_ITERATIONS);
        // Where the leader's tags stop repeating, looking no further than `end`.
        let end_of_loop = |period: usize, start: usize, end: usize| {
            start + same_tags(&leader[start..end], &leader[start - period..])
        };
        let period = (1..=longest).find(|&period| {
            end_of_loop(period, period, LEAST_ITERATIONS * period) == LEAST_ITERATIONS * period
        })?;
        if unfinished(lanes).any(|lane| same_tags(&lane[..period], leader) < period) {
            return None;
        }
        // The stretches grow, so one that fails costs little beside what those before it saved.
        let (mut rows, mut next, mut leader_moves) =
            (period, LEAST_ITERATIONS * period, Vec::new());
        while rows < next {
            let stretch = rows - period..next;
            leader_moves.clear();
            leader_moves.extend(moves(&leader[stretch.clone()], period));
            let moves_alike =
                |lane: &[[u8; 8]]| has_moves(&lane[stretch.clone()], period, &leader_moves);
            if !unfinished(lanes).skip(1).all(moves_alike) {
                break;
            }
            (rows, next) = (next, end_of_loop(period, next, length.min(GROWTH * next)));
        }
        (rows > period).then_some(Self { period, rows })
    }
}

/// The records of the lanes that have any.
fn unfinished<'a>(lanes: &[Lane<'a>]) -> impl Iterator<Item = &'a [[u8; 8]]> {
    lanes.iter().map(|lane| lane.records).filter(|records| !records.is_empty())
}

/// The addresses of one row of a warp's records.
fn gather<'a>(lanes: &[Lane], row: usize, room: &'a mut [u64; WARP_LANES]) -> &'a mut [u64] {
    let places = unfinished(lanes).zip(&mut *room);
    let count = places.map(|(lane, address)| *address = record(&lane[row]).address()).count();
    &mut room[..count]
}

/// For how many records the two begin with the same tags.
fn same_tags(one: &[[u8; 8]], other: &[[u8; 8]]) -> usize {
    one.iter()
        .zip(other)
        .take_while(|(one, other)| record(one).tag() == record(other).tag())
        .count()
}

/// Whether these are the [`moves`] of some records. Every record of a steady loop passes through here.
#[allow(unsafe_code)]
fn has_moves(records: &[[u8; 8]], period: usize, expected: &[u64]) -> bool {
    #[inline(always)]
    fn compare(records: &[[u8; 8]], period: usize, expected: &[u64]) -> bool {
        let pairs = moves(records, period).zip(expected);
        pairs.fold(0, |differences, (own, expected)| differences | own ^ expected) == 0
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(records: &[[u8; 8]], period: usize, expected: &[u64]) -> bool {
            compare(records, period, expected)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(records, period, expected) };
    }
    compare(records, period, expected)
}

/// How far each record is from the one a `period` before it.
#[inline(always)]
fn moves(records: &[[u8; 8]], period: usize) -> impl Iterator<Item = u64> {
    let pairs = records[period..].iter().zip(records);
    pairs.map(|(now, before)| record(now).0.wrapping_sub(record(before).0))
}

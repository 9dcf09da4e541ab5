//! Merging threads' records into warp instructions.
//!
//! Of a bundle of 64 lanes, those whose next record has the lowest tag make the next instruction.
//! The instrumenter chose the tags so that this reconverges lanes by loop iteration.

use cachesim_instrument::{Event, Instrumented, PRIVATE_BASE, Record, Tag, Work};
use cachesim_trace::produce::stack_address;
use cachesim_trace::{Kind, MAX_WARP_SIZE, STORED_WARP_SIZE, WarpEncoder};

use crate::addresses::{AddressMap, Region};
use crate::lockstep::{LEAST_ROWS, Lockstep, ROWS};

pub const BUNDLE_LANES: usize = MAX_WARP_SIZE as usize;
pub const WARP_LANES: usize = STORED_WARP_SIZE as usize;
pub const BUNDLE_WARPS: usize = BUNDLE_LANES / WARP_LANES;
/// Lanes that have diverged are tried for lockstep again after so many instructions.
const TURNS_BETWEEN_TRIES: usize = 16;
const FINISHED: i32 = i32::MAX;

#[inline]
pub fn record(bytes: &[u8; 8]) -> Record {
    Record(u64::from_le_bytes(*bytes))
}

/// One thread's records that have yet to be merged.
#[derive(Clone, Copy, Default)]
pub struct Lane<'a> {
    pub records: &'a [[u8; 8]],
    /// Whether more follow in a later slice.
    pub continues: bool,
}

impl Lane<'_> {
    #[inline]
    fn next_tag(&self) -> i32 {
        self.records.first().map_or(FINISHED, |bytes| record(bytes).tag() as i32)
    }
}

/// The accesses that lay outside every buffer.
#[derive(Clone, Copy, Default)]
pub struct Misses {
    pub reads: bool,
    pub writes: bool,
}

/// How far one bundle has got.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Its first thread's number in the group.
    first_thread: usize,
    started: bool,
    pub step: u64,
    /// The parts of instructions that each warp has executed, and that have yet to be counted.
    parts: [Work; BUNDLE_WARPS],
    pub misses: Misses,
}

impl Progress {
    pub fn new(first_thread: usize) -> Self {
        Self { first_thread, ..Self::default() }
    }

    /// Adds to what a warp has executed, and moves the whole instructions to its count.
    #[inline]
    pub fn execute(&mut self, warp: usize, work: Work, encoder: &mut WarpEncoder) {
        for ((left, parts), class) in self.parts[warp].0.iter_mut().zip(work.0).zip(Work::CLASSES) {
            if parts != 0 {
                encoder.count(class, (*left + parts) / Work::ONE);
                *left = (*left + parts) % Work::ONE;
            }
        }
    }

    /// A shared access takes the step of the next global one.
    #[inline]
    pub fn pass(&mut self, tag: &Tag) {
        self.step += u64::from(matches!(tag.event, Event::Global(_) | Event::Stack(_)));
    }

    /// Readies it for the same threads of another group.
    pub fn restart(&mut self) {
        *self = Self { misses: self.misses, ..Self::new(self.first_thread) };
    }
}

/// The lanes of one warp that made a record together.
pub struct Issue<'a> {
    /// Which of its bundle's warps it is.
    pub warp: usize,
    pub mask: u32,
    pub addresses: &'a mut [u64],
}

/// What gives a record its meaning.
#[derive(Clone, Copy)]
pub struct RecordDecoder<'a> {
    pub instrumented: &'a Instrumented,
    pub map: &'a AddressMap,
    pub local_bytes: u64,
}

impl RecordDecoder<'_> {
    pub fn merge(self, lanes: &mut [Lane], warps: &mut [WarpEncoder], progress: &mut Progress) {
        let instrumented = self.instrumented;
        if !std::mem::replace(&mut progress.started, true) {
            for (warp, encoder) in warps[..lanes.len().div_ceil(WARP_LANES)].iter_mut().enumerate()
            {
                progress.execute(warp, instrumented.unconditional_work, encoder);
            }
        }
        let mut tags = [FINISHED; BUNDLE_LANES];
        let sliced = lanes.iter().any(|lane| lane.continues);
        let mut addresses = [0; WARP_LANES];
        for turn in 0_usize.. {
            if turn % TURNS_BETWEEN_TRIES == 0 {
                if !sliced && lanes.iter().any(|lane| lane.records.len() >= TURNS_BETWEEN_TRIES) {
                    self.merge_lockstep(lanes, warps, progress);
                }
                tags.iter_mut().zip(&*lanes).for_each(|(tag, lane)| *tag = lane.next_tag());
            }
            let lowest = tags.iter().fold(FINISHED, |lowest, &tag| lowest.min(tag));
            let waits = |lane: &Lane| lane.continues && lane.records.is_empty();
            if sliced && lanes.iter().any(waits) {
                return;
            }
            let Some(meaning) = instrumented.tags.get(lowest as usize) else { return };
            let halves = lanes.chunks_mut(WARP_LANES).zip(tags.chunks_mut(WARP_LANES));
            for (warp, ((lanes, tags), encoder)) in halves.zip(&mut *warps).enumerate() {
                let (mut mask, mut count) = (0, 0);
                for (index, (lane, tag)) in lanes.iter_mut().zip(tags).enumerate() {
                    if *tag == lowest
                        && let Some(bytes) = lane.records.split_off_first()
                    {
                        addresses[count % WARP_LANES] = record(bytes).address();
                        mask |= 1 << index;
                        count += 1;
                        *tag = lane.next_tag();
                    }
                }
                if count > 0 {
                    let issue = Issue { warp, mask, addresses: &mut addresses[..count] };
                    self.issue(meaning, issue, encoder, progress);
                }
            }
            progress.pass(meaning);
        }
    }

    /// Merges records for as long as all unfinished lanes make the same ones.
    fn merge_lockstep(
        self,
        lanes: &mut [Lane],
        warps: &mut [WarpEncoder],
        progress: &mut Progress,
    ) {
        let mut lockstep = Lockstep::default();
        // A steady loop often follows a few other records.
        let mut most = LEAST_ROWS;
        loop {
            while self.merge_steady(lanes, warps, progress) {}
            let rows @ 1.. = lockstep.take(lanes, most) else { return };
            most = ROWS;
            for (&tag, row) in lockstep.tags.iter().zip(&mut lockstep.addresses).take(rows) {
                let Some(meaning) = self.instrumented.tags.get(tag as usize) else { return };
                let mut row = &mut row[..];
                for (warp, encoder) in warps.iter_mut().enumerate() {
                    let mask = (lockstep.mask >> (warp * WARP_LANES)) as u32;
                    let addresses = row.split_off_mut(..mask.count_ones() as usize);
                    if let Some(addresses) = addresses.filter(|_| mask != 0) {
                        self.issue(meaning, Issue { warp, mask, addresses }, encoder, progress);
                    }
                }
                progress.pass(meaning);
            }
        }
    }

    #[inline]
    pub fn issue(
        self,
        tag: &Tag,
        issue: Issue,
        encoder: &mut WarpEncoder,
        progress: &mut Progress,
    ) {
        let Issue { warp, mask, addresses } = issue;
        let work = match tag.event {
            Event::Tally => tag.work * addresses.iter().fold(0, |any, own| any | own).count_ones(),
            _ => tag.work,
        };
        progress.execute(warp, work, encoder);
        let site = |index: u32| &self.instrumented.sites[index as usize];
        match tag.event {
            Event::Visit | Event::Tally => {}
            Event::Global(index) if !site(index).kind.touches_memory() => {
                encoder.push_marker(index, progress.step, mask);
            }
            Event::Global(index) => {
                self.translate(site(index).kind, addresses, &mut progress.misses);
                encoder.push(index, progress.step, mask, addresses);
            }
            Event::Stack(index) => {
                let first_thread = progress.first_thread + warp * WARP_LANES;
                for (address, lane) in addresses.iter_mut().zip(cachesim_trace::lanes(mask)) {
                    let (thread, offset) =
                        (first_thread + lane, address.wrapping_sub(PRIVATE_BASE));
                    *address = stack_address(thread as u32, offset, site(index).bytes);
                }
                encoder.push(index, progress.step, mask, addresses);
            }
            Event::Shared(index) => {
                let local = Region::local(self.local_bytes);
                for address in &mut *addresses {
                    // The kernel sent a stray access to the start of its local memory.
                    *address = if local.holds(*address) { local.translate(*address) } else { 0 };
                }
                encoder.push_shared(index, progress.step, mask, addresses);
            }
        }
    }

    /// Turns the kernel's global addresses into the trace's.
    #[inline]
    fn translate(self, kind: Kind, addresses: &mut [u64], misses: &mut Misses) {
        let mut region = self.map.region(addresses[0]);
        // Most instructions stay in one buffer, and loops with no branch are far faster.
        if addresses.iter().fold(true, |all, &address| all & region.holds(address)) {
            return addresses.iter_mut().for_each(|address| *address = region.translate(*address));
        }
        for address in addresses {
            if !region.holds(*address) {
                region = self.map.region(*address);
                let missed =
                    if kind == Kind::Load { &mut misses.reads } else { &mut misses.writes };
                *missed |= !region.holds(*address);
            }
            *address = region.translate(*address);
        }
    }
}

//! The bytes of global memory that a launch touches, and which part was first to touch each sector.

use std::ops::Range;

use cachesim_trace::{SECTOR_BYTES, lanes};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::Cost;

/// The bytes that one entry of the footprint covers.
pub(super) const CHUNK_BYTES: u64 = 128;
/// The chunks that one mask of whole chunks covers.
const PAGE_CHUNKS: u64 = 32;

/// By sector, its touched bytes and the part that touched it first.
#[derive(Default)]
struct Chunk {
    bytes: [u32; 4],
    parts: [u32; 4],
}

impl Chunk {
    fn charge(&self, costs: &mut [Cost]) {
        for (bytes, part) in self.bytes.into_iter().zip(self.parts).filter(|it| it.0 != 0) {
            let evidence = &mut costs[part as usize].evidence;
            evidence.footprint_sectors += 1;
            evidence.untouched_bytes += u64::from(bytes.count_zeros());
        }
    }
}

/// A chunk whose bytes have all been touched is charged at once, and then takes one bit.
#[derive(Default)]
pub(super) struct Footprint {
    partial: HashMap<u64, Chunk>,
    /// By page, a bit for each whole chunk.
    whole: HashMap<u64, u32>,
}

impl Footprint {
    /// Notes that `part` touches some addresses.
    pub fn mark(&mut self, addresses: &Range<u64>, part: u32, costs: &mut [Cost]) {
        for number in addresses.start / CHUNK_BYTES..addresses.end.div_ceil(CHUNK_BYTES) {
            let (page, bit) = (number / PAGE_CHUNKS, 1 << (number % PAGE_CHUNKS));
            let whole = self.whole.entry(page).or_default();
            if *whole & bit != 0 {
                continue;
            }
            let base = number * CHUNK_BYTES;
            let from = addresses.start.saturating_sub(base);
            let to = (addresses.end - base).min(CHUNK_BYTES);
            let touched = u128::MAX >> (CHUNK_BYTES - (to - from)) << from;
            let mut entry = match self.partial.entry(number) {
                Entry::Occupied(entry) => entry,
                Entry::Vacant(_) if touched == u128::MAX => {
                    costs[part as usize].evidence.footprint_sectors += CHUNK_BYTES / SECTOR_BYTES;
                    *whole |= bit;
                    continue;
                }
                Entry::Vacant(entry) => entry.insert_entry(Chunk::default()),
            };
            let Chunk { bytes, parts } = entry.get_mut();
            for (sector, (bytes, first)) in bytes.iter_mut().zip(parts).enumerate() {
                if *bytes == 0 {
                    *first = part;
                }
                *bytes |= (touched >> (32 * sector)) as u32;
            }
            if *bytes == [u32::MAX; 4] {
                entry.remove().charge(costs);
                *whole |= bit;
            }
        }
    }

    /// Charges the chunks that never became whole.
    pub fn finish(&self, costs: &mut [Cost]) {
        self.partial.values().for_each(|chunk| chunk.charge(costs));
    }

    /// The numbers of the touched chunks, in no order.
    pub fn chunks(&self) -> impl Iterator<Item = u64> {
        let whole = self.whole.iter().flat_map(|(&page, &chunks)| {
            lanes(chunks).map(move |chunk| page * PAGE_CHUNKS + chunk as u64)
        });
        whole.chain(self.partial.keys().copied())
    }
}

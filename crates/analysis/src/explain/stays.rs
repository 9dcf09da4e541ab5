//! What becomes of the bytes that loads bring into an L1: which are read before their line leaves.

use cachesim_model::{Access, Action, Config, Lookup, SECTOR_BYTES};
use cachesim_trace::lanes;

use super::Cost;

/// Stands for a line that has no stay.
const NONE: u32 = u32::MAX;
/// Stays are remembered for this many times the lines that L1 holds.
const MARGIN: usize = 2;

/// How L1's lines divide into fills, sectors and granules.
#[derive(Clone, Copy)]
pub(super) struct LineShape {
    sectors: usize,
    /// The sectors that a miss fetches together.
    fill_sectors: u32,
    pub granule_bytes: u64,
    sector_granules: u32,
}

impl LineShape {
    pub fn of_l1(config: &Config) -> Self {
        let cache = &config.l1.cache;
        let granule_bytes = cache.line.max(config.l2.cache.line) / 32;
        Self {
            sectors: (cache.line / SECTOR_BYTES) as usize,
            fill_sectors: (cache.sector.unwrap_or(cache.line) / SECTOR_BYTES) as u32,
            granule_bytes,
            sector_granules: (SECTOR_BYTES / granule_bytes) as u32,
        }
    }

    fn granules_of(self, sector: usize) -> u32 {
        u32::MAX >> (32 - self.sector_granules) << (sector as u32 * self.sector_granules)
    }

    /// The sectors that are fetched along with one.
    fn fill_of(self, sector: usize) -> u32 {
        u32::MAX >> (32 - self.fill_sectors) << (sector as u32 & !(self.fill_sectors - 1))
    }
}

/// One line's time in L1.
#[derive(Clone, Copy)]
struct Stay {
    /// The line's slot in its SM's recency stack.
    slot: u32,
    fetched_sectors: u32,
    /// The granules that were read after being fetched.
    used: u32,
    /// The granules that were written.
    written: u32,
    /// Whether it was accessed since the hand last passed it.
    is_recent: bool,
}

/// The stays of one SM's lines. Nobody says when a line leaves L1, so a clock hand reuses the stays
/// that have long been idle.
#[derive(Clone)]
pub(super) struct Stays {
    shape: LineShape,
    limit: usize,
    /// By slot of the recency stack, its stay.
    by_slot: Vec<u32>,
    stays: Vec<Stay>,
    /// By stay and sector, the part that fetched it.
    fetchers: Vec<u32>,
    hand: usize,
}

impl Stays {
    pub fn new(shape: LineShape, l1_lines: u64) -> Self {
        let limit = MARGIN * l1_lines.max(1) as usize;
        Self { shape, limit, by_slot: Vec::new(), stays: Vec::new(), fetchers: Vec::new(), hand: 0 }
    }

    /// Follows an access by `part` to the line in `slot`. A load's bytes are credited, the first time
    /// that they are read, to the parts that fetched them.
    pub fn follow(&mut self, access: &Access, part: usize, slot: usize, costs: &mut [Cost]) {
        let (index, shape) = (self.stay_of(slot, access.lookup == Lookup::Miss), self.shape);
        let (stay, fetchers) =
            (&mut self.stays[index], &mut self.fetchers[index * shape.sectors..]);
        if !matches!(access.action, Action::Read | Action::Prefetch) {
            stay.written |= access.granule_mask;
            return;
        }
        if access.lookup != Lookup::Hit {
            let absent = access.granule_mask & !stay.written;
            let missed = lanes(access.sector_mask & !stay.fetched_sectors)
                .filter(|&sector| absent & shape.granules_of(sector) != 0);
            let fills = missed.fold(0, |mask, sector| mask | shape.fill_of(sector));
            let fetched = fills & !stay.fetched_sectors;
            lanes(fetched).for_each(|sector| fetchers[sector] = part as u32);
            stay.fetched_sectors |= fetched;
            costs[part].fetched_bytes += u64::from(fetched.count_ones()) * SECTOR_BYTES;
        }
        if access.action == Action::Read && access.granule_mask & !stay.used != 0 {
            for sector in lanes(access.sector_mask & stay.fetched_sectors) {
                let fresh = access.granule_mask & shape.granules_of(sector) & !stay.used;
                stay.used |= fresh;
                costs[fetchers[sector] as usize].used_bytes +=
                    u64::from(fresh.count_ones()) * shape.granule_bytes;
            }
        }
    }

    /// The line's stay, which begins anew if the line has just entered L1.
    fn stay_of(&mut self, slot: usize, has_entered: bool) -> usize {
        if self.by_slot.len() <= slot {
            self.by_slot.resize(slot + 1, NONE);
        }
        let new =
            Stay { slot: slot as u32, fetched_sectors: 0, used: 0, written: 0, is_recent: true };
        if self.by_slot[slot] == NONE {
            self.by_slot[slot] = self.place(new) as u32;
        }
        let index = self.by_slot[slot] as usize;
        if has_entered {
            self.stays[index] = new;
        }
        self.stays[index].is_recent = true;
        index
    }

    fn place(&mut self, stay: Stay) -> usize {
        if self.stays.len() < self.limit {
            self.stays.push(stay);
            self.fetchers.resize(self.stays.len() * self.shape.sectors, 0);
            return self.stays.len() - 1;
        }
        loop {
            self.hand = if self.hand + 1 < self.limit { self.hand + 1 } else { 0 };
            if !std::mem::take(&mut self.stays[self.hand].is_recent) {
                let idle = std::mem::replace(&mut self.stays[self.hand], stay);
                self.by_slot[idle.slot as usize] = NONE;
                return self.hand;
            }
        }
    }
}

//! Watching a replay, and charging each event to its site and buffer.

use std::collections::BTreeMap;

use cachesim_model::{Access, Action, Config, Lookup, MissClass, Observer, SECTOR_BYTES, Transfer};
use cachesim_trace::Space;

use super::maps::Canvas;
use super::parts::Parts;
use crate::CacheLevel;
use crate::curve::{Histogram, NEVER, Stack};

/// One SM's lines, and what has become of each since it entered L1.
#[derive(Clone)]
struct Sm {
    stack: Stack,
    /// By slot of the stack.
    stays: Vec<Stay>,
    /// By slot and sector, the part that fetched it.
    fetchers: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Stay {
    fetched_sectors: u32,
    /// The granules that were read after being fetched, and those that were written.
    used: u32,
    written: u32,
}

pub(super) struct Watcher<'a> {
    config: &'a Config,
    pub parts: Parts<'a>,
    pub histograms: [Histogram; 2],
    pub canvas: Option<Canvas>,
    sms: Vec<Sm>,
    l2: &'a mut Stack,
    l1_lines: u64,
    granule_bytes: u64,
    /// The distance of the last read from an SM at L2, and the class of the last lookup there.
    l2_distance: u32,
    l2_class: Option<MissClass>,
}

/// Counts sectors under the size that would have held them, rounded up to three binary digits.
fn record(losses: &mut BTreeMap<u64, u64>, distance: u32, line: u64, sectors: u32) {
    let lines = u64::from(distance) + 1;
    let rounded = lines.next_multiple_of(1 << lines.ilog2().saturating_sub(3));
    *losses.entry(rounded * line).or_default() += u64::from(sectors);
}

fn bits(mask: u32) -> impl Iterator<Item = u32> {
    cachesim_trace::lanes(mask).map(|bit| bit as u32)
}

impl<'a> Watcher<'a> {
    pub fn new(config: &'a Config, parts: Parts<'a>, l1_lines: u64, l2: &'a mut Stack) -> Self {
        let sm =
            Sm { stack: CacheLevel::L1.stack(config), stays: Vec::new(), fetchers: Vec::new() };
        Self {
            config,
            parts,
            histograms: Default::default(),
            canvas: None,
            sms: vec![sm; config.gpu.sms as usize],
            l2,
            l1_lines,
            granule_bytes: config.l1.cache.line.max(config.l2.cache.line) / 32,
            l2_distance: NEVER,
            l2_class: None,
        }
    }

    /// The first byte that an access touches.
    fn first_byte(&self, access: &Access) -> u64 {
        access.address + u64::from(access.granule_mask.trailing_zeros()) * self.granule_bytes
    }

    /// Credits the bytes that a load reads for the first time to the parts that fetched them.
    fn follow_bytes(&mut self, access: &Access, part: usize, slot: usize) {
        let (sm, cache) = (&mut self.sms[access.cache as usize], &self.config.l1.cache);
        let line_sectors = (cache.line / SECTOR_BYTES) as usize;
        if sm.stays.len() <= slot {
            sm.stays.resize(slot + 1, Stay::default());
            sm.fetchers.resize((slot + 1) * line_sectors, 0);
        }
        let (stay, fetchers) = (&mut sm.stays[slot], &mut sm.fetchers[slot * line_sectors..]);
        if access.lookup == Lookup::Miss {
            *stay = Stay::default();
        }
        if access.action != Action::Read {
            stay.written |= access.granule_mask;
            return;
        }
        let sector_granules = (SECTOR_BYTES / self.granule_bytes) as u32;
        let granules_of =
            |sector: u32| u32::MAX >> (32 - sector_granules) << (sector * sector_granules);
        if access.lookup != Lookup::Hit {
            let fill = (cache.sector.unwrap_or(cache.line) / SECTOR_BYTES) as u32;
            let absent = access.granule_mask & !stay.written;
            let missed = bits(access.sector_mask & !stay.fetched_sectors)
                .filter(|&sector| absent & granules_of(sector) != 0);
            let fills = missed
                .fold(0, |mask, sector| mask | u32::MAX >> (32 - fill) << (sector & !(fill - 1)));
            let fetched = fills & !stay.fetched_sectors;
            bits(fetched).for_each(|sector| fetchers[sector as usize] = part as u32);
            stay.fetched_sectors |= fetched;
            self.parts.costs[part].fetched_bytes += u64::from(fetched.count_ones()) * SECTOR_BYTES;
        }
        if access.granule_mask & !stay.used != 0 {
            for sector in bits(access.sector_mask & stay.fetched_sectors) {
                let fresh = access.granule_mask & granules_of(sector) & !stay.used;
                stay.used |= fresh;
                self.parts.costs[fetchers[sector as usize] as usize].used_bytes +=
                    u64::from(fresh.count_ones()) * self.granule_bytes;
            }
        }
    }
}

impl Observer for Watcher<'_> {
    fn l1(&mut self, access: &Access) {
        // A constant load comes with no granules to go by.
        let address =
            if access.granule_mask == 0 { access.address } else { self.first_byte(access) };
        let part = self.parts.find(access.site, address);
        let (cost, is_counted) = (&mut self.parts.costs[part], access.is_counted_read());
        cost.tally.l1(access);
        if let Some(canvas) = &mut self.canvas {
            canvas.draw(access, address);
        }
        if !Stack::is_used_by(access) {
            if access.action == Action::Read && access.space != Space::Constant {
                cost.fetched_bytes += u64::from(access.sectors) * SECTOR_BYTES;
                cost.used_bytes += u64::from(access.granule_mask.count_ones()) * self.granule_bytes;
                self.histograms[0].count(NEVER, if is_counted { access.sectors } else { 0 });
            }
            return;
        }
        let (losses, line) = (&mut cost.evidence.losses[0], self.config.l1.cache.line);
        let mut missed = access.sectors - access.hits;
        let stack = &mut self.sms[access.cache as usize].stack;
        let slot = stack.touch(access.address, access.sector_mask, |distance, sectors| {
            if !is_counted {
                return;
            }
            self.histograms[0].count(distance, sectors);
            let lost = sectors.min(missed);
            let counts = match u64::from(distance) {
                _ if lost == 0 || distance == NEVER => return,
                lines if lines >= self.l1_lines => &mut losses.capacity,
                lines if 2 * lines < self.l1_lines && access.class == Some(MissClass::Conflict) => {
                    &mut losses.conflict
                }
                _ => return,
            };
            missed -= lost;
            record(counts, distance, line, lost);
        });
        self.follow_bytes(access, part, slot);
    }

    fn l2(&mut self, access: &Access) {
        let part = self.parts.find(access.site, self.first_byte(access));
        self.parts.costs[part].tally.l2(access);
        self.l2_class = access.class;
        if Stack::is_used_by(access) {
            let mut farthest = 0;
            self.l2.touch(access.address, access.sector_mask, |distance, sectors| {
                if access.is_counted_read() {
                    self.histograms[1].count(distance, sectors);
                    farthest = farthest.max(distance);
                }
            });
            self.l2_distance = if access.is_counted_read() { farthest } else { NEVER };
        }
    }

    /// A miss in one partition may hit in the other, so reuse at L2 is lost only where DRAM is read.
    fn dram(&mut self, transfer: &Transfer) {
        let last_sector = transfer.sector_addresses().last().unwrap_or(transfer.address);
        let part = self.parts.find(transfer.site, last_sector + SECTOR_BYTES - 1);
        let (cost, l2) = (&mut self.parts.costs[part], &self.config.l2);
        cost.tally.dram(transfer);
        if transfer.is_write || self.l2_distance == NEVER {
            return;
        }
        let bytes = (u64::from(self.l2_distance) + 1) * l2.cache.line * u64::from(l2.partitions);
        let losses = &mut cost.evidence.losses[1];
        let counts = match self.l2_class {
            _ if bytes > l2.size => &mut losses.capacity,
            Some(MissClass::Conflict) if 2 * bytes <= l2.size => &mut losses.conflict,
            _ => return,
        };
        record(counts, self.l2_distance, l2.cache.line, transfer.sector_mask.count_ones());
    }
}

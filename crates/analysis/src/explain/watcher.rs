//! Watching a replay, and charging each event to its site and buffer.

use std::collections::BTreeMap;

use cachesim_model::{Access, Action, Config, MissClass, Observer, SECTOR_BYTES, Transfer};
use cachesim_trace::Space;

use super::maps::Canvas;
use super::parts::Parts;
use super::stays::{LineShape, Stays};
use crate::CacheLevel;
use crate::curve::{Histogram, NEVER, Stack};

/// One SM's lines in order of use, and what has become of each since it entered L1.
#[derive(Clone)]
struct Sm {
    stack: Stack,
    stays: Stays,
}

pub(super) struct Watcher<'a> {
    config: &'a Config,
    pub parts: Parts<'a>,
    /// Only findings and pictures need to know how long ago a sector was used.
    pub seeks_faults: bool,
    /// At L1 and at L2, for a kernel that gets pictures.
    pub histograms: Option<[Histogram; 2]>,
    pub canvas: Option<Canvas>,
    pub l2: Stack,
    sms: Vec<Sm>,
    l1_lines: u64,
    granule_bytes: u64,
    /// The distance at L2 of the last read from an SM.
    l2_distance: u32,
    /// The class of the last lookup in L2.
    l2_class: Option<MissClass>,
}

/// Counts sectors under the size that would have held them, rounded up to three binary digits.
fn record(losses: &mut BTreeMap<u64, u64>, distance: u32, line: u64, sectors: u32) {
    let lines = u64::from(distance) + 1;
    let rounded = lines.next_multiple_of(1 << lines.ilog2().saturating_sub(3));
    *losses.entry(rounded * line).or_default() += u64::from(sectors);
}

impl<'a> Watcher<'a> {
    pub fn new(config: &'a Config, parts: Parts<'a>, l1_lines: u64, l2: Stack) -> Self {
        let shape = LineShape::of_l1(config);
        let sm = Sm { stack: CacheLevel::L1.stack(config), stays: Stays::new(shape, l1_lines) };
        Self {
            config,
            parts,
            seeks_faults: true,
            histograms: None,
            canvas: None,
            l2,
            sms: vec![sm; config.gpu.sms as usize],
            l1_lines,
            granule_bytes: shape.granule_bytes,
            l2_distance: NEVER,
            l2_class: None,
        }
    }

    /// The first byte that an access touches.
    fn first_byte(&self, access: &Access) -> u64 {
        access.address + u64::from(access.granule_mask.trailing_zeros()) * self.granule_bytes
    }

    /// A load that skips L1 fetches its sectors for itself alone.
    fn follow_uncached(&mut self, access: &Access, part: usize) {
        match access.space {
            Space::Global | Space::Local => {}
            Space::Constant | Space::Shared | Space::ClusterShared => return,
        }
        let cost = &mut self.parts.costs[part];
        cost.fetched_bytes += u64::from(access.sectors) * SECTOR_BYTES;
        cost.used_bytes += u64::from(access.granule_mask.count_ones()) * self.granule_bytes;
        if let Some([histogram, _]) = self.histograms.as_mut().filter(|_| access.is_counted_read())
        {
            histogram.count(NEVER, access.sectors);
        }
    }

    /// Finds why an access's sectors missed L1, from how long ago each was last used.
    fn follow_cached(&mut self, access: &Access, part: usize) {
        let (losses, line) =
            (&mut self.parts.costs[part].evidence.losses[0], self.config.l1.cache.line);
        let is_counted = self.seeks_faults && access.is_counted_read();
        let mut missed = access.sectors - access.hits;
        let Sm { stack, stays } = &mut self.sms[access.cache as usize];
        let slot = stack.touch(access.address, access.sector_mask, |distance, sectors| {
            if !is_counted {
                return;
            }
            if let Some([histogram, _]) = &mut self.histograms {
                histogram.count(distance, sectors);
            }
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
        stays.follow(access, part, slot, &mut self.parts.costs);
    }
}

impl Observer for Watcher<'_> {
    fn l1(&mut self, access: &Access) {
        // A constant load comes with no granules to go by.
        let address =
            if access.granule_mask == 0 { access.address } else { self.first_byte(access) };
        let part = self.parts.find(access.site, address);
        self.parts.costs[part].tally.l1(access);
        if let Some(canvas) = &mut self.canvas {
            canvas.draw(access, address);
        }
        if Stack::is_used_by(access) {
            self.follow_cached(access, part);
        } else if access.action == Action::Read {
            self.follow_uncached(access, part);
        }
        if access.drops_line {
            self.sms[access.cache as usize].stack.drop_line(access.address);
        }
    }

    fn takes_caches_apart(&self) -> bool {
        true
    }

    fn hears_of_shared_memory(&self) -> bool {
        false
    }

    fn l1_emptied(&mut self, sm: u32) {
        self.sms[sm as usize].stack.drop_all();
    }

    fn l2(&mut self, access: &Access) {
        let part = self.parts.find(access.site, self.first_byte(access));
        self.parts.costs[part].tally.l2(access);
        if !self.seeks_faults {
            return;
        }
        self.l2_class = access.class;
        if Stack::is_used_by(access) {
            let mut farthest = 0;
            self.l2.touch(access.address, access.sector_mask, |distance, sectors| {
                if access.is_counted_read() {
                    if let Some([_, histogram]) = &mut self.histograms {
                        histogram.count(distance, sectors);
                    }
                    farthest = farthest.max(distance);
                }
            });
            self.l2_distance = if access.is_counted_read() { farthest } else { NEVER };
        }
        if access.drops_line {
            self.l2.drop_line(access.address);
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

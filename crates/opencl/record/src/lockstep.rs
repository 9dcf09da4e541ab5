//! A short cut for lanes that do not diverge. It changes no trace.
//!
//! Each lane's records lie far from the next lane's, so taking one from each in turn misses the
//! host's caches every time. This reads a run from each lane at once, and turns the runs into rows.

use crate::decoder::{BUNDLE_LANES, Lane, record};

pub const ROWS: usize = 32;
/// A shorter run is not worth the turning.
pub const LEAST_ROWS: usize = 4;

/// Rows of records that all unfinished lanes of a bundle make together.
pub struct Lockstep {
    /// Those lanes.
    pub mask: u64,
    pub tags: [u32; ROWS],
    /// In each row, the address of each of those lanes, packed together.
    pub addresses: [[u64; BUNDLE_LANES]; ROWS],
}

impl Default for Lockstep {
    fn default() -> Self {
        Self { mask: 0, tags: [0; ROWS], addresses: [[0; BUNDLE_LANES]; ROWS] }
    }
}

impl Lockstep {
    /// Takes as many rows from the lanes as it can, up to `most`, and gives their number.
    pub fn take(&mut self, lanes: &mut [Lane], most: usize) -> usize {
        let (mut rows, mut place) = (most.min(ROWS), 0);
        self.mask = 0;
        for (index, lane) in lanes.iter().enumerate().filter(|(_, it)| !it.records.is_empty()) {
            let run = &lane.records[..rows.min(lane.records.len())];
            if self.mask == 0 {
                self.tags.iter_mut().zip(run).for_each(|(tag, bytes)| *tag = record(bytes).tag());
            }
            let mut strays = 0;
            for ((row, tag), bytes) in self.addresses.iter_mut().zip(&self.tags).zip(run) {
                row[place % BUNDLE_LANES] = record(bytes).address();
                strays |= record(bytes).tag() ^ tag;
            }
            let agrees = |(bytes, tag): &(&[u8; 8], &u32)| record(bytes).tag() == **tag;
            rows = match strays {
                0 => run.len(),
                _ => run.iter().zip(&self.tags).take_while(agrees).count(),
            };
            if rows < LEAST_ROWS {
                return 0;
            }
            self.mask |= 1 << index;
            place += 1;
        }
        for lane in lanes.iter_mut().filter(|lane| !lane.records.is_empty()) {
            lane.records = &lane.records[rows..];
        }
        if self.mask == 0 { 0 } else { rows }
    }
}

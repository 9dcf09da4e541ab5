//! Counting the records of a few groups across a launch, to choose a sample of it.

use cachesim_trace::sampling::{Survey, are_alike};

use crate::Result;
use crate::passes::Passes;

/// The places in the grid that are counted, besides its start.
const PLACES: u64 = 16;
/// About so many records are counted at each place, in at most `MOST_GROUPS`.
const RECORDS: u64 = 1 << 21;
const MOST_GROUPS: u64 = 256;

impl Passes<'_> {
    /// Leaves the memory as the launch found it.
    pub fn survey(&mut self) -> Result<Survey> {
        let all: u64 = self.control.grid.iter().product();
        let accesses = self.count(0..1)?;
        self.memory.restore(&self.memory.initial)?;
        if self.may_wait_for_other_groups() {
            return Ok(Survey { accesses, are_alike: false });
        }
        let spacing = all / (PLACES + 1);
        let groups = (RECORDS / accesses.max(1)).clamp(1, MOST_GROUPS).min(spacing);
        let mut amounts = Vec::new();
        for first in (0..=PLACES).map(|place| place * spacing).filter(|_| groups > 0) {
            amounts.push(self.count(first..first + groups)? as f64 / groups as f64);
        }
        self.memory.restore(&self.memory.initial)?;
        let accesses = amounts.first().map_or(accesses, |&mean| mean as u64);
        Ok(Survey { accesses, are_alike: are_alike(&amounts) })
    }
}

//! A short cut for long launches whose groups make about as many records as the first. It changes
//! no trace.
//!
//! They need no counting run, and their windows can be small enough to stay in the host's cache.

use cachesim_instrument::Schedule;

use crate::Result;
use crate::passes::Passes;
use crate::warps::Assembler;

const LEAST_GROUPS: u64 = 64;
const WINDOW_RECORDS: u64 = 1 << 20;
/// Counting is cheaper than windows whose room is more than so many times what they fill.
const MOST_WASTE: u64 = 4;

impl Passes<'_> {
    /// Records the first of `groups` for as long as they are like the very first. Gives how many
    /// those were, and leaves the memory as they did.
    pub fn record_uniform(&mut self, groups: u64, assembler: &mut Assembler) -> Result<u64> {
        let is_serial = self.traced.settings.schedule == Schedule::Serial;
        if groups < LEAST_GROUPS || !is_serial || self.may_wait_for_other_groups() {
            return Ok(0);
        }
        let threads = self.threads();
        let room = self.count_by_thread(0..1)?.into_iter().fold(1, u64::max);
        self.memory.restore(&self.memory.initial)?;
        let group_records = room.saturating_mul(threads as u64);
        let window = (WINDOW_RECORDS / group_records).max(self.most_workers()? as u64);
        if window.saturating_mul(group_records) > self.budget {
            return Ok(0);
        }
        let mut done = 0;
        while done < groups {
            let count = window.min(groups - done);
            let rooms = vec![room; count as usize * threads];
            let lengths = self.run(done, &rooms, &[])?;
            if lengths.iter().any(|&length| length > room) {
                // This is rare, so running again is cheaper than saving the memory at each window.
                self.memory.restore(&self.memory.initial)?;
                for batch in self.batches(0..done) {
                    self.count(batch)?;
                }
                break;
            }
            self.with_records(&rooms, |records| {
                assembler.push_groups(done, records, &rooms, &lengths)
            })?;
            done += count;
            if MOST_WASTE * lengths.iter().sum::<u64>() < count * group_records {
                break;
            }
        }
        Ok(done)
    }
}

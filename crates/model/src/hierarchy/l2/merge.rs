//! Merging ahead of L2: a read joins an equal one from its cluster that is still in flight.

use bytemuck::Zeroable;

/// Leaders that one slice remembers; a newer one takes the entry of an older.
const ENTRIES: usize = 1 << 10;

#[derive(Clone, Copy, Zeroable)]
struct Leader {
    line: u64,
    answer: u64,
    granules: u32,
    cluster: u16,
    reads: u16,
}

/// Needs no clearing between launches, since the clock runs on and leaves every entry behind.
#[derive(Default)]
pub(super) struct Merger {
    leaders: Vec<Leader>,
}

#[inline(always)]
fn entry(cluster: u16, line: u64) -> usize {
    ((line ^ u64::from(cluster) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        >> (64 - ENTRIES.ilog2())) as usize
}

impl Merger {
    #[inline(always)]
    pub fn prefetch(&self, cluster: u16, line: u64) {
        crate::lanes::prefetch(self.leaders.as_ptr().wrapping_add(entry(cluster, line)));
    }

    /// The time of the answer that this read can share.
    #[inline(always)]
    pub fn join(
        &mut self,
        cluster: u16,
        line: u64,
        granules: u32,
        now: u64,
        limit: u32,
    ) -> Option<u64> {
        let leader = self.leaders.get_mut(entry(cluster, line))?;
        // One branch, since each part alone is hard to predict.
        let differences = leader.line ^ line
            | u64::from(leader.granules ^ granules)
            | u64::from(leader.cluster ^ cluster);
        let is_closed = (leader.answer <= now) | (u32::from(leader.reads) >= limit);
        (differences | u64::from(is_closed) == 0).then(|| {
            leader.reads += 1;
            leader.answer
        })
    }

    #[inline(always)]
    pub fn lead(&mut self, cluster: u16, line: u64, granules: u32, answer: u64) {
        if self.leaders.is_empty() {
            self.leaders = bytemuck::zeroed_vec(ENTRIES);
        }
        self.leaders[entry(cluster, line)] = Leader { line, answer, granules, cluster, reads: 1 };
    }
}

//! The throughput of a slice or a DRAM channel.

/// Queues keep time in this many parts of a cycle.
pub(super) const FRACTION: u32 = 10;

/// Something that serves one request at a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Queue {
    free: u64,
}

impl Queue {
    /// When all that has joined it is served.
    pub fn idle_from(self) -> u64 {
        self.free.div_ceil(1 << FRACTION)
    }

    /// When a request that arrives at `now` has its turn.
    #[inline(always)]
    pub fn join(&mut self, now: u64, cost: u64) -> u64 {
        let turn = self.free.max(now << FRACTION);
        self.free = turn + cost;
        turn >> FRACTION
    }
}

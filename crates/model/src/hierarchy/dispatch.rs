//! Handing blocks to SMs.

use cachesim_trace::{Block, Blocks, Launch};

use super::plan::Plan;

pub(super) struct Dispatcher {
    blocks: Blocks,
    /// The earliest time at which the next block can start.
    next_start: u64,
    pub ended: u64,
    /// When the latest block ended.
    pub last_end: u64,
}

/// The SM of each block that starts at once, on an empty GPU.
pub(super) fn first_wave(launch: &Launch, plan: &Plan) -> Vec<u32> {
    let sms = plan.config.gpu.sms;
    let count = launch.block_count().min(u64::from(sms) * u64::from(plan.occupancy.blocks));
    (0..sms).cycle().take(count as usize).collect()
}

impl Dispatcher {
    pub fn new(launch: &Launch, plan: &Plan) -> Self {
        Self { blocks: launch.blocks(), next_start: plan.start, ended: 0, last_end: plan.start }
    }

    /// The next block, if any, and its start: no sooner than `earliest`.
    pub fn next(&mut self, earliest: u64, plan: &Plan) -> Option<(Block, u64)> {
        let start = self.next_start.max(earliest);
        self.next_start = start + u64::from(plan.config.gpu.dispatch_interval);
        Some((self.blocks.next()?, start))
    }

    /// The successor of a block that ended at `time`, in an epoch that lasts until `epoch_end`.
    pub fn replace(&mut self, time: u64, epoch_end: u64, plan: &Plan) -> Option<(Block, u64)> {
        (self.ended, self.last_end) = (self.ended + 1, self.last_end.max(time));
        self.next(epoch_end.max(time + u64::from(plan.config.gpu.dispatch_latency)), plan)
    }
}

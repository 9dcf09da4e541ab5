//! Handing blocks to SMs.

use cachesim_trace::{Block, Blocks, Launch};

use super::plan::Plan;
use crate::random::Random;

pub(super) struct Dispatcher {
    blocks: Blocks,
    /// The earliest start of the next block, counted from that of the launch.
    next_start: f64,
    pub ended: u64,
    /// When the latest block ended.
    pub last_end: u64,
}

/// The SM of each block that starts at once, on an empty GPU. Blocks go round the SMs, and a round
/// too short to reach them all is spread evenly.
pub(super) fn first_wave(launch: &Launch, plan: &Plan) -> Vec<u32> {
    let gpu = &plan.config.gpu;
    let (sms, drift) = (u64::from(gpu.sms), u64::from(gpu.dispatch_drift.min(gpu.sms)));
    let count = launch.block_count().min(sms * u64::from(plan.occupancy.blocks));
    let (mut wave, mut first, mut random) = (Vec::new(), 0, Random::new(plan.config.seed));
    for round in 0..count.div_ceil(sms) {
        let blocks = sms.min(count - round * sms);
        wave.extend((0..blocks).map(|block| ((first + block * sms / blocks) % sms) as u32));
        first += sms - drift + random.below(3) * drift;
    }
    wave
}

impl Dispatcher {
    pub fn new(launch: &Launch, plan: &Plan) -> Self {
        Self { blocks: launch.blocks(), next_start: 0.0, ended: 0, last_end: plan.start }
    }

    /// The next block, if any, and its start: no sooner than `earliest`.
    pub fn next(&mut self, earliest: u64, plan: &Plan) -> Option<(Block, u64)> {
        let start = self.next_start.max(earliest.saturating_sub(plan.start) as f64);
        self.next_start = start + plan.config.gpu.dispatch_interval;
        Some((self.blocks.next()?, plan.start + start as u64))
    }

    /// The successor of a block that ended at `time`, in an epoch that lasts until `epoch_end`.
    pub fn replace(&mut self, time: u64, epoch_end: u64, plan: &Plan) -> Option<(Block, u64)> {
        (self.ended, self.last_end) = (self.ended + 1, self.last_end.max(time));
        self.next(epoch_end.max(time + u64::from(plan.config.gpu.dispatch_latency)), plan)
    }
}

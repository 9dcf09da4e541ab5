//! Telling without a replay that a launch does the same with another L1.
//!
//! L1's size, sets, ways, indexing and policy decide only which lookups find their line, and how many
//! reads its pools let be in flight. So a launch that never waits for the pools goes the same way, cycle
//! for cycle, with any L1 in which its lookups come out the same. The tags alone can tell that.

use cachesim_trace::{Launch, Result};

use super::{Outcome, Simulator};
use crate::config::pools::pooling;
use crate::config::{Config, Indexing};
use crate::geometry::Geometry;
use crate::plan::Plan;
use crate::plugin::field::Field;
use crate::plugin::plugged::Maker;
use crate::plugin::registry::is_plain_built_in;
use crate::sm::{History, L1};

/// The most lookups that are kept of a launch, at 16 bytes each. One that evicts nothing needs none.
const JOURNAL_ROOM: u64 = 1 << 21;

/// What a launch asked of L1.
pub struct L1Use {
    by_sm: Vec<History>,
    /// The most reads that an SM had in flight when it took a new line.
    most_in_flight: u64,
}

impl L1Use {
    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        self.by_sm.iter().map(|history| history.bytes() as u64).sum()
    }
}

/// A config with all that decides L1's evictions made alike, so that configs which differ in nothing
/// else are equal. `None` with a plug-in, since that sees the config and may act on any of it.
pub fn without_l1_shape(config: &Config) -> Option<Config> {
    let is_plain = |field: Field| is_plain_built_in(field.kind(), field.choice(config).0);
    if !config.l1.enabled || !Field::ALL.into_iter().all(is_plain) {
        return None;
    }
    let mut config = config.clone();
    config.validation.clear();
    config.warm_validation.clear();
    let l1 = &mut config.l1;
    (l1.size, l1.tags, l1.pools) = (None, None, 1);
    (l1.cache.sets, l1.cache.ways, l1.cache.indexing) = (None, None, Indexing::Modulo);
    l1.cache.clock_randomness = 0.0;
    l1.cache.policy.clear();
    Some(config)
}

/// Whether a load can take a new line without waiting, with so many reads in flight.
fn allows_in_flight(config: &Config, l1: Geometry, reads: u64) -> bool {
    pooling(&config.l1, l1).is_none() || reads < l1.lines()
}

impl Simulator {
    /// Replays a launch, and also gives what it asked of L1, if that tells all that L1 did.
    #[doc(hidden)]
    pub fn replay_for_l1_use(&mut self, launch: &Launch) -> Result<(Outcome, Option<L1Use>)> {
        let (start, sms) = (self.clock, launch.block_count().clamp(1, self.config.gpu.sms.into()));
        let outcome = self.run(launch, None, (JOURNAL_ROOM / sms) as usize)?;
        let used =
            self.sms.iter().map(|sm| &sm.unit.lookups.l1).filter(|l1| l1.launch_start == start);
        let most_in_flight = used.clone().map(|l1| l1.most_in_flight).max().unwrap_or(0);
        let is_told = used.clone().all(L1::has_history)
            && allows_in_flight(&self.config, outcome.occupancy.l1, most_in_flight);
        let by_sm = is_told.then(|| used.map(L1::history).collect());
        Ok((outcome, by_sm.map(|by_sm| L1Use { by_sm, most_in_flight })))
    }

    /// How many lines this GPU's L1 would evict, if the launch is sure to go as it did with another.
    #[doc(hidden)]
    pub fn evictions_if_alike(&self, launch: &Launch, earlier: &L1Use) -> Option<u64> {
        let maker = Maker { config: &self.config, ledger: &self.ledger };
        let (plan, mut scratch) = (Plan::new(maker, launch, self.clock, None), L1::default());
        if !allows_in_flight(&self.config, plan.occupancy.l1, earlier.most_in_flight) {
            return None;
        }
        earlier.by_sm.iter().map(|history| history.evictions_with(&plan, &mut scratch)).sum()
    }
}

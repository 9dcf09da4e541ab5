//! Telling without a replay that a launch does the same with another L1.
//!
//! L1's size, sets, ways, indexing and policy decide only which lines it evicts, and how many reads its
//! pools let be in flight. So a launch that met neither limit goes the same way, cycle for cycle, with
//! any L1 that has room for the same lines and reads.

use cachesim_trace::{Launch, Result};

use super::{Outcome, Simulator};
use crate::config::pools::pooling;
use crate::config::{Config, Indexing};
use crate::geometry::Geometry;
use crate::plan::Plan;
use crate::plugin::field::Field;
use crate::plugin::plugged::Maker;
use crate::plugin::registry::is_plain_built_in;

/// What a launch asked of L1.
pub struct HeldLines {
    /// For each SM that it used, every line that its L1 was ever given.
    by_sm: Vec<Vec<u64>>,
    /// The most reads that an SM had in flight when it took a new line.
    most_in_flight: u64,
}

impl HeldLines {
    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        self.by_sm.iter().map(|lines| (size_of_val(lines) + size_of_val(&lines[..])) as u64).sum()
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
    /// Replays a launch, and also gives L1's lines if none of them ever left, was dirty or had to wait.
    #[doc(hidden)]
    pub fn replay_for_lines(&mut self, launch: &Launch) -> Result<(Outcome, Option<HeldLines>)> {
        let start = self.clock;
        let outcome = self.replay(launch)?;
        let used =
            self.sms.iter().map(|sm| &sm.unit.lookups.l1).filter(|l1| l1.launch_start == start);
        let most_in_flight = used.clone().map(|l1| l1.most_in_flight).max().unwrap_or(0);
        let is_undisturbed = used.clone().all(|l1| l1.is_undisturbed())
            && allows_in_flight(&self.config, outcome.occupancy.l1, most_in_flight);
        let by_sm = is_undisturbed.then(|| used.map(|l1| l1.tags.lines()).collect());
        Ok((outcome, by_sm.map(|by_sm| HeldLines { by_sm, most_in_flight })))
    }

    /// Whether this GPU's L1 has room for the lines that another held for the same launch.
    #[doc(hidden)]
    pub fn has_room_for(&self, launch: &Launch, held: &HeldLines) -> bool {
        let maker = Maker { config: &self.config, ledger: &self.ledger };
        let plan = Plan::new(maker, launch, self.clock, None);
        if !allows_in_flight(&self.config, plan.occupancy.l1, held.most_in_flight) {
            return false;
        }
        let (pools, lines_per_pool) =
            plan.l1_pooling.map_or((1, u32::MAX), |it| (it.pools as usize, it.lines_per_pool));
        let (mut in_set, mut in_pool) = (vec![0; plan.l1_tags.sets as usize], vec![0; pools]);
        held.by_sm.iter().all(|lines| {
            in_set.fill(0);
            in_pool.fill(0);
            lines.iter().all(|line| {
                let (set, _) = plan.l1_sets.split(line.wrapping_add(plan.l1_placement));
                in_set[set] += 1;
                in_pool[set % pools] += 1;
                in_set[set] <= plan.l1_tags.ways && in_pool[set % pools] <= lines_per_pool
            })
        })
    }
}

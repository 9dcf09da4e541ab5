//! The plan of one launch.

use std::ops::{Deref, Range};
use std::sync::Arc;

use cachesim_trace::{Buffer, Launch, STORED_WARP_SIZE, Site};

use super::hints::Keep;
use super::sites::{Role, SitePlan, program_counters};
use super::structure::Structure;
use super::updates::SharedSitePlan;
use crate::config::pools::{Pooling, pooling};
use crate::config::{Config, Geometry, Indexing, Occupancy};
use crate::host::specialise::Copies;
use crate::observe::access::Action;
use crate::observe::observer::Observer;
use crate::plugin::field::Field;
use crate::plugin::indexing::Indexer;
use crate::plugin::ledger::Ledger;
use crate::plugin::plugged::Maker;
use crate::plugin::policy::Reference;
use crate::random::{mix, variation};
use crate::time::Prices;

pub(crate) struct Plan {
    /// A copy, since the compiler can tell that a plan does not change, but not what it points to.
    pub config: Config,
    pub sites: Vec<SitePlan>,
    pub shared_sites: Vec<SharedSitePlan>,
    /// Those of instructions, if the trace counts them.
    pub prices: Option<Prices>,
    pub occupancy: Occupancy,
    pub warps_per_block: usize,
    /// The bytes of a thread's stack, where stacks belong to the place that a block is resident in.
    pub stack_bytes: Option<u32>,
    /// A block has one stack for each 32 threads, whatever the warp size.
    pub stacks_per_block: u64,
    /// Whether any site has its lines evicted first or last.
    pub has_priorities: bool,
    pub has_constant_loads: bool,
    /// Whether an observer is told of shared requests.
    pub tells_of_shared_memory: bool,
    /// Whether it takes the caches apart.
    pub keeps_events_by_sm: bool,
    /// How many of its lookups each L1 may keep in its journal.
    pub journal_room: usize,
    pub l1_pooling: Option<Pooling>,
    pub l1_tags: Geometry,
    pub l1_sets: Indexer,
    /// Added to a line's number before it picks its set in L1.
    pub l1_placement: u64,
    /// By its number of sectors, the cycles that a request takes at an SM's port.
    pub port_cycles: [u8; 33],
    /// The lines of the buffers that skip L1.
    pub bypassed_lines: Vec<Range<u64>>,
    /// The clock runs on from launch to launch; this is when ours starts.
    pub start: u64,
    /// By site, what plug-ins are told is its program counter.
    pub pcs: Vec<u64>,
    ledger: Arc<Ledger>,
    /// Private, so that a hot loop cannot read it in place of its own constants.
    structure: Structure,
}

/// A plan with its structure held by value, so that `host::specialise` can make that a constant. It
/// should only go to functions that are inlined; others take the plan.
pub(crate) struct Specialised<'a> {
    pub structure: Structure,
    pub plan: &'a Plan,
}

impl Deref for Specialised<'_> {
    type Target = Plan;

    #[inline(always)]
    fn deref(&self) -> &Plan {
        self.plan
    }
}

impl Plan {
    pub fn new(maker: Maker, launch: &Launch, start: u64, observer: Option<&dyn Observer>) -> Self {
        let config = maker.config;
        let mut info = launch.info().clone();
        info.block.0 = [launch.block_threads(), 1, 1];
        let occupancy = config.occupancy(&info);
        let has_priority = |site: &Site| matches!(Keep::of(site), Some(Keep::Briefly | Keep::Long));
        let has_priorities = launch.sites().iter().any(has_priority);
        let plan_site = |(index, site)| SitePlan::new(config, &info, index, site, has_priorities);
        let sites: Vec<_> = launch.sites().iter().enumerate().map(plan_site).collect();
        let plan_shared = |site| SharedSitePlan::new(site, &info);
        let line = config.l1.cache.line;
        let is_bypassed = |buffer: &&Buffer| config.l1.bypass_buffers.contains(&buffer.name);
        let lines_of = |buffer: &Buffer| {
            buffer.base / line..buffer.base.saturating_add(buffer.bytes).div_ceil(line)
        };
        let l1_pooling = pooling(&config.l1, occupancy.l1);
        let l1_tags = l1_pooling.map_or(occupancy.l1, |pooling| pooling.tags);
        let structure = Structure {
            is_observed: observer.is_some(),
            has_l2_prefetch_hints: sites.iter().any(|site| site.l2_prefetch_bytes != 0),
            ..Structure::new(config, occupancy.l1)
        };
        Self {
            structure: Structure { copies: Copies::new(structure), ..structure },
            config: config.clone(),
            has_constant_loads: sites.iter().any(|site| site.role == Role::Constant),
            sites,
            shared_sites: launch.shared_sites().iter().map(plan_shared).collect(),
            prices: (info.instructions.total() > 0).then(|| Prices::new(&config.time)),
            occupancy,
            warps_per_block: launch.warps_per_block(config.gpu.warp_size) as usize,
            stack_bytes: info.stack_bytes,
            stacks_per_block: launch.warps_per_block(STORED_WARP_SIZE).into(),
            has_priorities,
            tells_of_shared_memory: observer.is_some_and(Observer::hears_of_shared_memory),
            keeps_events_by_sm: observer.is_some_and(Observer::takes_caches_apart),
            journal_room: 0,
            l1_pooling,
            l1_tags,
            l1_sets: Indexer::new(config.l1.cache.indexing, l1_tags.sets, 1).with_plugin(
                maker,
                Field::L1Indexing,
                l1_tags,
            ),
            l1_placement: placement(config),
            port_cycles: std::array::from_fn(|sectors| {
                (sectors as u32).div_ceil(config.l1.sectors_per_cycle) as u8
            }),
            bypassed_lines: info.buffers.iter().filter(is_bypassed).map(lines_of).collect(),
            start,
            pcs: program_counters(launch),
            ledger: maker.ledger.clone(),
        }
    }

    /// What makes the instances of the launch's plug-ins.
    pub fn maker(&self) -> Maker<'_> {
        Maker { config: &self.config, ledger: &self.ledger }
    }

    /// The seed of an SM's schedulers. Its L1 has the complement.
    pub fn seed_of(&self, sm: u32) -> u64 {
        mix(self.config.seed) ^ u64::from(sm)
    }

    /// What a policy is told of an access at `now`, but for its set and line.
    pub fn reference(&self, site: u32, warp: u64, sm: u32, action: Action, now: u64) -> Reference {
        let (pc, time) = (self.pcs[site as usize], now - self.start);
        Reference { site, pc, warp, sm, action, time, ..Reference::default() }
    }

    /// The plan with its structure, none of it constant.
    #[inline(always)]
    pub fn general(&self) -> Specialised<'_> {
        Specialised { structure: self.structure, plan: self }
    }
}

/// A real hash sees virtual addresses, which differ from run to run by whole pages of 2 MiB. So each
/// seed but 1 moves the trace's memory by some number of pages. The result is in L1's lines.
fn placement(config: &Config) -> u64 {
    if config.l1.cache.indexing != Indexing::Hopper {
        return 0;
    }
    let pages = variation(config.seed) >> 48;
    (pages << 21) / config.l1.cache.line
}

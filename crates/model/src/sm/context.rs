//! The surroundings in which the load/store unit serves an instruction's lines.

use cachesim_trace::Space;

use super::joining::Waiting;
use crate::memory::{Request, Router};
use crate::observe::counters::Counters;
use crate::observe::events::Events;
use crate::plan::{SitePlan, Specialised};

/// Where the SMs of one thread put what they make in an epoch.
pub(crate) struct Output {
    pub epoch_start: u64,
    /// The requests for each shard of slices.
    pub requests: Vec<Vec<Request>>,
    pub counters: Counters,
    pub events: Events,
    /// Says which shard a request is for.
    pub(super) router: Router,
    pub(super) waiting: Waiting,
}

impl Output {
    pub(super) fn new(router: &Router, shards: usize) -> Self {
        Self {
            epoch_start: 0,
            requests: vec![Vec::new(); shards],
            counters: Counters::default(),
            events: Events::new(),
            router: router.clone(),
            waiting: Waiting::new(),
        }
    }
}

/// The instruction that is being served.
#[derive(Clone, Copy, Default)]
pub(super) struct Requester {
    pub site: u32,
    pub space: Space,
    pub warp: u64,
    /// Its active lanes, until an observer has been told of them with its first line.
    pub untold_lanes: u32,
    /// Of an atomic, the passes over the current line's sectors beyond each one's first.
    pub repeats: u8,
}

pub(super) struct IssueContext<'a> {
    /// The cycle in which the next line is looked up.
    pub now: u64,
    /// When the epoch ends.
    pub end: u64,
    pub requester: Requester,
    pub plan: &'a Specialised<'a>,
    pub output: &'a mut Output,
}

impl IssueContext<'_> {
    #[inline(always)]
    pub fn site(&self) -> &SitePlan {
        &self.plan.sites[self.requester.site as usize]
    }
}

/// The unit has to wait until after the epoch's end, and has done nothing.
pub(super) struct Stalled;

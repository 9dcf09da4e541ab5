//! Reading a line: from the SM's own partition, else from the line's home, else from DRAM.

use super::slice::Slice;
use super::transaction::{Direction, L2Transaction, Stop};
use crate::cache::{Finding, LinePart};
use crate::observe::access::Action;

/// What a partition found for a read.
#[derive(Clone, Copy)]
struct Found {
    /// `None` if the policy has declined the line.
    slot: Option<usize>,
    /// The granules to get from further down.
    wanted: u32,
    /// When that can start, or with nothing wanted when the data is there.
    time: u64,
}

/// A line that its home has, or has asked DRAM for.
pub(super) struct AtHome {
    /// `None` if the policy has declined the line.
    pub slot: Option<usize>,
    /// When the data is there.
    pub ready: u64,
    /// The granules that come from DRAM.
    fetched: u32,
}

impl Slice {
    /// Gives the time at which the SM's own partition has the data.
    #[inline(always)]
    pub(super) fn read(&mut self, now: u64, transaction: &mut L2Transaction) -> u64 {
        let (ready, fetched) = self.read_from_near(now, transaction);
        let level = transaction.plan.structure.l2;
        if level.has_prefetcher {
            let (request, target) = (transaction.request, transaction.target());
            self.prefetches.note(&self.partitions, level, request, target, fetched);
        }
        ready
    }

    /// Gives that time, and the granules that come from DRAM.
    #[inline(always)]
    fn read_from_near(&mut self, now: u64, transaction: &mut L2Transaction) -> (u64, u32) {
        let (near, home) = (transaction.near(), transaction.home());
        let found = self.look_up(near, transaction.request.granules, now, transaction);
        let Found { slot: copy, wanted, time } = found;
        if wanted == 0 {
            return (time, 0);
        }
        if !home.crossed {
            let AtHome { ready, fetched, .. } = self.fetch(home, found, now, transaction);
            return (ready, fetched);
        }
        let AtHome { ready, fetched, .. } = self.read_at_home(home, wanted, time, transaction);
        let crossing = u64::from(transaction.plan.config.l2.crossing_latency);
        let Some(slot) = copy else { return (ready + crossing, fetched) };
        let contents = &mut self.partitions[near.partition].lines[slot].contents;
        let ready = contents.ready.max(ready + crossing);
        contents.expect(wanted, contents.ready <= now, ready);
        (ready, fetched)
    }

    /// Looks granules up at the line's home, and fetches what is missing from DRAM.
    #[inline(always)]
    pub(super) fn read_at_home(
        &mut self,
        home: Stop,
        granules: u32,
        now: u64,
        transaction: &mut L2Transaction,
    ) -> AtHome {
        let found = self.look_up(home, granules, now, transaction);
        if found.wanted == 0 {
            return AtHome { slot: found.slot, ready: found.time, fetched: 0 };
        }
        self.fetch(home, found, now, transaction)
    }

    /// Fetches from DRAM what a lookup at the line's home has found missing.
    #[inline(always)]
    fn fetch(
        &mut self,
        home: Stop,
        found: Found,
        now: u64,
        transaction: &mut L2Transaction,
    ) -> AtHome {
        let Found { slot, wanted, mut time } = found;
        let (partition, plan) = (&mut self.partitions[home.partition], transaction.plan);
        let mshrs = plan.structure.l2.mshrs;
        if mshrs.is_some_and(|limit| partition.misses.len() >= limit as usize) {
            time = time.max(partition.misses.pop_front().unwrap_or(0));
        }
        let part = LinePart { line: transaction.request.line, granules: wanted };
        let site = transaction.request.site;
        let turn = transaction.transfer(&mut self.dram, time, part, site, Direction::FromDram);
        let arrives = turn + u64::from(plan.config.dram.latency);
        if mshrs.is_some() {
            partition.misses.push_back(arrives);
        }
        let Some(held) = slot else { return AtHome { slot, ready: arrives, fetched: wanted } };
        let contents = &mut partition.lines[held].contents;
        contents.expect(wanted, contents.ready <= now, arrives.max(contents.ready));
        AtHome { slot, ready: contents.ready, fetched: wanted }
    }

    /// Looks granules up in one partition. A miss takes a line at once, if the policy admits it.
    #[inline(always)]
    fn look_up(
        &mut self,
        stop: Stop,
        granules: u32,
        now: u64,
        transaction: &mut L2Transaction,
    ) -> Found {
        let shape = transaction.plan.structure.l2.shape;
        let part = LinePart { line: transaction.request.line, granules };
        let partition = &mut self.partitions[stop.partition];
        let time = transaction.queue_at(partition, now, granules);
        transaction.enter(partition);
        let Some(slot) = transaction.find_in(partition) else {
            let enters = transaction.is_admitted_to(partition);
            let evicts = enters && transaction.is_full_in(partition);
            transaction
                .count(stop, Finding { allocates: true, evicts, ..Finding::new(part, None) });
            if !enters {
                // A prefetch that the SM's own partition declines is not wanted any more.
                let is_dropped = transaction.request.action == Action::Prefetch && !stop.crossed;
                let wanted = if is_dropped { 0 } else { shape.sectors.whole(granules) };
                return Found { slot: None, wanted, time };
            }
            let slot = Some(self.allocate(stop.partition, time, transaction));
            return Found { slot, wanted: shape.fills.whole(granules), time };
        };
        transaction.touch_in(partition, slot);
        let contents = partition.lines[slot].contents;
        let in_flight = contents.in_flight(granules, time);
        let finding =
            Finding { in_flight, allocates: true, ..Finding::new(part, Some(contents.valid)) };
        if finding.absent == 0 {
            transaction.count(stop, finding);
            let time = if in_flight != 0 { contents.ready } else { time };
            return Found { slot: Some(slot), wanted: 0, time };
        }
        transaction.count(stop, finding);
        Found { slot: Some(slot), wanted: shape.to_fetch(finding.absent, contents.valid), time }
    }
}

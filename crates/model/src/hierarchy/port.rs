//! An SM's way to L2: its requests, and the times of their answers.
//!
//! Reads are answered in the order that they were sent, so each takes a *ticket*, counted from 1, and
//! whatever waits for several needs only the highest. L2 gives the times between epochs.

use std::collections::VecDeque;

use super::events::{Event, Events};
use super::plan::Plan;
use crate::{Action, Counters, Transfer};

/// The time of a ticket that L2 has not answered yet.
pub(crate) const UNKNOWN: u64 = u64::MAX;

/// One line's worth of a request to L2. Its times count from the start of the epoch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub line: u64,
    /// When it leaves the SM; L2 replaces this by when its data is back.
    pub time: u32,
    pub granules: u32,
    pub site: u32,
    pub count: u32,
    pub sm: u16,
    /// When L1 looked it up, which is the order in which L2 serves it.
    pub tick: u16,
    pub action: Action,
}

/// Where the SMs of one thread put what they make in an epoch.
#[derive(Default)]
pub(crate) struct Output {
    pub epoch_start: u64,
    /// The requests for each group of slices.
    pub requests: Vec<Vec<Request>>,
    pub counters: Counters,
    pub events: Events,
}

#[derive(Default)]
pub(crate) struct Port {
    pub sm: u32,
    /// Counts the SM's events and requests within an epoch.
    count: u32,
    free: u64,
    /// The highest ticket whose data is here.
    pub arrived: u64,
    /// The times of the tickets after it. Each holds an MSHR.
    answers: VecDeque<u64>,
    /// For the last of those, which were sent in this epoch: the request's group and place there.
    open: Vec<(u32, u32)>,
}

impl Port {
    pub fn reset(&mut self, sm: u32) {
        (self.sm, self.count, self.free, self.arrived) = (sm, 0, 0, 0);
        self.open.clear();
        self.answers.clear();
    }

    /// Brings `arrived` up to date.
    #[inline(always)]
    pub fn move_to(&mut self, now: u64) {
        while matches!(self.answers.front(), Some(&time) if time <= now) {
            self.answers.pop_front();
            self.arrived += 1;
        }
    }

    /// When a ticket's data is here, or [`UNKNOWN`].
    #[inline(always)]
    pub fn time_of(&self, ticket: u64) -> u64 {
        if ticket > self.arrived { self.answers[(ticket - self.arrived - 1) as usize] } else { 0 }
    }

    /// When it can take a request, or [`UNKNOWN`].
    #[inline(always)]
    pub fn accepts_from(&self, is_miss: bool, plan: &Plan) -> u64 {
        let l1 = &plan.config.l1;
        let queued = self.free.saturating_sub(l1.port_queue.into());
        match l1.cache.mshrs.and_then(|limit| self.answers.len().checked_sub(limit as usize)) {
            Some(holder) if is_miss => queued.max(self.answers[holder]),
            _ => queued,
        }
    }

    /// Sends a message. Where it `is_awaited`, gives the ticket of its answer.
    #[inline(always)]
    pub fn send(
        &mut self,
        message: Message,
        is_awaited: bool,
        plan: &Plan,
        output: &mut Output,
    ) -> u64 {
        let Message { action, line, granules, site, now } = message;
        let leaves = self.free.max(now);
        self.free =
            leaves + u64::from(plan.port_cycles[plan.l1_shape.sectors.count(granules) as usize]);
        if plan.config.l2.enabled {
            let (time, tick) =
                ((leaves - output.epoch_start) as u32, (now - output.epoch_start) as u16);
            plan.l1_shape.convert(
                line,
                granules,
                plan.router.shape,
                #[inline(always)]
                |line, granules| {
                    let group = plan.router.group_of(line, output.requests.len());
                    let requests = &mut output.requests[group];
                    if is_awaited {
                        self.open.push((group as u32, requests.len() as u32));
                        self.answers.push_back(UNKNOWN);
                    }
                    self.count += 1;
                    requests.push(Request {
                        line,
                        time,
                        granules,
                        site,
                        count: self.count,
                        sm: self.sm as u16,
                        tick,
                        action,
                    });
                },
            );
        } else {
            self.straight_to_dram(message, plan, output);
            let latency = plan.config.l2.cache.latency + plan.config.dram.latency;
            self.answers.extend(is_awaited.then_some(leaves + u64::from(latency)));
        }
        if is_awaited { self.arrived + self.answers.len() as u64 } else { 0 }
    }

    #[inline(always)]
    fn straight_to_dram(&mut self, message: Message, plan: &Plan, output: &mut Output) {
        let (shape, Message { action, line, granules, site, now }) = (plan.l1_shape, message);
        let (reads, writes) =
            (matches!(action, Action::Read | Action::Atomic), action != Action::Read);
        let sectors = u64::from(shape.sectors.count(granules));
        output.counters.dram_read_sectors += sectors * u64::from(reads);
        output.counters.dram_write_sectors += sectors * u64::from(writes);
        if plan.is_observed {
            let (time, address, sector_mask) =
                (now - plan.start, line << shape.line_shift, shape.sectors.compact(granules));
            for (_, is_write) in
                [(reads, false), (writes, true)].into_iter().filter(|&(moves, _)| moves)
            {
                self.record(
                    now,
                    Event::Dram(Transfer { time, site, address, sector_mask, is_write }),
                    output,
                );
            }
        }
    }

    pub fn record(&mut self, now: u64, event: Event, output: &mut Output) {
        self.count += 1;
        output.events.push(((now, self.sm, self.count), event));
    }

    pub fn is_waiting(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes in the answers to the requests of the epoch that began at `start`.
    #[inline(always)]
    pub fn collect(&mut self, answered: &[Vec<Request>], start: u64) {
        let known = self.answers.len() - self.open.len();
        let mut latest = known.checked_sub(1).map_or(0, |last| self.answers[last]);
        for (answer, (group, index)) in self.answers.range_mut(known..).zip(self.open.drain(..)) {
            latest = latest.max(start + u64::from(answered[group as usize][index as usize].time));
            *answer = latest;
        }
        self.count = 0;
    }
}

/// Granules of one L1 line on their way to L2.
#[derive(Clone, Copy)]
pub(crate) struct Message {
    pub action: Action,
    pub line: u64,
    pub granules: u32,
    pub site: u32,
    pub now: u64,
}

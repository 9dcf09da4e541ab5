//! An SM's way to L2: its requests, and the times of their answers.
//!
//! L2 answers between epochs, so within an epoch a request's time is a *ticket*: a number above
//! any time, which [`Port::collect`] later turns into one.

use std::collections::VecDeque;

use super::events::{Event, Events};
use super::plan::Plan;
use crate::{Action, Counters, Transfer};

const TICKET: u64 = 1 << 63;

#[inline(always)]
pub(super) fn is_ticket(time: u64) -> bool {
    time >= TICKET
}

/// One line's worth of a request to L2. Its times count from the start of the epoch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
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
pub(super) struct Output {
    pub epoch_start: u64,
    /// The requests for each group of slices.
    pub requests: Vec<Vec<Request>>,
    pub counters: Counters,
    pub events: Events,
}

#[derive(Clone, Copy)]
struct Open {
    group: u32,
    index: u32,
    /// Its answer counts as no earlier than this time or ticket. Once collected, its time.
    time: u64,
}

#[derive(Default)]
pub(super) struct Port {
    pub sm: u32,
    /// Counts the SM's events and requests within an epoch.
    count: u32,
    free: u64,
    open: Vec<Open>,
    /// When each miss that holds an MSHR is answered. They are freed in order.
    misses: VecDeque<u64>,
}

impl Port {
    pub fn reset(&mut self, sm: u32) {
        (self.sm, self.count, self.free) = (sm, 0, 0);
        self.open.clear();
        self.misses.clear();
    }

    /// When it can take a request; a ticket where that depends on an open one.
    #[inline(always)]
    pub fn accepts_from(&self, is_miss: bool, plan: &Plan) -> u64 {
        let l1 = &plan.config.l1;
        let queued = self.free.saturating_sub(u64::from(l1.miss_queue * l1.miss_interval));
        match l1.cache.mshrs {
            Some(limit) if is_miss && self.misses.len() >= limit as usize => {
                queued.max(self.misses[0])
            }
            _ => queued,
        }
    }

    /// Asks for granules of an L1 line. The time or ticket that it gives is no earlier than `after`.
    #[inline(always)]
    pub fn read(&mut self, message: Message, after: u64, plan: &Plan, output: &mut Output) -> u64 {
        let ready = self.send(message, Some(after), plan, output);
        if let Some(limit) = plan.config.l1.cache.mshrs {
            if self.misses.len() >= limit as usize {
                self.misses.pop_front();
            }
            self.misses.push_back(ready);
        }
        ready
    }

    /// Sends something that nothing waits for.
    #[inline(always)]
    pub fn post(&mut self, message: Message, plan: &Plan, output: &mut Output) {
        self.send(message, None, plan, output);
    }

    #[inline(always)]
    fn send(
        &mut self,
        message: Message,
        mut after: Option<u64>,
        plan: &Plan,
        output: &mut Output,
    ) -> u64 {
        let Message { action, line, granules, site, now } = message;
        let leaves = self.free.max(now);
        self.free = leaves + u64::from(plan.config.l1.miss_interval);
        if !plan.config.l2.enabled {
            self.straight_to_dram(message, plan, output);
            let latency = plan.config.l2.cache.latency + plan.config.dram.latency;
            return after.unwrap_or(0).max(leaves + u64::from(latency));
        }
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
                if let Some(after) = &mut after {
                    self.open.push(Open {
                        group: group as u32,
                        index: requests.len() as u32,
                        time: *after,
                    });
                    *after = TICKET + self.open.len() as u64 - 1;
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
        after.unwrap_or(0)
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
        for index in 0..self.open.len() {
            let open = self.open[index];
            let answer = start + u64::from(answered[open.group as usize][open.index as usize].time);
            self.open[index].time = answer.max(self.redeem(open.time));
        }
        for miss in self.misses.iter_mut().rev().take_while(|miss| is_ticket(**miss)) {
            *miss = self.open[(*miss - TICKET) as usize].time;
        }
    }

    /// The time that a collected ticket stands for. A time stands for itself.
    #[inline(always)]
    pub fn redeem(&self, time: u64) -> u64 {
        if is_ticket(time) { self.open[(time - TICKET) as usize].time } else { time }
    }

    /// Ends the life of the collected tickets.
    pub fn begin_epoch(&mut self) {
        self.open.clear();
        self.count = 0;
    }
}

/// Granules of one L1 line on their way to L2.
#[derive(Clone, Copy)]
pub(super) struct Message {
    pub action: Action,
    pub line: u64,
    pub granules: u32,
    pub site: u32,
    pub now: u64,
}

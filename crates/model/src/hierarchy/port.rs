//! An SM's way to L2: its requests, and the times of their answers.
//!
//! Reads are answered in the order that they were sent, so each takes a *ticket*, counted from 1, and
//! whatever waits for several needs only the highest. L2 gives the times between epochs.

use super::events::{Event, Events};
use super::form::View;
use super::l1::Turn;
use crate::{Action, Counters, Transfer, lanes};

/// The time of a ticket that L2 has not answered yet.
pub(crate) const UNKNOWN: u64 = u64::MAX;

/// Nothing was done, and the epoch is over.
pub(super) struct Stalled;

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
pub(super) struct Port {
    pub sm: u32,
    /// Counts the SM's events and requests within an epoch.
    count: u32,
    free: u64,
    /// The highest tickets whose data is here, whose time is known, and that has been sent. Those
    /// after the first each hold an MSHR.
    pub arrived: u64,
    known: u64,
    sent: u64,
    /// A ring with an entry for each of those: its time, or else its request's group and place there.
    answers: Vec<u64>,
}

impl Port {
    pub fn reset(&mut self, sm: u32) {
        let mut answers = std::mem::take(&mut self.answers);
        answers.resize(answers.len().max(16), 0);
        *self = Self { sm, answers, ..Self::default() };
    }

    #[inline(always)]
    fn place(&self, ticket: u64) -> usize {
        ticket as usize & (self.answers.len() - 1)
    }

    /// Brings `arrived` up to date.
    #[inline(always)]
    pub fn move_to(&mut self, now: u64) {
        let mut arrived = self.arrived;
        while arrived < self.known && self.answers[self.place(arrived + 1)] <= now {
            arrived += 1;
        }
        self.arrived = arrived;
    }

    /// When a ticket's data is here, or [`UNKNOWN`].
    #[inline(always)]
    pub fn time_of(&self, ticket: u64) -> u64 {
        if ticket > self.known {
            UNKNOWN
        } else if ticket > self.arrived {
            self.answers[self.place(ticket)]
        } else {
            0
        }
    }

    /// Waits until it can take a request.
    #[inline(always)]
    pub fn wait(&mut self, is_miss: bool, turn: &mut Turn) -> Result<(), Stalled> {
        let mut time = self.free.saturating_sub(turn.plan.config.l1.port_queue.into());
        if let Some(limit) = turn.plan.form.l1.mshrs.filter(|_| is_miss) {
            time = time.max(self.time_of((self.sent + 1).saturating_sub(limit.into())));
        }
        if time > turn.now {
            turn.now = if time == UNKNOWN { turn.end } else { time };
            if time >= turn.end {
                return Err(Stalled);
            }
            self.move_to(time);
        }
        Ok(())
    }

    /// Sends a message. Where it `is_awaited`, gives the ticket of its answer.
    #[inline(always)]
    pub fn send(&mut self, message: Message, is_awaited: bool, turn: &mut Turn) -> u64 {
        let (Message { action, line, granules, site, now }, plan) = (message, turn.plan);
        let (output, leaves) = (&mut *turn.output, self.free.max(now));
        self.free = leaves
            + u64::from(plan.port_cycles[plan.form.l1.shape.sectors.count(granules) as usize]);
        if plan.form.l2.is_enabled {
            let (time, tick) =
                ((leaves - output.epoch_start) as u32, (now - output.epoch_start) as u16);
            plan.form.l1.shape.convert(
                line,
                granules,
                plan.form.l2.shape,
                #[inline(always)]
                |line, granules| {
                    let group = plan.router.group_of(&plan.form, line, output.requests.len());
                    let requests = &mut output.requests[group];
                    if is_awaited {
                        self.add_ticket((group << 32 | requests.len()) as u64);
                    }
                    self.count += 1;
                    let (count, sm) = (self.count, self.sm as u16);
                    lanes::prefetch(requests.as_ptr().wrapping_add(requests.len() + 8));
                    requests.push(Request { line, time, granules, site, count, sm, tick, action });
                },
            );
        } else {
            self.straight_to_dram(message, plan, output);
            if is_awaited {
                let latency = plan.config.l2.cache.latency + plan.config.dram.latency;
                self.add_ticket(leaves + u64::from(latency));
                self.known = self.sent;
            }
        }
        if is_awaited { self.sent } else { 0 }
    }

    #[inline(always)]
    fn add_ticket(&mut self, entry: u64) {
        if self.sent - self.arrived == self.answers.len() as u64 {
            std::hint::cold_path();
            // Each entry is then in both of the places that its ticket could have.
            self.answers.extend_from_within(..);
        }
        self.sent += 1;
        let place = self.place(self.sent);
        self.answers[place] = entry;
        lanes::prefetch(self.answers.as_ptr().wrapping_add(place + 16));
    }

    #[inline(always)]
    fn straight_to_dram(&mut self, message: Message, plan: &View, output: &mut Output) {
        let (shape, Message { action, line, granules, site, now }) = (plan.form.l1.shape, message);
        let (reads, writes) =
            (matches!(action, Action::Read | Action::Atomic), action != Action::Read);
        let sectors = u64::from(shape.sectors.count(granules));
        output.counters.dram_read_sectors += sectors * u64::from(reads);
        output.counters.dram_write_sectors += sectors * u64::from(writes);
        if plan.form.is_observed {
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
        self.known < self.sent
    }

    /// Takes in the answers to the requests of the epoch that began at `start`.
    #[inline(always)]
    pub fn collect(&mut self, answered: &[Vec<Request>], start: u64) {
        let mut latest = self.time_of(self.known);
        for ticket in self.known + 1..self.sent + 1 {
            let place = self.place(ticket);
            let entry = &mut self.answers[place];
            let request = &answered[(*entry >> 32) as usize][*entry as u32 as usize];
            lanes::prefetch(std::ptr::from_ref(request).wrapping_add(16));
            latest = latest.max(start + u64::from(request.time));
            *entry = latest;
        }
        (self.known, self.count) = (self.sent, 0);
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

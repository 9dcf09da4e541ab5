//! An SM's way to L2.

use cachesim_trace::{SECTOR_BYTES, lanes};

use super::context::{IssueContext, Output, Requester, Stalled};
use super::joining::Entry;
use super::tickets::{NO_TICKET, RequestId, Tickets};
use crate::cache::LinePart;
use crate::host::prefetch::host_prefetch;
use crate::host::replacement::Replacement;
use crate::memory::{Request, Sender, Stamp};
use crate::observe::access::{Action, Transfer};
use crate::observe::events::{EVENTS_AT_ONCE, Event, Order};
use crate::plan::{Plan, Specialised};

#[derive(Default)]
pub(super) struct Port {
    pub sm: u32,
    /// Counts the SM's events and requests within an epoch.
    count: u32,
    /// When it will have sent all that it has been given.
    free: u64,
    /// When the latest request reached it. They do so at one a cycle.
    arrived: u64,
    pub busy: u64,
    pub tickets: Tickets,
    /// The SM's events, where its observer takes the caches apart.
    pub events: Vec<Event>,
    keeps_events: bool,
}

/// Whether the SM needs an answer to what it sends. One that it needs holds an MSHR until it comes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Needed,
    Unneeded,
}

/// A part of an L1 line on its way to L2.
#[derive(Clone, Copy)]
struct Message {
    action: Action,
    part: LinePart,
    site: u32,
    sender: Sender,
    repeats: u8,
    /// When L1 looked it up.
    looked_up: u64,
    /// When it has its turn at the port.
    leaves: u64,
}

impl Port {
    pub fn reset(&mut self, sm: u32, plan: &Plan) {
        self.keeps_events = plan.keeps_events_by_sm;
        if self.keeps_events {
            // All SMs' lists would grow in step, and none could reuse the room that another outgrew.
            self.events.reserve(EVENTS_AT_ONCE + EVENTS_AT_ONCE / 4);
        }
        self.sm = sm;
        self.count = 0;
        self.free = 0;
        self.arrived = 0;
        self.busy = 0;
        self.tickets.reset();
    }

    /// Begins an epoch, with the answers to the requests of the one that began at `start`.
    #[inline(always)]
    pub fn take_answers(&mut self, answered: &[Vec<Request>], start: u64) {
        self.tickets.take_answers(answered, start);
        self.count = 0;
    }

    /// Waits until its queue has room, and until an MSHR is free if one is needed.
    #[inline(always)]
    pub fn wait(&mut self, answer: Answer, context: &mut IssueContext) -> Result<(), Stalled> {
        let mshrs = context.plan.structure.l1.mshrs;
        self.wait_for_room(mshrs.filter(|_| answer == Answer::Needed), context)
    }

    /// Waits until its queue has room, and fewer than `limit` reads are in flight.
    #[inline(always)]
    pub fn wait_for_room(
        &mut self,
        limit: Option<u32>,
        context: &mut IssueContext,
    ) -> Result<(), Stalled> {
        let mut time = self.free.saturating_sub(context.plan.config.l1.port_queue.into());
        if let Some(limit) = limit {
            let oldest = (self.tickets.sent + 1).saturating_sub(limit.into());
            let Some(freed) = self.tickets.time_of(oldest) else {
                context.now = context.end;
                return Err(Stalled);
            };
            time = time.max(freed);
        }
        if time > context.now {
            context.now = time;
            if time >= context.end {
                return Err(Stalled);
            }
            self.tickets.move_to(time);
        }
        Ok(())
    }

    /// Whether a read could be sent at `now` without waiting.
    pub fn has_room(&self, now: u64, plan: &Plan) -> bool {
        let (l1, tickets) = (&plan.config.l1, &self.tickets);
        let is_freed = |mshrs: u32| {
            let oldest = (tickets.sent + 1).saturating_sub(mshrs.into());
            tickets.time_of(oldest).is_some_and(|freed| freed <= now)
        };
        self.free <= now + u64::from(l1.port_queue) && l1.cache.mshrs.is_none_or(is_freed)
    }

    /// Has L2 fetch a part of one of its lines for its own prefetcher, which does not use the port.
    pub fn prefetch_to_l2(&mut self, part: LinePart, context: &mut IssueContext) {
        let (Requester { site, warp, .. }, now) = (context.requester, context.now);
        let (action, sender) = (Action::Prefetch, Sender::prefetcher(warp));
        let leaves = self.free.max(now);
        let message = Message { action, part, site, sender, repeats: 0, looked_up: now, leaves };
        self.post(message, context.plan, context.output);
    }

    /// Sends a part of an L1 line, and gives the ticket of its answer if that is needed.
    #[inline(always)]
    pub fn send(
        &mut self,
        action: Action,
        part: LinePart,
        answer: Answer,
        context: &mut IssueContext,
    ) -> u64 {
        let (plan, site, looked_up) = (context.plan, context.requester.site, context.now);
        let (l1, l2, output) = (&plan.structure.l1, &plan.structure.l2, &mut *context.output);
        // A packed policy never asks for the warp.
        let is_asked = l2.tags.replacement == Replacement::General;
        let sender = Sender::warp(if is_asked { context.requester.warp } else { 0 });
        let leaves = self.free.max(looked_up);
        let repeats = context.requester.repeats;
        let message = Message { action, part, site, sender, repeats, looked_up, leaves };
        let sectors = l1.shape.sectors.count(part.granules);
        let cycles = port_cycles(action, sectors, repeats, plan);
        self.free = message.leaves + cycles;
        self.busy += cycles;
        self.arrived = looked_up.max(self.arrived + 1);
        let mut ticket = NO_TICKET;
        if l2.is_enabled {
            l1.shape.convert(
                part,
                l2.shape,
                #[inline(always)]
                |part| {
                    let message = Message { part, ..message };
                    ticket = ticket.max(self.join_or_post(message, answer, plan, output));
                },
            );
            if plan.structure.has_l2_prefetch_hints && action == Action::Read {
                self.post_l2_prefetches(message, plan, output);
            }
        } else {
            self.straight_to_dram(message, plan, output);
            if answer == Answer::Needed {
                let latency = plan.config.l2.cache.latency + plan.config.dram.latency;
                self.tickets.issue_answered(message.leaves + u64::from(latency));
                ticket = self.tickets.sent;
            }
        }
        ticket
    }

    /// Sends a part of an L2 line with an earlier request or by itself, and gives its ticket.
    #[inline(always)]
    fn join_or_post(
        &mut self,
        message: Message,
        answer: Answer,
        plan: &Specialised,
        output: &mut Output,
    ) -> u64 {
        let (request, shard) = self.address(message, plan, output);
        let (requests, cycles) = (&mut output.requests[shard], plan.config.l1.join_cycles);
        let waiting = output.waiting.entry(request.line);
        let may_join = cycles != 0 && matches!(request.action, Action::Read | Action::Write);
        let since = self.arrived.saturating_sub(cycles.into());
        if may_join && let Some(earlier) = waiting.open_to(&request, since, requests) {
            let (before, added) = (earlier.granules, request.granules);
            earlier.granules |= added;
            // The port is held for one request and not for two, but each takes its cycle to arrive.
            let sectors = plan.structure.l2.shape.sectors;
            let [before, added, both] = [before, added, before | added].map(|it| sectors.count(it));
            let (action, plan) = (request.action, plan.plan);
            let cost = |sectors| port_cycles(action, sectors, 0, plan);
            let spare = (self.free - message.leaves).saturating_sub(1);
            let saved = (cost(before) + cost(added) - cost(both)).min(spare);
            self.free -= saved;
            self.busy -= saved;
        } else {
            let (index, mut ticket) = (requests.len(), NO_TICKET);
            host_prefetch(requests, index + 8);
            requests.push(request);
            if answer == Answer::Needed {
                self.tickets.issue(RequestId { shard, index });
                ticket = self.tickets.sent;
            }
            *waiting = Entry { line: request.line, arrived: self.arrived, index, ticket };
        }
        waiting.ticket
    }

    /// Hands a prefetch to the shard that has its slice.
    #[inline(always)]
    fn post(&mut self, message: Message, plan: &Specialised, output: &mut Output) {
        let (request, shard) = self.address(message, plan, output);
        output.requests[shard].push(request);
    }

    /// The request for a part of an L2 line, and the shard that has its slice.
    #[inline(always)]
    fn address(
        &mut self,
        message: Message,
        plan: &Specialised,
        output: &Output,
    ) -> (Request, usize) {
        let Message { action, part: LinePart { line, granules }, site, sender, .. } = message;
        let shard = output.router.shard_of(&plan.structure, line, output.requests.len());
        let time = (message.leaves - output.epoch_start) as u32;
        let tick = (message.looked_up - output.epoch_start) as u16;
        self.count += 1;
        let (stamp, sm) = (Stamp::new(self.count, message.repeats), self.sm as u16);
        (Request { line, time, granules, site, stamp, sm, tick, action, sender }, shard)
    }

    /// Has L2 fetch the rest of each aligned span that a read touches, where its site asks for that.
    #[inline(never)]
    fn post_l2_prefetches(&mut self, read: Message, plan: &Plan, output: &mut Output) {
        let span = u64::from(plan.sites[read.site as usize].l2_prefetch_bytes);
        if span == 0 {
            return;
        }
        let plan = &plan.general();
        let (l1, l2) = (plan.structure.l1.shape, plan.structure.l2.shape);
        let mut latest_span = None;
        for sector in lanes(l1.sectors.compact(read.part.granules)) {
            let address = (read.part.line << l1.line_shift) + sector as u64 * SECTOR_BYTES;
            let first = address / span * span;
            if latest_span.replace(first) == Some(first) {
                continue;
            }
            l2.cover(first, first + (span - 1), |mut part| {
                l1.convert(read.part, l2, |asked| {
                    if asked.line == part.line {
                        part.granules &= !asked.granules;
                    }
                });
                if part.granules != 0 {
                    self.post(Message { action: Action::Prefetch, part, ..read }, plan, output);
                }
            });
        }
    }

    /// With no L2, whatever leaves L1 is DRAM traffic. An atomic is both a read and a write.
    #[inline(always)]
    fn straight_to_dram(&mut self, message: Message, plan: &Specialised, output: &mut Output) {
        let Message { action, part, site, looked_up, .. } = message;
        let shape = plan.structure.l1.shape;
        let (reads, writes) =
            (matches!(action, Action::Read | Action::Atomic), action != Action::Read);
        let sectors = u64::from(shape.sectors.count(part.granules));
        output.counters.dram_read_sectors += if reads { sectors } else { 0 };
        output.counters.dram_write_sectors += if writes { sectors } else { 0 };
        if !plan.structure.is_observed {
            return;
        }
        let read = Transfer {
            time: looked_up - plan.start,
            site,
            address: part.line << shape.line_shift,
            sector_mask: shape.sectors.compact(part.granules),
            is_write: false,
        };
        if reads {
            self.record(looked_up, Event::Dram(read), output);
        }
        if writes {
            self.record(looked_up, Event::Dram(Transfer { is_write: true, ..read }), output);
        }
    }

    /// Keeps an event for the observer.
    #[inline(always)]
    pub fn record(&mut self, time: u64, event: Event, output: &mut Output) {
        if self.keeps_events && !matches!(event, Event::Dram(_)) {
            return self.events.push(event);
        }
        self.count += 1;
        output.events.push((Order { time, sm: self.sm, count: self.count }, event));
    }
}

/// A read holds the port for as long as its answer does. The way out to L2 is narrower than that.
#[inline(always)]
fn port_cycles(action: Action, sectors: u32, repeats: u8, plan: &Plan) -> u64 {
    let (time, cycles) = (&plan.config.time, u32::from(plan.port_cycles[sectors as usize]));
    let outgoing = (sectors + u32::from(repeats)) * time.port_sector_cycles;
    u64::from(match action {
        Action::Read | Action::Prefetch => cycles,
        Action::Atomic => cycles.max(outgoing),
        Action::Write | Action::WriteBack => cycles.max(outgoing).max(time.port_store_cycles),
    })
}

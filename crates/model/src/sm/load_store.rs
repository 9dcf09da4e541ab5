//! An SM's load/store unit, which takes one operation at a time through L1 and the data banks.

use std::mem::take;

use cachesim_trace::Space;

use super::constant::ConstantCache;
use super::context::{IssueContext, Output, Requester};
use super::lookups::{Lookups, Occasion, Progress};
use super::operation::{Operands, Operation};
use super::port::Answer;
use super::prefetching::Prefetching;
use super::warp::Warp;
use crate::cache::{Finding, LinePart};
use crate::observe::access::{Action, SharedAccess};
use crate::observe::events::Event;
use crate::plan::{Plan, Role, Specialised};
use crate::time::SmBusy;

#[derive(Default)]
pub(crate) struct LoadStoreUnit {
    /// When it can look up its next line.
    pub(super) clock: u64,
    /// When the data banks will have served all that has been looked up.
    banks_free: u64,
    /// Apart from that of the port and the constant cache.
    pub(super) busy: SmBusy,
    pub lookups: Lookups,
    constants: ConstantCache,
}

/// How far an operation has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Issued {
    Wholly,
    /// Some of its lines have yet to be served.
    Partly,
}

impl LoadStoreUnit {
    pub(super) fn reset(&mut self, sm: u32, plan: &Plan) {
        let Lookups { l1, prefetching, misses, .. } = &mut self.lookups;
        l1.reset(sm, plan);
        if plan.general().structure.has_prefetchers() {
            **prefetching = Prefetching::new(plan, l1.tags.slots(), !plan.seed_of(sm));
        }
        *misses = 0;
        self.clock = plan.start;
        self.banks_free = 0;
        self.constants.reset();
    }

    /// What it was kept busy for since this was last asked.
    pub(crate) fn take_busy(&mut self) -> SmBusy {
        let (port, constant) =
            (take(&mut self.lookups.l1.port.busy), take(&mut self.constants.busy));
        SmBusy { port, constant, ..take(&mut self.busy) }
    }

    /// Takes a warp's current operation in hand. `patterns` are the lines that regular ones refer to.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        warp: &mut Warp,
        end: u64,
        plan: &Specialised,
        patterns: &[LinePart],
        output: &mut Output,
    ) -> Issued {
        let (operation, now) = (warp.current(), self.clock);
        self.lookups.l1.port.tickets.move_to(now);
        let Operands::Lines(lines) = &operation.operands else {
            match operation.role {
                Role::Shared => self.access_shared_memory(warp, plan, output),
                Role::InvalidateL1 => self.lookups.l1.invalidate(now, warp.number, plan, output),
                _ => self.load_constant(warp, plan, output),
            }
            return Issued::Wholly;
        };
        let action = operation.role.action().expect("only accesses have lines");
        self.lookups.l1.serve(requester(operation, warp.number), action, now, plan);
        let parts = lines.parts(patterns, &warp.operations.listed_lines);
        let access = (operation.site, action, operation.role == Role::PlainLoad);
        let ticket = self.lookups.begin(parts, access, end - now, plan);
        warp.ticket = warp.ticket.max(ticket);
        if !self.lookups.is_done() {
            return Issued::Partly;
        }
        self.finish(warp, Action::Read, now + self.lookups.cycles(plan), plan, output);
        Issued::Wholly
    }

    /// Serves the lines of the operation in hand, as far as that goes before `end`.
    #[inline(always)]
    pub(super) fn proceed(
        &mut self,
        warp: &mut Warp,
        end: u64,
        plan: &Specialised,
        output: &mut Output,
    ) -> Issued {
        let (operation, now) = (warp.current(), self.clock);
        let action = operation.role.action().expect("only accesses have lines");
        self.lookups.l1.port.tickets.move_to(now);
        let occasion = Occasion { requester: requester(operation, warp.number), now, end };
        let answer = if operation.waits { Answer::Needed } else { Answer::Unneeded };
        let rare = &warp.operations.rare;
        let Progress { ticket, now } = if action == Action::Read {
            self.lookups.serve(
                occasion,
                plan,
                output,
                #[inline(always)]
                |l1, request, context| l1.load(request, context),
            )
        } else {
            self.lookups.serve(
                occasion,
                plan,
                output,
                #[inline(always)]
                move |l1, request, context| {
                    if action == Action::Atomic {
                        let mut contended = rare.contended_lines.iter();
                        let own = contended.find(|it| it.line == { request.part().line });
                        context.requester.repeats = own.map_or(0, |it| it.repeats);
                    }
                    l1.write(request, action, answer, context)
                },
            )
        };
        warp.ticket = warp.ticket.max(ticket);
        if !self.lookups.is_done() {
            self.clock = now;
            return Issued::Partly;
        }
        self.finish(warp, action, now, plan, output);
        Issued::Wholly
    }

    /// Counts the operation in hand, whose lookups end at `now`, and takes it through the banks.
    #[inline(always)]
    fn finish(
        &mut self,
        warp: &mut Warp,
        action: Action,
        now: u64,
        plan: &Specialised,
        output: &mut Output,
    ) {
        let Operation { size, space, lanes, .. } = *warp.current();
        let sectors = size.sectors.into();
        output.counters.add_issued(
            action,
            space,
            lanes.into(),
            sectors,
            sectors - self.lookups.misses,
        );
        self.busy.tags += self.lookups.cycles(plan);
        let ready = self.queue_for_banks(now, size.bank_cycles, plan);
        if action == Action::Read {
            warp.hits_ready = warp.hits_ready.max(ready + u64::from(plan.config.l1.cache.latency));
        }
    }

    /// A constant load goes to a cache of its own. Observers are told of its first lane.
    #[inline(always)]
    fn load_constant(&mut self, warp: &mut Warp, plan: &Specialised, output: &mut Output) {
        let (operation, now) = (*warp.current(), self.clock);
        output.counters.add_issued(Action::Read, Space::Constant, operation.lanes.into(), 0, 0);
        let Operands::Constants { first, count } = operation.operands else { return };
        let addresses =
            &warp.operations.rare.constant_addresses[first as usize..][..count as usize];
        warp.hits_ready =
            warp.hits_ready.max(self.constants.load(addresses, now, &plan.config.time));
        let part =
            LinePart { line: addresses[0] >> plan.structure.l1.shape.line_shift, granules: 0 };
        let requester = requester(&operation, warp.number);
        let context = &mut IssueContext { now, end: now, requester, plan, output };
        self.lookups.l1.observe(Action::Read, Finding::bypass(part), context);
    }

    /// Shared requests need no tags. They go to the banks at one a cycle.
    #[inline(always)]
    fn access_shared_memory(&mut self, warp: &mut Warp, plan: &Specialised, output: &mut Output) {
        let Operation { operands, size, .. } = *warp.current();
        let Operands::Shared { first, count, delay } = operands else { return };
        if plan.structure.is_observed && plan.tells_of_shared_memory {
            let (time, sm) = (self.clock - plan.start, self.lookups.l1.port.sm);
            for access in &warp.operations.rare.shared_accesses[first as usize..][..count.into()] {
                let access = SharedAccess { time, sm, warp: warp.number, ..*access };
                self.lookups.l1.port.record(self.clock, Event::Shared(access), output);
            }
        }
        let now = self.clock + u64::from(count);
        // The waits among its requests pass while other warps have the banks.
        let ready = self.queue_for_banks(now, size.bank_cycles, plan).max(now + u64::from(delay));
        warp.hits_ready = ready + u64::from(plan.config.time.shared_latency);
    }

    /// Queues an operation whose lookups end at `now` for the banks, and gives when they have served it.
    /// The unit stalls while the banks are more than `l1.bank_queue` cycles behind.
    #[inline(always)]
    fn queue_for_banks(&mut self, now: u64, bank_cycles: u32, plan: &Plan) -> u64 {
        let l1 = &plan.config.l1;
        self.banks_free = self.banks_free.max(self.clock) + u64::from(bank_cycles);
        self.clock = now.max(self.banks_free.saturating_sub(l1.bank_queue.into()));
        self.busy.banks += u64::from(bank_cycles);
        self.clock.max(self.banks_free)
    }
}

#[inline(always)]
fn requester(&Operation { site, space, lanes, .. }: &Operation, warp: u64) -> Requester {
    Requester { site, space, warp, untold_lanes: lanes.into(), repeats: 0 }
}

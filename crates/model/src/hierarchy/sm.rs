//! One SM: its resident blocks, their barriers, and the load/store unit that their warps share.

use cachesim_trace::{Block, Result};

use super::l1::{L1, Probe, Stall};
use super::plan::{Plan, Role};
use super::port::{Output, Request, is_ticket};
use super::scheduler::Schedulers;
use super::warp::{Decoder, Operation, Warp};
use crate::random::mix;
use crate::{Action, Lookup};

/// The place of one resident block.
#[derive(Clone, Default)]
struct Slot {
    running: usize,
    at_barrier: Vec<u32>,
}

/// An operation that stalled part of the way through its lines.
#[derive(Clone, Copy)]
struct Unfinished {
    warp: usize,
    done: usize,
}

/// A warp whose wake time depends on tickets.
#[derive(Clone, Copy)]
struct Sleeper {
    warp: u32,
    delay: u32,
    earliest: u64,
}

#[derive(Default)]
pub(super) struct Sm {
    /// It has nothing to do before this time.
    pub next_event: u64,
    /// When the load/store unit can look up its next line.
    clock: u64,
    unfinished: Option<Unfinished>,
    schedulers: Schedulers,
    warps: Vec<Warp>,
    l1: L1,
    /// Which warp waits for which ticket, and for each warp whether it is listed.
    tickets: Vec<(u32, u64)>,
    holds_ticket: Vec<bool>,
    sleepers: Vec<Sleeper>,
    slots: Vec<Slot>,
    arrivals: Vec<(Block, u64)>,
}

/// What an SM needs from the thread that runs it.
#[derive(Default)]
pub(super) struct Workspace {
    pub output: Output,
    /// The requests of the epoch before, answered, and when that epoch began.
    pub answered: Vec<Vec<Request>>,
    pub answered_start: u64,
    /// When, and on which SM, blocks ended.
    pub finished: Vec<(u64, u32)>,
    decoder: Decoder,
}

impl Sm {
    pub fn reset(&mut self, number: u32, slots: usize, plan: &Plan) {
        let (warps, seed) =
            (slots * plan.warps_per_block, mix(plan.config.seed) ^ u64::from(number));
        if self.warps.len() < warps {
            self.warps.resize_with(warps, Warp::default);
        }
        self.holds_ticket.clear();
        self.holds_ticket.resize(warps, false);
        self.slots.resize_with(slots, Slot::default);
        self.schedulers.reset(&plan.config.gpu, warps, plan.start, seed);
        self.l1.reset(number, plan, !seed);
        (self.clock, self.next_event) = (plan.start, u64::MAX);
    }

    pub fn number(&self) -> u32 {
        self.l1.port.sm
    }

    /// Takes a block into a free slot, to start at `time`.
    pub fn accept(&mut self, block: Block, time: u64) {
        self.arrivals.push((block, time));
        self.next_event = 0;
    }

    pub fn flush(&mut self, plan: &Plan, output: &mut Output) {
        self.l1.flush(output.epoch_start, plan, output);
    }

    /// Runs from the epoch's start up to `end`.
    #[inline(always)]
    pub fn run(&mut self, end: u64, plan: &Plan, workspace: &mut Workspace) -> Result<()> {
        self.clock = self.clock.max(workspace.output.epoch_start);
        self.schedulers.move_to(workspace.output.epoch_start);
        self.take_answers(workspace);
        if !self.arrivals.is_empty() {
            self.start_blocks(plan, &mut workspace.decoder)?;
        }
        self.next_event = loop {
            let now = if self.unfinished.is_some() {
                self.clock
            } else {
                self.clock.max(self.schedulers.earliest())
            };
            if now >= end {
                break now;
            }
            self.clock = now;
            let Unfinished { warp, done } = self.unfinished.take().unwrap_or_else(
                #[inline(always)]
                || Unfinished { warp: self.schedulers.take(now, &plan.config.gpu), done: 0 },
            );
            let operation = self.warps[warp].current();
            match operation.role {
                Role::Barrier | Role::End => {
                    self.synchronise(warp, operation.role, plan, workspace)?
                }
                _ if self.issue(warp, operation, done, end, plan, &mut workspace.output) => {
                    self.schedulers.issued(warp, operation.waits, &plan.config.gpu);
                    self.prepare(warp, self.clock, operation.waits, plan, &mut workspace.decoder)?;
                }
                _ => {}
            }
        };
        if self.l1.port.is_waiting() {
            self.next_event = 0;
        }
        Ok(())
    }

    #[inline(always)]
    fn take_answers(&mut self, workspace: &Workspace) {
        self.l1.port.collect(&workspace.answered, workspace.answered_start);
        self.l1.settle();
        for (warp, ticket) in self.tickets.drain(..) {
            let ready = &mut self.warps[warp as usize].data_ready;
            *ready = (*ready).max(self.l1.port.redeem(ticket));
            self.holds_ticket[warp as usize] = false;
        }
        for Sleeper { warp, delay, earliest } in self.sleepers.drain(..) {
            let time = self.warps[warp as usize].data_ready + u64::from(delay);
            self.schedulers.wake(warp as usize, time.max(earliest));
        }
        self.l1.port.begin_epoch();
    }

    #[inline(always)]
    fn start_blocks(&mut self, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        for (block, time) in arrivals.drain(..) {
            let slot = self
                .slots
                .iter()
                .position(|slot| slot.running == 0)
                .expect("dispatch found a free slot");
            self.slots[slot].running = plan.warps_per_block;
            for index in 0..plan.warps_per_block {
                let warp = slot * plan.warps_per_block + index;
                self.warps[warp].start(&block, index, plan)?;
                self.schedulers.send_back(warp, &plan.config.gpu);
                self.prepare_out_of_line(warp, time, plan, decoder)?;
            }
        }
        self.arrivals = arrivals;
        Ok(())
    }

    /// Looks up an operation's lines from number `done` on. False if that runs past `end`.
    #[inline(always)]
    fn issue(
        &mut self,
        index: usize,
        operation: Operation,
        mut done: usize,
        end: u64,
        plan: &Plan,
        output: &mut Output,
    ) -> bool {
        let (site, warp) = (&plan.sites[operation.site as usize], &mut self.warps[index]);
        let touches = &warp.touches[operation.first as usize..][..operation.count.into()];
        let (resumed_at, groups) = (done, plan.l1_shape.sectors);
        let (mut sectors, mut misses, mut ready, mut now) = (0, 0, 0, self.clock);
        let action = if let Role::Access(action) = operation.role { action } else { Action::Read };
        while let Some(&touch) = touches.get(done).filter(|_| now < end) {
            let lanes = if done == 0 { operation.lanes.into() } else { 0 };
            let probe = Probe {
                touch,
                site: operation.site,
                space: site.space,
                warp: warp.number,
                lanes,
                now,
            };
            if operation.role == Role::Constant {
                self.l1.observe(probe, (action, Lookup::Bypass, false), [0; 2], plan, output);
                done += 1;
                break;
            }
            let bypasses = site.bypasses_l1
                || plan.bypassed_lines.iter().any(|lines| lines.contains(&touch.line));
            let served = match action {
                _ if bypasses => self.l1.bypass(
                    probe,
                    action,
                    action == Action::Read || operation.waits,
                    plan,
                    output,
                ),
                Action::Read => self.l1.load(probe, plan, output),
                _ => self.l1.store(probe, plan, output),
            };
            match served {
                Ok(served) => {
                    sectors += groups.count(touch.granules);
                    misses += groups.count(served.absent);
                    if is_ticket(served.ready) {
                        self.tickets.push((index as u32, served.ready));
                        self.holds_ticket[index] = true;
                    } else {
                        ready = ready.max(served.ready);
                    }
                    (done, now) = (done + 1, now + 1);
                }
                Err(Stall(until)) => now = if is_ticket(until) { end } else { until },
            }
        }
        let lanes = if resumed_at == 0 && done > 0 { operation.lanes.into() } else { 0 };
        output.counters.add_issued(action, site.space, lanes, sectors, sectors - misses);
        if operation.role == Role::Access(Action::Read) {
            ready = ready.max(now + u64::from(plan.config.l1.cache.latency));
        }
        (warp.data_ready, self.clock) = (warp.data_ready.max(ready), now);
        if done < touches.len() {
            self.unfinished = Some(Unfinished { warp: index, done });
        }
        done == touches.len()
    }

    /// Reads a warp's next operation, and sets when it can be issued.
    #[inline(always)]
    fn prepare(
        &mut self,
        index: usize,
        now: u64,
        waits: bool,
        plan: &Plan,
        decoder: &mut Decoder,
    ) -> Result<()> {
        let warp = &mut self.warps[index];
        warp.advance(plan, decoder)?;
        let instructions = warp.current().instructions;
        let delay = instructions.saturating_mul(plan.config.gpu.cycles_per_instruction);
        let mut earliest = now + u64::from(delay);
        if instructions != 0 {
            earliest = earliest.max(self.schedulers.book(index, now.min(self.clock), instructions));
        }
        if !waits {
            self.schedulers.wake(index, earliest);
        } else if self.holds_ticket[index] {
            self.sleepers.push(Sleeper { warp: index as u32, delay, earliest });
        } else {
            self.schedulers.wake(index, earliest.max(warp.data_ready + u64::from(delay)));
        }
        Ok(())
    }

    fn prepare_out_of_line(
        &mut self,
        warp: usize,
        now: u64,
        plan: &Plan,
        decoder: &mut Decoder,
    ) -> Result<()> {
        #[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
        fn prepare(
            sm: &mut Sm,
            warp: usize,
            now: u64,
            plan: &Plan,
            decoder: &mut Decoder,
        ) -> Result<()> {
            sm.prepare(warp, now, false, plan, decoder)
        }
        prepare(self, warp, now, plan, decoder)
    }

    /// A barrier opens once every warp of the block has reached one or ended.
    fn synchronise(
        &mut self,
        warp: usize,
        role: Role,
        plan: &Plan,
        workspace: &mut Workspace,
    ) -> Result<()> {
        self.schedulers.release();
        let number = warp / plan.warps_per_block;
        let slot = &mut self.slots[number];
        if role == Role::End {
            slot.running -= 1;
        } else {
            slot.at_barrier.push(warp as u32);
        }
        if slot.running == 0 {
            workspace.finished.push((self.clock, self.number()));
        } else if slot.at_barrier.len() == slot.running {
            let mut waiting = std::mem::take(&mut slot.at_barrier);
            for warp in waiting.drain(..) {
                self.prepare_out_of_line(warp as usize, self.clock, plan, &mut workspace.decoder)?;
            }
            self.slots[number].at_barrier = waiting;
        }
        Ok(())
    }
}

//! One SM: its resident blocks, their barriers, and the load/store unit that their warps share.

use cachesim_trace::{Block, Result};

use super::coalesce::Touch;
use super::l1::{L1, Probe, Stall};
use super::plan::{Plan, Role};
use super::port::{Output, Request, UNKNOWN};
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

/// A warp that waits for a ticket whose time is not known yet.
#[derive(Clone, Copy)]
struct Sleeper {
    warp: u32,
    ticket: u64,
    delay: u32,
    earliest: u64,
}

#[derive(Default)]
pub(super) struct Sm {
    /// It has nothing to do before this time.
    pub next_event: u64,
    /// When the load/store unit can look up its next line.
    clock: u64,
    /// When the data banks will have served all that has been looked up.
    banks_free: u64,
    unfinished: Option<Unfinished>,
    schedulers: Schedulers,
    warps: Vec<Warp>,
    l1: L1,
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
        self.slots.resize_with(slots, Slot::default);
        self.schedulers.reset(&plan.config.gpu, warps, plan.start, seed);
        self.l1.reset(number, plan, !seed);
        (self.clock, self.banks_free, self.next_event) = (plan.start, 0, u64::MAX);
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
        self.schedulers.due(
            end,
            #[inline(always)]
            |warp| self.warps[warp].prefetch(),
        );
        self.schedulers.due(
            end,
            #[inline(always)]
            |warp| self.warps[warp].prefetch_window(),
        );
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
        for Sleeper { warp, ticket, delay, earliest } in self.sleepers.drain(..) {
            self.schedulers
                .wake(warp as usize, earliest.max(self.l1.port.time_of(ticket) + u64::from(delay)));
        }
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
        let (resumed_at, groups, l1, mut lookups) =
            (done, plan.l1_shape.sectors, &plan.config.l1, 0);
        let (mut sectors, mut misses, mut ticket, mut now) = (0, 0, warp.ticket, self.clock);
        self.l1.port.move_to(now);
        if touches.len() > 2 && !site.bypasses_l1 {
            self.l1.prefetch(touches);
        }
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
                    ticket = ticket.max(served.ticket);
                    (done, lookups) = (done + 1, lookups + 1);
                    if lookups == l1.lookups_per_cycle {
                        (now, lookups) = (now + 1, 0);
                    }
                }
                Err(Stall(until)) => {
                    now = if until == UNKNOWN { end } else { until };
                    if now < end {
                        self.l1.port.move_to(now);
                    }
                }
            }
        }
        let lanes = if resumed_at == 0 && done > 0 { operation.lanes.into() } else { 0 };
        output.counters.add_issued(action, site.space, lanes, sectors, sectors - misses);
        now += u64::from(lookups != 0);
        if done == touches.len() && operation.role != Role::Constant {
            self.banks_free = self.banks_free.max(self.clock) + u64::from(bank_cycles(touches));
            now = now.max(self.banks_free.saturating_sub(l1.bank_queue.into()));
            if action == Action::Read {
                warp.hits_ready = now.max(self.banks_free) + u64::from(l1.cache.latency);
            }
        }
        (warp.ticket, self.clock) = (ticket, now);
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
        let mut answered = 0;
        if waits {
            earliest = earliest.max(warp.hits_ready + u64::from(delay));
            answered = self.l1.port.time_of(warp.ticket);
        }
        if answered == UNKNOWN {
            self.sleepers.push(Sleeper {
                warp: index as u32,
                ticket: warp.ticket,
                delay,
                earliest,
            });
        } else {
            self.schedulers.wake(index, earliest.max(answered + u64::from(delay)));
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

/// Each of the 32 banks serves one word of every line, one line a cycle. Sharing the words evenly
/// among the banks in use is exact for any one stride.
#[inline(always)]
fn bank_cycles(touches: &[Touch]) -> u32 {
    if touches.len() == 1 {
        return 1;
    }
    let (words, banks) = touches.iter().fold((0, 0), |(words, banks), touch| {
        (words + touch.granules.count_ones(), banks | touch.granules)
    });
    if words == banks.count_ones() { 1 } else { words.div_ceil(banks.count_ones()) }
}

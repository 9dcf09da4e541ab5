//! An SM's loop: it gives one warp after another a turn at the load/store unit, and works out when
//! each can issue again.

use cachesim_trace::{Block, Result};

use super::load_store::{Issued, LoadStoreUnit};
use super::operation::Operation;
use super::residents::{Progress, Residents};
use super::scheduler::Schedulers;
use super::steering::{Feedback, Steering};
use super::warp::Warp;
use super::workspace::{BlockEnd, Workspace};
use crate::host::prefetch::warm_mut;
use crate::host::wake_table::WarpSlot;
use crate::host::warming::warm_warps;
use crate::observe::events::EventSink;
use crate::plan::{Plan, Role, Specialised};

/// Counted instructions that take so many issue slots are booked only once L2 has sent the data that they
/// wait for. That costs their warp a turn, so fewer are booked at once.
const LONG_STRETCH: u32 = 48;

#[derive(Default)]
pub(crate) struct Sm {
    /// It has nothing to do before this time.
    pub next_event: u64,
    /// The warp whose operation stalled part of the way through its lines.
    pub unfinished: Option<usize>,
    pub warps: Vec<Warp>,
    /// How many turns they have had since `host::warming` last looked.
    pub turns: usize,
    /// The warps that wait for L2 to say when their data comes.
    sleepers: Vec<Sleeper>,
    residents: Residents,
    /// When the barrier unit will have counted every warp that has arrived.
    barriers_free: u64,
    /// The blocks that it has been given but has not started, with their start times.
    arrivals: Vec<(Block, u64)>,
    pub unit: LoadStoreUnit,
    pub schedulers: Schedulers,
    /// Only of use where the structure `is_steered`.
    steering: Box<Steering>,
}

/// What the instructions before a warp's next operation allow.
#[derive(Clone, Copy)]
struct Pace {
    /// The operation cannot issue before this time.
    earliest: u64,
    /// Nor sooner than so many cycles after the data that the warp waits for.
    delay: u32,
}

impl Pace {
    #[inline(always)]
    fn after_data(self, time: u64) -> Self {
        Self { earliest: self.earliest.max(time + u64::from(self.delay)), ..self }
    }
}

#[derive(Clone, Copy)]
struct Sleeper {
    slot: WarpSlot,
    ticket: u64,
    pace: Pace,
}

impl Sm {
    /// Becomes SM `number` at the start of a launch, with so many places for blocks.
    pub fn reset(&mut self, number: u32, places: usize, plan: &Plan) {
        let warps = places * plan.warps_per_block;
        let seed = plan.seed_of(number);
        if self.warps.len() < warps {
            self.warps.resize_with(warps, Warp::default);
        }
        self.residents.resize(places);
        self.schedulers.reset(warps, plan, seed);
        if plan.general().structure.is_steered {
            *self.steering = Steering::new(warps, plan, seed);
        }
        let table = plan.general().structure.warps;
        for (index, warp) in self.warps[..warps].iter_mut().enumerate() {
            warp.slot = table.slot(index);
            warp.place = (index / plan.warps_per_block) as u32;
        }
        self.unit.reset(number, plan);
        self.barriers_free = 0;
        self.next_event = u64::MAX;
    }

    /// Takes a block into a free place, to start at `time`.
    pub fn accept(&mut self, block: Block, time: u64) {
        self.arrivals.push((block, time));
        self.next_event = 0;
    }

    /// Tells the events that it has kept, if there are so many.
    pub fn tell(&mut self, sink: &mut EventSink, least: usize) {
        let port = &mut self.unit.lookups.l1.port;
        if port.events.len() >= least {
            sink.tell_of_sm(port.sm, &mut port.events);
        }
    }

    /// Begins an epoch: takes in L2's answers, and wakes the warps that waited for them.
    #[inline(always)]
    pub fn take_answers(&mut self, workspace: &Workspace) {
        let (start, port) = (workspace.output.epoch_start, &mut self.unit.lookups.l1.port);
        self.unit.clock = self.unit.clock.max(start);
        self.schedulers.table.move_to(start);
        port.take_answers(&workspace.answered, workspace.answered_start);
        for &Sleeper { slot, ticket, pace } in &self.sleepers {
            let answer = port.tickets.entry(ticket);
            self.schedulers.table.wake(slot, pace.after_data(answer).earliest);
        }
        self.sleepers.clear();
    }

    /// Runs the rest of an epoch, up to `end`.
    #[inline(always)]
    pub fn run(&mut self, end: u64, plan: &Specialised, workspace: &mut Workspace) -> Result<()> {
        if !self.arrivals.is_empty() {
            self.start_blocks(plan, workspace)?;
        }
        self.next_event = loop {
            let (index, issued) = if let Some(index) = self.unfinished {
                if self.unit.clock >= end {
                    break self.unit.clock;
                }
                self.unfinished = None;
                (index, Issued::Partly)
            } else {
                if plan.structure.is_steered {
                    self.steering.throttle(&mut self.schedulers, &self.warps, self.unit.clock);
                }
                let turn = self.schedulers.next_turn(self.unit.clock, plan);
                if turn.time >= end {
                    break turn.time;
                }
                self.unit.clock = turn.time;
                self.turns += 1;
                let picked = if plan.structure.is_steered {
                    self.steering.pick(turn, &mut self.schedulers, &self.warps, plan)
                } else {
                    Some(self.schedulers.pick(turn, plan))
                };
                let Some(index) = picked else { continue };
                let warp = &mut self.warps[index];
                if warp.current().cost.slots != 0 {
                    let until = book(warp, &mut self.schedulers, turn.time, turn.time).earliest;
                    self.schedulers.table.sleep(warp.slot, Some(until), plan.structure.warps);
                    continue;
                }
                if matches!(warp.current().role, Role::Barrier | Role::End) {
                    self.synchronise(index, plan, workspace)?;
                    continue;
                }
                let Workspace { decoder, output, .. } = workspace;
                (index, self.unit.begin(warp, end, plan, &decoder.coalescer.patterns.parts, output))
            };
            let (warp, output) = (&mut self.warps[index], &mut workspace.output);
            if issued == Issued::Wholly
                || self.unit.proceed(warp, end, plan, output) == Issued::Wholly
            {
                self.move_on(index, plan, workspace)?;
            } else {
                self.unfinished = Some(index);
            }
        };
        if self.unit.lookups.l1.port.tickets.awaits_answers() {
            self.next_event = 0;
        }
        Ok(())
    }

    fn start_blocks(&mut self, plan: &Plan, workspace: &mut Workspace) -> Result<()> {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        for (block, time) in arrivals.drain(..) {
            let place = self.residents.admit(plan.warps_per_block);
            let first = place * plan.warps_per_block;
            let places_before =
                u64::from(self.unit.lookups.l1.port.sm) * u64::from(plan.occupancy.blocks);
            let first_stack = (places_before + place as u64) * plan.stacks_per_block;
            let warps = &mut self.warps[first..][..plan.warps_per_block];
            warm_mut(warps, usize::MAX);
            for (index, warp) in warps.iter_mut().enumerate() {
                warp.start(&block, index, first_stack, plan, workspace)?;
                self.schedulers.rank_anew(warp.slot, plan.config.gpu.scheduler);
            }
            for index in first..first + plan.warps_per_block {
                self.wake(index, time);
            }
            if plan.general().structure.is_steered {
                for index in first..first + plan.warps_per_block {
                    self.steering.start(index, &self.warps[index], plan);
                }
            }
        }
        self.arrivals = arrivals;
        Ok(())
    }

    /// Sets when the warp that has just issued can issue again.
    #[inline(always)]
    fn move_on(
        &mut self,
        index: usize,
        plan: &Specialised,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (now, table) = (self.unit.clock, plan.structure.warps);
        let warp = &mut self.warps[index];
        let Warp { slot, ticket, hits_ready, .. } = *warp;
        let Operation { waits, role, .. } = *warp.current();
        self.schedulers.issued(slot, waits, plan);
        warp.advance(plan, workspace)?;
        let answer =
            if waits { self.unit.lookups.l1.port.tickets.time_of(ticket) } else { Some(0) };
        let awaits_l2 = answer != Some(0);
        let is_long = warp.current().cost.slots >= LONG_STRETCH;
        let mut pace = if awaits_l2 && is_long && plan.prices.is_some() {
            Pace { earliest: now, delay: 0 }
        } else {
            book(warp, &mut self.schedulers, now, now)
        };
        if plan.structure.is_steered {
            let feedback = Feedback {
                misses: Some(std::mem::take(&mut self.unit.lookups.misses))
                    .filter(|_| role.is_load()),
                awaits_l2,
            };
            self.steering.issued(index, warp, feedback, plan);
        }
        if waits {
            pace = pace.after_data(hits_ready);
            let Some(answer) = answer else {
                self.sleepers.push(Sleeper { slot, ticket, pace });
                self.schedulers.table.sleep(slot, None, table);
                return Ok(());
            };
            pace = pace.after_data(answer);
        }
        if pace.earliest > now {
            self.schedulers.table.sleep(slot, Some(pace.earliest), table);
        }
        Ok(())
    }

    /// Wakes a warp that starts, or that passes a barrier.
    #[inline(always)]
    fn wake(&mut self, index: usize, now: u64) {
        let warp = &mut self.warps[index];
        let pace = book(warp, &mut self.schedulers, self.unit.clock, now);
        self.schedulers.table.wake(warp.slot, pace.earliest);
    }

    /// Stops a warp that has reached a barrier or its end.
    #[inline(always)]
    fn synchronise(
        &mut self,
        index: usize,
        plan: &Specialised,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (warp, now) = (&self.warps[index], self.unit.clock);
        let place = warp.place as usize;
        self.schedulers.suspend(warp.slot, plan);
        if plan.structure.is_steered {
            self.steering.stop(index);
        }
        let progress = match warp.current().role {
            Role::End => self.residents.end_warp(place),
            _ => {
                let cycles = u64::from(plan.config.time.barrier_cycles);
                self.barriers_free = self.barriers_free.max(now) + cycles;
                self.unit.busy.barriers += cycles;
                self.residents.reach_barrier(place, index)
            }
        };
        match progress {
            Progress::Continues => {}
            Progress::Ends => {
                workspace.block_ends.push(BlockEnd { time: now, sm: self.unit.lookups.l1.port.sm });
            }
            Progress::PassesBarrier => {
                self.residents.open_barrier(place, &mut workspace.released);
                warm_warps(&mut self.warps, &workspace.released);
                let now = self.barriers_free.max(now) + u64::from(plan.config.time.barrier_latency);
                for position in 0..workspace.released.len() {
                    let index = workspace.released[position] as usize;
                    self.warps[index].advance(plan, workspace)?;
                    self.wake(index, now);
                    if plan.structure.is_steered {
                        self.steering.resume(index, &self.warps[index], plan);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Books the instructions that come before a warp's current operation. The warp can begin them at
/// `start`, and the SM has got as far as `clock`.
#[inline(always)]
fn book(warp: &mut Warp, schedulers: &mut Schedulers, clock: u64, start: u64) -> Pace {
    let cost = std::mem::take(&mut warp.current_mut().cost);
    if cost.slots == 0 {
        return Pace { earliest: start, delay: 0 };
    }
    let booked = schedulers.book(warp.slot, start.min(clock), cost.slots);
    Pace { earliest: booked.max(start + u64::from(cost.delay)), delay: cost.delay }
}

//! One SM: its resident blocks, their barriers, and the turns of their warps.

use cachesim_trace::{Block, Result};
use multiversion::multiversion;

use super::form::{Form, View};
use super::issue::Unit;
use super::l1::Hints;
use super::plan::{Plan, Role};
use super::port::{Output, Request, UNKNOWN};
use super::scheduler::{Schedulers, Seat};
use super::warp::{Decoder, Warp};
use crate::lanes;
use crate::random::mix;

/// The place of one resident block.
#[derive(Clone, Default)]
struct Resident {
    running: usize,
    at_barrier: Vec<u32>,
}

/// A warp that waits for a ticket whose time is not known yet.
#[derive(Clone, Copy)]
struct Sleeper {
    seat: Seat,
    delay: u32,
    ticket: u64,
    earliest: u64,
}

#[derive(Default)]
pub(super) struct Sm {
    /// It has nothing to do before this time.
    pub next_event: u64,
    /// The warp whose operation stalled part of the way through its lines.
    unfinished: Option<usize>,
    warps: Vec<Warp>,
    /// How many turns they had in the last epoch.
    turns: usize,
    sleepers: Vec<Sleeper>,
    residents: Vec<Resident>,
    arrivals: Vec<(Block, u64)>,
    unit: Unit,
    schedulers: Schedulers,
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
    hints: Hints,
    /// The warps that are due in this epoch, as far as that is known at its start.
    due: Vec<u32>,
}

impl Sm {
    pub fn reset(&mut self, number: u32, blocks: usize, plan: &Plan) {
        let (warps, seed) =
            (blocks * plan.warps_per_block, mix(plan.config.seed) ^ u64::from(number));
        if self.warps.len() < warps {
            self.warps.resize_with(warps, Warp::default);
        }
        self.residents.resize_with(blocks, Resident::default);
        self.schedulers.reset(&plan.config.gpu, warps, plan.start, seed);
        for (index, warp) in self.warps[..warps].iter_mut().enumerate() {
            (warp.seat, warp.block) = (self.schedulers.seat(index), index / plan.warps_per_block);
        }
        self.unit.reset(number, plan, !seed);
        self.next_event = u64::MAX;
    }

    /// Takes a block into a free place, to start at `time`.
    pub fn accept(&mut self, block: Block, time: u64) {
        self.arrivals.push((block, time));
        self.next_event = 0;
    }

    pub fn flush(&mut self, plan: &Plan, output: &mut Output) {
        self.unit.l1.flush(plan, output);
    }

    /// Takes in L2's answers, and wakes the warps that waited for them.
    #[inline(always)]
    fn take_answers(&mut self, workspace: &Workspace) {
        let (start, port) = (workspace.output.epoch_start, &mut self.unit.l1.port);
        self.unit.clock = self.unit.clock.max(start);
        self.schedulers.move_to(start);
        port.collect(&workspace.answered, workspace.answered_start);
        for &Sleeper { seat, ticket, delay, earliest } in &self.sleepers {
            self.schedulers.wake(seat, earliest.max(port.time_of(ticket) + u64::from(delay)));
        }
        self.sleepers.clear();
    }

    /// The other SMs have pushed this one out of the host's cache. Fetching what it will need all at
    /// once is much quicker than missing it piece by piece.
    #[inline(always)]
    fn warm_up(&mut self, end: u64, plan: &View, due: &mut Vec<u32>) {
        self.schedulers.due(end, plan.form.simd, due);
        let turns = std::mem::take(&mut self.turns);
        if self.unfinished.is_some() || !due.is_empty() {
            self.unit.l1.warm_up();
        }
        // Where the unit is what holds them up, most warps will not get a turn.
        if self.unfinished.is_none() || due.len() <= 2 * turns + 8 {
            Warp::warm_up(&self.warps, due);
        }
    }

    /// Runs from the epoch's start up to `end`.
    #[inline(always)]
    pub fn run(&mut self, end: u64, plan: &View, workspace: &mut Workspace) -> Result<()> {
        lanes::warm(std::slice::from_ref(self), usize::MAX);
        self.schedulers.warm_up();
        self.take_answers(workspace);
        self.warm_up(end, plan, &mut workspace.due);
        if !self.arrivals.is_empty() {
            self.start_blocks(plan, &mut workspace.decoder)?;
        }
        let Form { scheduler: rule, simd, .. } = plan.form;
        self.next_event = loop {
            let (index, is_over) = if let Some(index) = self.unfinished {
                if self.unit.clock >= end {
                    break self.unit.clock;
                }
                self.unfinished = None;
                (index, false)
            } else {
                let (now, turn) = self.schedulers.next_turn(self.unit.clock, rule);
                if now >= end {
                    break now;
                }
                (self.unit.clock, self.turns) = (now, self.turns + 1);
                let index = self.schedulers.pick(now, turn, rule, simd);
                let warp = &mut self.warps[index];
                if let role @ (Role::Barrier | Role::End) = warp.current().role {
                    self.synchronise(index, role, plan, workspace)?;
                    continue;
                }
                let Workspace { hints, output, .. } = workspace;
                (index, self.unit.begin(warp, end, plan, hints, output))
            };
            if is_over
                || self.unit.proceed(&mut self.warps[index], end, plan, &mut workspace.output)
            {
                self.move_on(index, plan, &mut workspace.decoder)?;
            } else {
                self.unfinished = Some(index);
            }
        };
        if self.unit.l1.port.is_waiting() {
            self.next_event = 0;
        }
        Ok(())
    }

    fn start_blocks(&mut self, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        for (block, time) in arrivals.drain(..) {
            let free = self.residents.iter().position(|resident| resident.running == 0);
            let place = free.expect("dispatch found a free place");
            self.residents[place].running = plan.warps_per_block;
            let first = place * plan.warps_per_block;
            let warps = &mut self.warps[first..][..plan.warps_per_block];
            lanes::warm(warps, usize::MAX);
            for (index, warp) in warps.iter_mut().enumerate() {
                warp.start(&block, index, plan)?;
                self.schedulers.send_back(warp.seat, plan.form.scheduler);
            }
            for index in first..first + plan.warps_per_block {
                self.resume(index, time, plan, decoder)?;
            }
        }
        self.arrivals = arrivals;
        Ok(())
    }

    /// Moves a warp to its next operation. Gives the earliest time that the instructions before that
    /// allow, and how long they take.
    #[inline(always)]
    fn advance(
        &mut self,
        index: usize,
        now: u64,
        plan: &Plan,
        decoder: &mut Decoder,
    ) -> Result<(u64, u32)> {
        let warp = &mut self.warps[index];
        if !warp.advance() {
            read_window(warp, plan, decoder)?;
        }
        let instructions = warp.current().instructions;
        if instructions == 0 {
            return Ok((now, 0));
        }
        let delay = instructions.saturating_mul(plan.config.gpu.cycles_per_instruction);
        let booked = self.schedulers.book(warp.seat, now.min(self.unit.clock), instructions);
        Ok((booked.max(now + u64::from(delay)), delay))
    }

    /// Sets when the warp that has just issued can issue again.
    #[inline(always)]
    fn move_on(&mut self, index: usize, plan: &View, decoder: &mut Decoder) -> Result<()> {
        let (warp, now) = (&self.warps[index], self.unit.clock);
        let (seat, ticket, hits_ready) = (warp.seat, warp.ticket, warp.hits_ready);
        let waits = warp.current().waits;
        self.schedulers.issued(seat, waits, plan.form.scheduler, &plan.config.gpu);
        let (mut earliest, delay) = self.advance(index, now, plan, decoder)?;
        if waits {
            earliest = earliest.max(hits_ready + u64::from(delay));
            let answered = self.unit.l1.port.time_of(ticket);
            if answered == UNKNOWN {
                self.sleepers.push(Sleeper { seat, ticket, delay, earliest });
                self.schedulers.put_back(seat, None, plan.form.simd);
                return Ok(());
            }
            earliest = earliest.max(answered + u64::from(delay));
        }
        if earliest > now {
            self.schedulers.put_back(seat, Some(earliest), plan.form.simd);
        }
        Ok(())
    }

    /// Wakes a warp that starts, or that passes a barrier.
    #[inline(always)]
    fn resume(&mut self, index: usize, now: u64, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        let (earliest, _) = self.advance(index, now, plan, decoder)?;
        self.schedulers.wake(self.warps[index].seat, earliest);
        Ok(())
    }

    /// A barrier opens once every warp of the block has reached one or ended.
    #[inline(always)]
    fn synchronise(
        &mut self,
        index: usize,
        role: Role,
        plan: &View,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let (Warp { seat, block, .. }, now) = (&self.warps[index], self.unit.clock);
        let (seat, place) = (*seat, *block);
        self.schedulers.put_back(seat, None, plan.form.simd);
        self.schedulers.release();
        let resident = &mut self.residents[place];
        if role == Role::End {
            resident.running -= 1;
        } else {
            resident.at_barrier.push(index as u32);
        }
        if resident.running == 0 {
            workspace.finished.push((now, self.unit.l1.port.sm));
        } else if resident.at_barrier.len() == resident.running {
            let mut waiting = std::mem::take(&mut resident.at_barrier);
            Warp::warm_up(&self.warps, &waiting);
            for &index in &waiting {
                self.resume(index as usize, now, plan, &mut workspace.decoder)?;
            }
            waiting.clear();
            self.residents[place].at_barrier = waiting;
        }
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn read_window(warp: &mut Warp, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
    warp.read_window(plan, decoder)
}

//! The published model: a line moves to the front of its set only when its data arrives, and the
//! MSHRs hold back a warp whose lane 0 would miss.

use crate::batch::{Batch, Warp};
use crate::lines::Lines;
use crate::progress::Progress;
use crate::run::{Run, Variant};
use crate::timing::{Latency, Wheel};

pub struct Deliveries {
    /// Lines, with their sets, that hit in the present part of a turn.
    hits: Vec<(u32, u32)>,
    misses: Wheel<(u32, u32)>,
    /// By MSHR key. Empty where no limit can be reached.
    is_busy: Vec<bool>,
    busy: usize,
    /// Turns in a row that changed nothing.
    stalls: usize,
}

impl Variant for Deliveries {
    fn new(latency: &Latency) -> Self {
        let misses = Wheel::new(latency.longest());
        Self { hits: Vec::new(), misses, is_busy: Vec::new(), busy: 0, stalls: 0 }
    }

    fn run(&mut self, run: &mut Run, batch: &Batch, lines: &Lines) {
        if run.mshrs != usize::MAX && run.latency.longest() > 0 {
            self.is_busy.resize(lines.len(), false);
        }
        let mut progress = vec![Progress::default(); batch.warps.len()];
        self.stalls = 0;
        while !run.schedule.is_done() {
            if self.stalls >= run.schedule.ready.len() {
                self.skip_idle_ticks(run);
            }
            match run.schedule.ready.pop_front() {
                Some(number) => {
                    let (warp, progress) =
                        (&batch.warps[number as usize], &mut progress[number as usize]);
                    if let Some(wait) = self.turn(run, warp, progress, lines) {
                        run.schedule.resume(number, wait);
                    }
                }
                None => self.flush(run, lines),
            }
            if run.schedule.advance(1) {
                self.stalls = 0;
            }
        }
    }
}

impl Deliveries {
    /// Until data arrives or a warp wakes, the ready warps, if any, only take turns at stalling.
    fn skip_idle_ticks(&self, run: &mut Run) {
        let schedule = &mut run.schedule;
        let next = self.misses.next(schedule.now).into_iter().chain(schedule.next_waking()).min();
        let ticks = next.map_or(0, |next| next - schedule.now);
        schedule.ready.rotate_left((ticks as usize).checked_rem(schedule.ready.len()).unwrap_or(0));
        schedule.now += ticks;
    }

    /// Gives the ticks that the warp then waits, or nothing if it retires.
    #[inline]
    fn turn(
        &mut self,
        run: &mut Run,
        warp: &Warp,
        progress: &mut Progress,
        lines: &Lines,
    ) -> Option<u32> {
        let row = warp.row(progress.leading());
        let is_held =
            self.busy >= run.mshrs && row.live & 1 != 0 && run.misses(warp.loads[row.first]);
        let (mut wait, mut consumed) = (0, false);
        self.stalls += 1;
        for part in progress.parts(warp) {
            if !(is_held && part & 1 != 0) {
                consumed |= progress.consume(warp, part, |load| {
                    let delivery = (load.line, load.set & run.set_mask);
                    let Some(latency) = run.look_up(load) else { return self.hits.push(delivery) };
                    wait = wait.max(latency);
                    self.misses.push(run.schedule.now + u64::from(latency), delivery);
                    if let Some(is_busy) = self.is_busy.get_mut(lines.mshr_key(load.line) as usize)
                    {
                        self.busy += usize::from(!std::mem::replace(is_busy, true));
                    }
                });
            }
            self.flush(run, lines);
        }
        if consumed || !is_held {
            self.stalls = 0;
        }
        (consumed || is_held).then_some(wait)
    }

    /// Delivers what is due: hits first, then misses, each in the order of issue.
    #[inline(always)]
    fn flush(&mut self, run: &mut Run, lines: &Lines) {
        self.hits.drain(..).for_each(|(line, set)| run.recency.deliver(line, set));
        let delivered = self.misses.take(run.schedule.now, |(line, set)| {
            run.recency.deliver(line, set);
            if let Some(is_busy) = self.is_busy.get_mut(lines.mshr_key(line) as usize) {
                self.busy -= usize::from(std::mem::take(is_busy));
            }
        });
        if delivered {
            self.stalls = 0;
        }
    }
}

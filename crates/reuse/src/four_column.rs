//! The published model: a line moves to the front of its set only when its data arrives, and the
//! MSHRs hold back a warp whose lane 0 would miss.

use crate::batch::{Batch, Load, Warp};
use crate::lines::Lines;
use crate::progress::Progress;
use crate::run::Run;
use crate::timing::{Latency, Wheel};

pub struct Deliveries {
    /// Lines, with their sets, that hit in the present part of a turn.
    hits: Vec<(u32, u32)>,
    misses: Wheel<(u32, u32)>,
    /// A bit for each MSHR key. Empty where no limit can be reached.
    is_busy: Vec<u64>,
    busy: usize,
    /// Turns in a row that changed nothing.
    stalls: usize,
}

impl Deliveries {
    pub fn new(latency: &Latency) -> Self {
        let misses = Wheel::new(latency.longest());
        Self { hits: Vec::new(), misses, is_busy: Vec::new(), busy: 0, stalls: 0 }
    }

    pub fn run(&mut self, run: &mut Run, batch: &Batch, lines: &Lines) {
        if run.mshrs != usize::MAX && run.latency.longest() > 0 {
            self.is_busy.resize(lines.len().div_ceil(64), 0);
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
        self.stalls += 1;
        let is_full = self.busy >= run.mshrs;
        // Most turns of a warp that was held back only find that it still is.
        if progress.held.is_some_and(|load| is_full && run.misses(load)) {
            self.flush(run, lines);
            return Some(0);
        }
        let row = warp.row(progress.leading());
        let is_held = is_full && row.live & 1 != 0 && run.misses(warp.loads[row.first]);
        let (mut wait, mut consumed) = (0, false);
        if progress.is_one_part(row) {
            progress.held = is_held.then(|| warp.loads[row.first]);
            if !is_held {
                consumed = row.present != 0;
                wait = self.issue(run, progress.consume_whole(warp, row), lines);
            }
            self.flush(run, lines);
        } else {
            for part in progress.parts(warp) {
                if !(is_held && part & 1 != 0) {
                    consumed |= progress.consume(warp, part, |loads| {
                        wait = wait.max(self.issue(run, loads, lines))
                    });
                }
                self.flush(run, lines);
            }
        }
        if consumed || !is_held {
            self.stalls = 0;
        }
        (consumed || is_held).then_some(wait)
    }

    /// Gives the longest latency of those that miss.
    #[inline(always)]
    fn issue(&mut self, run: &mut Run, loads: &[Load], lines: &Lines) -> u32 {
        let mut longest = 0;
        run.recency.fetch(loads.iter().map(|load| load.line));
        for &load in loads {
            let delivery = (load.line, load.set & run.set_mask);
            let Some(latency) = run.look_up(load) else {
                self.hits.push(delivery);
                continue;
            };
            longest = longest.max(latency);
            self.misses.push(run.schedule.now + u64::from(latency), delivery);
            let key = lines.mshr_key(load.line);
            if let Some(word) = self.is_busy.get_mut(key as usize / 64) {
                self.busy += usize::from(*word >> (key % 64) & 1 == 0);
                *word |= 1 << (key % 64);
            }
        }
        longest
    }

    /// Delivers what is due: hits first, then misses, each in the order of issue.
    #[inline(always)]
    fn flush(&mut self, run: &mut Run, lines: &Lines) {
        for &(line, set) in &self.hits {
            run.recency.deliver(line, set);
        }
        self.hits.clear();
        let delivered = self.misses.take(
            run.schedule.now,
            #[inline(always)]
            |(line, set)| {
                run.recency.deliver(line, set);
                let key = lines.mshr_key(line);
                if let Some(word) = self.is_busy.get_mut(key as usize / 64) {
                    self.busy -= usize::from(*word >> (key % 64) & 1 != 0);
                    *word &= !(1 << (key % 64));
                }
            },
        );
        if delivered {
            self.stalls = 0;
        }
    }
}

//! The five-column variant: a lookup moves its line to the front at once, only blocking loads make
//! a warp wait, and a warp issues only when there is an MSHR for each of its live loads.

use crate::batch::{Batch, Warp};
use crate::model::Role;
use crate::progress::Progress;
use crate::run::Run;
use crate::timing::{Latency, Wheel};

/// The misses in flight. They count down only while some warp is trying to issue.
pub struct Countdowns {
    attempts: u64,
    expiring: Wheel<()>,
}

impl Countdowns {
    pub fn new(latency: &Latency) -> Self {
        Self { attempts: 0, expiring: Wheel::new(latency.longest()) }
    }

    pub fn run(&mut self, run: &mut Run, batch: &Batch) {
        // Each warp with no loads has one attempt.
        let end = self.attempts.saturating_add(batch.skipped_warps);
        while self.next_expiry().is_some_and(|next| next <= end) {
            self.count_down_to(self.next_expiry().unwrap_or(end));
        }
        self.attempts = if self.expiring.len() == 0 { 0 } else { end };

        let mut progress = vec![Progress::default(); batch.warps.len()];
        while !run.schedule.is_done() {
            match run.schedule.ready.pop_front() {
                Some(number) => {
                    let (warp, progress) =
                        (&batch.warps[number as usize], &mut progress[number as usize]);
                    self.wait_for_mshrs(run, warp, progress);
                    if let Some(wait) = self.turn(run, warp, progress) {
                        run.schedule.resume(number, wait);
                    }
                }
                None => run.schedule.now = run.schedule.next_waking().unwrap_or(run.schedule.now),
            }
            run.schedule.advance(1);
        }
    }

    fn next_expiry(&self) -> Option<u64> {
        self.expiring.next(self.attempts + 1)
    }

    fn count_down_to(&mut self, attempts: u64) {
        self.attempts = attempts;
        self.expiring.take(attempts, drop);
    }

    /// A warp with more live loads than there are MSHRs issues once none is in use.
    fn wait_for_mshrs(&mut self, run: &mut Run, warp: &Warp, progress: &Progress) {
        let live = |(lanes, position): (u32, usize)| (warp.row(position).live & lanes).count_ones();
        let room =
            run.mshrs.saturating_sub(progress.runs(u32::MAX).map(live).sum::<u32>() as usize);
        self.count_down_to(self.attempts + 1);
        while self.expiring.len() > room
            && let Some(next) = self.next_expiry()
        {
            run.schedule.advance(next - self.attempts);
            self.count_down_to(next);
        }
    }

    /// Gives the ticks that the warp then waits, or nothing if it retires.
    fn turn(&mut self, run: &mut Run, warp: &Warp, progress: &mut Progress) -> Option<u32> {
        let (mut wait, mut visited) = (0, 0);
        for part in progress.parts(warp) {
            visited |= part;
            progress.consume(warp, part, |loads| {
                for &load in loads {
                    if let Some(latency @ 1..) = run.look_up(load) {
                        self.expiring.push(self.attempts + u64::from(latency), ());
                        if let Role::Load { blocking: true, .. } =
                            run.model.sites[load.site as usize]
                        {
                            wait = wait.max(latency);
                        }
                    }
                    run.recency.deliver(load.line, load.set);
                }
            });
        }
        let has_more = |(lanes, position): (u32, usize)| warp.row(position).present & lanes != 0;
        (warp.lanes & !visited != 0 || progress.runs(u32::MAX).any(has_more)).then_some(wait)
    }
}

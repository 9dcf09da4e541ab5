//! An SM's load/store unit, which takes one operation at a time through L1, line by line.

use super::coalesce::{Lines, Touch};
use super::form::View;
use super::l1::{Cause, Hints, L1, Served, Turn};
use super::plan::{Plan, Role, SitePlan};
use super::port::{Output, Stalled};
use super::warp::{Operation, Warp};
use crate::{Action, Lookup};

#[derive(Default)]
pub(super) struct Unit {
    /// When it can look up its next line.
    pub clock: u64,
    /// When the data banks will have served all that has been looked up.
    banks_free: u64,
    /// The lines of the operation in hand, and how many of them have been served.
    touches: Vec<Touch>,
    done: usize,
    /// The sectors that those missed.
    misses: u32,
    pub l1: L1,
}

/// The sectors of an operation, and its cycles at the data banks.
#[derive(Clone, Copy)]
struct Size {
    sectors: u32,
    bank_cycles: u32,
}

impl Unit {
    pub fn reset(&mut self, sm: u32, plan: &Plan, seed: u64) {
        self.l1.reset(sm, plan, seed);
        (self.clock, self.banks_free) = (plan.start, 0);
    }

    /// Takes a warp's current operation in hand. True if that is all: most loads simply hit.
    #[inline(always)]
    pub fn begin(
        &mut self,
        warp: &mut Warp,
        end: u64,
        plan: &View,
        hints: &mut Hints,
        output: &mut Output,
    ) -> bool {
        let Operation { lines, site: index, lanes, .. } = *warp.current();
        let (site, l1, shape) = (&plan.sites[index as usize], &mut self.l1, plan.form.l1.shape);
        l1.port.move_to(self.clock);
        let hit = if !site.is_cached_load {
            lines.expand(&warp.touches, shape, &mut self.touches);
            if let Role::Access(action) = site.role {
                for touch in &mut self.touches {
                    l1.claim(touch, action, index, plan);
                }
            }
            None
        } else if let Lines::One { line, granules } = lines {
            let mut touch = Touch::new(line, granules);
            l1.claim_to_load(&mut touch, index, plan, hints);
            if let Some(ticket) = l1.hit_all(&[touch], plan) {
                Some((ticket, 1, measure(&[touch], plan)))
            } else {
                self.touches.clear();
                self.touches.push(touch);
                None
            }
        } else {
            lines.expand(&warp.touches, shape, &mut self.touches);
            for touch in &mut self.touches {
                l1.claim_to_load(touch, index, plan, hints);
            }
            let cycles = (self.touches.len() as u32).div_ceil(plan.config.l1.lookups_per_cycle);
            match l1.hit_all(&self.touches, plan) {
                Some(ticket) if self.clock + u64::from(cycles) <= end => {
                    Some((ticket, cycles, measure(&self.touches, plan)))
                }
                _ => None,
            }
        };
        let Some((ticket, cycles, size)) = hit else {
            (self.done, self.misses) = (0, 0);
            return false;
        };
        warp.ticket = warp.ticket.max(ticket);
        output.counters.add_issued(
            Action::Read,
            site.space,
            lanes.into(),
            size.sectors,
            size.sectors,
        );
        warp.hits_ready = self.finish(self.clock + u64::from(cycles), size, plan);
        true
    }

    /// Goes on with the operation in hand. False if that runs past `end`.
    #[inline(always)]
    pub fn proceed(&mut self, warp: &mut Warp, end: u64, plan: &View, output: &mut Output) -> bool {
        let Operation { site, lanes, waits, .. } = *warp.current();
        let SitePlan { role, space, .. } = plan.sites[site as usize];
        self.l1.port.move_to(self.clock);
        let untold = if self.done == 0 { lanes.into() } else { 0 };
        let cause = Cause { site, space, warp: warp.number, lanes: untold };
        let turn = &mut Turn { now: self.clock, lookups: 0, end, cause, plan, output };
        let Role::Access(action) = role else {
            turn.output.counters.add_issued(Action::Read, space, lanes.into(), 0, 0);
            self.l1.observe(self.touches[0], (Action::Read, Lookup::Bypass, false), [0; 2], turn);
            return true;
        };
        warp.ticket = warp.ticket.max(if action == Action::Read {
            self.serve_lines(
                turn,
                #[inline(always)]
                |l1, touch, turn| l1.load(touch, turn),
            )
        } else {
            self.serve_lines(
                turn,
                #[inline(always)]
                |l1, touch, turn| l1.write(touch, action, waits, turn),
            )
        });
        let now = turn.now + u64::from(turn.lookups != 0);
        if self.done < self.touches.len() {
            self.clock = now;
            return false;
        }
        let size = measure(&self.touches, plan);
        let hits = size.sectors - self.misses;
        output.counters.add_issued(action, space, lanes.into(), size.sectors, hits);
        let ready = self.finish(now, size, plan);
        if action == Action::Read {
            warp.hits_ready = ready;
        }
        true
    }

    /// Serves lines until none is left or the epoch ends, and gives their highest ticket.
    #[inline(always)]
    fn serve_lines(
        &mut self,
        turn: &mut Turn,
        serve: impl Fn(&mut L1, Touch, &mut Turn) -> Result<Served, Stalled>,
    ) -> u64 {
        let (mut touches, mut ticket) = (&self.touches[self.done..], 0);
        while let [touch, rest @ ..] = touches
            && let Ok(served) = serve(&mut self.l1, *touch, turn)
        {
            (touches, ticket) = (rest, served.ticket.max(ticket));
            self.misses += served.misses;
            turn.lookups += 1;
            if turn.lookups == turn.plan.config.l1.lookups_per_cycle {
                (turn.now, turn.lookups) = (turn.now + 1, 0);
                if turn.now >= turn.end {
                    break;
                }
            }
        }
        self.done = self.touches.len() - touches.len();
        ticket
    }

    /// Queues an operation whose lookups end at `now` for the banks, and gives when its hits are there.
    #[inline(always)]
    fn finish(&mut self, now: u64, size: Size, plan: &Plan) -> u64 {
        let l1 = &plan.config.l1;
        self.banks_free = self.banks_free.max(self.clock) + u64::from(size.bank_cycles);
        self.clock = now.max(self.banks_free.saturating_sub(l1.bank_queue.into()));
        self.clock.max(self.banks_free) + u64::from(l1.cache.latency)
    }
}

/// Each of the 32 banks serves one word of every line, one line a cycle. Sharing the words evenly
/// among the banks in use is exact for any one stride.
#[inline(always)]
fn measure(touches: &[Touch], plan: &View) -> Size {
    let groups = plan.form.l1.shape.sectors;
    if let [touch] = touches {
        return Size { sectors: groups.count(touch.granules), bank_cycles: 1 };
    }
    let (mut sectors, mut words, mut banks) = (0, 0, 0);
    for &Touch { granules, .. } in touches {
        sectors += groups.count(granules);
        (words, banks) = (words + granules.count_ones(), banks | granules);
    }
    Size { sectors, bank_cycles: words.div_ceil(banks.count_ones()) }
}

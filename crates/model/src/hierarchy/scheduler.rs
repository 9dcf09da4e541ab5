//! Which of an SM's warps goes next, and when.

use crate::config::{Gpu, Scheduler as Rule};
use crate::lanes;
use crate::random::Random;

/// The wake time of a warp that waits for something whose time is not known.
const ASLEEP: u32 = u32::MAX;
/// Seats are searched this many at a time.
const GROUP: usize = 16;

/// The warps of one SM, dealt out to schedulers that take turns.
#[derive(Default)]
pub(super) struct Schedulers {
    /// For each seat, when its warp can issue, counted from `origin`.
    wake: Vec<u32>,
    /// For each seat; of the warps that can issue, the lowest goes first.
    rank: Vec<u32>,
    units: Vec<Unit>,
    /// For each warp, its scheduler and its seat.
    seats: Vec<(u16, u32)>,
    seats_per_unit: usize,
    origin: u64,
    turn: usize,
    next_rank: u32,
    /// The warp that has the SM to itself.
    owner: Option<usize>,
    random: Random,
}

#[derive(Clone, Copy)]
struct Unit {
    /// The least wake time of its seats.
    earliest: u32,
    /// When the instructions booked on it will have been issued, at one a cycle.
    booked: u64,
}

impl Schedulers {
    pub fn reset(&mut self, gpu: &Gpu, warps: usize, start: u64, seed: u64) {
        let units = if gpu.scheduler == Rule::OneWarp { 1 } else { gpu.schedulers as usize };
        self.seats_per_unit = warps.div_ceil(units).next_multiple_of(GROUP);
        for seats in [&mut self.wake, &mut self.rank] {
            seats.clear();
            seats.resize(units * self.seats_per_unit, ASLEEP);
        }
        self.units.clear();
        self.units.resize(units, Unit { earliest: ASLEEP, booked: 0 });
        self.seats.clear();
        let seat = |warp| (warp % units * self.seats_per_unit + warp / units) as u32;
        self.seats.extend((0..warps).map(|warp| ((warp % units) as u16, seat(warp))));
        (self.origin, self.turn, self.next_rank, self.owner) = (start, 0, 0, None);
        self.random = Random::new(seed);
    }

    /// Counts times from `now`, which keeps them in 32 bits.
    #[inline(always)]
    pub fn move_to(&mut self, now: u64) {
        let elapsed = (now - self.origin).min((ASLEEP - 1).into()) as u32;
        let shift = |wake: &mut u32| {
            *wake = if *wake == ASLEEP { ASLEEP } else { wake.saturating_sub(elapsed) }
        };
        self.wake.iter_mut().for_each(shift);
        self.units.iter_mut().for_each(|unit| shift(&mut unit.earliest));
        self.origin = now;
    }

    #[inline(always)]
    fn relative(&self, time: u64) -> u32 {
        time.saturating_sub(self.origin).min((ASLEEP - 1).into()) as u32
    }

    /// When a warp can next issue; `u64::MAX` if none is known to.
    #[inline(always)]
    pub fn earliest(&self) -> u64 {
        let earliest = match self.owner {
            Some(warp) => self.wake[self.seats[warp].1 as usize],
            None => self.units.iter().fold(ASLEEP, |earliest, unit| earliest.min(unit.earliest)),
        };
        if earliest == ASLEEP { u64::MAX } else { self.origin + u64::from(earliest) }
    }

    /// Visits each warp that wakes before `end`.
    #[inline(always)]
    pub fn due(&self, end: u64, visit: impl Fn(usize)) {
        let end = self.relative(end);
        for (unit, seats) in self.wake.chunks_exact(self.seats_per_unit).enumerate() {
            for (number, group) in seats
                .as_chunks::<GROUP>()
                .0
                .iter()
                .enumerate()
                .filter(|_| self.units[unit].earliest < end)
            {
                let mut due =
                    (0..GROUP).fold(0, |due, seat| due | u32::from(group[seat] < end) << seat);
                while due != 0 {
                    visit(
                        (number * GROUP + due.trailing_zeros() as usize) * self.units.len() + unit,
                    );
                    due &= due - 1;
                }
            }
        }
    }

    /// Takes the next warp, which sleeps until it is woken. `now` is not before [`Self::earliest`].
    #[inline(always)]
    pub fn take(&mut self, now: u64, gpu: &Gpu) -> usize {
        let (now, count) = (self.relative(now), self.units.len());
        let following = |unit: usize| if unit + 1 == count { 0 } else { unit + 1 };
        let mut unit = self.turn;
        while self.units[unit].earliest > now {
            unit = following(unit);
        }
        self.turn = following(unit);
        let seats = unit * self.seats_per_unit..(unit + 1) * self.seats_per_unit;
        let (wake, rank) = (&mut self.wake[seats.clone()], &self.rank[seats]);
        let seat = self.owner.unwrap_or_else(
            #[inline(always)]
            || {
                let mut lowest = u32::MAX;
                for (wake, rank) in
                    wake.as_chunks::<GROUP>().0.iter().zip(rank.as_chunks::<GROUP>().0)
                {
                    lowest = (0..GROUP).fold(lowest, |lowest, seat| {
                        lowest.min(rank[seat] | u32::from(wake[seat] > now).wrapping_neg())
                    });
                }
                lanes::find(
                    rank,
                    lowest,
                    #[inline(always)]
                    |seat| wake[seat] <= now,
                )
                .expect("the unit has a ready warp")
            },
        );
        let mut earliest = ASLEEP;
        for (number, group) in wake.as_chunks::<GROUP>().0.iter().enumerate() {
            let taken = seat.wrapping_sub(number * GROUP) as u32;
            earliest = (0..GROUP).fold(earliest, |earliest, other| {
                earliest.min(group[other] | u32::from(other as u32 == taken).wrapping_neg())
            });
        }
        wake[seat] = ASLEEP;
        self.units[unit].earliest = earliest;
        if gpu.scheduler == Rule::OneWarp {
            self.owner = Some(seat);
        }
        seat * count + unit
    }

    #[inline(always)]
    pub fn wake(&mut self, warp: usize, time: u64) {
        let ((unit, seat), time) = (self.seats[warp], self.relative(time));
        self.wake[seat as usize] = time;
        let unit = &mut self.units[usize::from(unit)];
        unit.earliest = unit.earliest.min(time);
    }

    /// Books issue slots from `now` on, and gives the time of the last.
    #[inline(always)]
    pub fn book(&mut self, warp: usize, now: u64, instructions: u32) -> u64 {
        let unit = &mut self.units[usize::from(self.seats[warp].0)];
        unit.booked = unit.booked.max(now) + u64::from(instructions);
        unit.booked
    }

    /// Puts a warp behind all others, or anywhere under the random rule.
    #[inline(always)]
    pub fn send_back(&mut self, warp: usize, gpu: &Gpu) {
        self.next_rank = self.next_rank.wrapping_add(1);
        let rank = if gpu.scheduler == Rule::Random {
            self.random.below(1 << 32) as u32
        } else {
            self.next_rank
        };
        self.rank[self.seats[warp].1 as usize] = rank;
    }

    /// Ranks a warp that has issued, and perhaps now `waits`.
    #[inline(always)]
    pub fn issued(&mut self, warp: usize, waits: bool, gpu: &Gpu) {
        let loses_place = match gpu.scheduler {
            Rule::Oldest | Rule::OneWarp => false,
            Rule::RoundRobin | Rule::Random => true,
            Rule::MostlyOldest => {
                waits
                    && self.random.below(1 << 20) as f64
                        >= gpu.keep_age_probability * f64::from(1 << 20)
            }
        };
        if loses_place {
            self.send_back(warp, gpu);
        }
    }

    /// Lets other warps in, once the one that had the SM has ended or met a barrier.
    #[inline(always)]
    pub fn release(&mut self) {
        self.owner = None;
    }
}

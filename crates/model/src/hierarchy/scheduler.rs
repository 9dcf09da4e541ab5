//! Which of an SM's warps goes next, and when.

use crate::config::{Gpu, Scheduler as Rule};
use crate::lanes::{self, Simd, WIDTH, Words};
use crate::random::Random;

/// The wake time of a warp that waits for something whose time is not known.
const ASLEEP: u32 = i32::MAX as u32;
const MAX_UNITS: usize = 16;
/// A key has a seat's place in its row below its rank.
const PLACE_BITS: u32 = WIDTH.ilog2();
const RANKS: u32 = 1 << (31 - PLACE_BITS);

/// Seats of one scheduler, searched all at once.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Row {
    /// When each seat's warp can issue, counted from `origin`. All past times are as good.
    wake: Words,
    /// Of the warps that can issue, the one with the lowest key goes first.
    keys: Words,
}

/// Where a warp sits. Warps are dealt out to the schedulers in turn, and so are rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Seat {
    row: u16,
    place: u8,
    unit: u8,
}

/// The warps of one SM, dealt out to schedulers that take turns.
#[derive(Default)]
pub(super) struct Schedulers {
    rows: Vec<Row>,
    units: usize,
    origin: u64,
    turn: usize,
    next_rank: u32,
    /// The seat of the warp that has the SM to itself.
    owner: Option<Seat>,
    random: Random,
    /// For each scheduler, the least wake time of its seats.
    earliest: [u32; MAX_UNITS],
    /// And when the instructions booked on it will have been issued, at one a cycle.
    booked: [u64; MAX_UNITS],
}

impl Seat {
    #[inline(always)]
    fn unit(self) -> usize {
        usize::from(self.unit) % MAX_UNITS
    }

    #[inline(always)]
    fn place(self) -> usize {
        usize::from(self.place) % WIDTH
    }
}

impl Schedulers {
    pub fn reset(&mut self, gpu: &Gpu, warps: usize, start: u64, seed: u64) {
        let units = if gpu.scheduler == Rule::OneWarp { 1 } else { gpu.schedulers as usize };
        let mut rows = std::mem::take(&mut self.rows);
        rows.clear();
        let empty = Row { wake: [ASLEEP; WIDTH], keys: [u32::MAX; WIDTH] };
        rows.resize(warps.div_ceil(units * WIDTH) * units, empty);
        let (earliest, random) = ([ASLEEP; MAX_UNITS], Random::new(seed));
        *self = Self { rows, units, origin: start, earliest, random, ..Self::default() };
    }

    pub fn seat(&self, warp: usize) -> Seat {
        let (unit, rank) = (warp % self.units, warp / self.units);
        let row = rank / WIDTH * self.units + unit;
        Seat { row: row as u16, place: (rank % WIDTH) as u8, unit: unit as u8 }
    }

    #[inline(always)]
    fn warp(&self, Seat { row, place, unit }: Seat) -> usize {
        usize::from(row - u16::from(unit)) * WIDTH
            + usize::from(place) * self.units
            + usize::from(unit)
    }

    /// Keeps times from `now` on within 31 bits.
    #[inline(always)]
    pub fn move_to(&mut self, now: u64) {
        if now - self.origin >= 1 << 24 {
            let elapsed = self.relative(now);
            let times =
                self.rows.iter_mut().flat_map(|row| &mut row.wake).chain(&mut self.earliest);
            times
                .filter(|time| **time != ASLEEP)
                .for_each(|time| *time = time.saturating_sub(elapsed));
            self.origin = now;
        }
    }

    #[inline(always)]
    fn relative(&self, time: u64) -> u32 {
        time.saturating_sub(self.origin).min((ASLEEP - 1).into()) as u32
    }

    #[inline(always)]
    pub fn warm_up(&self) {
        lanes::warm(&self.rows, 512);
    }

    /// Lists the warps that wake before `end`.
    #[inline(always)]
    pub fn due(&self, end: u64, simd: Simd, warps: &mut Vec<u32>) {
        let (end, mut unit) = (self.relative(end), 0);
        warps.clear();
        for (row, seats) in self.rows.iter().enumerate() {
            let mut places = simd.below(&seats.wake, end);
            while places != 0 {
                let seat = Seat { row: row as u16, place: places.trailing_zeros() as u8, unit };
                warps.push(self.warp(seat) as u32);
                places &= places - 1;
            }
            unit = if usize::from(unit) + 1 == self.units { 0 } else { unit + 1 };
        }
    }

    /// When, from `clock` on, a warp can issue, and which scheduler's turn it is then. The time is
    /// `u64::MAX` if none is known to.
    #[inline(always)]
    pub fn next_turn(&self, clock: u64, rule: Rule) -> (u64, usize) {
        let now = self.relative(clock);
        let (time, unit) = if let Some(seat) = self.owner.filter(|_| rule == Rule::OneWarp) {
            (self.rows[usize::from(seat.row)].wake[seat.place()], 0)
        } else if self.earliest[self.turn % MAX_UNITS] <= now {
            return (clock, self.turn);
        } else {
            let (mut first, mut unit) = (u64::MAX, 0);
            while unit < self.units {
                for _ in 0..4 {
                    let time = u64::from(self.earliest[unit % MAX_UNITS].max(now));
                    first = first.min(time << 8 | u64::from(unit.wrapping_sub(self.turn) as u8));
                    unit += 1;
                }
            }
            ((first >> 8) as u32, (first as usize + self.turn) % MAX_UNITS)
        };
        (if time == ASLEEP { u64::MAX } else { clock.max(self.origin + u64::from(time)) }, unit)
    }

    /// The warp that a scheduler picks in its turn. It stays awake until [`Self::put_back`].
    #[inline(always)]
    pub fn pick(&mut self, now: u64, unit: usize, rule: Rule, simd: Simd) -> usize {
        self.turn = if unit + 1 == self.units { 0 } else { unit + 1 };
        if let Some(seat) = self.owner.filter(|_| rule == Rule::OneWarp) {
            return self.warp(seat);
        }
        let now = self.relative(now);
        let (mut row, mut other) = (unit, unit + self.units);
        let mut key = simd.least_due(&self.rows[row].keys, &self.rows[row].wake, now);
        while let Some(Row { wake, keys }) = self.rows.get(other) {
            let rival = simd.least_due(keys, wake, now);
            if rival >> PLACE_BITS < key >> PLACE_BITS {
                (row, key) = (other, rival);
            }
            other += self.units;
        }
        let seat = Seat { row: row as u16, place: (key as usize % WIDTH) as u8, unit: unit as u8 };
        if rule == Rule::OneWarp {
            self.owner = Some(seat);
        }
        self.warp(seat)
    }

    /// Lets the warp that was picked sleep until `time`, or with `None` until it is woken.
    #[inline(always)]
    pub fn put_back(&mut self, seat: Seat, time: Option<u64>, simd: Simd) {
        let (time, row) = (time.map_or(ASLEEP, |time| self.relative(time)), usize::from(seat.row));
        let mut earliest = simd.replace(&mut self.rows[row].wake, seat.place.into(), time);
        if self.rows.len() > self.units {
            let rows = self.rows[seat.unit()..].iter().step_by(self.units);
            earliest = rows.flat_map(|row| row.wake).fold(earliest, u32::min);
        }
        self.earliest[seat.unit()] = earliest;
    }

    /// Gives a sleeping warp the time at which it can issue.
    #[inline(always)]
    pub fn wake(&mut self, seat: Seat, time: u64) {
        let time = self.relative(time);
        self.rows[usize::from(seat.row)].wake[seat.place()] = time;
        self.earliest[seat.unit()] = self.earliest[seat.unit()].min(time);
    }

    /// Books issue slots from `now` on, and gives the time of the last.
    #[inline(always)]
    pub fn book(&mut self, seat: Seat, now: u64, instructions: u32) -> u64 {
        let booked = &mut self.booked[seat.unit()];
        *booked = now.max(*booked) + u64::from(instructions);
        *booked
    }

    /// Puts a warp behind all others, or anywhere under the random rule.
    #[inline(always)]
    pub fn send_back(&mut self, seat: Seat, rule: Rule) {
        if self.next_rank == RANKS {
            self.renumber();
        }
        let rank = if rule == Rule::Random {
            self.random.below(RANKS.into()) as u32
        } else {
            self.next_rank += 1;
            self.next_rank - 1
        };
        self.rows[usize::from(seat.row)].keys[seat.place()] =
            rank << PLACE_BITS | u32::from(seat.place);
    }

    /// Counts ranks from 0 again, in the same order.
    #[cold]
    fn renumber(&mut self) {
        let mut keys: Vec<_> = self.rows.iter_mut().flat_map(|row| &mut row.keys).collect();
        keys.sort_unstable();
        self.next_rank = 0;
        for key in keys {
            *key = self.next_rank << PLACE_BITS | (*key % WIDTH as u32);
            self.next_rank += 1;
        }
    }

    /// Ranks a warp that has issued, and perhaps now `waits`.
    #[inline(always)]
    pub fn issued(&mut self, seat: Seat, waits: bool, rule: Rule, gpu: &Gpu) {
        let loses_place = match rule {
            Rule::Oldest | Rule::OneWarp => false,
            Rule::RoundRobin | Rule::Random => true,
            Rule::MostlyOldest => {
                waits
                    && f64::from(self.random.below(1 << 20) as u32)
                        >= gpu.keep_age_probability * f64::from(1 << 20)
            }
        };
        if loses_place {
            self.send_back(seat, rule);
        }
    }

    /// Lets other warps in, once the one that had the SM has ended or met a barrier.
    #[inline(always)]
    pub fn release(&mut self) {
        self.owner = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    #[test]
    fn round_robin_survives_the_end_of_ranks_and_of_31_bit_time() {
        let config = Config::preset("generic", &["gpu.scheduler=round-robin", "gpu.schedulers=1"]);
        let (gpu, mut schedulers, warps) = (config.unwrap().gpu, Schedulers::default(), 40);
        schedulers.reset(&gpu, warps, 0, 0);
        schedulers.next_rank = RANKS - 50;
        for warp in 0..warps {
            schedulers.send_back(schedulers.seat(warp), gpu.scheduler);
            schedulers.wake(schedulers.seat(warp), 0);
        }
        for step in 0..200 {
            let clock = (step as u64) << 26;
            schedulers.move_to(clock);
            assert_eq!(schedulers.next_turn(clock, gpu.scheduler), (clock, 0));
            let warp = schedulers.pick(clock, 0, gpu.scheduler, Simd::detect());
            assert_eq!(warp, step % warps);
            schedulers.issued(schedulers.seat(warp), true, gpu.scheduler, &gpu);
            schedulers.put_back(schedulers.seat(warp), Some(clock + 5), Simd::detect());
        }
    }
}

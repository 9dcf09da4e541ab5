//! When each of an SM's warps can issue, and its rank, in rows that are searched all at once.

use super::prefetch::warm;
use super::simd::{Simd, WIDTH, Words};

pub(crate) const MAX_SCHEDULERS: usize = 16;
/// Ranks are below this.
pub(crate) const RANKS: u32 = 1 << (31 - PLACE_BITS);
/// The wake time of a warp that waits for something whose time is not known.
const ASLEEP: u32 = i32::MAX as u32;
/// A key is a warp's rank, and below that its place in its row in so many bits.
const PLACE_BITS: u32 = WIDTH.ilog2();

/// Sixteen warps of one scheduler.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Row {
    /// When each can issue, counted from the table's origin. All past times are as good.
    wake: Words,
    /// Of the warps that can issue, the one with the lowest key goes first.
    keys: Words,
}

/// Where a warp is in the table. Warps are dealt out to the schedulers in turn, and so are rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct WarpSlot {
    row: u16,
    place: u8,
    scheduler: u8,
}

impl WarpSlot {
    #[inline(always)]
    pub fn scheduler(self) -> usize {
        usize::from(self.scheduler) % MAX_SCHEDULERS
    }

    #[inline(always)]
    fn place(self) -> usize {
        usize::from(self.place) % WIDTH
    }
}

/// How many schedulers a table has. It is handed to each call, so that it can be a constant there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TableShape {
    pub schedulers: usize,
    pub simd: Simd,
}

impl TableShape {
    pub fn slot(self, warp: usize) -> WarpSlot {
        let (scheduler, number) = (warp % self.schedulers, warp / self.schedulers);
        let row = number / WIDTH * self.schedulers + scheduler;
        WarpSlot { row: row as u16, place: (number % WIDTH) as u8, scheduler: scheduler as u8 }
    }

    #[inline(always)]
    pub fn warp(self, WarpSlot { row, place, scheduler }: WarpSlot) -> usize {
        usize::from(row - u16::from(scheduler)) * WIDTH
            + usize::from(place) * self.schedulers
            + usize::from(scheduler)
    }

    #[inline(always)]
    pub fn scheduler_after(self, scheduler: usize) -> usize {
        if scheduler + 1 == self.schedulers { 0 } else { scheduler + 1 }
    }
}

/// A scheduler's chance to issue.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// `u64::MAX` if no warp is known to wake.
    pub time: u64,
    pub scheduler: usize,
}

#[derive(Default)]
pub(crate) struct WakeTable {
    rows: Vec<Row>,
    /// The time that wake times count from.
    origin: u64,
    next_rank: u32,
    /// For each scheduler, the least wake time of its warps. Narrower ones would be read as a vector,
    /// which has to wait for the store of one of them.
    earliest: [u64; MAX_SCHEDULERS],
}

impl WakeTable {
    /// Makes room for so many warps, all asleep.
    pub fn reset(&mut self, TableShape { schedulers, .. }: TableShape, warps: usize, now: u64) {
        let empty = Row { wake: [ASLEEP; WIDTH], keys: [u32::MAX; WIDTH] };
        self.rows.clear();
        self.rows.resize(warps.div_ceil(schedulers * WIDTH) * schedulers, empty);
        self.origin = now;
        self.next_rank = 0;
        self.earliest = [ASLEEP.into(); MAX_SCHEDULERS];
    }

    /// Keeps times from `now` on within 31 bits.
    #[inline(always)]
    pub fn move_to(&mut self, now: u64) {
        if now - self.origin >= 1 << 24 {
            let elapsed = self.relative(now);
            let wake_times = self.rows.iter_mut().flat_map(|row| &mut row.wake);
            let moved =
                |time: u32| if time == ASLEEP { time } else { time.saturating_sub(elapsed) };
            wake_times.for_each(|time| *time = moved(*time));
            self.earliest = self.earliest.map(|time| moved(time as u32).into());
            self.origin = now;
        }
    }

    #[inline(always)]
    fn relative(&self, time: u64) -> u32 {
        time.saturating_sub(self.origin).min((ASLEEP - 1).into()) as u32
    }

    #[inline(always)]
    fn turn(&self, now: u64, wake: u32, scheduler: usize) -> Turn {
        let time = if wake == ASLEEP { u64::MAX } else { now.max(self.origin + u64::from(wake)) };
        Turn { time, scheduler }
    }

    /// When, from `now` on, one warp can issue.
    #[inline(always)]
    pub fn turn_of(&self, slot: WarpSlot, now: u64) -> Turn {
        self.turn(now, self.rows[usize::from(slot.row)].wake[slot.place()], slot.scheduler())
    }

    /// When, from `now` on, any warp can issue. Ties go round the schedulers from `preferred`.
    #[inline(always)]
    pub fn first_turn(&self, now: u64, preferred: usize, shape: TableShape) -> Turn {
        let relative_now = u64::from(self.relative(now));
        if self.earliest[preferred % MAX_SCHEDULERS] <= relative_now {
            return Turn { time: now, scheduler: preferred };
        }
        let (mut first, mut scheduler) = (u64::MAX, 0);
        while scheduler < shape.schedulers {
            for _ in 0..4 {
                let time = self.earliest[scheduler % MAX_SCHEDULERS].max(relative_now);
                let distance = scheduler.wrapping_sub(preferred) as u8;
                first = first.min(time << 8 | u64::from(distance));
                scheduler += 1;
            }
        }
        self.turn(now, (first >> 8) as u32, (first as usize + preferred) % MAX_SCHEDULERS)
    }

    /// The warp of lowest rank among those that can issue in a turn.
    #[inline(always)]
    pub fn first_in_rank(&self, turn: Turn, shape: TableShape) -> WarpSlot {
        let now = self.relative(turn.time);
        let (mut row, mut other) = (turn.scheduler, turn.scheduler + shape.schedulers);
        let mut key = shape.simd.least_due(&self.rows[row].keys, &self.rows[row].wake, now);
        while let Some(Row { wake, keys }) = self.rows.get(other) {
            let rival = shape.simd.least_due(keys, wake, now);
            if rival >> PLACE_BITS < key >> PLACE_BITS {
                row = other;
                key = rival;
            }
            other += shape.schedulers;
        }
        let place = (key as usize % WIDTH) as u8;
        WarpSlot { row: row as u16, place, scheduler: turn.scheduler as u8 }
    }

    /// Lets a warp that is awake sleep until `time`, or with `None` until it is woken.
    #[inline(always)]
    pub fn sleep(&mut self, slot: WarpSlot, time: Option<u64>, shape: TableShape) {
        let time = time.map_or(ASLEEP, |time| self.relative(time));
        let wake = &mut self.rows[usize::from(slot.row)].wake;
        let mut earliest = shape.simd.replace(wake, slot.place.into(), time);
        if self.rows.len() > shape.schedulers {
            let rows = self.rows[slot.scheduler()..].iter().step_by(shape.schedulers);
            earliest = rows.flat_map(|row| row.wake).fold(earliest, u32::min);
        }
        self.earliest[slot.scheduler()] = earliest.into();
    }

    /// Gives a warp that sleeps until it is woken the time at which it can issue.
    #[inline(always)]
    pub fn wake(&mut self, slot: WarpSlot, time: u64) {
        let time = self.relative(time);
        self.rows[usize::from(slot.row)].wake[slot.place()] = time;
        self.earliest[slot.scheduler()] = self.earliest[slot.scheduler()].min(time.into());
    }

    #[inline(always)]
    pub fn set_rank(&mut self, slot: WarpSlot, rank: u32) {
        let key = rank << PLACE_BITS | u32::from(slot.place);
        self.rows[usize::from(slot.row)].keys[slot.place()] = key;
    }

    /// Ranks a warp behind all others.
    #[inline(always)]
    pub fn rank_last(&mut self, slot: WarpSlot) {
        if self.next_rank == RANKS {
            self.renumber();
        }
        self.set_rank(slot, self.next_rank);
        self.next_rank += 1;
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

    #[inline(always)]
    pub(super) fn warm(&self) {
        warm(&self.rows, 512);
    }

    /// Replaces `warps` by those that wake before `end`.
    #[inline(always)]
    pub(super) fn list_due(&self, end: u64, shape: TableShape, warps: &mut Vec<u32>) {
        let (end, mut scheduler) = (self.relative(end), 0);
        warps.clear();
        for (row, Row { wake, .. }) in self.rows.iter().enumerate() {
            for place in cachesim_trace::lanes(shape.simd.below(wake, end)) {
                let slot =
                    WarpSlot { row: row as u16, place: place as u8, scheduler: scheduler as u8 };
                warps.push(shape.warp(slot) as u32);
            }
            scheduler = shape.scheduler_after(scheduler);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warps_stay_in_order_past_the_end_of_ranks_and_of_31_bit_time() {
        let (mut table, warps) = (WakeTable::default(), 40);
        let shape = TableShape { schedulers: 1, simd: Simd::detect() };
        table.reset(shape, warps, 0);
        table.next_rank = RANKS - 50;
        for warp in 0..warps {
            table.rank_last(shape.slot(warp));
            table.wake(shape.slot(warp), 0);
        }
        for step in 0..200 {
            let now = (step as u64) << 26;
            table.move_to(now);
            let turn = table.first_turn(now, 0, shape);
            let slot = table.first_in_rank(turn, shape);
            assert_eq!((turn.time, shape.warp(slot)), (now, step % warps));
            table.rank_last(slot);
            table.sleep(slot, Some(now + 5), shape);
        }
    }
}

//! The instrumented runs: one that counts each thread's records, and one that keeps them.
//!
//! Groups may run in any order, so a long launch is run as consecutive windows of groups, each on
//! the memory that the one before it left.

use std::ops::Range;

use cachesim_instrument::{Control, Schedule, WIDEST_VALUE};
use cachesim_trace::Kind;

use crate::compiled::Traced;
use crate::decoder::Lane;
use crate::device_memory::{DeviceMemory, Handle, Snapshot};
use crate::driver::{Binding, Launch, Storage};
use crate::warps::Assembler;
use crate::{Error, Result};

const RECORD_BYTES: usize = size_of::<u64>();
/// The threads that are counted at once.
const BATCH_THREADS: u64 = 1 << 21;
const MOST_RETRIES: u32 = 16;

/// The instrumented kernel's own buffers.
#[derive(Default)]
pub struct Scratch {
    control: Storage,
    cursors: Storage,
    starts: Storage,
    records: Storage,
    states: Storage,
}

pub struct Passes<'a> {
    pub memory: &'a DeviceMemory<'a>,
    pub traced: &'a Traced,
    pub scratch: &'a mut Scratch,
    pub control: Control,
    /// The control argument, with the original's arguments in place.
    pub arguments: &'a [u8],
    /// The most records to hold at once.
    pub budget: u64,
    /// Whether an access was so far out of bounds that the kernel redirected it.
    pub strayed: bool,
    /// Whether a group that was recorded in slices ran differently from one slice to the next.
    pub inconsistent: bool,
}

impl Passes<'_> {
    pub fn threads(&self) -> usize {
        self.control.block.iter().product::<u64>() as usize
    }

    /// Runs some groups, and gives how many records they make.
    pub fn count(&mut self, groups: Range<u64>) -> Result<u64> {
        Ok(self.count_by_thread(groups)?.iter().sum())
    }

    /// Runs some groups with no room for records, and gives how many each thread makes.
    pub fn count_by_thread(&mut self, groups: Range<u64>) -> Result<Vec<u64>> {
        let nothing = vec![0; (groups.end - groups.start) as usize * self.threads()];
        self.run(groups.start, &nothing, &[])
    }

    /// Records the launch's first `groups`.
    pub fn record(&mut self, groups: u64, assembler: &mut Assembler) -> Result<()> {
        let done = self.record_uniform(groups, assembler)?;
        self.batches(done..groups).try_for_each(|batch| self.record_batch(batch, assembler))
    }

    /// Splits some groups into as many as are counted at once.
    pub fn batches(&self, groups: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
        let (batch, end) = ((BATCH_THREADS / self.threads() as u64).max(1), groups.end);
        groups.step_by(batch as usize).map(move |first| first..end.min(first + batch))
    }

    /// A group that waits for another would never end if it ran without it.
    pub fn may_wait_for_other_groups(&self) -> bool {
        let mut sites = self.traced.sites.iter();
        sites.any(|site| site.blocking && (site.kind == Kind::Atomic || site.bypasses_l1))
    }

    fn record_batch(&mut self, batch: Range<u64>, assembler: &mut Assembler) -> Result<()> {
        let (memory, threads) = (self.memory, self.threads());
        let mut checkpoint =
            if batch.start == 0 { memory.initial.clone() } else { memory.save()? };
        let mut rooms = self.count_by_thread(batch.clone())?;
        memory.restore(&checkpoint)?;
        let (mut group, mut retries) = (batch.start, 0);
        while group < batch.end {
            let rooms = &mut rooms[(group - batch.start) as usize * threads..];
            let mut total = 0;
            let fits = |rooms: &&[u64]| {
                total += rooms.iter().sum::<u64>();
                total <= self.budget
            };
            let groups = rooms.chunks(threads).take_while(fits).count();
            if groups == 0 {
                self.record_in_slices(group, &rooms[..threads], &checkpoint, assembler)?;
            } else {
                let rooms = &mut rooms[..groups * threads];
                let lengths = self.run(group, rooms, &[])?;
                if lengths.iter().zip(&*rooms).any(|(length, room)| length > room) {
                    retries += 1;
                    widen(rooms, &lengths, retries)?;
                    memory.restore(&checkpoint)?;
                    continue;
                }
                self.with_records(rooms, |records| {
                    assembler.push_groups(group, records, rooms, &lengths)
                })?;
            }
            (group, retries) = (group + groups.max(1) as u64, 0);
            if group < batch.end {
                checkpoint = memory.save()?;
            }
        }
        Ok(())
    }

    /// Runs one group again and again, each time keeping the next slice of each thread's records.
    fn record_in_slices(
        &mut self,
        group: u64,
        counts: &[u64],
        checkpoint: &Snapshot,
        assembler: &mut Assembler,
    ) -> Result<()> {
        let (mut totals, mut done) = (counts.to_vec(), vec![0; counts.len()]);
        let mut first_totals = None;
        loop {
            // Half the room is shared evenly, and half by what each thread has left.
            let left: Vec<_> =
                totals.iter().zip(&done).map(|(total, done)| total.saturating_sub(*done)).collect();
            let (half, all_left) = (self.budget / 2, left.iter().sum::<u64>().max(1));
            let share =
                |left: &u64| (u128::from(*left) * u128::from(half) / u128::from(all_left)) as u64;
            let rooms: Vec<_> =
                left.iter().map(|left| (half / counts.len() as u64 + share(left)).max(1)).collect();
            totals = self.run(group, &rooms, &done)?;
            self.inconsistent |= *first_totals.get_or_insert_with(|| totals.clone()) != totals;
            self.with_records(&rooms, |mut records| {
                let mut lanes = Vec::new();
                for ((room, total), done) in rooms.iter().zip(&totals).zip(&mut done) {
                    let left = total.saturating_sub(*done);
                    let own = records.split_off(..*room as usize).unwrap_or_default();
                    lanes.push(Lane {
                        records: &own[..left.min(*room) as usize],
                        continues: left > *room,
                    });
                    *done += left.min(*room);
                }
                assembler.push_slice(&mut lanes)?;
                lanes
                    .iter()
                    .zip(&mut done)
                    .for_each(|(lane, done)| *done -= lane.records.len() as u64);
                Ok(())
            })?;
            if done.iter().zip(&totals).all(|(done, total)| done >= total) {
                return assembler.end_sliced_group(group);
            }
            self.memory.restore(checkpoint)?;
        }
    }

    pub fn with_records(
        &self,
        rooms: &[u64],
        visit: impl FnOnce(&[[u8; 8]]) -> Result<()>,
    ) -> Result<()> {
        let bytes = rooms.iter().sum::<u64>() as usize * RECORD_BYTES;
        self.memory
            .driver
            .read(&self.scratch.records, 0..bytes, |bytes| visit(bytes.as_chunks().0))?
    }

    /// Runs as many groups as there are `rooms` for. A thread passes over its first `skipped`
    /// records, if any are given. Returns how many records each thread made in all.
    pub fn run(&mut self, first_group: u64, rooms: &[u64], skipped: &[u64]) -> Result<Vec<u64>> {
        let (driver, threads) = (self.memory.driver, self.threads());
        let groups = rooms.len() / threads;
        self.control.window = first_group..first_group + groups as u64;
        let (work_items, group_size) = match self.traced.settings.schedule {
            Schedule::Serial => (self.workers(groups)?, 1),
            _ => (rooms.len(), threads),
        };
        let Scratch { control, cursors, starts, records, states } = &mut *self.scratch;
        let mut arguments = self.arguments.to_vec();
        arguments[..Control::BYTES].copy_from_slice(&self.control.to_bytes());
        let mut first_cursors: Vec<_> =
            skipped.iter().map(|count| count.wrapping_neg().to_le_bytes()).collect();
        first_cursors.resize(rooms.len(), [0; 8]);
        let (mut record_starts, mut room) = (vec![[0; 4]], 0);
        record_starts.extend(rooms.iter().map(|own| {
            room += own;
            (room as u32).to_le_bytes()
        }));
        let state_bytes = self.traced.instrumented.state_bytes as usize * threads * work_items;
        driver.reserve(control, arguments.len())?;
        driver.reserve(cursors, size_of_val(&first_cursors[..]))?;
        driver.reserve(starts, size_of_val(&record_starts[..]))?;
        driver.reserve(records, room as usize * RECORD_BYTES)?;
        driver.reserve(states, state_bytes)?;

        let buffers = [&*control, self.memory.storage, cursors, starts, records, states];
        let mut bindings = Vec::from(buffers.map(|storage| Binding::Buffer(storage.buffer())));
        bindings.push(Binding::Local(self.control.local_bytes.max(WIDEST_VALUE) as usize));
        bindings.extend(self.memory.handles.iter().map(Handle::binding));
        let (global, local) = ([work_items as u64, 1, 1], Some([group_size as u64, 1, 1]));
        let range = crate::Range { dimensions: 1, global, local, offset: [0; 3] };
        let (mut report, mut last_cursors) = ([0; Control::BYTES], vec![[0; 8]; rooms.len()]);
        driver.launch(
            Launch { kernel: &self.traced.kernel, bindings: &bindings, range: &range },
            &[
                (control, &arguments),
                (cursors, first_cursors.as_flattened()),
                (starts, record_starts.as_flattened()),
            ],
            &mut [(control, &mut report), (cursors, last_cursors.as_flattened_mut())],
        )?;

        self.strayed |= report[Control::STRAYED_OFFSET] != 0;
        let count =
            |(last, first)| u64::from_le_bytes(last).wrapping_sub(u64::from_le_bytes(first));
        Ok(last_cursors.into_iter().zip(first_cursors).map(count).collect())
    }

    /// How many groups run at once on a CPU. Where the order of atomics can steer a kernel, one at
    /// a time makes its trace repeatable; but a launch with no more groups than the device has
    /// cores may count on their running together.
    fn workers(&self, groups: usize) -> Result<usize> {
        let cores = self.memory.driver.device.handle.max_compute_units()? as usize;
        let steered =
            self.traced.sites.iter().any(|site| site.kind == Kind::Atomic && site.blocking);
        Ok(if steered && groups > cores { 1 } else { groups.min(self.most_workers()?) })
    }

    pub fn most_workers(&self) -> Result<usize> {
        Ok(2 * self.memory.driver.device.handle.max_compute_units()? as usize)
    }
}

/// Doubles the room after a run that needed more. If that fails, the long runs are moving from
/// thread to thread, so every thread gets room for the longest.
fn widen(rooms: &mut [u64], lengths: &[u64], retries: u32) -> Result<()> {
    if retries > MOST_RETRIES {
        return Err(Error::Failed(format!("its trace outgrew its room in {MOST_RETRIES} runs")));
    }
    let floor = if retries > 1 { lengths.iter().copied().max().unwrap_or(0) } else { 0 };
    for (room, length) in rooms.iter_mut().zip(lengths) {
        *room = (*room).max(2 * floor.max(*length));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_grows_for_the_thread_and_then_for_all() {
        let mut rooms = [4, 4, 4];
        widen(&mut rooms, &[1, 10, 3], 1).unwrap();
        assert_eq!(rooms, [4, 20, 6]);
        widen(&mut rooms, &[9, 1, 3], 2).unwrap();
        assert_eq!(rooms, [18, 20, 18]);
        assert!(widen(&mut rooms, &[99; 3], MOST_RETRIES + 1).is_err());
    }
}

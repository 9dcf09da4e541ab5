//! The loop over the epochs of one launch. Each has two phases: the SMs run, and then the slices.

use cachesim_trace::{Block, Launch, Result};

use super::dispatch::Dispatcher;
use super::epoch::{Epoch, Mailbox};
use super::first_wave::first_wave;
use super::phase_pool::{Locked, PhasePool};
use super::slice_shard::SliceShard;
use super::sm_shard::SmShard;
use crate::memory::{Router, Slice};
use crate::observe::counters::Counters;
use crate::observe::events::{EVENTS_AT_ONCE, EventSink, Events};
use crate::plan::Plan;
use crate::sm::{BlockEnd, Sm, Workspace};
use crate::time::SmBusy;

/// A launch gets another thread for each so many bytes of instructions.
const BYTES_PER_THREAD: u64 = 64 << 10;
/// A launch gets at most one thread for each so many SMs that it uses.
const SMS_PER_THREAD: usize = 4;

pub(crate) struct Engine<'a> {
    launch: &'a Launch,
    plan: &'a Plan,
    /// One for each thread.
    sm_shards: Vec<Locked<SmShard<'a>>>,
    slice_shards: Vec<Locked<SliceShard<'a>>>,
    /// For each shard of SMs in turn, one for each shard of slices.
    mailboxes: Vec<Mailbox>,
    epoch: Locked<Epoch>,
    /// By SM, for those in use.
    homes: Vec<SmHome>,
    /// The SM of each block that starts at once.
    first_wave: Vec<u32>,
}

/// Where among the shards an SM is.
#[derive(Clone, Copy, Default)]
struct SmHome {
    shard: usize,
    index: usize,
}

pub(crate) struct Replayed {
    pub counters: Counters,
    /// What shared memory was busy for. The SMs know the rest.
    pub busy: SmBusy,
    /// When the last block ended.
    pub last_end: u64,
}

impl<'a> Engine<'a> {
    /// Resets the SMs that the launch uses, and shares them and the slices out among threads.
    pub fn new(
        launch: &'a Launch,
        plan: &'a Plan,
        router: &Router,
        sms: &'a mut [Sm],
        slices: &'a mut [Slice],
        max_threads: usize,
    ) -> Self {
        let room = sms.len() as u64 * u64::from(plan.occupancy.blocks);
        let first_wave = first_wave(&plan.config, launch.block_count().min(room));
        let mut places = vec![0; sms.len()];
        for &sm in &first_wave {
            places[sm as usize] += 1;
        }
        let used = places.iter().filter(|&&places| places > 0).count();
        let threads = max_threads
            .min(used / SMS_PER_THREAD)
            .min((launch.encoded_bytes() / BYTES_PER_THREAD) as usize)
            .max(1);
        let slice_threads = 1 << threads.min(slices.len()).max(1).ilog2();

        let new_sm_shard = |_| SmShard::new(Workspace::new(router, slice_threads));
        let mut sm_shards: Vec<_> = (0..threads).map(new_sm_shard).collect();
        let mut homes = vec![SmHome::default(); sms.len()];
        let used_sms = sms.iter_mut().enumerate().filter(|&(number, _)| places[number] > 0);
        for (rank, (number, sm)) in used_sms.enumerate() {
            sm.reset(number as u32, places[number], plan);
            let shard = rank * threads / used;
            homes[number] = SmHome { shard, index: sm_shards[shard].sms.len() };
            sm_shards[shard].sms.push(sm);
        }

        let new_slice_shard = |_| SliceShard::new(router, slice_threads, threads);
        let mut slice_shards: Vec<_> = (0..slice_threads).map(new_slice_shard).collect();
        for (number, slice) in slices.iter_mut().enumerate() {
            slice_shards[number % slice_threads].slices.push(slice);
        }
        Self {
            launch,
            plan,
            sm_shards: sm_shards.into_iter().map(Locked::new).collect(),
            slice_shards: slice_shards.into_iter().map(Locked::new).collect(),
            mailboxes: (0..threads * slice_threads).map(|_| Mailbox::default()).collect(),
            epoch: Locked::default(),
            homes,
            first_wave,
        }
    }

    /// Replays the launch. `progress` hears how many blocks have ended.
    pub fn run(self, sink: Option<EventSink>, progress: &dyn Fn(u64)) -> Result<Replayed> {
        let work = |phase: u64, share: usize| self.work(phase, share);
        let lead = |pool: &PhasePool| self.lead(pool, sink, progress);
        let last_end = PhasePool::assemble(self.sm_shards.len(), &work, lead)?;
        let (mut counters, mut busy) = (Counters::default(), SmBusy::default());
        for shard in &self.sm_shards {
            let Workspace { output, decoder, .. } = &shard.lock().workspace;
            counters += &output.counters;
            counters += &decoder.counters;
            busy = busy + decoder.busy;
        }
        for shard in &self.slice_shards {
            counters += &shard.lock().counters;
        }
        Ok(Replayed { counters, busy, last_end })
    }

    /// One thread's share of a phase. Odd phases are the SMs', and even ones the slices'.
    fn work(&self, phase: u64, share: usize) {
        let (epoch, slice_shards) = (*self.epoch.lock(), self.slice_shards.len());
        if phase % 2 == 1 {
            let mailboxes = &self.mailboxes[share * slice_shards..][..slice_shards];
            return self.sm_shards[share].lock().run(epoch, self.plan, mailboxes);
        }
        // The leader dispatches blocks while the slices work, so it gets the last and smallest shard.
        let number = self.sm_shards.len() - 1 - share;
        if self.plan.config.l2.enabled && number < slice_shards {
            let mailboxes = self.mailboxes[number..].iter().step_by(slice_shards);
            self.slice_shards[number].lock().run(epoch, self.plan, mailboxes);
        }
    }

    /// Runs every epoch, and gives the time at which the last block ended.
    fn lead(
        &self,
        pool: &PhasePool,
        mut sink: Option<EventSink>,
        progress: &dyn Fn(u64),
    ) -> Result<u64> {
        let mut dispatcher = Dispatcher::new(self.launch, self.plan)?;
        for &sm in &self.first_wave {
            if let Some((block, start)) = dispatcher.next(sm, 0) {
                self.hand_over(block, sm, start);
            }
        }
        let mut epoch = Epoch::first(self.plan);
        let (mut events, mut block_ends) = (Events::new(), Vec::new());
        loop {
            *self.epoch.lock() = epoch;
            pool.run_phase(|| ());
            let next_event =
                pool.run_phase(|| self.dispatch(&mut dispatcher, epoch, &mut block_ends))?;
            if let Some(sink) = &mut sink {
                self.gather_events(&mut events);
                sink.tell(&mut events, epoch.start);
                let least = if epoch.is_flush { 1 } else { EVENTS_AT_ONCE };
                for shard in &self.sm_shards {
                    shard.lock().sms.iter_mut().for_each(|sm| sm.tell(sink, least));
                }
            }
            if epoch.is_flush {
                return Ok(dispatcher.last_end);
            }
            if !block_ends.is_empty() {
                progress(dispatcher.ended);
            }
            epoch = epoch.next(next_event);
        }
    }

    /// Refills the places that were freed in an epoch, and gives the time of the next event.
    fn dispatch(
        &self,
        dispatcher: &mut Dispatcher,
        epoch: Epoch,
        block_ends: &mut Vec<BlockEnd>,
    ) -> Result<u64> {
        let mut next_event = u64::MAX;
        block_ends.clear();
        for shard in &self.sm_shards {
            let mut shard = shard.lock();
            if let Some(error) = shard.error.take() {
                return Err(error);
            }
            block_ends.append(&mut shard.workspace.block_ends);
            next_event = next_event.min(shard.next_event);
        }
        block_ends.sort_unstable();
        for &BlockEnd { time, sm } in block_ends.iter() {
            if let Some((block, start)) = dispatcher.replace(sm, time, epoch.end) {
                self.hand_over(block, sm, start);
                next_event = 0;
            }
        }
        Ok(next_event)
    }

    fn hand_over(&self, block: Block, sm: u32, start: u64) {
        let SmHome { shard, index } = self.homes[sm as usize];
        self.sm_shards[shard].lock().sms[index].accept(block, start);
    }

    fn gather_events(&self, events: &mut Events) {
        // The first list is the longest, and is taken without a copy.
        std::mem::swap(events, &mut self.sm_shards[0].lock().workspace.output.events);
        for shard in &self.sm_shards[1..] {
            events.append(&mut shard.lock().workspace.output.events);
        }
        for shard in &self.slice_shards {
            events.append(&mut shard.lock().events);
        }
    }
}

//! The loop over the epochs of one launch.
//!
//! No L1 miss returns sooner than the L2 latency, so for that long the SMs cannot affect each other
//! and run side by side. The slices then serve that epoch's requests side by side, each in order of
//! time and SM. Nothing depends on how SMs and slices are shared out among threads.

use std::sync::Mutex;

use cachesim_trace::{Launch, Result};

use super::crew::{Crew, Padded};
use super::dispatch::{Dispatcher, first_wave};
use super::events::{Audience, Events};
use super::l2::Slice;
use super::plan::Plan;
use super::shares::{Epoch, Group, Mailbox, Team, lock, run_group, run_team};
use super::sm::Sm;
use crate::Counters;

/// An epoch is as long as the L2 latency, within these bounds. Below the first, an answer waits
/// for the end of its epoch.
const EPOCH_CYCLES: (u32, u32) = (32, 1024);
/// A launch gets another thread for each so many bytes of instructions.
const BYTES_PER_THREAD: u64 = 64 << 10;
/// And for each so many SMs that it uses.
const SMS_PER_THREAD: usize = 4;

pub(super) struct Engine<'a> {
    plan: &'a Plan,
    teams: Vec<Padded<Mutex<Team<'a>>>>,
    groups: Vec<Padded<Mutex<Group<'a>>>>,
    mailboxes: Vec<Mailbox>,
    epoch: Padded<Mutex<Epoch>>,
    /// For each SM in use, its team and its place there.
    seats: Vec<(usize, usize)>,
    first_wave: Vec<u32>,
}

impl<'a> Engine<'a> {
    pub fn new(
        launch: &Launch,
        plan: &'a Plan,
        sms: &'a mut [Sm],
        slices: &'a mut [Slice],
        threads: usize,
    ) -> Self {
        let first_wave = first_wave(launch, plan);
        let mut slots = vec![0; sms.len()];
        first_wave.iter().for_each(|&sm| slots[sm as usize] += 1);
        let used = slots.iter().filter(|&&slots| slots > 0).count();
        let threads = threads
            .min(used / SMS_PER_THREAD)
            .min((launch.encoded_bytes() / BYTES_PER_THREAD) as usize)
            .max(1);
        let group_count = 1 << threads.min(slices.len()).max(1).ilog2();

        let (mut members, mut seats): (Vec<Vec<_>>, _) =
            ((0..threads).map(|_| Vec::new()).collect(), vec![(0, 0); sms.len()]);
        for (rank, (number, sm)) in
            sms.iter_mut().enumerate().filter(|&(number, _)| slots[number] > 0).enumerate()
        {
            sm.reset(number as u32, slots[number], plan);
            let team = rank * threads / used;
            seats[number] = (team, members[team].len());
            members[team].push(sm);
        }
        let mut groups: Vec<Group> = (0..group_count).map(|_| Group::default()).collect();
        for (number, slice) in slices.iter_mut().enumerate() {
            groups[number % group_count].slices.push(slice);
        }
        Self {
            plan,
            teams: members
                .into_iter()
                .map(|sms| Padded(Mutex::new(Team::new(sms, group_count))))
                .collect(),
            groups: groups.into_iter().map(|group| Padded(Mutex::new(group))).collect(),
            mailboxes: (0..threads * group_count).map(|_| Mailbox::default()).collect(),
            epoch: Padded::default(),
            seats,
            first_wave,
        }
    }

    /// Gives the counts, and the time at which the last block ended. `progress` hears how many have.
    pub fn run(
        self,
        launch: &Launch,
        audience: Option<Audience>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(Counters, u64)> {
        let work = |phase: u64, share: usize| self.work(phase, share);
        let end = Crew::assemble(self.teams.len(), &work, |crew| {
            self.lead(crew, launch, audience, progress)
        })?;
        let mut counters = Counters::default();
        self.teams.iter().for_each(|team| counters += &lock(team).workspace.output.counters);
        self.groups.iter().for_each(|group| counters += &lock(group).counters);
        Ok((counters, end))
    }

    fn work(&self, phase: u64, share: usize) {
        let (epoch, groups) = (*lock(&self.epoch), self.groups.len());
        // The leader dispatches blocks while the slices work, so it gets the last and smallest group.
        let number = self.teams.len() - 1 - share;
        if phase % 2 == 1 {
            run_team(
                &mut lock(&self.teams[share]),
                epoch,
                self.plan,
                &self.mailboxes[share * groups..][..groups],
            );
        } else if let Some(group) = self.groups.get(number).filter(|_| self.plan.form.l2.is_enabled)
        {
            run_group(&mut lock(group), number, groups, epoch, self.plan, &self.mailboxes);
        }
    }

    fn lead(
        &self,
        crew: &Crew,
        launch: &Launch,
        mut audience: Option<Audience>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<u64> {
        let mut dispatcher = Dispatcher::new(launch, self.plan);
        for &sm in &self.first_wave {
            let (team, seat) = self.seats[sm as usize];
            if let Some((block, start)) = dispatcher.next(0, self.plan) {
                lock(&self.teams[team]).sms[seat].accept(block, start);
            }
        }
        let length =
            u64::from(self.plan.config.l2.cache.latency.clamp(EPOCH_CYCLES.0, EPOCH_CYCLES.1));
        let mut epoch =
            Epoch { start: self.plan.start, end: self.plan.start + length, is_flush: false };
        let (mut events, mut finished) = (Events::new(), Vec::new());
        loop {
            *lock(&self.epoch) = epoch;
            crew.run_phase(|| ());
            let next_event =
                crew.run_phase(|| self.dispatch(&mut dispatcher, epoch, &mut finished))?;
            if let Some(audience) = &mut audience {
                self.teams
                    .iter()
                    .for_each(|team| events.append(&mut lock(team).workspace.output.events));
                self.groups.iter().for_each(|group| events.append(&mut lock(group).events));
                audience.tell(&mut events);
            }
            if epoch.is_flush {
                return Ok(dispatcher.last_end);
            }
            if !finished.is_empty() {
                progress(dispatcher.ended);
            }
            let is_flush = next_event == u64::MAX;
            let start = if is_flush { epoch.end } else { epoch.end.max(next_event) };
            epoch = Epoch { start, end: start + length, is_flush };
        }
    }

    /// Refills the slots that were freed in an epoch, and gives the time of the next event.
    fn dispatch(
        &self,
        dispatcher: &mut Dispatcher,
        epoch: Epoch,
        finished: &mut Vec<(u64, u32)>,
    ) -> Result<u64> {
        let mut next_event = u64::MAX;
        finished.clear();
        for team in &self.teams {
            let mut team = lock(team);
            team.error.take().map_or(Ok(()), Err)?;
            finished.append(&mut team.workspace.finished);
            next_event = next_event.min(team.next_event);
        }
        finished.sort_unstable();
        for &(time, sm) in finished.iter() {
            if let Some((block, start)) = dispatcher.replace(time, epoch.end, self.plan) {
                let (team, seat) = self.seats[sm as usize];
                lock(&self.teams[team]).sms[seat].accept(block, start);
                next_event = 0;
            }
        }
        Ok(next_event)
    }
}

//! L2 and DRAM, cut into slices that share no state.
//!
//! A line has the same slice number in every partition, and its DRAM channel goes with that number.
//! So one [`Slice`] can take a request all the way: merging, the SM's partition, the line's home
//! partition and DRAM.

mod merge;
mod queue;
mod router;
mod visit;

use std::collections::VecDeque;

use self::merge::Merger;
use self::queue::Queue;
pub(super) use self::router::{Route, Router};
pub(super) use self::visit::Visit;
use super::plan::Plan;
use super::port::Request;
use super::tags::{Line, Place, Tags};
use crate::config::{Config, WritePolicy};
use crate::random::mix;
use crate::{Action, Lookup};

/// A slice's share of one partition.
#[derive(Default)]
struct Bank {
    tags: Tags,
    queue: Queue,
    /// When each miss that holds an MSHR is answered.
    misses: VecDeque<u64>,
    /// The lines that were left with partly written sectors, and their sets, oldest first.
    partial: VecDeque<(u64, usize)>,
}

#[derive(Default)]
pub(super) struct Slice {
    banks: Vec<Bank>,
    merger: Merger,
    dram: Queue,
}

/// What a lookup for reading found.
struct Found {
    place: Place,
    /// The granules to get from further down.
    wanted: u32,
    /// When that can start.
    time: u64,
}

impl Slice {
    /// Makes it cold.
    pub fn reset(&mut self, number: usize, config: &Config) {
        self.banks.resize_with(config.l2.partitions as usize, Bank::default);
        for (partition, bank) in self.banks.iter_mut().enumerate() {
            let seed = mix(!config.seed) ^ (number << 8 | partition) as u64;
            bank.tags.reset(config.l2_geometry(), &config.l2.cache, seed);
            bank.partial.clear();
            bank.misses.clear();
        }
    }

    /// When all that it was asked for is done.
    pub fn idle_from(&self) -> u64 {
        self.banks.iter().map(|bank| bank.queue.idle_from()).fold(self.dram.idle_from(), u64::max)
    }

    /// The first step of prefetching for a request that is coming up.
    #[inline(always)]
    pub fn prefetch_sets(&self, route: Route, request: &Request, router: &Router) {
        self.banks[usize::from(route.near)].tags.prefetch_set(route.set as usize);
        self.banks[usize::from(route.home)].tags.prefetch_set(route.set as usize);
        self.merger.prefetch(router.places[usize::from(request.sm)].0, request.line);
    }

    /// The second step, once the sets are there.
    #[inline(always)]
    pub fn prefetch_ways(&self, route: Route, request: &Request) {
        let is_near =
            self.banks[usize::from(route.near)].tags.prefetch_way(route.set as usize, request.line);
        if route.near != route.home && !(is_near && request.action == Action::Read) {
            self.banks[usize::from(route.home)].tags.prefetch_way(route.set as usize, request.line);
        }
    }

    /// Serves a request, and gives the time at which the SM has its answer.
    #[inline(always)]
    pub fn serve(&mut self, route: Route, visit: &mut Visit) -> u64 {
        let (Request { line, granules, sm, action, .. }, l2) =
            (visit.request, &visit.plan.config.l2);
        let cluster = visit.plan.router.places[usize::from(sm)].0;
        let (near, home) = (usize::from(route.near), usize::from(route.home));
        let now = visit.epoch_start + u64::from(visit.request.time);
        let latency = u64::from(l2.cache.latency);
        let crossing = if near == home { 0 } else { u64::from(l2.crossing_latency) };
        match action {
            Action::Read => {
                let merges = l2.merge_limit > 1;
                if merges
                    && let Some(answer) =
                        self.merger.join(cluster, line, granules, now, l2.merge_limit)
                {
                    visit.count(near, (Lookup::Merged, false, false), granules, [0; 2]);
                    return answer;
                }
                let answer = self.read(near, home, now, visit) + latency;
                if merges {
                    self.merger.lead(cluster, line, granules, answer);
                }
                answer
            }
            Action::Atomic => {
                let whole = visit.plan.router.shape.sectors.whole(granules);
                let (place, ready) = self.read_at_home(home, whole, false, now, visit);
                self.mark_written(home, place, now, visit);
                self.invalidate_copies([home, home], visit);
                ready + crossing + latency
            }
            Action::Write | Action::WriteBack => {
                if near != home {
                    self.write(near, (false, false), now, visit);
                }
                self.write(home, (true, near != home), now, visit);
                self.invalidate_copies([near, home], visit);
                now
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, near: usize, home: usize, now: u64, visit: &mut Visit) -> u64 {
        let (mut granules, mut time, mut copy) = (visit.request.granules, now, None);
        if near != home {
            let found = self.look_up(near, granules, false, now, visit);
            if found.wanted == 0 {
                return found.time;
            }
            (granules, time, copy) = (found.wanted, found.time, Some(found.place));
        }
        let (_, mut ready) = self.read_at_home(home, granules, near != home, time, visit);
        if let Some(place) = copy {
            let line = self.banks[near].tags.line(place);
            ready = line.ready.max(ready + u64::from(visit.plan.config.l2.crossing_latency));
            line.expect(granules, now, ready);
        }
        ready
    }

    #[inline(always)]
    fn read_at_home(
        &mut self,
        home: usize,
        granules: u32,
        crossed: bool,
        now: u64,
        visit: &mut Visit,
    ) -> (Place, u64) {
        let Found { place, wanted, mut time } = self.look_up(home, granules, crossed, now, visit);
        if wanted == 0 {
            return (place, time);
        }
        let (bank, config) = (&mut self.banks[home], visit.plan.config);
        let limit = config.l2.cache.mshrs.map(|limit| limit as usize);
        if limit.is_some_and(|limit| bank.misses.len() >= limit) {
            time = time.max(bank.misses.pop_front().unwrap_or(0));
        }
        let Request { line: number, site, .. } = visit.request;
        let arrives = visit.transfer(&mut self.dram, time, (number, wanted, site), false)
            + u64::from(config.dram.latency);
        if limit.is_some() {
            bank.misses.push_back(arrives);
        }
        let line = bank.tags.line(place);
        line.expect(wanted, now, arrives.max(line.ready));
        (place, line.ready)
    }

    #[inline(always)]
    fn look_up(
        &mut self,
        partition: usize,
        granules: u32,
        crossed: bool,
        now: u64,
        visit: &mut Visit,
    ) -> Found {
        let (shape, Request { line: number, site, .. }) = (visit.plan.router.shape, visit.request);
        let bank = &mut self.banks[partition];
        let time = bank.queue.join(now, visit.plan.router.occupies(granules));
        let Some(place) = bank.tags.find(visit.set, number) else {
            visit.count(partition, (Lookup::Miss, true, crossed), granules, [granules, 0]);
            return Found {
                place: self.allocate(partition, time, visit),
                wanted: shape.fills.whole(granules),
                time,
            };
        };
        bank.tags.touch(place, number, site);
        let line = bank.tags.line(place);
        let (absent, in_flight) = (granules & !line.valid, line.in_flight(granules, time));
        visit.count(
            partition,
            (super::lookup(true, absent), true, crossed),
            granules,
            [absent, in_flight],
        );
        let wanted = shape.sectors.whole(shape.fills.whole(absent) & !line.valid);
        Found { place, wanted, time: if absent == 0 && in_flight != 0 { line.ready } else { time } }
    }

    /// Only a line's home partition ever holds it dirty.
    #[inline(always)]
    fn write(
        &mut self,
        partition: usize,
        (is_home, crossed): (bool, bool),
        now: u64,
        visit: &mut Visit,
    ) {
        let (plan, Request { line: number, granules, site, .. }) = (visit.plan, visit.request);
        let (cache, sectors) = (&plan.config.l2.cache, plan.router.shape.sectors);
        let evicts = cache.write_policy == WritePolicy::Evict;
        let bank = &mut self.banks[partition];
        let time = bank.queue.join(now, plan.router.occupies(granules));
        let found = bank.tags.find(visit.set, number);
        let absent =
            granules & !found.map_or(0, |place| sectors.whole(bank.tags.line(place).valid));
        let is_whole = sectors.whole(granules) == granules;
        let allocates = cache.write_allocate && !evicts && (is_home || is_whole);
        visit.count(
            partition,
            (super::lookup(found.is_some(), absent), allocates, crossed),
            granules,
            [absent, 0],
        );
        let place = match found {
            Some(place) if evicts => {
                bank.tags.remove(place);
                None
            }
            Some(place) => {
                bank.tags.touch(place, number, site);
                Some(place)
            }
            None => allocates.then(
                #[inline(always)]
                || self.allocate(partition, time, visit),
            ),
        };
        if let Some(place) = place {
            let line = self.banks[partition].tags.line(place);
            let was_whole = sectors.whole(line.valid) == line.valid;
            line.valid |= granules;
            if is_home && was_whole && sectors.whole(line.valid) != line.valid {
                self.note_partial(partition, time, visit);
            }
        }
        match place {
            Some(place) if is_home => self.mark_written(partition, place, time, visit),
            None if is_home => {
                visit.transfer(&mut self.dram, time, (number, granules, site), true);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn mark_written(&mut self, home: usize, place: Place, now: u64, visit: &mut Visit) {
        let Request { line: number, granules, site, .. } = visit.request;
        if visit.plan.config.l2.cache.write_policy != WritePolicy::Back {
            visit.transfer(&mut self.dram, now, (number, granules, site), true);
            return;
        }
        let line = self.banks[home].tags.line(place);
        // `ready` also tells whether the writer is a site of this launch.
        (line.dirty, line.writer, line.ready) =
            (line.dirty | granules, site, line.ready.max(visit.plan.start));
    }

    #[inline(always)]
    fn allocate(&mut self, partition: usize, now: u64, visit: &mut Visit) -> Place {
        let (tags, Request { line: number, site, .. }) =
            (&mut self.banks[partition].tags, visit.request);
        let (place, evicts) = tags.make_room(visit.set, number, site);
        if evicts
            && let Line { number, dirty: dirty @ 1.., writer, ready, valid, .. } = *tags.line(place)
        {
            let site = if ready >= visit.plan.start { writer } else { site };
            visit.write_back(&mut self.dram, now, (number, dirty, site), valid);
        }
        tags.insert(place, number, site);
        place
    }

    /// A write leaves the other partitions' copies of its line stale.
    #[inline(always)]
    fn invalidate_copies(&mut self, written: [usize; 2], visit: &Visit) {
        let line = visit.request.line;
        for (partition, Bank { tags, .. }) in self.banks.iter_mut().enumerate() {
            if !written.contains(&partition)
                && let Some(place) = tags.find(visit.set, line)
            {
                tags.remove(place);
            }
        }
    }

    /// Only so many lines can have byte masks. One more completes the oldest and writes it out.
    fn note_partial(&mut self, home: usize, now: u64, visit: &mut Visit) {
        let (l2, sectors) = (&visit.plan.config.l2, visit.plan.router.shape.sectors);
        let (Some(limit), Bank { tags, partial, .. }) = (l2.partial_lines, &mut self.banks[home])
        else {
            return;
        };
        partial.push_back((visit.request.line, visit.set));
        if partial.len() > (limit / l2.slices).max(1) as usize
            && let Some(place) = partial.pop_front().and_then(|(line, set)| tags.find(set, line))
            && let line = tags.line(place)
            && sectors.whole(line.valid) != line.valid
        {
            let site =
                if line.ready >= visit.plan.start { line.writer } else { visit.request.site };
            visit.write_back(&mut self.dram, now, (line.number, line.dirty, site), line.valid);
            (line.valid, line.dirty) = (sectors.whole(line.valid), 0);
        }
    }

    /// A host copy over one line: every copy of it goes, or its home holds the new data.
    pub fn overwrite(&mut self, line: u64, granules: u32, set: usize, plan: &Plan) {
        for (partition, Bank { tags, .. }) in self.banks.iter_mut().enumerate() {
            let fills = plan.config.l2.filled_by_host_copies && partition == plan.router.home(line);
            let place = match tags.find(set, line) {
                Some(place) => place,
                None if fills => {
                    let (place, _) = tags.make_room(set, line, 0);
                    tags.insert(place, line, 0);
                    place
                }
                None => continue,
            };
            let held = tags.line(place);
            held.dirty &= !granules;
            held.valid = if fills { held.valid | granules } else { held.valid & !granules };
            if held.valid == 0 {
                tags.remove(place);
            }
        }
    }

    /// Drops every line of a range.
    pub fn forget(&mut self, lines: &std::ops::RangeInclusive<u64>) {
        for bank in &mut self.banks {
            bank.tags.drain(|line| lines.contains(&line.number));
        }
    }
}

//! L2 and DRAM, cut into slices that share no state.
//!
//! A line has the same slice number in every partition, and its DRAM channel goes with that number.
//! So one [`Slice`] can take a request all the way: merging, the SM's partition, the line's home
//! partition and DRAM.

use std::collections::VecDeque;

use super::events::{Event, Events};
use super::granules::LineShape;
use super::index::Indexer;
use super::merge::Merger;
use super::plan::Plan;
use super::port::Request;
use super::tags::{Line, Place, Tags};
use crate::config::{Config, WritePolicy};
use crate::random::{mix, scale};
use crate::{Access, Action, Counters, Lookup, Transfer};

/// Queues keep time in this many parts of a cycle.
const FRACTION: u32 = 10;

/// Where an address belongs.
pub(super) struct Router {
    pub shape: LineShape,
    /// Slices in one partition.
    pub slices: usize,
    partitions: u64,
    slice_indexer: Indexer,
    set_indexer: Indexer,
    interleave_shift: u32,
    home_shift: u32,
    /// What one sector takes at a slice and at its DRAM channel, in parts of a cycle.
    slice_cost: u64,
    dram_cost: u64,
    /// Each SM's cluster and partition.
    places: Vec<(u16, u16)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Route {
    pub slice: u32,
    pub set: u32,
}

impl Router {
    pub fn new(config: &Config) -> Self {
        let l2 = &config.l2;
        let slices = l2.slices / l2.partitions;
        let cost = |rate: f64| (f64::from(1 << FRACTION) / rate).round() as u64;
        let cluster = |sm| sm / config.gpu.sms_per_cluster;
        Self {
            shape: LineShape::new(config, &l2.cache),
            slices: slices as usize,
            partitions: l2.partitions.into(),
            slice_indexer: Indexer::new(l2.slice_indexing, slices, 2),
            set_indexer: Indexer::new(l2.cache.indexing, config.l2_geometry().sets, 3),
            interleave_shift: (l2.interleave / l2.cache.line).max(1).ilog2(),
            home_shift: (l2.home_interleave / l2.cache.line).max(1).ilog2(),
            slice_cost: cost(l2.sectors_per_cycle),
            dram_cost: cost(config.dram.sectors_per_cycle / f64::from(slices)),
            places: (0..config.gpu.sms)
                .map(|sm| (cluster(sm) as u16, (cluster(sm) % l2.partitions) as u16))
                .collect(),
        }
    }

    #[inline(always)]
    pub fn route(&self, line: u64) -> Route {
        let (slice, rank) = self.slice_indexer.split(line >> self.interleave_shift);
        let within_slice =
            rank << self.interleave_shift | line & ((1 << self.interleave_shift) - 1);
        Route { slice: slice as u32, set: self.set_indexer.split(within_slice).0 as u32 }
    }

    /// Slices are dealt out in turn to `groups`, a power of two.
    #[inline(always)]
    pub fn group_of(&self, line: u64, groups: usize) -> usize {
        if groups == 1 {
            0
        } else {
            self.slice_indexer.split(line >> self.interleave_shift).0 & (groups - 1)
        }
    }

    #[inline(always)]
    fn home(&self, line: u64) -> usize {
        scale(mix(line >> self.home_shift), self.partitions) as usize
    }
}

/// Something that serves one request at a time.
#[derive(Clone, Copy, Default)]
struct Queue {
    free: u64,
}

impl Queue {
    /// When a request that arrives at `now` has its turn.
    #[inline(always)]
    fn join(&mut self, now: u64, cost: u64) -> u64 {
        let turn = self.free.max(now << FRACTION);
        self.free = turn + cost;
        turn >> FRACTION
    }
}

/// A slice's share of one partition.
#[derive(Default)]
struct Bank {
    tags: Tags,
    queue: Queue,
    /// When each miss that holds an MSHR is answered.
    misses: VecDeque<u64>,
}

#[derive(Default)]
pub(super) struct Slice {
    banks: Vec<Bank>,
    merger: Merger,
    dram: Queue,
}

/// A request on its way through a slice, and where its effects are counted.
pub(super) struct Visit<'a> {
    pub request: Request,
    pub set: usize,
    pub epoch_start: u64,
    pub plan: &'a Plan<'a>,
    pub counters: &'a mut Counters,
    pub events: &'a mut Events,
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
            bank.tags.reset(config.l2_geometry(), &config.l2.cache.policy, seed);
        }
    }

    /// When all that it was asked for is done.
    pub fn idle_from(&self) -> u64 {
        self.banks
            .iter()
            .fold(self.dram.free, |free, bank| free.max(bank.queue.free))
            .div_ceil(1 << FRACTION)
    }

    /// Serves a request, and gives the time at which the SM has its answer.
    #[inline(always)]
    pub fn serve(&mut self, visit: &mut Visit) -> u64 {
        let (Request { line, granules, sm, action, .. }, l2) =
            (visit.request, &visit.plan.config.l2);
        let (cluster, near) = visit.plan.router.places[usize::from(sm)];
        let (near, home) = (usize::from(near), visit.plan.router.home(line));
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
                ready + crossing + latency
            }
            Action::Write | Action::WriteBack => {
                if near != home {
                    self.write(near, (false, false), now, visit);
                }
                self.write(home, (true, near != home), now, visit);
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
        let time = bank
            .queue
            .join(now, u64::from(shape.sectors.count(granules)) * visit.plan.router.slice_cost);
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
        let time =
            bank.queue.join(now, u64::from(sectors.count(granules)) * plan.router.slice_cost);
        let found = bank.tags.find(visit.set, number);
        let absent =
            granules & !found.map_or(0, |place| sectors.whole(bank.tags.line(place).valid));
        let allocates = cache.write_allocate && !evicts;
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
            self.banks[partition].tags.line(place).valid |= granules;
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
        let (place, victim) = tags.make_room(visit.set, number, site);
        if let Some(Line { number, dirty: dirty @ 1.., writer, ready, .. }) = victim {
            let site = if ready >= visit.plan.start { writer } else { site };
            visit.transfer(&mut self.dram, now, (number, dirty, site), true);
        }
        tags.insert(place, number, site);
        place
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

impl Visit<'_> {
    /// Counts a lookup: what it found, whether it allocates and whether it crossed partitions.
    #[inline(always)]
    fn count(
        &mut self,
        partition: usize,
        what: (Lookup, bool, bool),
        granules: u32,
        found: [u32; 2],
    ) {
        let (Request { line, site, sm, action, .. }, (lookup, allocates, crossed)) =
            (self.request, what);
        let shape = self.plan.router.shape;
        let sectors = shape.sectors.count(granules);
        let hits = sectors - shape.sectors.count(found[0]);
        self.counters.add_l2(&Access {
            action,
            lookup,
            crossed,
            sectors,
            hits,
            ..Access::default()
        });
        if self.plan.is_observed {
            let (time, sm, cache) = (self.time(), sm.into(), partition as u32);
            let counts = super::describe(shape, line, granules, found);
            self.record(Event::L2(Access {
                time,
                sm,
                cache,
                site,
                action,
                lookup,
                allocates,
                crossed,
                ..counts
            }));
        }
    }

    /// Moves granules of a line, for a site, to or from DRAM, and gives the time of their turn.
    #[inline(always)]
    fn transfer(
        &mut self,
        channel: &mut Queue,
        now: u64,
        (line, granules, site): (u64, u32, u32),
        is_write: bool,
    ) -> u64 {
        let shape = self.plan.router.shape;
        let sectors = u64::from(shape.sectors.count(granules));
        *if is_write {
            &mut self.counters.dram_write_sectors
        } else {
            &mut self.counters.dram_read_sectors
        } += sectors;
        if self.plan.is_observed {
            let (address, sector_mask) =
                (line << shape.line_shift, shape.sectors.compact(granules));
            self.record(Event::Dram(Transfer {
                time: self.time(),
                site,
                address,
                sector_mask,
                is_write,
            }));
        }
        channel.join(now, sectors * self.plan.router.dram_cost)
    }

    fn time(&self) -> u64 {
        self.epoch_start + u64::from(self.request.tick) - self.plan.start
    }

    #[cold]
    fn record(&mut self, event: Event) {
        self.events.push((
            (self.time() + self.plan.start, self.request.sm.into(), self.request.count),
            event,
        ));
    }
}

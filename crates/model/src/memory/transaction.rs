//! One request on its way through a slice, and the counting of what it does there.

use super::channel::Channel;
use super::partition::{Line, PartitionSlice};
use super::request::Request;
use super::router::{Route, Router};
use crate::cache::{Finding, LinePart, Target};
use crate::host::specialise::out_of_line;
use crate::host::tag_store::Layout;
use crate::observe::access::{Access, Action, Transfer};
use crate::observe::counters::Counters;
use crate::observe::events::{Event, Events, Order};
use crate::plan::Specialised;

pub(crate) struct L2Transaction<'a> {
    pub request: Request,
    pub route: Route,
    pub epoch_start: u64,
    pub plan: &'a Specialised<'a>,
    pub router: &'a Router,
    pub counters: &'a mut Counters,
    pub events: &'a mut Events,
}

/// A partition that a request is looked up in.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub partition: usize,
    /// Whether the request comes from another partition rather than from its SM.
    pub crossed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    FromDram,
    ToDram,
}

impl L2Transaction<'_> {
    /// Does something rare outside the hot loop.
    #[inline(always)]
    pub(super) fn out_of_line<T>(&mut self, work: impl FnOnce(&mut L2Transaction) -> T) -> T {
        let Self { request, route, epoch_start, router, .. } = *self;
        let (plan, counters, events) = (self.plan.plan, &mut *self.counters, &mut *self.events);
        out_of_line(move || {
            let plan = &plan.general();
            work(&mut L2Transaction { request, route, epoch_start, plan, router, counters, events })
        })
    }

    /// The partition of the SM that asks.
    #[inline(always)]
    pub(super) fn near(&self) -> Stop {
        Stop { partition: self.route.near.into(), crossed: false }
    }

    /// The partition whose DRAM has the line.
    #[inline(always)]
    pub(super) fn home(&self) -> Stop {
        Stop { partition: self.route.home.into(), crossed: self.route.near != self.route.home }
    }

    /// A bit for each partition whose copy of the line this request makes stale.
    #[inline(always)]
    pub(super) fn stale_partitions(&self) -> u32 {
        let all = (1 << self.plan.structure.partitions) - 1;
        match self.request.action {
            Action::Read | Action::Prefetch => 0,
            Action::Atomic => all & !(1 << self.route.home),
            Action::Write | Action::WriteBack => {
                all & !(1 << self.route.home | 1 << self.route.near)
            }
        }
    }

    #[inline(always)]
    pub(super) fn layout(&self) -> Layout {
        self.plan.structure.l2.tags
    }

    #[inline(always)]
    pub(super) fn target(&self) -> Target {
        Target { set: self.route.set as usize, line: self.request.line }
    }

    /// Tells a partition's policy whose request it serves next.
    #[inline(always)]
    pub(super) fn enter(&self, partition: &mut PartitionSlice) {
        let (Request { site, sender, sm, action, .. }, now) = (self.request, self.lookup_time());
        let plan = self.plan.plan;
        partition.tags.serve(
            self.layout(),
            #[inline(always)]
            move || plan.reference(site, sender.warp_number(), sm.into(), action, now),
        );
    }

    /// Whether a partition's policy lets in the line, which has missed. An atomic needs its line.
    #[inline(always)]
    pub(super) fn is_admitted_to(&self, partition: &mut PartitionSlice) -> bool {
        self.request.action == Action::Atomic || partition.tags.admits(self.layout(), self.target())
    }

    /// The slot of the line in a partition, if it is there.
    #[inline(always)]
    pub(super) fn find_in(&self, partition: &PartitionSlice) -> Option<usize> {
        partition.tags.find(self.layout(), self.target())
    }

    /// Tells a partition's policy of a hit on the line.
    #[inline(always)]
    pub(super) fn touch_in(&self, partition: &mut PartitionSlice, slot: usize) {
        partition.touch(self.plan.structure.l2, slot, self.target());
    }

    /// Whether another line has to leave a partition before this one can enter.
    #[inline(always)]
    pub(super) fn is_full_in(&self, partition: &PartitionSlice) -> bool {
        partition.tags.is_full(self.layout(), self.route.set as usize)
    }

    /// Queues granules at a partition, and gives the time of their turn. An atomic has queued before.
    #[inline(always)]
    pub(super) fn queue_at(&self, partition: &mut PartitionSlice, now: u64, granules: u32) -> u64 {
        let (groups, rates) = (self.plan.structure.l2.shape.sectors, &self.router.rates);
        let cost = match self.request.action {
            Action::Read | Action::Prefetch => rates.read(groups.count(granules)),
            Action::Atomic => return now,
            Action::Write | Action::WriteBack => {
                let write = (self.request.line, granules);
                // Equal stores that wait in an SM leave it as one.
                if std::mem::replace(&mut partition.latest_write, write) == write {
                    return now;
                }
                rates.write(groups.count(granules), groups.are_whole(granules))
            }
        };
        partition.queue.join(now, cost)
    }

    /// Counts a lookup.
    #[inline(always)]
    pub(super) fn count(&mut self, Stop { partition, crossed }: Stop, finding: Finding) {
        let Request { site, sm, action, .. } = self.request;
        let shape = self.plan.structure.l2.shape;
        let Finding { lookup, evicts, is_declined, .. } = finding;
        let is_write = matches!(action, Action::Write | Action::WriteBack);
        let is_absorbed = is_write && !is_declined && self.plan.config.l2.absorbs_writes();
        let sectors = shape.sectors.count(finding.part.granules);
        let hits = sectors - shape.sectors.count(finding.absent);
        let counted = Access {
            action,
            lookup,
            crossed,
            sectors,
            hits,
            evicts,
            is_absorbed,
            ..Access::default()
        };
        self.counters.add_l2(&counted);
        if self.plan.structure.is_observed {
            let is_home = partition == self.home().partition;
            self.record(Event::L2(Access {
                time: self.lookup_time() - self.plan.start,
                sm: sm.into(),
                cache: partition as u32,
                site,
                action,
                crossed,
                is_absorbed,
                drops_copies: if is_home { self.stale_partitions() as u16 } else { 0 },
                ..finding.describe(shape)
            }));
        }
    }

    /// Moves a part of a line for a site through a DRAM channel, and gives the time of its turn.
    #[inline(always)]
    pub(super) fn transfer(
        &mut self,
        channel: &mut Channel,
        now: u64,
        part: LinePart,
        site: u32,
        direction: Direction,
    ) -> u64 {
        let shape = self.plan.structure.l2.shape;
        let sectors = shape.sectors.count(part.granules);
        match direction {
            Direction::FromDram => self.counters.dram_read_sectors += u64::from(sectors),
            Direction::ToDram => self.counters.dram_write_sectors += u64::from(sectors),
        }
        if self.plan.structure.is_observed {
            self.record(Event::Dram(Transfer {
                time: self.lookup_time() - self.plan.start,
                site,
                address: part.line << shape.line_shift,
                sector_mask: shape.sectors.compact(part.granules),
                is_write: direction == Direction::ToDram,
            }));
        }
        channel.join(now, (part.line << shape.line_shift, sectors), direction, &self.router.rates)
    }

    /// Writes a dirty line to DRAM. That takes whole sectors, so the rest of a partly written one is
    /// read first.
    #[inline(always)]
    pub(super) fn write_back(&mut self, channel: &mut Channel, now: u64, line: &Line) {
        let Line { number: line, contents, dirty, writer } = *line;
        // The writer's number means something only in its own launch.
        let site = if contents.ready >= self.plan.start { writer } else { self.request.site };
        let missing = self.plan.structure.l2.shape.sectors.whole(dirty) & !contents.valid;
        for (granules, direction) in [(missing, Direction::FromDram), (dirty, Direction::ToDram)] {
            if granules != 0 {
                self.transfer(channel, now, LinePart { line, granules }, site, direction);
            }
        }
    }

    /// When L1 looked the request up.
    #[inline(always)]
    fn lookup_time(&self) -> u64 {
        self.epoch_start + u64::from(self.request.tick)
    }

    #[inline(always)]
    fn record(&mut self, event: Event) {
        std::hint::cold_path();
        let (sm, count) = (self.request.sm, self.request.stamp.count());
        self.events.push((Order { time: self.lookup_time(), sm: sm.into(), count }, event));
    }
}

//! One SM's L1: what a load, a store and a bypass do to it.

use cachesim_trace::Space;

use super::coalesce::Touch;
use super::events::Event;
use super::plan::Plan;
use super::port::{Message, Output, Port};
use super::tags::{Line, Place, Tags};
use crate::config::WritePolicy;
use crate::{Access, Action, Lookup};

#[derive(Default)]
pub(super) struct L1 {
    tags: Tags,
    pub port: Port,
    has_dirty_lines: bool,
}

/// One line of an instruction, arriving at L1.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub touch: Touch,
    pub site: u32,
    pub space: Space,
    pub warp: u64,
    pub lanes: u32,
    pub now: u64,
}

/// What came of a probe.
#[derive(Clone, Copy)]
pub(super) struct Served {
    /// The granules that were not there.
    pub absent: u32,
    /// The port's ticket that the data comes with, or 0.
    pub ticket: u64,
}

/// Nothing was done; try again at this time, which may be unknown.
pub(super) struct Stall(pub u64);

#[inline(always)]
fn wait_for(time: u64, now: u64) -> Result<(), Stall> {
    if time > now { Err(Stall(time)) } else { Ok(()) }
}

impl Probe {
    #[inline(always)]
    fn message(self, action: Action, granules: u32) -> Message {
        Message { action, line: self.touch.line, granules, site: self.site, now: self.now }
    }
}

impl L1 {
    pub fn reset(&mut self, sm: u32, plan: &Plan, seed: u64) {
        if plan.config.l1.enabled {
            self.tags.reset(plan.occupancy.l1, &plan.config.l1.cache, seed);
        }
        self.port.reset(sm);
        self.has_dirty_lines = false;
    }

    /// Prefetches what looking up these lines will need.
    #[inline(always)]
    pub fn prefetch(&self, touches: &[Touch]) {
        for touch in touches {
            self.tags.prefetch_set(touch.set as usize);
        }
    }

    #[inline(always)]
    pub fn load(
        &mut self,
        probe: Probe,
        plan: &Plan,
        output: &mut Output,
    ) -> Result<Served, Stall> {
        let Probe { touch: Touch { line: number, granules, set }, site, now, .. } = probe;
        let (set, shape, arrived) = (set as usize, plan.l1_shape, self.port.arrived);
        let (place, before, lookup) = if let Some(place) = self.tags.find(set, number) {
            let line = *self.tags.line(place);
            if granules & !line.valid == 0 {
                let in_flight = line.in_flight(granules, arrived);
                self.tags.touch(place, number, site);
                self.observe(
                    probe,
                    (Action::Read, Lookup::Hit, true),
                    [0, in_flight],
                    plan,
                    output,
                );
                return Ok(Served {
                    absent: 0,
                    ticket: if in_flight == 0 { 0 } else { line.ready },
                });
            }
            wait_for(self.port.accepts_from(true, plan), now)?;
            self.tags.touch(place, number, site);
            (place, line, Lookup::SectorMiss)
        } else {
            wait_for(self.port.accepts_from(true, plan), now)?;
            (
                self.allocate(set, probe, plan, output),
                Line { number, ..Line::default() },
                Lookup::Miss,
            )
        };
        let absent = granules & !before.valid;
        self.observe(
            probe,
            (Action::Read, lookup, true),
            [absent, before.in_flight(granules, arrived)],
            plan,
            output,
        );
        let fetched = shape.sectors.whole(shape.fills.whole(absent) & !before.valid);
        let ticket = self.port.send(probe.message(Action::Read, fetched), true, plan, output);
        let mut line = before;
        line.expect(fetched, arrived, ticket);
        *self.tags.line(place) = line;
        Ok(Served { absent, ticket })
    }

    #[inline(always)]
    pub fn store(
        &mut self,
        probe: Probe,
        plan: &Plan,
        output: &mut Output,
    ) -> Result<Served, Stall> {
        let Probe { touch: Touch { line: number, granules, set }, site, now, .. } = probe;
        let l1 = &plan.config.l1;
        let policy = if l1.local_write_back && probe.space == Space::Local {
            WritePolicy::Back
        } else {
            l1.cache.write_policy
        };
        let allocates = l1.cache.write_allocate && policy != WritePolicy::Evict;
        let set = set as usize;
        let found = self.tags.find(set, number);
        let stays = policy == WritePolicy::Back && (found.is_some() || allocates);
        if !stays || found.is_none() {
            wait_for(self.port.accepts_from(false, plan), now)?;
        }
        let held = found.map_or(0, |place| self.tags.line(place).valid);
        let place = match found {
            Some(place) if policy == WritePolicy::Evict => {
                let line = self.tags.remove(place);
                self.write_back(line, probe, plan, output);
                None
            }
            Some(place) => {
                self.tags.touch(place, number, site);
                Some(place)
            }
            None if allocates => Some(self.allocate(set, probe, plan, output)),
            None => None,
        };
        if let Some(place) = place {
            let line = self.tags.line(place);
            line.valid |= granules;
            if stays {
                (line.dirty, line.writer) = (line.dirty | granules, site);
                self.has_dirty_lines = true;
            }
        }
        // A store hits a sector of which any part is there.
        let absent = granules & !plan.l1_shape.sectors.whole(held);
        let lookup = super::lookup(found.is_some(), absent);
        self.observe(probe, (Action::Write, lookup, allocates), [absent, 0], plan, output);
        if !stays {
            self.port.send(probe.message(Action::Write, granules), false, plan, output);
        }
        Ok(Served { absent, ticket: 0 })
    }

    /// Goes to L2 without a lookup. One that writes drops the line, which would be stale.
    #[inline(always)]
    pub fn bypass(
        &mut self,
        probe: Probe,
        action: Action,
        waits: bool,
        plan: &Plan,
        output: &mut Output,
    ) -> Result<Served, Stall> {
        let Touch { line: number, granules, set } = probe.touch;
        wait_for(self.port.accepts_from(waits, plan), probe.now)?;
        if action != Action::Read
            && plan.config.l1.enabled
            && let Some(place) = self.tags.find(set as usize, number)
        {
            let line = self.tags.remove(place);
            self.write_back(line, probe, plan, output);
        }
        self.observe(probe, (action, Lookup::Bypass, false), [granules, 0], plan, output);
        let asked =
            if action == Action::Read { plan.l1_shape.sectors.whole(granules) } else { granules };
        Ok(Served {
            absent: granules,
            ticket: self.port.send(probe.message(action, asked), waits, plan, output),
        })
    }

    /// Sends every written line to L2, as the end of a launch does.
    pub fn flush(&mut self, now: u64, plan: &Plan, output: &mut Output) {
        if std::mem::take(&mut self.has_dirty_lines) {
            let cause = Probe {
                touch: Touch::default(),
                site: 0,
                space: Space::Global,
                warp: 0,
                lanes: 0,
                now,
            };
            for line in self.tags.drain(|line| line.dirty != 0) {
                self.write_back(line, cause, plan, output);
            }
        }
    }

    /// The victim may still be in flight: whoever waits for it holds its ticket.
    #[inline(always)]
    fn allocate(&mut self, set: usize, probe: Probe, plan: &Plan, output: &mut Output) -> Place {
        let (place, evicts) = self.tags.make_room(set, probe.touch.line, probe.site);
        if evicts && self.has_dirty_lines {
            let victim = *self.tags.line(place);
            self.write_back(victim, probe, plan, output);
        }
        self.tags.insert(place, probe.touch.line, probe.site);
        place
    }

    #[inline(never)]
    fn write_back(&mut self, line: Line, cause: Probe, plan: &Plan, output: &mut Output) {
        if line.dirty != 0 {
            let touch = Touch { line: line.number, granules: line.dirty, set: 0 };
            let probe = Probe { touch, site: line.writer, lanes: 0, ..cause };
            self.observe(
                probe,
                (Action::WriteBack, Lookup::Bypass, false),
                [line.dirty, 0],
                plan,
                output,
            );
            self.port.send(probe.message(Action::WriteBack, line.dirty), false, plan, output);
        }
    }

    /// Records a probe for the observer, with the granules that were absent and in flight.
    #[inline(always)]
    pub fn observe(
        &mut self,
        probe: Probe,
        what: (Action, Lookup, bool),
        found: [u32; 2],
        plan: &Plan,
        output: &mut Output,
    ) {
        if plan.is_observed {
            self.record(probe, what, found, plan, output);
        }
    }

    #[cold]
    fn record(
        &mut self,
        probe: Probe,
        what: (Action, Lookup, bool),
        found: [u32; 2],
        plan: &Plan,
        output: &mut Output,
    ) {
        let (Probe { touch, site, space, warp, lanes, now }, (action, lookup, allocates)) =
            (probe, what);
        let (sm, time) = (self.port.sm, now - plan.start);
        let counts = super::describe(plan.l1_shape, touch.line, touch.granules, found);
        let access = Access {
            time,
            sm,
            cache: sm,
            warp,
            site,
            action,
            space,
            lanes,
            lookup,
            allocates,
            ..counts
        };
        self.port.record(now, Event::L1(access), output);
    }
}

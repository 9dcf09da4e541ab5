//! What L1 holds, and how written lines leave it.

use bytemuck::Zeroable;

use super::history::Journal;
use super::pools::Pools;
use super::priorities::Priorities;
use super::request::LineRequest;
use crate::cache::{Contents, Finding, LinePart, Tags};
use crate::host::zeroed::provide;
use crate::observe::access::{Access, Action};
use crate::observe::events::Event;
use crate::plan::{Plan, Specialised};
use crate::plugin::field::Field;
use crate::sm::context::{IssueContext, Output, Requester};
use crate::sm::port::{Answer, Port};

#[derive(Default)]
pub(crate) struct L1 {
    pub(in crate::sm) port: Port,
    /// By slot. Their times are tickets of the port.
    pub(super) lines: Vec<Contents>,
    has_dirty_lines: bool,
    /// How many sets it has searched lately, for `host::warming`.
    pub searches: usize,
    pub tags: Tags,
    pub(super) pools: Pools,
    /// How many lines have left to make room, in this launch.
    pub(super) evictions: u64,
    /// The most reads that were in flight when a load took a new line, in this launch.
    pub most_in_flight: u64,
    /// By slot, once there is a dirty line. All are clean between launches.
    dirty: Vec<Dirty>,
    pub(super) priorities: Priorities,
    /// When the last launch that used it started.
    pub launch_start: u64,
    /// Whether a write of that launch has dropped a line.
    pub(super) has_dropped_lines: bool,
    /// Whether that launch has dropped every line, or sent off dirty ones in the order of their slots.
    pub(super) has_flushed: bool,
    pub(in crate::sm) journal: Journal,
}

/// What L2 has not been told of a line.
#[derive(Clone, Copy, Default, Zeroable)]
struct Dirty {
    line: u64,
    granules: u32,
    /// The site that last wrote it.
    writer: u32,
}

impl L1 {
    pub(in crate::sm) fn reset(&mut self, sm: u32, plan: &Plan) {
        if plan.config.l1.enabled {
            self.reset_tags(sm, plan);
            provide(&mut self.lines, self.tags.slots());
        }
        (self.launch_start, self.evictions, self.most_in_flight) = (plan.start, 0, 0);
        (self.has_dropped_lines, self.has_flushed) = (false, false);
        self.journal.reset(plan.journal_room);
        self.port.reset(sm, plan);
    }

    /// Resets all that a claim needs.
    pub(super) fn reset_tags(&mut self, sm: u32, plan: &Plan) {
        self.tags.reset(plan.maker(), Field::L1Policy, plan.l1_tags, !plan.seed_of(sm));
        if let Some(pooling) = plan.l1_pooling {
            self.pools.reset(pooling);
        }
        if plan.has_priorities {
            self.priorities.resize(self.tags.slots());
        }
    }

    /// Tells the policy whose lines are claimed next.
    #[inline(always)]
    pub(in crate::sm) fn serve(
        &mut self,
        Requester { site, warp, .. }: Requester,
        action: Action,
        now: u64,
        plan: &Specialised,
    ) {
        if plan.structure.l1.is_enabled {
            let sm = self.port.sm;
            self.tags.serve(
                plan.structure.l1.tags,
                #[inline(always)]
                || plan.reference(site, warp, sm, action, now),
            );
        }
    }

    #[inline(always)]
    pub(super) fn mark_dirty(&mut self, slot: usize, part: LinePart, writer: u32) {
        provide(&mut self.dirty, self.tags.slots());
        let granules = self.dirty[slot].granules | part.granules;
        self.dirty[slot] = Dirty { line: part.line, granules, writer };
        self.has_dirty_lines = true;
    }

    /// Sends off what was written to the line that a request has made leave, if any. That line may
    /// still be in flight: whoever waits for it holds its ticket.
    #[inline(always)]
    pub(super) fn clean(&mut self, request: LineRequest, context: &mut IssueContext) {
        if self.has_dirty_lines
            && let Some(slot) = request.vacated_slot()
        {
            self.write_back(slot, context.now, context.requester, context.plan, context.output);
        }
    }

    /// Ends a launch: sends every written line to L2.
    pub fn flush(&mut self, plan: &Plan, output: &mut Output) {
        output.counters.l1_evictions += self.evictions;
        self.write_back_all(output.epoch_start, Requester::default(), plan, output);
    }

    /// Drops every line, as `CCTL.IVALL` does. Written lines go to L2 first.
    #[cold]
    pub(in crate::sm) fn invalidate(
        &mut self,
        now: u64,
        warp: u64,
        plan: &Plan,
        output: &mut Output,
    ) {
        self.write_back_all(now, Requester { warp, ..Requester::default() }, plan, output);
        self.has_flushed = true;
        self.tags.clear();
        self.pools.free_all();
        if plan.general().structure.is_observed {
            self.port.record(now, Event::L1Emptied, output);
        }
    }

    fn write_back_all(&mut self, now: u64, cause: Requester, plan: &Plan, output: &mut Output) {
        if std::mem::take(&mut self.has_dirty_lines) {
            self.has_flushed = true;
            for slot in 0..self.tags.slots() {
                self.write_back(slot, now, cause, plan, output);
            }
        }
    }

    /// Drops all that L1 has of the line in a slot, which keeps its tag.
    #[cold]
    pub(super) fn empty(
        &mut self,
        slot: usize,
        now: u64,
        cause: Requester,
        plan: &Plan,
        output: &mut Output,
    ) {
        if self.has_dirty_lines {
            self.write_back(slot, now, cause, plan, output);
        }
        self.lines[slot] = Contents::default();
    }

    #[cold]
    fn write_back(
        &mut self,
        slot: usize,
        now: u64,
        cause: Requester,
        plan: &Plan,
        output: &mut Output,
    ) {
        let Dirty { line, granules, writer } = self.dirty[slot];
        if granules == 0 {
            return;
        }
        self.dirty[slot].granules = 0;
        let (part, plan) = (LinePart { line, granules }, &plan.general());
        let requester = Requester { site: writer, untold_lanes: 0, ..cause };
        let context = &mut IssueContext { now, end: now, requester, plan, output };
        self.observe(Action::WriteBack, Finding::bypass(part), context);
        self.port.send(Action::WriteBack, part, Answer::Unneeded, context);
    }

    /// Records one line of an instruction for the observer, if there is one.
    #[inline(always)]
    pub(in crate::sm) fn observe(
        &mut self,
        action: Action,
        finding: Finding,
        context: &mut IssueContext,
    ) {
        if !context.plan.structure.is_observed {
            return;
        }
        let Requester { site, space, warp, untold_lanes: lanes, .. } = context.requester;
        context.requester.untold_lanes = 0;
        let (sm, time) = (self.port.sm, context.now - context.plan.start);
        let found = finding.describe(context.plan.structure.l1.shape);
        let access = Access { time, sm, cache: sm, warp, site, action, space, lanes, ..found };
        self.port.record(context.now, Event::L1(access), context.output);
    }
}

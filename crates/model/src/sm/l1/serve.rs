//! The second step of an access: what a load, a store and a bypass do with a line's data.

use super::cache::L1;
use super::request::{Claim, LineRequest};
use crate::cache::{Contents, Finding, LinePart};
use crate::config::WritePolicy;
use crate::observe::access::Action;
use crate::plan::Specialised;
use crate::sm::context::{IssueContext, Stalled};
use crate::sm::port::Answer;
use crate::sm::tickets::NO_TICKET;

/// What came of serving a line.
#[derive(Clone, Copy)]
pub(in crate::sm) struct Served {
    /// The sectors that were not there.
    pub misses: u32,
    /// The port's ticket that the data comes with, or one that has arrived.
    pub ticket: u64,
}

type Outcome = Result<Served, Stalled>;

impl L1 {
    /// If a load's line has all that it wants, there or on its way, the ticket to wait for.
    #[inline(always)]
    pub(in crate::sm) fn hit(&self, request: &LineRequest) -> Option<u64> {
        if request.claim != Claim::Found {
            return None;
        }
        self.lines[request.slot()].hit(request.granules)
    }

    #[inline(always)]
    pub(in crate::sm) fn load(
        &mut self,
        request: LineRequest,
        context: &mut IssueContext,
    ) -> Outcome {
        if let Some(ticket) = self.hit(&request) {
            self.observe_load(request, context);
            return Ok(Served { misses: 0, ticket });
        }
        if request.bypasses {
            std::hint::cold_path();
            return self.bypass(request, Action::Read, Answer::Needed, context);
        }
        let limit = self.limit_in_flight(request, context.plan);
        self.port.wait_for_room(limit, context)?;
        self.clean(request, context);
        if self.misses_partial_sector(request, context)
            && context.plan.config.l1.partial_miss_empties
        {
            self.empty(
                request.slot(),
                context.now,
                context.requester,
                context.plan,
                context.output,
            );
        }
        self.observe_load(request, context);
        let shape = context.plan.structure.l1.shape;
        let mut contents = self.contents_before(request).unwrap_or_default();
        let has_arrived = !request.was_present() || self.has_arrived(contents);
        let absent = request.granules & !contents.valid;
        // A load that takes no line has nowhere to put more than it wants.
        let granules = if request.stays() {
            shape.to_fetch(absent, contents.valid)
        } else {
            shape.sectors.whole(absent)
        };
        let fetched = LinePart { granules, ..request.part() };
        let ticket = self.port.send(Action::Read, fetched, Answer::Needed, context);
        if request.stays() {
            contents.expect(granules, has_arrived, ticket);
            self.lines[request.slot()] = contents;
        }
        Ok(Served { misses: shape.sectors.count(absent), ticket })
    }

    /// The limit on reads in flight that a load's miss is under. A pool's line is not given up before
    /// its data has come, so there are never more such reads than lines.
    #[inline(always)]
    fn limit_in_flight(&mut self, request: LineRequest, plan: &Specialised) -> Option<u32> {
        let (mshrs, tickets) = (plan.structure.l1.mshrs, &self.port.tickets);
        if request.claim != Claim::Allocated {
            return mshrs;
        }
        while !tickets.has_arrived(tickets.sent.saturating_sub(self.most_in_flight)) {
            self.most_in_flight += 1;
        }
        let lines = plan.occupancy.l1.lines();
        if plan.structure.has_pools && self.most_in_flight >= lines {
            Some(mshrs.unwrap_or(u32::MAX).min(lines as u32))
        } else {
            mshrs
        }
    }

    /// Whether a load lacks words of a sector that stores have left partly written.
    #[inline(always)]
    fn misses_partial_sector(&self, request: LineRequest, context: &IssueContext) -> bool {
        let sectors = context.plan.structure.l1.shape.sectors;
        self.contents_before(request).is_some_and(|Contents { valid, .. }| {
            sectors.whole(request.granules & !valid) & valid != 0
        })
    }

    /// Whether all that was asked for of a line is there.
    #[inline(always)]
    pub(super) fn has_arrived(&self, contents: Contents) -> bool {
        self.port.tickets.has_arrived(contents.ready)
    }

    /// What L1 had of a line before this request, if it had the line.
    #[inline(always)]
    pub(super) fn contents_before(&self, request: LineRequest) -> Option<Contents> {
        if request.was_present() { Some(self.lines[request.slot()]) } else { None }
    }

    #[inline(always)]
    fn observe_load(&mut self, request: LineRequest, context: &mut IssueContext) {
        if context.plan.structure.is_observed {
            let contents = self.contents_before(request);
            let awaited = contents.filter(|&contents| !self.has_arrived(contents));
            let finding = Finding {
                in_flight: awaited.map_or(0, |contents| contents.arriving & request.granules),
                allocates: context.site().allocates,
                evicts: request.evicts(),
                ..Finding::new(request.part(), contents.map(|contents| contents.valid))
            };
            self.observe(Action::Read, finding, context);
        }
    }

    /// Serves a store or an atomic.
    #[inline(always)]
    pub(in crate::sm) fn write(
        &mut self,
        request: LineRequest,
        action: Action,
        answer: Answer,
        context: &mut IssueContext,
    ) -> Outcome {
        if request.bypasses {
            self.bypass(request, action, answer, context)
        } else {
            self.store(request, context)
        }
    }

    #[inline(always)]
    fn store(&mut self, request: LineRequest, context: &mut IssueContext) -> Outcome {
        let (part, slot) = (request.part(), request.slot());
        let (policy, allocates) = (context.site().write_policy, context.site().allocates);
        let goes_on = policy != WritePolicy::Back || !request.stays();
        // A victim may need the port even where the store itself does not.
        if goes_on || request.changes_slot() {
            self.port.wait(Answer::Unneeded, context)?;
        }
        // A store hits a sector of which any part is there.
        let sectors = context.plan.structure.l1.shape.sectors;
        let present = self.contents_before(request).map(|contents| sectors.whole(contents.valid));
        let drops_line = policy == WritePolicy::Evict;
        let evicts = request.evicts();
        let finding = Finding { allocates, drops_line, evicts, ..Finding::new(part, present) };
        if request.changes_slot() {
            self.clean(request, context);
            self.lines[slot] = Contents::default();
        }
        if request.stays() {
            self.lines[slot].valid |= part.granules;
        }
        self.observe(Action::Write, finding, context);
        if goes_on {
            self.port.send(Action::Write, part, Answer::Unneeded, context);
        } else {
            self.mark_dirty(slot, part, context.requester.site);
        }
        Ok(Served { misses: sectors.count(finding.absent), ticket: NO_TICKET })
    }

    /// Goes to L2 without a lookup.
    #[inline(always)]
    fn bypass(
        &mut self,
        request: LineRequest,
        action: Action,
        answer: Answer,
        context: &mut IssueContext,
    ) -> Outcome {
        let (mut part, sectors) = (request.part(), context.plan.structure.l1.shape.sectors);
        self.port.wait(answer, context)?;
        self.clean(request, context);
        let finding = Finding { drops_line: action != Action::Read, ..Finding::bypass(part) };
        self.observe(action, finding, context);
        if action == Action::Read {
            part.granules = sectors.whole(part.granules);
        }
        let ticket = self.port.send(action, part, answer, context);
        Ok(Served { misses: sectors.count(part.granules), ticket })
    }
}

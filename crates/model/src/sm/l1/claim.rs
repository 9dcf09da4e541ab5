//! The first step of an access: what it does to L1's tags.

use super::cache::L1;
use super::request::{Claim, LineRequest};
use crate::cache::{LinePart, Target};
use crate::config::WritePolicy;
use crate::host::lines::Parts;
use crate::host::prefetch::host_prefetch;
use crate::observe::access::Action;
use crate::plan::{Keep, Plan, Specialised};

/// A request for a part of a line, which knows its set.
#[inline(always)]
pub(super) fn locate(part: LinePart, plan: &Specialised) -> LineRequest {
    let placed = part.line.wrapping_add(plan.l1_placement);
    LineRequest::new(part, plan.l1_sets.split_by(plan.structure.l1.indexing, placed).0)
}

/// The first lines of a load, which have all that it wants.
#[derive(Clone, Copy, Default)]
pub(in crate::sm) struct Hits {
    pub lines: usize,
    /// The highest that they wait for.
    pub ticket: u64,
}

impl L1 {
    /// Fills `requests` with an operation's lines and their sets, and has the host fetch those.
    #[inline(always)]
    pub(in crate::sm) fn locate_all(
        &self,
        parts: Parts,
        requests: &mut [LineRequest],
        plan: &Specialised,
    ) {
        for (index, request) in requests[..parts.len()].iter_mut().enumerate() {
            *request = locate(parts.get(index), plan);
            let (layout, set) = (plan.structure.l1.tags, request.target().set);
            host_prefetch(&self.lines, layout.first_slot(set));
        }
    }

    /// Claims and serves the lines of a plain load for as long as they hit.
    #[inline(always)]
    pub(in crate::sm) fn take_hits(
        &mut self,
        requests: &[LineRequest],
        plan: &Specialised,
    ) -> Hits {
        let (layout, mut hits) = (plan.structure.l1.tags, Hits::default());
        while let Some(request) = requests.get(hits.lines)
            && let Some(slot) = self.tags.find_quickly(layout, request.target())
            && let Some(ticket) = self.lines[slot].hit(request.granules)
        {
            self.tags.touch(layout, request.target(), slot);
            hits = Hits { lines: hits.lines + 1, ticket: hits.ticket.max(ticket) };
        }
        hits
    }

    /// Claims a slot for a line of any access.
    #[inline(always)]
    pub(in crate::sm) fn claim(
        &mut self,
        request: &mut LineRequest,
        action: Action,
        index: u32,
        plan: &Specialised,
    ) {
        let (line, site) = (request.part().line, &plan.sites[index as usize]);
        request.bypasses =
            site.bypasses_l1 || plan.bypassed_lines.iter().any(|lines| lines.contains(&line));
        if !plan.structure.l1.is_enabled || (request.bypasses && action == Action::Read) {
            return;
        }
        // A write that goes past L1 would leave the line there stale.
        let drops_line =
            request.bypasses || (action != Action::Read && site.write_policy == WritePolicy::Evict);
        let (layout, target) = (plan.structure.l1.tags, request.target());
        match self.tags.find(layout, target) {
            Some(slot) if drops_line => {
                self.drop_line(slot, plan);
                request.set_claim(Claim::Dropped, slot);
            }
            Some(slot) => {
                if site.keep != Keep::AsBefore {
                    self.tags.touch(layout, target, slot);
                    if plan.has_priorities {
                        self.priorities.set(slot, site.keep);
                    }
                }
                request.set_claim(Claim::Found, slot);
            }
            None if site.allocates && !drops_line && plan.has_priorities => {
                self.allocate_by_priority(request, target, site.keep, plan.plan);
            }
            None if site.allocates && !drops_line => self.allocate(request, target, plan),
            None => {}
        }
    }

    /// What [`Self::claim`] does for a plain load, with less to decide.
    #[inline(always)]
    pub(in crate::sm) fn claim_for_plain_load(
        &mut self,
        request: &mut LineRequest,
        plan: &Specialised,
    ) {
        let (layout, target) = (plan.structure.l1.tags, request.target());
        if let Some(slot) = self.tags.find(layout, target) {
            self.tags.touch(layout, target, slot);
            request.set_claim(Claim::Found, slot);
        } else {
            self.allocate(request, target, plan);
        }
    }

    /// Claims a slot for a line that is to be prefetched. Finding it there is no use of it.
    pub(super) fn claim_for_prefetch(&mut self, request: &mut LineRequest, plan: &Specialised) {
        let target = request.target();
        match self.tags.find(plan.structure.l1.tags, target) {
            Some(slot) => request.set_claim(Claim::Found, slot),
            None if plan.has_priorities => {
                self.allocate_by_priority(request, target, Keep::Normally, plan);
            }
            None => self.allocate(request, target, plan),
        }
    }

    /// Gives a new line a tag and a data line. A full set gives up both. In any other, the data line
    /// comes from the pool, and some line of any set may have to leave for it.
    #[inline(always)]
    fn allocate(&mut self, request: &mut LineRequest, target: Target, plan: &Specialised) {
        let (layout, set) = (plan.structure.l1.tags, target.set);
        if !self.tags.admits(layout, target) {
            return;
        }
        if self.tags.is_full(layout, set) {
            let slot = self.tags.replace(layout, target);
            return self.note_allocation(request, slot, Some(slot));
        }
        let mut victim = None;
        if self.needs_victim_from_pool(set, plan) {
            let giver = self.pools.advance(set, &self.tags);
            victim = Some(self.tags.remove_oldest(layout, giver));
        }
        let slot = self.tags.fill_vacant(layout, target);
        self.note_allocation(request, slot, victim);
    }

    /// [`Self::allocate`], where hints have given lines priorities.
    #[inline(never)]
    fn allocate_by_priority(
        &mut self,
        request: &mut LineRequest,
        target: Target,
        keep: Keep,
        plan: &Plan,
    ) {
        let plan = &plan.general();
        let (layout, set, mut victim) = (plan.structure.l1.tags, target.set, None);
        if !self.tags.admits(layout, target) {
            return;
        }
        if self.needs_victim_from_pool(set, plan) {
            let giver = self.pools.advance(set, &self.tags);
            let slot = self.priorities.victim_of(giver, &self.tags, layout);
            self.tags.retire(layout, slot);
            victim = Some(slot);
        }
        let inserted = self.priorities.insert(&mut self.tags, layout, target, keep);
        self.note_allocation(request, inserted.slot, victim.or(inserted.victim()));
    }

    /// Takes a free data line for a set that has a tag to spare, and says whether there was none.
    #[inline(always)]
    fn needs_victim_from_pool(&mut self, set: usize, plan: &Specialised) -> bool {
        plan.structure.has_pools
            && !self.tags.is_full(plan.structure.l1.tags, set)
            && !self.pools.take_free(set)
    }

    #[inline(always)]
    fn note_allocation(&mut self, request: &mut LineRequest, slot: usize, victim: Option<usize>) {
        self.evictions += u64::from(victim.is_some());
        request.set_claim(Claim::Allocated, slot);
        request.set_victim(victim);
    }

    #[inline(always)]
    fn drop_line(&mut self, slot: usize, plan: &Specialised) {
        self.has_dropped_lines = true;
        let layout = plan.structure.l1.tags;
        if plan.structure.has_pools {
            self.tags.retire(layout, slot);
            self.pools.give_back(slot >> layout.way_bits());
        } else {
            self.tags.remove(layout, slot);
        }
    }
}

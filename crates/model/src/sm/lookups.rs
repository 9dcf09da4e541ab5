//! Taking the lines of one operation through L1, a few in each cycle.

use super::context::{IssueContext, Output, Requester, Stalled};
use super::l1::{L1, LineRequest, Served};
use super::prefetching::Prefetching;
use crate::host::lines::Parts;
use crate::observe::access::Action;
use crate::plan::Specialised;

/// L1, and the operation that it has in hand.
#[derive(Default)]
pub(crate) struct Lookups {
    /// The operation's lines are the first `lines` of these.
    requests: Vec<LineRequest>,
    lines: usize,
    /// How many of them have been served.
    served: usize,
    /// How many of those the clock has yet to count.
    untimed: u32,
    /// The sectors that the served lines missed.
    pub(super) misses: u32,
    pub l1: L1,
    /// Only of use where the structure `has_prefetchers`.
    pub(super) prefetching: Box<Prefetching>,
}

/// When lines are served, and for whom.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    pub requester: Requester,
    pub now: u64,
    /// When the epoch ends.
    pub end: u64,
}

/// What came of serving some lines.
pub(super) struct Progress {
    /// Their highest.
    pub ticket: u64,
    /// The cycle in which another operation could look up a line.
    pub now: u64,
}

impl Lookups {
    /// The cycles that the lookups of the operation take.
    #[inline(always)]
    pub(super) fn cycles(&self, plan: &Specialised) -> u64 {
        (self.lines as u32).div_ceil(plan.structure.lookups_per_cycle).into()
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.served == self.lines
    }

    /// Takes an operation's lines in hand, and claims slots for them.
    ///
    /// Most plain loads hit in every line. So the hits that one begins with are served at once, if
    /// they fit in `cycles_left` and nobody has to hear of each. Gives their highest ticket.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        parts: Parts,
        (site, action, is_plain_load): (u32, Action, bool),
        cycles_left: u64,
        plan: &Specialised,
    ) -> u64 {
        if self.requests.len() < parts.len() {
            self.requests.resize(parts.len(), LineRequest::default());
        }
        (self.lines, self.misses) = (parts.len(), 0);
        self.l1.searches += parts.len();
        let is_followed = plan.structure.is_observed || plan.structure.has_prefetchers();
        let takes_hits = is_plain_load && !is_followed && self.cycles(plan) <= cycles_left;
        let requests = &mut self.requests[..parts.len()];
        let hits = plan.run_in_sm(
            &mut self.l1,
            requests,
            #[inline(always)]
            move |plan, l1, requests| {
                l1.locate_all(parts, requests, plan);
                let hits = l1.take_hits(if takes_hits { requests } else { &[] }, plan);
                for request in &mut requests[hits.lines..] {
                    match is_plain_load {
                        true => l1.claim_for_plain_load(request, plan),
                        false => l1.claim(request, action, site, plan),
                    }
                }
                hits
            },
        );
        if self.l1.journal.is_kept() {
            self.l1.journal.add(site, &self.requests[..parts.len()], hits.lines);
        }
        (self.served, self.untimed) = (hits.lines, hits.lines as u32);
        hits.ticket
    }

    /// Serves lines until none is left or the epoch ends.
    #[inline(always)]
    pub(super) fn serve(
        &mut self,
        occasion: Occasion,
        plan: &Specialised,
        output: &mut Output,
        serve: impl Fn(&mut L1, LineRequest, &mut IssueContext) -> Result<Served, Stalled>,
    ) -> Progress {
        plan.run_sm(
            self,
            output,
            #[inline(always)]
            move |plan, own, output| own.serve_here(occasion, plan, output, serve),
        )
    }

    #[inline(always)]
    fn serve_here(
        &mut self,
        Occasion { mut requester, now, end }: Occasion,
        plan: &Specialised,
        output: &mut Output,
        serve: impl Fn(&mut L1, LineRequest, &mut IssueContext) -> Result<Served, Stalled>,
    ) -> Progress {
        if self.served > 0 {
            requester.untold_lanes = 0;
        }
        let (untimed, per_cycle) =
            (std::mem::take(&mut self.untimed), plan.structure.lookups_per_cycle);
        let (now, mut lookups) = (now + u64::from(untimed / per_cycle), untimed % per_cycle);
        let context = &mut IssueContext { now, end, requester, plan, output };
        let (mut left, mut ticket) = (&self.requests[self.served..self.lines], 0);
        while let [request, rest @ ..] = left
            && let Ok(served) = serve(&mut self.l1, *request, context)
        {
            left = rest;
            ticket = served.ticket.max(ticket);
            self.misses += served.misses;
            if plan.structure.has_prefetchers() {
                self.prefetching.note(*request, served.misses, requester.site, plan);
            }
            lookups += 1;
            if lookups == per_cycle {
                lookups = 0;
                context.now += 1;
                if context.now >= end {
                    break;
                }
            }
        }
        self.served = self.lines - left.len();
        let now = context.now;
        if plan.structure.has_prefetchers() && left.is_empty() {
            self.prefetching.follow_load(&mut self.l1, requester, now.min(end - 1), plan, output);
        }
        Progress { ticket, now: now + u64::from(lookups != 0) }
    }
}

//! Prefetching into L1.

use super::cache::L1;
use super::claim::locate;
use super::request::{Claim, LineRequest};
use crate::cache::{Finding, LinePart};
use crate::observe::access::Action;
use crate::sm::context::IssueContext;
use crate::sm::port::Answer;

/// By slot, the prefetched granules that no load has read.
#[derive(Default)]
pub(in crate::sm) struct Unread(Vec<u32>);

impl Unread {
    pub fn new(slots: usize) -> Self {
        Self(vec![0; slots])
    }

    /// Follows a request that reads these granules, and gives those that it is the first to read.
    pub fn take(&mut self, request: LineRequest, granules: u32) -> u32 {
        if request.claim == Claim::Nothing {
            return 0;
        }
        let unread = &mut self.0[request.slot()];
        if request.changes_slot() {
            *unread = 0;
        }
        let first_read = *unread & granules;
        *unread &= !granules;
        first_read
    }
}

impl L1 {
    /// Fetches what L1 lacks of a part of a line, and gives the sectors of that. Nothing waits for a
    /// prefetch, so it is dropped if the port's queue or the MSHRs are full.
    pub(in crate::sm) fn prefetch(
        &mut self,
        part: LinePart,
        unread: &mut Unread,
        context: &mut IssueContext,
    ) -> u32 {
        let (plan, shape) = (context.plan, context.plan.structure.l1.shape);
        let skips_l1 = plan.bypassed_lines.iter().any(|lines| lines.contains(&{ part.line }));
        if skips_l1 || !self.port.has_room(context.now, plan) {
            return 0;
        }
        let mut request = locate(part, plan);
        self.claim_for_prefetch(&mut request, plan);
        let before = self.contents_before(request);
        let mut contents = before.unwrap_or_default();
        let granules = shape.to_fetch(part.granules & !contents.valid, contents.valid);
        if !request.stays() || granules == 0 {
            return 0;
        }
        self.clean(request, context);
        let fetched = LinePart { granules, ..part };
        let found = Finding::new(fetched, before.map(|contents| contents.valid));
        let finding = Finding { allocates: true, evicts: request.evicts(), ..found };
        self.observe(Action::Prefetch, finding, context);
        let ticket = self.port.send(Action::Read, fetched, Answer::Needed, context);
        contents.expect(granules, self.has_arrived(contents), ticket);
        self.lines[request.slot()] = contents;
        unread.take(request, 0);
        unread.0[request.slot()] |= granules;
        shape.sectors.count(granules)
    }
}

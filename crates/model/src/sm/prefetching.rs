//! An SM's prefetchers, one for each level. They hear of a load once all its lines are served.

use std::ops::Range;

use super::context::{IssueContext, Output, Requester};
use super::l1::{L1, LineRequest, Unread};
use crate::cache::{LinePart, LineShape};
use crate::observe::access::Action;
use crate::plan::Plan;
use crate::plugin::field::Field;
use crate::plugin::plugged::Plugged;
use crate::plugin::prefetch::MAX_PREFETCH_BYTES;
use crate::plugin::prefetch::worth::Worth;
use crate::plugin::{Load, LoadedLine, Prefetcher};

#[derive(Default)]
pub(super) struct Prefetching {
    l1: Option<Listener>,
    l2: Option<Listener>,
    unread: Unread,
    /// L1's. L2 counts for itself.
    worth: Worth,
}

/// A prefetcher, and what it has yet to hear of the load in hand.
struct Listener {
    rule: Plugged<dyn Prefetcher>,
    lines: Vec<LoadedLine>,
    prefetches: Vec<Range<u64>>,
}

impl Listener {
    fn new(rule: Plugged<dyn Prefetcher>) -> Self {
        Self { rule, lines: Vec::new(), prefetches: Vec::new() }
    }

    /// Tells it of the load, and visits each part of a line of this `shape` that it asks for.
    fn ask(&mut self, load: Load, shape: LineShape, mut visit: impl FnMut(LinePart)) {
        let Self { rule, lines, prefetches } = self;
        if lines.is_empty() {
            return;
        }
        prefetches.clear();
        rule.call(|rule| rule.load(Load { lines, ..load }, prefetches));
        lines.clear();
        let length = |bytes: &Range<u64>| bytes.end.saturating_sub(bytes.start);
        let bytes = prefetches.iter().map(length).fold(0, u64::saturating_add);
        if bytes > MAX_PREFETCH_BYTES {
            let most = MAX_PREFETCH_BYTES;
            return rule.fail(format_args!("asked for {bytes} bytes at once; the most is {most}"));
        }
        for bytes in prefetches.iter().filter(|bytes| !bytes.is_empty()) {
            shape.cover(bytes.start, bytes.end - 1, |LinePart { line, granules }| {
                visit(LinePart { line, granules: shape.sectors.whole(granules) });
            });
        }
    }
}

/// The addresses from a part's first granule to its last.
fn span(LinePart { line, granules }: LinePart, shape: LineShape) -> Range<u64> {
    let offset = |granule: u32| u64::from(granule) << shape.granule_shift;
    let start = line << shape.line_shift;
    start + offset(granules.trailing_zeros())..start.saturating_add(offset(granules.ilog2() + 1))
}

impl Prefetching {
    /// For an L1 of so many slots.
    pub fn new(plan: &Plan, slots: usize, seed: u64) -> Self {
        let (maker, structure) = (plan.maker(), plan.general().structure);
        let mut made = Self::default();
        if structure.l1.has_prefetcher {
            made.l1 = maker.make(Field::L1Prefetcher, plan.occupancy.l1, seed).map(Listener::new);
            made.unread = Unread::new(slots);
            made.worth = Worth::new("l1", maker.ledger);
        }
        if structure.l2.has_prefetcher {
            let geometry = plan.config.l2_geometry();
            made.l2 = maker.make(Field::L2Prefetcher, geometry, !seed).map(Listener::new);
        }
        made
    }

    /// Follows a line of any access, which has been served and has missed so many sectors.
    pub fn note(&mut self, request: LineRequest, misses: u32, site: u32, plan: &Plan) {
        let (site, shape) = (&plan.sites[site as usize], plan.general().structure.l1.shape);
        let is_load = site.role.is_load();
        let line = LoadedLine {
            bytes: span(request.part(), shape),
            missed: misses > 0,
            was_prefetched: false,
        };
        if let Some(l1) = &mut self.l1 {
            let read = if is_load { shape.sectors.whole(request.granules) } else { 0 };
            let used = shape.sectors.count(self.unread.take(request, read));
            self.worth.used.add(used.into());
            if is_load && site.allocates && !request.bypasses {
                self.worth.missed.add(misses.into());
                l1.lines.push(LoadedLine { was_prefetched: used > 0, ..line.clone() });
            }
        }
        if let Some(l2) = self.l2.as_mut().filter(|_| is_load && line.missed) {
            l2.lines.push(line);
        }
    }

    /// Ends an access whose lines have all been noted, and prefetches at `now` if it was a load.
    pub fn follow_load(
        &mut self,
        l1: &mut L1,
        requester: Requester,
        now: u64,
        plan: &Plan,
        output: &mut Output,
    ) {
        let (plan, requester) = (&plan.general(), Requester { untold_lanes: 0, ..requester });
        let (pc, warp, sm) = (plan.pcs[requester.site as usize], requester.warp, l1.port.sm);
        let load = Load { pc, warp, sm, time: now - plan.start, lines: &[] };
        let context = &mut IssueContext { now, end: now, requester, plan, output };
        if let Some(listener) = &mut self.l2 {
            let shape = plan.structure.l2.shape;
            listener.ask(load, shape, |part| l1.port.prefetch_to_l2(part, context));
        }
        if let Some(listener) = &mut self.l1 {
            l1.serve(requester, Action::Prefetch, now, plan);
            listener.ask(load, plan.structure.l1.shape, |part| {
                self.worth.fetched.add(l1.prefetch(part, &mut self.unread, context).into());
            });
        }
    }
}

//! What to bring into the host's cache before an SM runs, and ahead of the requests to L2.
//!
//! Between two epochs of an SM, the others push it out of the host's cache. Fetching what it will
//! need all at once is much quicker than missing it piece by piece.

use super::lines::Lines;
use super::prefetch::{host_prefetch, warm, warm_mut};
use crate::cache::Target;
use crate::memory::{Request, Route, Slice};
use crate::observe::access::Action;
use crate::plan::Specialised;
use crate::sm::{Operands, Operations, Program, Sm, Warp};

/// So many requests to L2 are prefetched for, step by step, and then served.
pub(crate) const REQUESTS_AT_ONCE: usize = 24;
/// A warp reads so many operations at once, since its place in the trace takes far more of the host's
/// cache than they do.
const OPERATIONS_AHEAD: usize = 24;
/// It reads fewer once they have listed so many lines.
const LINES_AHEAD: usize = 32;

#[inline(always)]
pub(crate) fn has_read_enough(operations: &Operations) -> bool {
    operations.all.len() >= OPERATIONS_AHEAD || operations.listed_lines.len() >= LINES_AHEAD
}

/// Warms what an SM needs in order to take in L2's answers.
#[inline(always)]
pub(crate) fn warm_sm(sm: &mut Sm) {
    warm_mut(std::slice::from_mut(sm), usize::MAX);
    sm.schedulers.table.warm();
}

/// Warms the warps that wake before `end`, and L1's tags. `due` is scratch space.
#[inline(always)]
pub(crate) fn warm_due_warps(sm: &mut Sm, end: u64, plan: &Specialised, due: &mut Vec<u32>) {
    sm.schedulers.table.list_due(end, plan.structure.warps, due);
    let turns = std::mem::take(&mut sm.turns);
    if sm.unfinished.is_some() || !due.is_empty() {
        // The tags are worth it only where an epoch searches a fair share of them.
        let l1 = &mut sm.unit.lookups.l1;
        l1.tags.warm(plan.structure.l1.tags, 4 * l1.searches);
        l1.searches -= l1.searches.div_ceil(4);
    }
    // Where the load/store unit is what holds them up, most warps will not get a turn.
    if sm.unfinished.is_none() || due.len() <= 2 * turns + 8 {
        warm_warps(&mut sm.warps, due);
    }
}

/// Warms the `chosen` warps, then their next operations, and then what those need.
#[inline(always)]
pub(crate) fn warm_warps(warps: &mut [Warp], chosen: &[u32]) {
    for &index in chosen {
        warm_mut(std::slice::from_mut(&mut warps[index as usize]), usize::MAX);
    }
    for &index in chosen {
        let Operations { all, position, .. } = &warps[index as usize].operations;
        for ahead in [0, 1, 3] {
            host_prefetch(all, position + ahead);
        }
    }
    for &index in chosen {
        let Operations { all, position, listed_lines, .. } = &warps[index as usize].operations;
        if let Operands::Lines(Lines::Listed { first, .. }) = all[*position].operands {
            warm(&listed_lines[first as usize..], 768);
        }
    }
}

/// Warms a warp's place in the trace, and then the bytes there.
#[inline(always)]
pub(crate) fn warm_program(program: &mut Program) {
    warm_mut(std::slice::from_mut(program), usize::MAX);
    for bytes in program.upcoming() {
        warm(bytes, 128);
    }
}

/// The first step for a request that is coming up: its sets, and its entry in the merge table.
#[inline(always)]
pub(crate) fn prefetch_sets(slice: &Slice, route: Route, request: &Request, plan: &Specialised) {
    for partition in [route.near, route.home] {
        let tags = &slice.partitions[usize::from(partition)].tags;
        tags.host_prefetch_set(plan.structure.l2.tags, route.set as usize);
    }
    slice.merger.host_prefetch(route.cluster, request.line, plan.structure.merge_entries);
}

/// The second step, once the sets are there: the slots that the line is in or is likely to go to.
#[inline(always)]
pub(crate) fn prefetch_lines(slice: &Slice, route: Route, request: &Request, plan: &Specialised) {
    let layout = plan.structure.l2.tags;
    let target = Target { set: route.set as usize, line: request.line };
    let is_read = request.action == Action::Read;
    for partition in [route.near, route.home] {
        let partition = &slice.partitions[usize::from(partition)];
        let found = partition.tags.likely_slot(layout, target);
        let slot = found.unwrap_or_else(|| partition.tags.likely_new_slot(layout, target.set));
        host_prefetch(&partition.lines, slot);
        if !is_read {
            partition.dirtied.host_prefetch(slot);
        }
        if route.near == route.home {
            break;
        }
    }
}

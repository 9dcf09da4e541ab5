//! The order in which a compiler would issue a warp's loads.
//!
//! A *window* is a run of loads that can be in flight together, with the stores that they may
//! pass, or any one other operation. Its loads go out in *batches*, one for each depth of
//! dependence, and the warp waits after each.

use super::operation::Operation;
use crate::config::Gpu;
use crate::plan::{Role, SitePlan};

/// Sorts a run of loads by depth. The first load of each batch takes over the arithmetic of all
/// of them, and the last makes the warp wait.
#[inline(always)]
pub(super) fn form_batches(window: &mut [Operation], run: &LoadRun) {
    if run.is_out_of_order {
        window.sort_by_key(|operation| operation.depth);
    }
    let mut first = 0;
    for index in 0..window.len() {
        let depth = window[index].depth;
        match window.get_mut(index + 1).filter(|next| next.depth == depth) {
            Some(next) => {
                let cost = std::mem::take(&mut next.cost);
                window[first].cost += cost;
            }
            None => {
                window[index].waits = window[index].role != Role::Store;
                first = index + 1;
            }
        }
    }
}

/// The loads that a window has so far, which decide whether one more instruction can join them.
#[derive(Default)]
pub(super) struct LoadRun {
    loads: u32,
    /// How often it has gone round a loop.
    repeats: u32,
    latest_site: usize,
    basic_block: u32,
    /// That of the latest load or store.
    depth: u16,
    is_out_of_order: bool,
}

impl LoadRun {
    /// Whether the warp's next instruction belongs to the run.
    #[inline(always)]
    pub fn admits(&mut self, index: usize, site: &SitePlan) -> bool {
        if site.lets_loads_pass {
            return self.loads > 0 && site.basic_block == self.basic_block;
        }
        if !site.role.is_load() || self.loads == 0 {
            return !site.stands_alone;
        }
        // Sites are numbered in program order, so a number that does not rise begins an iteration.
        let repeats = site.in_loop && index <= self.latest_site;
        self.repeats += u32::from(repeats);
        let is_unrolled = self.repeats < site.iterations.into();
        site.basic_block == self.basic_block && (!repeats || is_unrolled)
    }

    /// Adds an instruction, with which the window has so many `operations`, and gives whether it is
    /// the last.
    #[inline(always)]
    pub fn ends_with(
        &mut self,
        index: usize,
        site: &SitePlan,
        operations: usize,
        gpu: &Gpu,
    ) -> bool {
        if site.role != Role::Constant {
            self.is_out_of_order |= site.depth < std::mem::replace(&mut self.depth, site.depth);
        }
        // Constant loads and stores take no place in a batch, but a window cannot grow without end.
        if matches!(site.role, Role::Constant | Role::Store) {
            return operations >= 2 * gpu.max_batch as usize;
        }
        self.loads += 1;
        self.latest_site = index;
        self.basic_block = site.basic_block;
        site.blocking || self.loads == gpu.max_batch
    }
}

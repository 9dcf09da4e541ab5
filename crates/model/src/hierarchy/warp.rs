//! A warp's next instructions, coalesced and put in the order that a compiler would issue them.

use cachesim_trace::{Block, Instruction, Result, WarpCursor};

use super::coalesce::{Coalescer, Touch};
use super::plan::{Plan, Role, SitePlan};
use crate::Action;
use crate::lanes::prefetch;

/// A coalesced instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub site: u32,
    /// Its lines in the warp's `touches`.
    pub first: u32,
    pub count: u16,
    pub lanes: u8,
    pub role: Role,
    /// Whether the warp then waits for all that it has asked for.
    pub waits: bool,
    /// The other instructions that come before it.
    pub instructions: u32,
}

/// What decoding needs for a moment, shared by the warps of a thread.
#[derive(Default)]
pub(super) struct Decoder {
    instruction: Instruction,
    coalescer: Coalescer,
}

#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Warp {
    /// The current window, and perhaps the first operation of the next.
    operations: Vec<Operation>,
    pub touches: Vec<Touch>,
    next: usize,
    window: usize,
    /// When the data of its hits is there, and the last ticket that its misses wait for.
    pub hits_ready: u64,
    pub ticket: u64,
    /// Its number in the grid.
    pub number: u64,
    cursor: WarpCursor,
}

impl Warp {
    pub fn start(&mut self, block: &Block, warp: usize, plan: &Plan) -> Result<()> {
        self.number =
            block.index()?.wrapping_mul(plan.warps_per_block as u64).wrapping_add(warp as u64);
        self.operations.clear();
        self.touches.clear();
        (self.next, self.window, self.hits_ready, self.ticket) = (0, 0, 0, 0);
        self.cursor.start(block, warp as u32, plan.config.gpu.warp_size)
    }

    /// The first step of prefetching for a warp that is about to run.
    #[inline(always)]
    pub fn prefetch(&self) {
        (0..4).for_each(|line| {
            prefetch(std::ptr::from_ref(self).cast::<u8>().wrapping_add(64 * line))
        });
    }

    /// The second step.
    #[inline(always)]
    pub fn prefetch_window(&self) {
        prefetch(self.operations.as_ptr().wrapping_add(self.next));
        for touch in self.touches.iter().step_by(4).take(8) {
            prefetch(touch);
        }
        prefetch(self.cursor.upcoming().as_ptr());
    }

    #[inline(always)]
    pub fn current(&self) -> Operation {
        self.operations[self.next]
    }

    /// Moves on to the next operation, or to the first after [`Self::start`].
    #[inline(always)]
    pub fn advance(&mut self, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        self.next += 1;
        if self.next < self.window { Ok(()) } else { self.read_window(plan, decoder) }
    }

    /// A window is a run of loads that can be in flight together, or any one other operation.
    #[inline(always)]
    fn read_window(&mut self, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        let carried = self.operations.get(self.window).copied();
        self.operations.clear();
        self.touches.drain(..carried.map_or(self.touches.len(), |carried| carried.first as usize));
        self.operations.extend(carried.map(|carried| Operation { first: 0, ..carried }));
        (self.next, self.window) = (0, 0);
        let gpu = &plan.config.gpu;
        let (mut iterations, mut loads, mut latest) = (1, 0, None::<(u32, &SitePlan)>);
        let mut is_ordered = true;
        loop {
            if self.operations.len() == self.window {
                self.read_operation(plan, decoder)?;
            }
            let operation = &mut self.operations[self.window];
            if operation.role == Role::Constant {
                self.window += 1;
                if self.window >= 2 * gpu.max_batch as usize {
                    break;
                }
                continue;
            }
            if operation.role != Role::Access(Action::Read) {
                if self.window == 0 {
                    let is_atomic = operation.role == Role::Access(Action::Atomic);
                    operation.waits = is_atomic && plan.sites[operation.site as usize].blocking;
                    self.window = 1;
                    return Ok(());
                }
                break;
            }
            let site = &plan.sites[operation.site as usize];
            if let Some((index, before)) = latest {
                let repeats = site.in_loop && operation.site <= index;
                iterations += u32::from(repeats);
                let too_far = repeats && !(site.overlaps_iterations && iterations <= gpu.unroll);
                if site.basic_block != before.basic_block || too_far {
                    break;
                }
                is_ordered &= before.depth <= site.depth;
            }
            (latest, loads) = (Some((operation.site, site)), loads + 1);
            self.window += 1;
            if site.blocking || loads == gpu.max_batch {
                break;
            }
        }
        self.form_batches(plan, is_ordered);
        Ok(())
    }

    /// Loads of one dependence depth go out back to back, after the arithmetic of all of them.
    #[inline(always)]
    fn form_batches(&mut self, plan: &Plan, is_ordered: bool) {
        let depth = |operation: &Operation| plan.sites[operation.site as usize].depth;
        let window = &mut self.operations[..self.window];
        if !is_ordered {
            window.sort_by_key(depth);
        }
        for batch in window.chunk_by_mut(|before, after| depth(before) == depth(after)) {
            batch[0].instructions =
                batch.iter_mut().map(|operation| std::mem::take(&mut operation.instructions)).sum();
            batch[batch.len() - 1].waits = true;
        }
    }

    #[inline(always)]
    fn read_operation(&mut self, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        let Decoder { instruction, coalescer } = decoder;
        let first = self.touches.len() as u32;
        let mut operation = Operation {
            site: 0,
            first,
            count: 0,
            lanes: 0,
            role: Role::End,
            waits: false,
            instructions: 0,
        };
        while self.cursor.next(instruction)? {
            let site = &plan.sites[instruction.site as usize];
            match (site.role, instruction.span_starts().first()) {
                (Role::Access(_), Some(_)) => {
                    coalescer.coalesce(instruction, site.bytes, plan.l1_shape, &mut self.touches)
                }
                (Role::Constant, Some(&address)) => {
                    self.touches.push(Touch {
                        line: address >> plan.l1_shape.line_shift,
                        ..Touch::default()
                    });
                }
                (Role::Barrier, _) => {}
                _ => continue,
            }
            (operation.site, operation.role, operation.instructions) =
                (instruction.site, site.role, site.instructions);
            for touch in &mut self.touches[first as usize..] {
                touch.set = plan.l1_sets.split(touch.line).0 as u32;
            }
            operation.count = (self.touches.len() as u32 - first) as u16;
            operation.lanes = instruction.mask.count_ones() as u8;
            break;
        }
        self.operations.push(operation);
        Ok(())
    }
}

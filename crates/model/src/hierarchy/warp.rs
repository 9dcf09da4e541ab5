//! A warp's next instructions, coalesced and put in the order that a compiler would issue them.

use cachesim_trace::{Block, Instruction, Result, WarpCursor};

use super::coalesce::{Coalescer, Lines, Touch};
use super::plan::{Plan, Role};
use super::scheduler::Seat;
use crate::Action;
use crate::lanes::warm;

/// A coalesced instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub lines: Lines,
    pub site: u32,
    /// The other instructions that come before it.
    pub instructions: u32,
    /// How many loads its address depends on, one after another.
    depth: u32,
    pub lanes: u8,
    pub role: Role,
    /// Whether the warp then waits for all that it has asked for.
    pub waits: bool,
}

impl Operation {
    pub const END: Self = Self {
        lines: Lines::NONE,
        site: 0,
        instructions: 0,
        depth: 0,
        lanes: 0,
        role: Role::End,
        waits: false,
    };
}

/// What decoding needs for a moment, shared by the warps of a thread.
#[derive(Default)]
pub(super) struct Decoder {
    instruction: Instruction,
    coalescer: Coalescer,
}

/// Its fields are in the order of their use.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Warp {
    /// The current window.
    operations: Vec<Operation>,
    next: u32,
    pub seat: Seat,
    /// When the data of its hits is there, and the last ticket that its misses wait for.
    pub hits_ready: u64,
    pub ticket: u64,
    /// Its number in the grid.
    pub number: u64,
    /// Which of the SM's resident blocks it belongs to.
    pub block: usize,
    /// The lines that its operations list.
    pub touches: Vec<Touch>,
    cursor: WarpCursor,
}

impl Warp {
    pub fn start(&mut self, block: &Block, warp: usize, plan: &Plan) -> Result<()> {
        self.number =
            block.index()?.wrapping_mul(plan.warps_per_block as u64).wrapping_add(warp as u64);
        self.operations.clear();
        (self.hits_ready, self.ticket) = (0, 0);
        self.cursor.start(block, warp as u32, plan.config.gpu.warp_size)
    }

    /// Brings the `chosen` warps into the host's cache, and then what they point to.
    #[inline(always)]
    pub fn warm_up(warps: &[Self], chosen: &[u32]) {
        for &warp in chosen {
            warm(&warps[warp as usize..], 256);
        }
        for &warp in chosen {
            let Self { operations, touches, cursor, .. } = &warps[warp as usize];
            warm(operations, 512);
            warm(touches, 2048);
            warm(cursor.upcoming(), 128);
        }
    }

    #[inline(always)]
    pub fn current(&self) -> &Operation {
        &self.operations[self.next as usize]
    }

    /// Moves on to the next operation of its window, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        self.next += 1;
        (self.next as usize) < self.operations.len()
    }

    /// A window is a run of loads that can be in flight together, or any one other operation.
    #[inline(always)]
    pub fn read_window(&mut self, plan: &Plan, decoder: &mut Decoder) -> Result<()> {
        self.operations.clear();
        self.touches.clear();
        self.next = 0;
        let (gpu, Decoder { instruction, coalescer }) = (&plan.config.gpu, decoder);
        let (mut iterations, mut loads, mut latest_site, mut basic_block) = (1, 0, 0, 0);
        loop {
            if !self.operations.is_empty() {
                let Some(index) = self.cursor.peek()? else { break };
                let Some(site) = plan.sites.get(index) else { break };
                if site.role == Role::Access(Action::Read) && loads > 0 {
                    let repeats = site.in_loop && index <= latest_site;
                    iterations += u32::from(repeats);
                    let too_far =
                        repeats && !(site.overlaps_iterations && iterations <= gpu.unroll);
                    if site.basic_block != basic_block || too_far {
                        break;
                    }
                } else if site.stands_alone {
                    break;
                }
            }
            if !self.cursor.next(instruction)? {
                self.operations.push(Operation::END);
                return Ok(());
            }
            let site = &plan.sites[instruction.site as usize];
            let lines = match instruction.span_starts().first() {
                Some(_) if matches!(site.role, Role::Access(_)) => coalescer.coalesce(
                    instruction,
                    site.bytes,
                    plan.form.l1.shape,
                    &mut self.touches,
                ),
                _ if site.role == Role::Barrier => Lines::NONE,
                Some(&address) if site.role == Role::Constant => {
                    Lines::One { line: address >> plan.form.l1.shape.line_shift, granules: 0 }
                }
                _ => continue,
            };
            self.operations.push(Operation {
                lines,
                site: instruction.site,
                instructions: site.instructions,
                depth: site.depth,
                lanes: instruction.mask.count_ones() as u8,
                role: site.role,
                waits: site.role == Role::Access(Action::Atomic) && site.blocking,
            });
            if site.stands_alone {
                return Ok(());
            }
            let is_full = if site.role == Role::Constant {
                self.operations.len() >= 2 * gpu.max_batch as usize
            } else {
                (latest_site, basic_block, loads) =
                    (instruction.site as usize, site.basic_block, loads + 1);
                site.blocking || loads == gpu.max_batch
            };
            if is_full {
                break;
            }
        }
        form_batches(&mut self.operations);
        Ok(())
    }
}

/// Loads of one dependence depth go out back to back, after the arithmetic of all of them.
#[inline(always)]
fn form_batches(window: &mut [Operation]) {
    let (mut deepest, mut is_ordered) = (0, true);
    for load in window.iter().filter(|operation| operation.role != Role::Constant) {
        (deepest, is_ordered) = (load.depth, is_ordered & (deepest <= load.depth));
    }
    if !is_ordered {
        window.sort_by_key(|operation| operation.depth);
    }
    let (mut depth, mut instructions) = (None, 0);
    for index in (0..window.len()).rev() {
        let operation = &mut window[index];
        operation.waits = depth != Some(operation.depth);
        instructions = operation.instructions + if operation.waits { 0 } else { instructions };
        (operation.instructions, depth) = (instructions, Some(operation.depth));
        if !operation.waits {
            window[index + 1].instructions = 0;
        }
    }
}

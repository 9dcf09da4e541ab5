//! One resident warp.

use cachesim_trace::{Block, Result};

use super::operation::{Operation, Operations};
use super::program::Program;
use super::workspace::Workspace;
use crate::host::prefetch::host_prefetch;
use crate::host::wake_table::WarpSlot;
use crate::host::warming::warm_program;
use crate::plan::Plan;

/// Its fields are in the order of their use, which keeps the busiest in one of the host's lines.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Warp {
    /// When the data of its hits is there.
    pub(super) hits_ready: u64,
    /// The last of the port's tickets that its misses wait for.
    pub(super) ticket: u64,
    pub(super) slot: WarpSlot,
    /// Which of the SM's places for blocks it belongs to.
    pub(super) place: u32,
    /// Its number in the grid.
    pub(super) number: u64,
    pub operations: Operations,
    /// What is left of its instructions, until all have been read.
    pub program: Option<Box<Program>>,
}

impl Warp {
    /// Becomes warp `index` of a block, at its first operation. The block has the stacks from
    /// `first_stack` on.
    pub(super) fn start(
        &mut self,
        block: &Block,
        index: usize,
        first_stack: u64,
        plan: &Plan,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let first_of_block = block.index()?.wrapping_mul(plan.warps_per_block as u64);
        self.number = first_of_block.wrapping_add(index as u64);
        self.hits_ready = 0;
        self.ticket = 0;
        let program = self.program.insert(workspace.spare_programs.pop().unwrap_or_default());
        program.start(block, index as u32, first_stack, plan)?;
        self.read_ahead(plan, workspace)
    }

    #[inline(always)]
    pub(super) fn current(&self) -> &Operation {
        &self.operations.all[self.operations.position]
    }

    #[inline(always)]
    pub(super) fn current_mut(&mut self) -> &mut Operation {
        &mut self.operations.all[self.operations.position]
    }

    /// Moves on to its next operation.
    #[inline(always)]
    pub(super) fn advance(&mut self, plan: &Plan, workspace: &mut Workspace) -> Result<()> {
        self.operations.position += 1;
        host_prefetch(&self.operations.all, self.operations.position + 2);
        if self.operations.position < self.operations.all.len() {
            return Ok(());
        }
        self.read_on(plan, workspace)
    }

    #[inline(never)]
    fn read_on(&mut self, plan: &Plan, workspace: &mut Workspace) -> Result<()> {
        if let Some(program) = &mut self.program {
            warm_program(program);
        }
        self.read_ahead(plan, workspace)
    }

    #[inline(never)]
    fn read_ahead(&mut self, plan: &Plan, workspace: &mut Workspace) -> Result<()> {
        let mut program = self.program.take().expect("no warp goes past its end");
        let has_ended = plan.general().run_in_sm(
            &mut self.operations,
            &mut workspace.decoder,
            #[inline(always)]
            |plan, operations, decoder| program.read(operations, plan, decoder),
        )?;
        match has_ended {
            true => workspace.spare_programs.push(program),
            false => self.program = Some(program),
        }
        Ok(())
    }
}

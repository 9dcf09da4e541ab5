//! Reading a warp's instructions from the trace, a few windows at a time.
//!
//! Windows of loads are formed from the global stream alone, as a compiler moves loads ahead of shared
//! accesses. The shared accesses that come before a window, or within the one before it, go first.

use cachesim_trace::{Block, Instruction, Result, Space, WarpCursor};

use super::atomics::list_contended;
use super::banks::{BankCost, Banks};
use super::coalesce::Coalescer;
use super::constant::list_addresses;
use super::operation::{Operands, Operation, Operations};
use super::shared_batch::SharedBatch;
use super::size::Size;
use super::window::{LoadRun, form_batches};
use super::work::Workload;
use crate::host::bank_memo::BankMemo;
use crate::host::warming::has_read_enough;
use crate::observe::access::{SharedAccess, SharedKind};
use crate::observe::counters::Counters;
use crate::plan::{Plan, Role, SitePlan, Specialised, Update};
use crate::time::SmBusy;

/// What decoding needs, shared by the warps of a thread.
#[derive(Default)]
pub(crate) struct Decoder {
    instruction: Instruction,
    pub(super) coalescer: Coalescer,
    bank_costs: BankMemo<BankCost>,
    /// What shared requests come to. That does not depend on when they issue.
    pub counters: Counters,
    pub busy: SmBusy,
}

/// What is left of one warp's instructions.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Program {
    /// The first of the stacks that belong to its block's place in the SM.
    first_stack: u64,
    work: Workload,
    global: WarpCursor,
    shared: WarpCursor,
}

impl Program {
    pub(super) fn start(
        &mut self,
        block: &Block,
        warp: u32,
        first_stack: u64,
        plan: &Plan,
    ) -> Result<()> {
        let warp_size = plan.config.gpu.warp_size;
        self.first_stack = first_stack;
        if !plan.shared_sites.is_empty() {
            self.shared.start_shared(block, warp, warp_size)?;
        }
        if let Some(prices) = &plan.prices {
            self.work.start(block, warp * warp_size, prices)?;
        }
        self.global.start(block, warp, warp_size)
    }

    /// The encoded bytes that come next in each stream.
    #[inline(always)]
    pub fn upcoming(&self) -> [&[u8]; 3] {
        [self.global.upcoming(), self.shared.upcoming(), self.work.upcoming()]
    }

    /// Replaces `operations` by the next few, and gives whether those are the last.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        operations: &mut Operations,
        plan: &Specialised,
        decoder: &mut Decoder,
    ) -> Result<bool> {
        operations.clear(plan.has_constant_loads || plan.tells_of_shared_memory);
        loop {
            let first = operations.all.len();
            if plan.shared_sites.is_empty() || !self.read_shared(operations, plan, decoder)? {
                self.read_window(operations, plan, decoder)?;
                let leader = &mut operations.all[first];
                let has_ended = leader.role == Role::End;
                if let Some(prices) = &plan.prices {
                    let step = if has_ended { u64::MAX } else { decoder.instruction.step };
                    leader.cost = self.work.take_all(step, prices)?;
                }
                if has_ended || leader.role == Role::Atomic {
                    return Ok(has_ended);
                }
            }
            if has_read_enough(operations) {
                return Ok(false);
            }
        }
    }

    /// Adds the operations of one window of the global stream.
    #[inline(always)]
    fn read_window(
        &mut self,
        operations: &mut Operations,
        plan: &Specialised,
        decoder: &mut Decoder,
    ) -> Result<()> {
        let (first, mut count, mut run) = (operations.all.len(), 0, LoadRun::default());
        loop {
            if count > 0 {
                let Some(index) = self.global.peek()? else { break };
                if !plan.sites.get(index).is_some_and(|site| run.admits(index, site)) {
                    break;
                }
            }
            if !self.global.next(&mut decoder.instruction)? {
                operations.all.push(Operation::bare(Role::End));
                return Ok(());
            }
            let index = decoder.instruction.site as usize;
            let site = &plan.sites[index];
            let Some(operation) = self.operation(site, operations, plan, decoder) else { continue };
            operations.all.push(operation);
            count += 1;
            if site.stands_alone && count == 1 {
                return Ok(());
            }
            if run.ends_with(index, site, count, &plan.config.gpu) {
                break;
            }
        }
        form_batches(&mut operations.all[first..], &run);
        Ok(())
    }

    /// The operation of the instruction that was just decoded, unless it stands for nothing.
    #[inline(always)]
    fn operation(
        &self,
        site: &SitePlan,
        Operations { listed_lines, rare, .. }: &mut Operations,
        plan: &Specialised,
        Decoder { instruction, coalescer, .. }: &mut Decoder,
    ) -> Option<Operation> {
        let (address, lanes) = (instruction.span_starts().first(), instruction.mask.count_ones());
        let (operands, size) = match site.role {
            Role::PlainLoad | Role::Load | Role::Store | Role::Atomic => {
                address?;
                if site.space == Space::Local
                    && let Some(stack_bytes) = plan.stack_bytes
                {
                    instruction.place_stacks(self.first_stack, stack_bytes);
                }
                if site.role == Role::Atomic {
                    rare.contended_lines.clear();
                    if site.update != Update::Combined {
                        let line_shift = plan.structure.l1.shape.line_shift;
                        list_contended(instruction, line_shift, &mut rare.contended_lines);
                    }
                }
                let (lines, size) = coalescer.coalesce(instruction, site.bytes, plan, listed_lines);
                (Operands::Lines(lines), size.handing_over(lanes * site.bytes, plan))
            }
            Role::Constant => {
                address?;
                let first = rare.constant_addresses.len() as u32;
                list_addresses(instruction, &mut rare.constant_addresses);
                let count = rare.constant_addresses.len() as u32 - first;
                (Operands::Constants { first, count }, Size::default())
            }
            Role::Barrier | Role::InvalidateL1 => (Operands::None, Size::default()),
            Role::Shared | Role::Skip | Role::End => return None,
        };
        Some(Operation {
            operands,
            cost: site.cost,
            site: instruction.site,
            size,
            depth: site.depth,
            lanes: lanes as u8,
            role: site.role,
            space: site.space,
            waits: site.role == Role::Atomic && site.blocking,
        })
    }

    /// Makes one operation of up to `gpu.max_batch` shared accesses, if any come before the next
    /// global instruction, and gives whether they do. The warp waits if any of them has a result.
    #[inline(always)]
    fn read_shared(
        &mut self,
        Operations { all, rare, .. }: &mut Operations,
        plan: &Specialised,
        Decoder { instruction, bank_costs, counters, busy, .. }: &mut Decoder,
    ) -> Result<bool> {
        let last_step = self.global.peek_step()?.unwrap_or(u64::MAX);
        let (config, mut batch) = (&plan.config, SharedBatch::default());
        let (mut count, mut size) = (0, Size::default());
        while count < config.gpu.max_batch as u16
            && self.shared.peek_step()?.is_some_and(|step| step <= last_step)
            && self.shared.next(instruction)?
        {
            let site = &plan.shared_sites[instruction.site as usize];
            let class = (site.bytes as u16) << 4 | site.kind as u16;
            let cost = bank_costs.cost(instruction, class, config.l1.bank_width, || {
                Banks::new(config).cost_of(site.kind, site.bytes, instruction)
            });
            let access = SharedAccess {
                site: instruction.site,
                kind: site.kind,
                address: instruction.span_starts().first().copied().unwrap_or(0),
                lanes: instruction.mask.count_ones(),
                wavefronts: cost.wavefronts,
                conflicts: cost.conflicts,
                ..SharedAccess::default()
            };
            counters.add_shared(&access);
            if plan.tells_of_shared_memory {
                rare.shared_accesses.push(access);
            }
            let cycles = batch.add(instruction, site, cost, &config.time);
            match site.kind {
                SharedKind::Atomic | SharedKind::CompareAndSwap | SharedKind::Increment => {
                    busy.shared_atomics += u64::from(cycles);
                }
                _ => busy.shared += u64::from(cycles),
            }
            size.bank_cycles += cycles;
            count += 1;
        }
        if count == 0 {
            return Ok(false);
        }
        let first = match plan.tells_of_shared_memory {
            true => rare.shared_accesses.len() as u32 - u32::from(count),
            false => 0,
        };
        let mut operation = Operation {
            operands: Operands::Shared { first, count, delay: batch.delay },
            size,
            waits: batch.has_result,
            ..Operation::bare(Role::Shared)
        };
        if let Some(prices) = &plan.prices {
            operation.cost = self.work.take_share(last_step, count.into(), prices)?;
        }
        all.push(operation);
        Ok(true)
    }
}

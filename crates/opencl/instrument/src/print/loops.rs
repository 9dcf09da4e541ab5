//! What lanes record in loops besides their accesses, so that they can be merged by iteration.

use super::scalars::signed;
use super::{Printer, emit};
use crate::analysis::merging::{Copies, MOST_COPIES};
use crate::analysis::transfers::transfers;
use crate::analysis::unrolling::{Unrolling, unrolling};
use crate::error::Result;
use crate::ir::{Instruction, Operand};

/// A loop with no other inside it, while it is being printed.
pub struct InnermostLoop {
    /// Whether it has several sets of tags, of which `shift` selects one.
    shifts_tags: bool,
    /// How many iterations it does at a time when unrolled.
    pub factor: u32,
    /// The copies of its body among which accesses are merged. `copy` tells which one is running.
    pub copies: Option<Copies>,
    /// Whether a thread may pause in it, which a tally would not survive.
    has_meetings: bool,
    /// The tags of its regions that have no access.
    visits: Vec<usize>,
}

impl<'a> Printer<'_, 'a> {
    pub(super) fn start_loop(&mut self, header: usize) -> Result<()> {
        let Some(blocks) = self.flow.innermost_loop(header) else {
            if self.motion.is_quiet(header) {
                self.tallies += &format!("bool is_first{header} = true;\n");
                emit!(self, "is_first{header} = true;");
            }
            emit!(self, "iteration{header}:;");
            return Ok(());
        };
        let plan = unrolling(self.module, self.flow, &self.parameter_names, blocks);
        let copies = self.copies(blocks, plan.as_ref());
        if let Some(plan) = &plan {
            self.count_trips(plan)?;
        }
        emit!(self, "trip = -1; change = 0; iteration{header}: trip++;");
        if let Some(Unrolling { factor, remainder_first, twice, .. }) = &plan {
            let part = format!("part(trip, trips, {factor}, {remainder_first}, {twice})");
            emit!(self, "if (!USUALLY(trip < change)) {{");
            emit!(self, "shift = SHIFT{header} * {part}; change = next_change(trip, trips); }}");
        }
        match copies {
            Some(Copies { whole: true, .. }) => emit!(self, "copy = trip;"),
            Some(Copies { count, .. }) => {
                emit!(
                    self,
                    "copy = trip < trips / {count} * {count} ? trip % {count} : {MOST_COPIES};"
                )
            }
            None => {}
        }
        let factor = plan.as_ref().map_or(1, Unrolling::largest_part);
        let mut code = blocks.iter().flat_map(|&block| &self.flow.blocks[block].instructions);
        let has_meetings = code.any(|instruction| instruction.meeting().is_some());
        self.innermost = Some(InnermostLoop {
            shifts_tags: plan.is_some(),
            factor,
            copies,
            has_meetings,
            visits: Vec::new(),
        });
        Ok(())
    }

    /// Where the remainder comes first, the alignment of the unrolled part is unknown.
    fn copies(&self, blocks: &[usize], plan: Option<&Unrolling>) -> Option<Copies> {
        let &[header] = blocks else { return None };
        let parts_accesses = |instruction: &Instruction| {
            let is_transfer = transfers(instruction).is_ok_and(|all| !all.is_empty());
            instruction.meeting().is_some() || (instruction.orders_memory() && !is_transfer)
        };
        if self.flow.blocks[header].instructions.iter().any(parts_accesses) {
            return None;
        }
        if let Some(count @ ..=MOST_COPIES) = self.folding.trips(header) {
            return Some(Copies { header, count, whole: true });
        }
        let plan = plan.filter(|plan| !plan.remainder_first)?;
        Some(Copies { header, count: plan.factor, whole: false })
    }

    fn count_trips(&mut self, plan: &Unrolling<'_, 'a>) -> Result<()> {
        let mut word = |operand: &Operand<'a>| {
            Ok(format!("(ulong){}", signed(operand.ty.scalar()?.bits(), &self.scalar(operand)?)))
        };
        let start =
            plan.start.iter().map(|term| word(term)).collect::<Result<Vec<_>>>()?.join(" + ");
        let (step, bound) = (word(plan.step)?, word(plan.bound)?);
        emit!(self, "trips = count_trips({bound} - ({start}), {step}, {});", plan.inclusive);
        Ok(())
    }

    /// The expression by which a record gets this tag.
    pub(super) fn tag(&self, tag: usize) -> String {
        match &self.innermost {
            Some(innermost) if innermost.shifts_tags => format!("({tag} + shift)"),
            _ => tag.to_string(),
        }
    }

    /// Ends a block with a record, if no access shows that it ran.
    pub(super) fn record_visit(&mut self) -> Result<()> {
        let Some(tag) = self.tags.leave_block()? else { return Ok(()) };
        if let Some(innermost) = &mut self.innermost {
            innermost.visits.push(tag);
            emit!(self, "VISIT{tag};");
        } else {
            emit!(self, "RECORD({tag}, 0);");
        }
        Ok(())
    }

    pub(super) fn end_loop(&mut self, header: usize) -> Result<()> {
        emit!(self, "again{header}:;");
        if self.innermost.is_none() && self.motion.is_quiet(header) {
            emit!(self, "is_first{header} = false;");
        }
        let at_a_time = match &self.innermost {
            _ if self.folding.is_unrolled(header) => u32::MAX,
            innermost => innermost.as_ref().map_or(1, |innermost| innermost.factor),
        };
        let has_global_sites = self.sites.leave_loop(header, at_a_time);
        let visits = self.innermost.as_mut().map(|innermost| std::mem::take(&mut innermost.visits));
        let may_tally = self.innermost.as_ref().is_some_and(|innermost| !innermost.has_meetings);
        match visits {
            Some(visits) if may_tally && self.tags.tally(header) => self.tally(header, &visits),
            _ => self.meet(header, &visits.unwrap_or_default(), has_global_sites)?,
        }
        self.innermost = None;
        emit!(self, "goto iteration{header};");
        Ok(())
    }

    /// A loop that only computes records once in 32 iterations, and when it ends.
    fn tally(&mut self, header: usize, visits: &[usize]) {
        let mut records = String::new();
        for tag in visits {
            self.tallies += &format!("uint tally{tag} = 0;\n");
            self.define(format!("VISIT{tag}"), format!("tally{tag} |= 1u << (trip & 31)"));
            records += &format!("RECORD({tag}, tally{tag}); tally{tag} = 0; ");
        }
        self.define(format!("LEAVE{header}"), records);
        self.define(format!("SHIFT{header}"), 0);
        emit!(self, "if ((trip & 31) == 31) {{ LEAVE{header} }}");
    }

    /// In any other loop, lanes meet at the end of each iteration.
    fn meet(&mut self, header: usize, visits: &[usize], has_global_sites: bool) -> Result<()> {
        for &tag in visits {
            self.define(format!("VISIT{tag}"), format!("RECORD({}, 0)", self.tag(tag)));
        }
        self.define(format!("LEAVE{header}"), "");
        let end = match self.flow.rejoins(header) {
            _ if self.tags.of_loop(header).is_empty() => None,
            Some(outer) if has_global_sites => Some(format!("END{outer}")),
            _ => self.tags.end_of_iteration(header)?.map(|tag| self.tag(tag)),
        };
        if let Some(end) = end {
            self.define(format!("END{header}"), end);
            emit!(self, "RECORD(END{header}, 0);");
        }
        if self.innermost.as_ref().is_some_and(|innermost| innermost.shifts_tags) {
            let spacing = self.tags.repeat(header)?;
            self.define(format!("SHIFT{header}"), spacing);
        }
        Ok(())
    }

    fn define(&mut self, name: String, text: impl std::fmt::Display) {
        self.definitions += &format!("#define {name} {text}\n");
    }
}

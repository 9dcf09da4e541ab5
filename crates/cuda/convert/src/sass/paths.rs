//! What a warp executed between two of its records.
//!
//! The API reports no branches. So we take the shortest way through the code that passes no
//! instruction that would have been reported. That is exact unless there are several such ways.

use std::ops::RangeInclusive;
use std::rc::Rc;

use cachesim_formats::nvbit::{Operation, Registers};
use cachesim_trace::InstructionCounts;
use hashbrown::HashMap;

use super::Flow;

/// How many instructions a way is taken to hide, if it is lost or may go round a loop.
const UNKNOWN_SLACK: u64 = 1000;

pub struct Way {
    pub legs: Vec<Leg>,
    pub length: u64,
    /// By how many instructions another way could be longer.
    pub slack: u64,
}

/// A stretch of a way. It ends with a spill, an emptying of L1, or the recorded instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leg {
    pub counts: InstructionCounts,
    pub needs: Registers,
    /// The index of its last instruction.
    pub last: usize,
}

pub struct Paths<'a> {
    flow: Flow<'a>,
    silent_loops: Vec<RangeInclusive<usize>>,
    known: HashMap<(Option<usize>, usize), Option<Rc<Way>>>,
}

impl<'a> Paths<'a> {
    pub fn new(flow: Flow<'a>) -> Self {
        Self { silent_loops: flow.silent_loops(), flow, known: HashMap::new() }
    }

    /// The way after an instruction, or from the kernel's start, up to another, if there is one.
    #[inline]
    pub fn between(&mut self, from: Option<usize>, to: usize) -> Option<Rc<Way>> {
        if let Some(known) = self.known.get(&(from, to)) {
            return known.clone();
        }
        // A subroutine can seem to return to any caller, so that is the last resort.
        let found =
            self.flow.shortest(from, to, false).or_else(|| self.flow.shortest(from, to, true));
        let way = found.map(|indices| self.way(&indices, self.slack(from, &indices)));
        self.known.insert((from, to), way.clone());
        way
    }

    /// What stands for a way that was not found.
    pub fn leap(&self, to: usize) -> Rc<Way> {
        self.way(&[to], UNKNOWN_SLACK)
    }

    fn way(&self, indices: &[usize], slack: u64) -> Rc<Way> {
        let Flow { code, spill_offsets, .. } = &self.flow;
        let ends_leg = |&index: &usize| {
            spill_offsets[index].is_some()
                || code[index].opcode.operation == Operation::InvalidateL1
        };
        let leg = |indices: &[usize]| {
            let mut leg = Leg::default();
            for &index in indices {
                leg.counts[code[index].opcode.class] += 1;
                leg.needs.extend(&code[index].needs);
                leg.last = index;
            }
            leg
        };
        let legs = indices.split_inclusive(ends_leg).map(leg).collect();
        Rc::new(Way { legs, length: indices.len() as u64, slack })
    }

    fn slack(&self, from: Option<usize>, indices: &[usize]) -> u64 {
        let whole: Vec<usize> = from.iter().chain(indices).copied().collect();
        let of_run = |run: &[usize]| {
            let (first, last) = (run[0], run[run.len() - 1]);
            match self.silent_loops.iter().any(|it| (first..last).contains(it.end())) {
                true => UNKNOWN_SLACK,
                false => self.flow.longest(first, last).saturating_sub(run.len()) as u64,
            }
        };
        whole.chunk_by(|before, after| before < after).map(of_run).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::assemble;
    use super::*;

    /// The lengths of a way's legs, and its slack, where the instruction `recorded` has records.
    fn way(code: &str, recorded: usize, from: Option<usize>, to: usize) -> Option<(Vec<u64>, u64)> {
        let code = assemble(code);
        let way = Paths::new(Flow::new(&code, true, |it| it == recorded)).between(from, to)?;
        Some((way.legs.iter().map(|leg| leg.counts.total()).collect(), way.slack))
    }

    #[test]
    fn ways_go_round_loops_and_past_guarded_accesses_and_stop_at_spills() {
        let code = r#"MOV R0, RZ ;
                      .L_x_0:
                      LDG.E R2, [R4] ;
                      @P1 STG.E [R4], R2 ;
                      STL [R1+0x8], R2 (*"SpillRefill"*);
                      @P0 BRA `(.L_x_0) ;
                      EXIT ;"#;
        assert_eq!(way(code, 1, None, 1), Some((vec![2], 0)));
        assert_eq!(way(code, 1, Some(1), 1), Some((vec![2, 2], 0)));
        assert_eq!(way(code, 1, Some(2), 5), Some((vec![1, 2], 0)));
        assert_eq!(way(code, 1, None, 5), None);
    }

    #[test]
    fn with_no_marks_a_spill_is_an_access_to_the_frame_that_has_no_record() {
        let code = "STL [R1], R2 ;\n LDL R3, [R1+0x4] ;\n EXIT ;";
        assert_eq!(way(code, 1, None, 1), Some((vec![1, 1], 0)));
        assert_eq!(way(code, 1, None, 2), None);
        assert_eq!(way("LDL R3, [R10+0x4] ;\n EXIT ;", 1, None, 1), None);
    }

    #[test]
    fn branches_and_loops_that_only_compute_leave_slack() {
        let branch = "@P0 BRA `(.L_x_0) ;\n NOP ;\n NOP ;\n .L_x_0:\n EXIT ;";
        assert_eq!(way(branch, 3, None, 3), Some((vec![2], 2)));
        let round = ".L_x_0:\n FMUL R0, R0, R0 ;\n @P0 BRA `(.L_x_0) ;\n EXIT ;";
        assert_eq!(way(round, 2, None, 2), Some((vec![3], UNKNOWN_SLACK)));
    }
}

//! One line of an instruction, and the slot that it has claimed.

use crate::cache::{LinePart, Target};

/// What became of a line in L1's tags.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Claim {
    /// It was in the slot, and stays.
    Found,
    /// It was not there, and has taken the slot.
    Allocated,
    /// It was in the slot, and has left.
    Dropped,
    /// It has no slot, or L1 was not asked.
    #[default]
    Nothing,
}

const NO_VICTIM: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(in crate::sm) struct LineRequest {
    line: u64,
    pub granules: u32,
    /// Its set, until it has claimed a slot.
    slot: u32,
    /// The slot of the line that has left to make room, or [`NO_VICTIM`].
    victim: u32,
    pub(super) claim: Claim,
    /// Whether it goes to L2 without a lookup.
    pub bypasses: bool,
}

impl LineRequest {
    #[inline(always)]
    pub(super) fn new(LinePart { line, granules }: LinePart, set: usize) -> Self {
        Self { line, granules, slot: set as u32, victim: NO_VICTIM, ..Self::default() }
    }

    /// Only before it has claimed a slot.
    #[inline(always)]
    pub(super) fn target(&self) -> Target {
        Target { set: self.slot as usize, line: self.line }
    }

    #[inline(always)]
    pub fn part(&self) -> LinePart {
        LinePart { line: self.line, granules: self.granules }
    }

    #[inline(always)]
    pub(super) fn slot(&self) -> usize {
        self.slot as usize
    }

    #[inline(always)]
    pub(super) fn set_claim(&mut self, claim: Claim, slot: usize) {
        self.claim = claim;
        self.slot = slot as u32;
    }

    /// Whether the line was in L1 before the request.
    #[inline(always)]
    pub(super) fn was_present(&self) -> bool {
        matches!(self.claim, Claim::Found | Claim::Dropped)
    }

    /// Whether the line is in L1 after the request.
    #[inline(always)]
    pub(super) fn stays(&self) -> bool {
        matches!(self.claim, Claim::Found | Claim::Allocated)
    }

    /// Whether the slot's contents are no longer those of its line.
    #[inline(always)]
    pub(super) fn changes_slot(&self) -> bool {
        matches!(self.claim, Claim::Allocated | Claim::Dropped)
    }

    #[inline(always)]
    pub(super) fn set_victim(&mut self, victim: Option<usize>) {
        self.victim = victim.map_or(NO_VICTIM, |slot| slot as u32);
    }

    /// Whether another line has left to make room.
    #[inline(always)]
    pub(super) fn evicts(&self) -> bool {
        self.victim != NO_VICTIM
    }

    /// The slot that a line has left, be it this one or a victim.
    #[inline(always)]
    pub(super) fn vacated_slot(&self) -> Option<usize> {
        match self.claim {
            Claim::Dropped => Some(self.slot()),
            _ => self.evicts().then_some(self.victim as usize),
        }
    }
}

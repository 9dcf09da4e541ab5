//! What a request to shared memory costs at the banks, by the rule that an H100 follows.
//!
//! Lanes go through the banks in fixed *groups*, each as wide as the banks together: 32 lanes of 4
//! bytes, 16 of 8, or 8 of 16. A group takes as many passes, or *wavefronts*, as its busiest bank has
//! different words to serve.

use std::ops::Range;

use cachesim_trace::{Instruction, MAX_WARP_SIZE};

use crate::config::Config;
use crate::observe::access::SharedKind;

/// The most banks that a config can have.
const MAX_BANKS: usize = 64;

/// The banks of one SM.
#[derive(Clone, Copy, Debug)]
pub struct Banks {
    count: u64,
    /// Bytes in a word, which is what one bank serves in a pass.
    width: u64,
    warp_size: usize,
}

/// What one request takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BankCost {
    /// Its passes through the banks.
    pub wavefronts: u32,
    /// The passes beyond each group's first.
    pub conflicts: u32,
    /// One for each wavefront, but at least one for each group, even an empty one.
    pub cycles: u32,
}

/// The addresses of a warp's lanes.
#[derive(Clone, Copy)]
struct Lanes<'a> {
    active: u64,
    addresses: &'a [u64],
}

impl Lanes<'_> {
    fn address(self, lane: usize) -> Option<u64> {
        self.addresses.get(lane).copied().filter(|_| self.active >> lane & 1 != 0)
    }

    /// Whether every lane has the address of lane `i ^ 1`, or every lane that of lane `i ^ 2`. An
    /// inactive lane matches anything.
    fn are_paired(self) -> bool {
        let matches = |lane: usize, other: usize| match (self.address(lane), self.address(other)) {
            (Some(own), Some(others)) => own == others,
            _ => true,
        };
        [1, 2].iter().any(|bit| (0..self.addresses.len()).all(|lane| matches(lane, lane ^ bit)))
    }
}

impl Banks {
    /// The banks of a checked config.
    #[inline(always)]
    pub fn new(config: &Config) -> Self {
        Self {
            count: config.l1.banks.into(),
            width: config.l1.bank_width,
            warp_size: config.gpu.warp_size as usize,
        }
    }

    /// The cost of a request of `bytes` a lane. `addresses` goes by lane number, and those of lanes
    /// that are not in `mask` do not matter. Of `ldmatrix` and `stmatrix`, only the lanes that name a
    /// row are active.
    pub fn cost(&self, kind: SharedKind, bytes: u32, mask: u64, addresses: &[u64]) -> BankCost {
        let addresses = &addresses[..addresses.len().min(self.warp_size)];
        let (lanes, bytes) = (Lanes { active: mask, addresses }, u64::from(bytes.max(1)));
        let group_size = self.group_size(kind, bytes, lanes);
        let lanes_in_groups = match kind {
            SharedKind::MatrixLoad | SharedKind::MatrixStore => 64 - mask.leading_zeros() as usize,
            _ => self.warp_size,
        };
        let mut cost = BankCost::default();
        for first in (0..lanes_in_groups).step_by(group_size) {
            let group = first..(first + group_size).min(addresses.len());
            let passes = self.passes(kind, bytes, lanes, group);
            cost.wavefronts += passes;
            cost.conflicts += passes.saturating_sub(1);
        }
        // Each lane of a compare-and-swap sends two values.
        if kind == SharedKind::CompareAndSwap && bytes <= self.width {
            cost.wavefronts *= 2;
        }
        cost.cycles = cost.wavefronts.max(lanes_in_groups.div_ceil(group_size) as u32);
        cost
    }

    /// The cost of a traced request.
    #[inline(never)]
    pub(super) fn cost_of(&self, kind: SharedKind, bytes: u32, request: &Instruction) -> BankCost {
        let mut addresses = [0; MAX_WARP_SIZE as usize];
        for (lane, address) in request.addresses() {
            addresses[lane as usize] = address;
        }
        self.cost(kind, bytes, request.mask, &addresses)
    }

    /// How many lanes go together. Wide loads whose lanes come in equal pairs go twice as many.
    fn group_size(&self, kind: SharedKind, bytes: u64, lanes: Lanes) -> usize {
        let words = bytes.next_power_of_two().div_ceil(self.width);
        let size = (self.count / words).max(1) as usize;
        if kind == SharedKind::Load && words > 1 && lanes.are_paired() { 2 * size } else { size }
    }

    /// How many words the busiest bank serves for a group. Lanes that want the same word share it,
    /// but for those of an atomic, which go one by one.
    fn passes(&self, kind: SharedKind, bytes: u64, lanes: Lanes, group: Range<usize>) -> u32 {
        let shares_words = !matches!(kind, SharedKind::Atomic | SharedKind::CompareAndSwap);
        let shift = self.width.trailing_zeros();
        let (mut words_by_bank, mut highest) = ([0_u16; MAX_BANKS], [0; MAX_BANKS]);
        let words_of = |lane: usize| match lanes.address(lane) {
            Some(address) => address >> shift..(address.saturating_add(bytes - 1) >> shift) + 1,
            None => 0..0,
        };
        for lane in group.clone() {
            for word in words_of(lane) {
                let bank = (word & (self.count - 1)) as usize % MAX_BANKS;
                // Words mostly rise, and then no earlier lane has to be asked.
                let is_repeat = shares_words
                    && words_by_bank[bank] > 0
                    && word <= highest[bank]
                    && (word == highest[bank]
                        || (group.start..lane).any(|earlier| words_of(earlier).contains(&word)));
                words_by_bank[bank] += u16::from(!is_repeat);
                highest[bank] = word.max(highest[bank]);
            }
        }
        words_by_bank.into_iter().fold(0, u16::max).into()
    }
}

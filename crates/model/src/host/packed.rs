//! LRU, Hopper's policy and CLOCK with a set's state in a word or two, for the ways of real GPUs. They
//! choose the same victims as the general forms, in a few steps and without a loop over the ways.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use crate::plugin::policy::{Clock, Draw};

/// The state of one set; all zeros in a cold cache.
#[derive(Clone, Copy, Default, PartialEq, Eq, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct State {
    word: u64,
    /// CLOCK's hand, or the last two hits under Hopper's policy.
    extra: u32,
}

/// LRU. The word lists the ways by four bits each, the latest first. It is stored XORed with the list
/// of a cold set, so that zero means cold.
pub(crate) mod lru {
    use super::State;

    pub const MAX_WAYS: usize = 16;
    const FIRST_ORDER: u64 = 0xfedc_ba98_7654_3210;
    const ONES: u64 = 0x1111_1111_1111_1111;

    /// The bits of a list from its start to the end of a way's entry.
    #[inline(always)]
    fn up_to(order: u64, way: usize) -> u64 {
        let differences = order ^ (way as u64 * ONES);
        let zeros = differences.wrapping_sub(ONES) & !differences & ONES << 3;
        zeros ^ zeros.wrapping_sub(1)
    }

    #[inline(always)]
    pub fn touch(state: &mut State, way: usize) {
        let order = state.word ^ FIRST_ORDER;
        state.word ^= (order ^ (order << 4 | way as u64)) & up_to(order, way);
    }

    /// Moves a way forward, to behind the first so many.
    #[inline(always)]
    pub fn raise(state: &mut State, way: usize, behind: u32) {
        let (order, moved) = (state.word ^ FIRST_ORDER, u64::MAX << (4 * behind));
        let raised = (order & moved) << 4 | (way as u64) << (4 * behind);
        state.word ^= (order ^ raised) & up_to(order, way) & moved;
    }

    /// The oldest of the latest so many ways.
    #[inline(always)]
    pub fn victim(state: State, ways: usize) -> usize {
        ((state.word ^ FIRST_ORDER) >> (4 * (ways - 1)) & 15) as usize
    }

    /// Makes a way the victim.
    #[inline(always)]
    pub fn demote(state: &mut State, way: usize, ways: usize) {
        let order = state.word ^ FIRST_ORDER;
        let (later, all) = (up_to(order, way) >> 4, u64::MAX >> (64 - 4 * ways));
        let demoted = (order & all) >> 4 | (way as u64) << (4 * (ways - 1));
        state.word ^= (order ^ demoted) & all & !later;
    }

    /// Touches the victim, and gives it.
    #[inline(always)]
    pub fn replace(state: &mut State, ways: usize) -> usize {
        let (order, way) = (state.word ^ FIRST_ORDER, victim(*state, ways));
        state.word ^= (order ^ (order << 4 | way as u64)) & u64::MAX >> (64 - 4 * ways);
        way
    }
}

/// Hopper's policy: LRU's list, and the way of each of the last two hits as a bit in 16.
pub(crate) mod hopper {
    use super::{State, lru};

    #[inline(always)]
    pub fn hit(state: &mut State, way: usize) {
        lru::touch(state, way);
        state.extra = state.extra << 16 | 1 << way;
    }

    /// Takes away the protection of a way whose line has left, and gives whether it had any.
    #[inline(always)]
    fn forget(state: &mut State, way: usize) -> bool {
        let hits = state.extra & 0x1_0001 << way;
        state.extra ^= hits;
        hits != 0
    }

    /// Puts a way whose line has left last. That serves LRU too.
    #[inline(always)]
    pub fn retire(state: &mut State, way: usize, ways: usize) {
        forget(state, way);
        lru::demote(state, way, ways);
    }

    #[inline(always)]
    pub fn fill(state: &mut State, way: usize, ways: usize) {
        if forget(state, way) {
            lru::demote(state, way, ways);
        }
        let protected = (state.extra | state.extra >> 16) as u16;
        lru::raise(state, way, protected.count_ones());
    }
}

/// CLOCK. The low half of the word marks the ways with a credit, and the high half those with two.
pub(crate) mod clock {
    use super::*;

    pub const MAX_WAYS: usize = 32;

    #[inline(always)]
    pub fn hit(state: &mut State, way: usize) {
        state.word |= (1 << 32 | 1) << way;
    }

    #[inline(always)]
    pub fn fill(state: &mut State, way: usize) {
        state.word = state.word & !(1 << 32 << way) | 1 << way;
    }

    #[inline(always)]
    pub fn victim(state: &mut State, ways: usize, clock: &mut Clock) -> usize {
        let Draw { is_tried, way: tried } = clock.draw(ways);
        let is_taken = is_tried & (state.word >> tried & 1 == 0);
        let all = (1_u64 << ways) - 1;
        let (mut word, mut ahead) = (state.word, all >> state.extra << state.extra);
        let spend = |word: u64, passed: u64| word & !(passed | passed << 32) | word >> 32 & passed;
        while ahead & !word == 0 {
            word = spend(word, ahead);
            ahead = all;
        }
        let way = (ahead & !word).trailing_zeros();
        let hand = if way as usize + 1 == ways { 0 } else { way + 1 };
        word = spend(word, ahead & ((1 << way) - 1));
        state.word = select_unpredictable(is_taken, state.word, word);
        state.extra = select_unpredictable(is_taken, state.extra, hand);
        select_unpredictable(is_taken, tried, way as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::policy::{Hopper, Lru, Policy, Reference};
    use crate::random::Random;

    #[test]
    fn packed_lru_evicts_what_the_general_one_does() {
        for ways in 1..=lru::MAX_WAYS {
            let (mut general, mut states) = (Lru::default(), vec![0; ways]);
            let (mut state, mut random) = (State::default(), Random::new(1));
            for step in 0..1000 {
                let way = if step < ways { step } else { random.below(ways as u64) as usize };
                general.hit(&mut states, way, Reference::default());
                lru::touch(&mut state, way);
                if step >= ways {
                    let way = general.victim(&mut states, Reference::default());
                    general.fill(&mut states, way, Reference::default());
                    assert_eq!(lru::replace(&mut state, ways), way);
                }
            }
        }
    }

    #[test]
    fn packed_hopper_evicts_what_the_general_one_does() {
        for ways in 1..=lru::MAX_WAYS {
            let (mut ages, mut state) = (vec![0; ways], State::default());
            let mut random = Random::new(1);
            for step in 0..2000 {
                let mut way = if step < ways { step } else { random.below(ways as u64) as usize };
                let choice = if step < ways { 0 } else { random.below(4) };
                if choice == 1 {
                    way = Hopper.victim(&mut ages, Reference::default());
                    assert_eq!(lru::victim(state, ways), way);
                }
                if choice <= 1 {
                    Hopper.fill(&mut ages, way, Reference::default());
                    hopper::fill(&mut state, way, ways);
                } else {
                    Hopper.hit(&mut ages, way, Reference::default());
                    hopper::hit(&mut state, way);
                }
            }
        }
    }

    #[test]
    fn packed_clock_evicts_what_the_general_one_does() {
        for ways in 1..=clock::MAX_WAYS {
            let [mut general, mut packed] = [(); 2].map(|()| Clock::new(0.5, 7));
            let (mut states, mut state) = (vec![0; ways], State::default());
            let mut random = Random::new(1);
            for _ in 0..1000 {
                for _ in 0..random.below(ways as u64).pow(2) / 8 {
                    let way = random.below(ways as u64) as usize;
                    general.hit(&mut states, way, Reference::default());
                    clock::hit(&mut state, way);
                }
                let way = general.victim(&mut states, Reference::default());
                assert_eq!(clock::victim(&mut state, ways, &mut packed), way);
                general.fill(&mut states, way, Reference::default());
                clock::fill(&mut state, way);
            }
        }
    }
}

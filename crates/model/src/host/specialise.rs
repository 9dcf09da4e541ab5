//! Compiling each hot loop several times from one source: for any processor, for one with AVX2, and
//! with the structure of the default GPU as constants.
//!
//! The constants reach only what is inlined into the loop. That is why so much of the model is marked
//! `#[inline(always)]`. If one function or closure that is not inlined gets a reference to the
//! [`Specialised`] plan, the whole loop loses its constants, which the `replay` benchmarks show.

#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

use super::replacement::Replacement;
use super::simd::Simd;
use super::tag_store::Layout;
use super::wake_table::TableShape;
use crate::cache::LineShape;
use crate::config::{Indexing, Scheduler, WritePolicy};
use crate::plan::{Level, Plan, Specialised, Structure};

/// How much of the structure a copy of a loop has as constants.
const NOTHING: u8 = 0;
const USUAL_L2: u8 = 1;
const USUAL_GPU: u8 = 2;
/// What it knows of observers, unless that is [`NOTHING`].
const OBSERVED: u8 = 1;
const UNOBSERVED: u8 = 2;

/// Which copies of the loops suit a launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Copies {
    has_usual_l2: bool,
    has_usual_gpu: bool,
}

impl Copies {
    pub fn new(structure: Structure) -> Self {
        let is = |usual: Structure| {
            structure.simd.has_avx2()
                && structure == Structure { copies: structure.copies, ..usual }
        };
        Self {
            has_usual_l2: is(with_usual_l2(structure)),
            has_usual_gpu: is(with_usual_gpu(structure)),
        }
    }
}

/// A loop. It gets what it changes as arguments rather than by capture, since the compiler then knows
/// that they do not overlap.
pub(crate) trait Loop<A, B: ?Sized, T>: FnOnce(&Specialised, &mut A, &mut B) -> T {}

impl<A, B: ?Sized, T, F: FnOnce(&Specialised, &mut A, &mut B) -> T> Loop<A, B, T> for F {}

/// Each loop becomes a function of its own, also within another loop. A short one then keeps its
/// values in registers.
impl Specialised<'_> {
    /// Runs a loop of an SM.
    #[inline(always)]
    pub fn run_sm<A, B: ?Sized, T>(
        &self,
        unit: &mut A,
        other: &mut B,
        work: impl Loop<A, B, T>,
    ) -> T {
        match (self.structure.copies.has_usual_gpu, self.structure.is_observed) {
            (true, false) => self.run::<USUAL_GPU, UNOBSERVED, _, _, _>(unit, other, work),
            (true, true) => self.run::<USUAL_GPU, OBSERVED, _, _, _>(unit, other, work),
            (false, _) => self.run::<NOTHING, NOTHING, _, _, _>(unit, other, work),
        }
    }

    /// Runs a loop of an SM that observers hardly bear on.
    #[inline(always)]
    pub fn run_in_sm<A, B: ?Sized, T>(
        &self,
        unit: &mut A,
        other: &mut B,
        work: impl Loop<A, B, T>,
    ) -> T {
        match self.structure.copies.has_usual_gpu {
            true => self.run::<USUAL_GPU, NOTHING, _, _, _>(unit, other, work),
            false => self.run::<NOTHING, NOTHING, _, _, _>(unit, other, work),
        }
    }

    /// Runs the loop of the slices, which knows nothing of L1.
    #[inline(always)]
    pub fn run_slices<A, B>(&self, unit: &mut A, other: &mut B, work: impl Loop<A, B, ()>) {
        match (self.structure.copies.has_usual_l2, self.structure.is_observed) {
            (true, false) => self.run::<USUAL_L2, UNOBSERVED, _, _, _>(unit, other, work),
            (true, true) => self.run::<USUAL_L2, OBSERVED, _, _, _>(unit, other, work),
            (false, _) => self.run::<NOTHING, NOTHING, _, _, _>(unit, other, work),
        }
    }

    /// Runs the loop that finds requests' places in L2, which knows nothing of observers either.
    #[inline(always)]
    pub fn run_router<A, B>(&self, unit: &mut A, other: &mut B, work: impl Loop<A, B, ()>) {
        match self.structure.copies.has_usual_l2 {
            true => self.run::<USUAL_L2, NOTHING, _, _, _>(unit, other, work),
            false => self.run::<NOTHING, NOTHING, _, _, _>(unit, other, work),
        }
    }

    #[inline(always)]
    fn run<const STRUCTURE: u8, const OBSERVER: u8, A, B: ?Sized, T>(
        &self,
        unit: &mut A,
        other: &mut B,
        work: impl Loop<A, B, T>,
    ) -> T {
        #[cfg(target_arch = "x86_64")]
        if self.structure.simd.has_avx2() {
            // SAFETY: `Simd::detect` has found every feature that the function is compiled for.
            return unsafe {
                with_avx2::<STRUCTURE, OBSERVER, _, _, _>(self.plan, unit, other, work)
            };
        }
        if STRUCTURE == NOTHING {
            return portably(self.plan, unit, other, work);
        }
        unreachable!("only the copies for AVX2 have constants")
    }
}

/// Keeps rare work out of a loop, which is then quicker to run and to compile.
#[cold]
#[inline(never)]
pub(crate) fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Few x86 processors lack AVX2, so there this copy is compiled for size, which is quicker.
#[cfg_attr(target_arch = "x86_64", cold)]
#[inline(never)]
fn portably<A, B: ?Sized, T>(
    plan: &Plan,
    unit: &mut A,
    other: &mut B,
    work: impl Loop<A, B, T>,
) -> T {
    work(&plan.general(), unit, other)
}

#[cfg(target_arch = "x86_64")]
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<const STRUCTURE: u8, const OBSERVER: u8, A, B: ?Sized, T>(
    plan: &Plan,
    unit: &mut A,
    other: &mut B,
    work: impl Loop<A, B, T>,
) -> T {
    let mut plan = plan.general();
    // SAFETY: this function runs only on a processor that has them.
    plan.structure.simd = unsafe { Simd::with_avx2() };
    match STRUCTURE {
        USUAL_L2 => plan.structure = with_usual_l2(plan.structure),
        USUAL_GPU => plan.structure = with_usual_gpu(plan.structure),
        _ => {}
    }
    if OBSERVER != NOTHING {
        plan.structure.is_observed = OBSERVER == OBSERVED;
    }
    work(&plan, unit, other)
}

#[inline(always)]
fn usual_level(fill: u64, tags: Layout) -> Level {
    let shape = LineShape::new(128, fill, 4);
    Level {
        is_enabled: true,
        shape,
        tags,
        indexing: Indexing::Hashed,
        mshrs: None,
        has_prefetcher: false,
    }
}

#[inline(always)]
fn with_usual_l2(structure: Structure) -> Structure {
    let tags = Layout { ways: 16, replacement: Replacement::PackedLru, simd: structure.simd };
    Structure {
        l2: usual_level(64, tags),
        partitions: 2,
        merge_entries: 1024,
        slice_indexing: Indexing::Hashed,
        interleave_shift: 2,
        l2_write_policy: WritePolicy::Back,
        ..structure
    }
}

#[inline(always)]
fn with_usual_gpu(structure: Structure) -> Structure {
    let tags = Layout { ways: 4, replacement: Replacement::TabledHopper, simd: structure.simd };
    Structure {
        l1: Level { indexing: Indexing::Hopper, ..usual_level(32, tags) },
        has_pools: true,
        banks: 32,
        lookups_per_cycle: 4,
        scheduler: Scheduler::MostlyOldest,
        is_steered: false,
        warps: TableShape { schedulers: 4, simd: structure.simd },
        has_l2_prefetch_hints: false,
        copies: Copies { has_usual_l2: true, has_usual_gpu: true },
        ..with_usual_l2(structure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn the_usual_structure_is_that_of_the_default_gpu() {
        let config = Config::preset("h100", &[]).unwrap();
        let structure = Structure::new(&config, config.occupancy(&Default::default()).l1);
        assert!(structure == Structure { copies: structure.copies, ..with_usual_gpu(structure) });
    }
}

//! The structure of a GPU, as opposed to its sizes and latencies.
//!
//! The hot loops are compiled once for any structure, and once more with that of the default GPU as
//! constants, which saves them about a fifth of their instructions. Both come from the same source.

use std::ops::Deref;

use super::granules::LineShape;
use super::plan::Plan;
use super::tags::{Layout, Replacement};
use crate::config::{Cache, Indexing, Scheduler, WritePolicy};
use crate::lanes::Simd;
use crate::{Config, Geometry};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Level {
    pub is_enabled: bool,
    pub shape: LineShape,
    pub tags: Layout,
    pub indexing: Indexing,
    pub mshrs: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Form {
    pub l1: Level,
    pub l2: Level,
    pub scheduler: Scheduler,
    pub slice_indexing: Indexing,
    /// So many low bits of a line's number do not choose its slice.
    pub interleave_shift: u32,
    pub l2_write_policy: WritePolicy,
    pub is_observed: bool,
    pub simd: Simd,
}

impl Level {
    fn new(config: &Config, cache: &Cache, geometry: Geometry, is_enabled: bool) -> Self {
        let granule = config.l1.cache.line.max(config.l2.cache.line) / 32;
        Self {
            is_enabled,
            shape: LineShape::new(cache.line, cache.sector.unwrap_or(cache.line), granule),
            tags: Layout::new(geometry, cache),
            indexing: cache.indexing,
            mshrs: cache.mshrs,
        }
    }

    #[inline(always)]
    fn usual(fill: u64, ways: usize, replacement: Replacement, simd: Simd) -> Self {
        Self {
            is_enabled: true,
            shape: LineShape::new(128, fill, 4),
            tags: Layout { ways, replacement, simd },
            indexing: Indexing::Hashed,
            mshrs: None,
        }
    }
}

impl Form {
    pub fn new(config: &Config, l1_geometry: Geometry, is_observed: bool) -> Self {
        let Config { l1, l2, .. } = config;
        Self {
            l1: Level::new(config, &l1.cache, l1_geometry, l1.enabled),
            l2: Level::new(config, &l2.cache, config.l2_geometry(), l2.enabled),
            scheduler: config.gpu.scheduler,
            slice_indexing: l2.slice_indexing,
            interleave_shift: (l2.interleave / l2.cache.line).max(1).ilog2(),
            l2_write_policy: l2.cache.write_policy,
            is_observed,
            simd: Simd::detect(),
        }
    }

    /// Whether the copy of the slices' loop for the default GPU applies.
    pub fn has_usual_l2(self) -> bool {
        self.simd.has_avx2() && self == self.with_usual_l2()
    }

    /// Whether that of the SMs' loop does.
    pub fn has_usual_sms(self) -> bool {
        self.simd.has_avx2() && self == self.with_usual_sms()
    }

    #[inline(always)]
    pub fn with_usual_l2(self) -> Self {
        let simd = self.simd.require_avx2();
        Self {
            l2: Level::usual(64, 16, Replacement::PackedLru, simd),
            slice_indexing: Indexing::Hashed,
            interleave_shift: 0,
            l2_write_policy: WritePolicy::Back,
            is_observed: false,
            simd,
            ..self
        }
    }

    #[inline(always)]
    pub fn with_usual_sms(self) -> Self {
        let usual = self.with_usual_l2();
        let l1 = Level::usual(32, 32, Replacement::PackedClock, usual.simd);
        Self { l1, scheduler: Scheduler::MostlyOldest, ..usual }
    }
}

/// A plan whose form is held by value, so that it can be a constant. It must only go to functions
/// that are inlined; others take the plan.
pub(crate) struct View<'a> {
    pub form: Form,
    pub plan: &'a Plan,
}

impl Deref for View<'_> {
    type Target = Plan;

    #[inline(always)]
    fn deref(&self) -> &Plan {
        self.plan
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_form_is_that_of_the_default_gpu() {
        let config = Config::preset("h100", &[""; 0]).unwrap();
        let form = Form::new(&config, config.occupancy(&Default::default()).l1, false);
        assert_eq!(form.has_usual_sms(), form.simd.has_avx2());
    }
}

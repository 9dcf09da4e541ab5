//! The reason for each miss, from a fully associative LRU cache run beside the real one.

use std::ops::RangeInclusive;

use cachesim_trace::lanes;

use super::access::{Access, Action, Lookup, MissClass};
use super::shadow::Shadow;
use crate::geometry::Geometry;

/// The shadows of all caches of one level.
#[derive(Debug, Default)]
pub(crate) struct Classifier {
    line_shift: u32,
    shadows: Vec<Shadow>,
}

impl Classifier {
    /// Becomes the empty shadows of so many caches, each made of `slices` of this geometry.
    pub fn reset(&mut self, caches: u32, geometry: Geometry, slices: u32) {
        self.line_shift = geometry.line.ilog2();
        self.shadows.resize_with(caches as usize, Shadow::default);
        for shadow in &mut self.shadows {
            shadow.reset(geometry.lines() * u64::from(slices));
        }
    }

    /// Does the access to the shadows, and fills in its class.
    #[inline]
    pub fn classify(&mut self, access: &mut Access) {
        let line = access.address >> self.line_shift;
        let shadow = &mut self.shadows[access.cache as usize];
        let class = match access.lookup {
            Lookup::Merged => None,
            Lookup::Bypass => Some(MissClass::Bypass),
            Lookup::Miss => Some(shadow.touch(line, access.allocates)),
            Lookup::SectorMiss | Lookup::Hit => {
                shadow.touch(line, access.allocates);
                (access.lookup == Lookup::SectorMiss).then_some(MissClass::Sector)
            }
        };
        access.class = class.filter(|_| access.action == Action::Read);
        if access.drops_line {
            shadow.drop_line(line);
        }
        for partition in lanes(access.drops_copies.into()) {
            self.shadows[partition].drop_line(line);
        }
    }

    /// Drops every line of one cache.
    pub fn empty(&mut self, cache: u32) {
        self.shadows[cache as usize].drop_range(0..=u64::MAX);
    }

    /// Drops the lines that lie wholly within these addresses from every cache.
    pub fn overwrite(&mut self, addresses: &RangeInclusive<u64>) {
        let line_bytes = 1 << self.line_shift;
        let first = addresses.start().div_ceil(line_bytes);
        let Some(last) = addresses.end().checked_sub(line_bytes - 1) else { return };
        for shadow in &mut self.shadows {
            shadow.drop_range(first..=last / line_bytes);
        }
    }
}

//! An L1 with more tags than data lines.

use super::caches::L1;
use crate::geometry::Geometry;
use crate::host::replacement::Replacement;

/// How an L1's tags and data lines are arranged, where they are apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pooling {
    /// The tags, as if each had a line.
    pub tags: Geometry,
    /// Set `s` takes its data lines from pool `s % pools`.
    pub pools: u32,
    /// Data lines in each.
    pub lines_per_pool: u32,
}

/// How `l1.tags` and `l1.pools` arrange an L1 of this capacity, or `None` for a plain cache.
pub fn pooling(l1: &L1, capacity: Geometry) -> Option<Pooling> {
    let (lines, ways) = (u32::try_from(capacity.lines()).ok()?, capacity.ways);
    let mut tags = l1.tags?.max(1);
    while tags < lines {
        tags = tags.checked_mul(2)?;
    }
    let replacement = Replacement::new(&l1.cache.policy, ways as usize);
    let is_possible = l1.cache.sets.is_none()
        && replacement.lists_ways()
        && tags.is_multiple_of(ways * l1.pools)
        && lines.is_multiple_of(l1.pools);
    is_possible.then(|| Pooling {
        tags: Geometry { sets: tags / ways, ..capacity },
        pools: l1.pools,
        lines_per_pool: lines / l1.pools,
    })
}

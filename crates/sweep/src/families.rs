//! Points that differ only in the shape of L1, and so share the launches that go alike.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cachesim_experiment::OtherL1s;
use cachesim_model::internal::without_l1_shape;
use serde_json::json;

use crate::point::Point;

/// The most bytes for what one benchmark's launches asked of L1.
const MAX_MEMORY: u64 = 256 << 20;

/// Each point's family, as the number of its first member.
pub(crate) struct Families(Vec<usize>);

impl Families {
    pub fn of(points: &[Point]) -> Self {
        let mut firsts = HashMap::new();
        let first = |(index, point): (usize, &Point)| match without_l1_shape(&point.config) {
            Some(rest) => {
                let key = json!([point.model.name(), point.keeps_l2, rest]).to_string();
                *firsts.entry(key).or_insert(index)
            }
            None => index,
        };
        Self(points.iter().enumerate().map(first).collect())
    }

    /// For each of `points`, what it shares with the others of its family there, if it has any.
    pub fn share(&self, points: &[usize], memory: u64) -> Vec<Option<Arc<OtherL1s>>> {
        let memory = Arc::new(AtomicU64::new(memory.min(MAX_MEMORY)));
        let mut families = HashMap::new();
        for &point in points {
            let new = || (0, Arc::new(OtherL1s::new(memory.clone())));
            families.entry(self.0[point]).or_insert_with(new).0 += 1;
        }
        let shared = |&point: &usize| {
            let (members, other_l1s) = &families[&self.0[point]];
            (*members > 1).then(|| other_l1s.clone())
        };
        points.iter().map(shared).collect()
    }
}

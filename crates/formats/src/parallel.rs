//! Working on several files or launches at once.

use std::sync::OnceLock;

use rayon::prelude::*;

/// The result for each index below `count`, in order.
pub fn map<T: Send + Sync>(count: usize, result: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let results: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    for_each(count, &|index| _ = results[index].set(result(index)));
    results.into_iter().map(|slot| slot.into_inner().expect("each was set")).collect()
}

/// This is not generic, so that rayon's iterators are compiled once for all callers.
fn for_each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}

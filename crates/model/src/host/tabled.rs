//! Hopper's policy on four ways, as a table. A set has only a few hundred states, so each gets a
//! number, and what [`super::packed`] makes of it is worked out once.

use std::sync::LazyLock;

use super::packed::{State, hopper, lru};

pub(crate) const WAYS: usize = 4;

/// One state. The cold one has the number 0.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Row {
    /// By way, the state that follows.
    pub hit: [u16; WAYS],
    pub fill: [u16; WAYS],
    pub retire: [u16; WAYS],
    /// The ways, the latest first.
    pub order: [u8; WAYS],
}

/// Every state that can be reached, by number.
pub(crate) static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let (mut states, mut rows) = (vec![State::default()], Vec::new());
    while let Some(&state) = states.get(rows.len()) {
        let mut after = |step: fn(&mut State, usize)| {
            std::array::from_fn(|way| {
                let mut next = state;
                step(&mut next, way);
                let number = states.iter().position(|&known| known == next).unwrap_or_else(|| {
                    states.push(next);
                    states.len() - 1
                });
                number as u16
            })
        };
        rows.push(Row {
            hit: after(hopper::hit),
            fill: after(|state, way| hopper::fill(state, way, WAYS)),
            retire: after(|state, way| hopper::retire(state, way, WAYS)),
            order: std::array::from_fn(|place| lru::victim(state, place + 1) as u8),
        });
    }
    rows
});

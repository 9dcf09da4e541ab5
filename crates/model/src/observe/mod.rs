//! What comes out of a replay: its counts, and the events that an observer can watch.

pub(crate) mod access;
pub(crate) mod classify;
pub(crate) mod counters;
mod counting;
pub(crate) mod events;
pub(crate) mod observer;
mod recency;
mod shadow;
pub(crate) mod tally;

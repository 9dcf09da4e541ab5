//! One SM's L1.
//!
//! An instruction goes through it in two steps. First it *claims* a slot for each of its lines, which
//! needs the tags alone. Then its lines are *served* one by one, which takes time and may stall.
//! Nothing else uses L1 in between, so that is the same as doing both steps line by line.

mod cache;
mod claim;
mod history;
mod pools;
mod prefetch;
mod priorities;
mod request;
mod serve;

pub(crate) use cache::L1;
pub(crate) use history::History;
pub(super) use prefetch::Unread;
pub(super) use request::LineRequest;
pub(super) use serve::Served;

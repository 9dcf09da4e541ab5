//! Output files for cachesim's own crates. Only [`Refusal`] is part of the stable API.
//!
//! Every command first asks `check` whether its outputs may be written, and then writes each
//! through an `OutputFile`.

mod destination;
mod file;
mod leftovers;
mod overwrite;

pub use overwrite::Refusal;
#[doc(hidden)]
pub use {
    file::OutputFile,
    leftovers::{Leftover, remove_leftovers_on_signal},
    overwrite::{Content, check},
};

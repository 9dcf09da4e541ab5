//! One streaming multiprocessor (SM), in the order that an instruction goes through it.
//!
//! | File | Part |
//! |---|---|
//! | `multiprocessor`, `residents`, `workspace` | The SM's loop; its blocks and barriers; what its thread lends it |
//! | `warp`, `operation`, `program`, `window` | A warp; what it does in a turn; reading its instructions; putting its loads in batches |
//! | `work` | The time of the instructions between its accesses |
//! | `coalesce` | From lanes' addresses to lines |
//! | `scheduler`, `steering` | Which warp goes next, by the model's own rules and by plug-in |
//! | `load_store`, `lookups`, `context` | The unit that takes one operation at a time; its lines' way through L1 |
//! | `size`, `banks` | What an access to L1, and one to shared memory, costs at the data banks |
//! | `shared_batch`, `atomics`, `constant` | What dependent shared requests, contended atomics and constant loads take |
//! | `l1` | The cache |
//! | `prefetching` | Shows loads to the prefetchers of both levels, and fetches what they ask for |
//! | `port`, `tickets` | Requests to L2, and the times of their answers |

mod atomics;
pub(crate) mod banks;
mod coalesce;
mod constant;
mod context;
mod joining;
mod l1;
mod load_store;
mod lookups;
mod multiprocessor;
mod operation;
mod port;
mod prefetching;
mod program;
mod residents;
mod scheduler;
mod shared_batch;
mod size;
mod steering;
mod tickets;
mod warp;
mod window;
mod work;
mod workspace;

pub(crate) use l1::{History, L1};
pub(crate) use multiprocessor::Sm;
pub(crate) use operation::{Operands, Operations};
pub(crate) use program::Program;
pub(crate) use warp::Warp;
pub(crate) use workspace::{BlockEnd, Workspace};

//! Tuning for the machine that runs the simulator, the *host*. Nothing here changes a count, and a
//! reader who is after the GPU's rules can skip it all.
//!
//! | File | Saves time by |
//! |---|---|
//! | `specialise` | Compiling the hot loops again with the default GPU's structure as constants |
//! | `simd`, `tag_store`, `wake_table` | Searching sixteen tags or warps at once |
//! | `replacement`, `packed`, `tabled` | Keeping the policy's state for a whole set in one word |
//! | `prefetch`, `warming` | Bringing simulated state into the host's cache before it is needed |
//! | `pattern`, `lines`, `bank_memo` | Not working out again what is regular |
//! | `zeroed` | Paying only for the memory that a launch touches |

pub(crate) mod bank_memo;
pub(crate) mod footprint;
pub(crate) mod lines;
pub(crate) mod packed;
pub(crate) mod pattern;
pub(crate) mod prefetch;
pub(crate) mod replacement;
pub(crate) mod simd;
pub(crate) mod specialise;
pub(crate) mod tabled;
pub(crate) mod tag_store;
pub(crate) mod wake_table;
pub(crate) mod warming;
pub(crate) mod zeroed;

//! Learning from a site's executions whether warps wait for it, and how far apart sites are.

use cachesim_trace::Site;

/// What the executions of one site have shown.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    pub executions: u64,
    /// Those after which the warp waited.
    pub waits: u64,
    /// The other instructions before them, since the warp's previous global site.
    pub others: u64,
}

impl Timing {
    /// A site is blocking if the warp waited after at least half of its executions.
    pub fn describe(self, site: &mut Site) {
        let Self { executions, waits, others } = self;
        site.blocking = 2 * waits >= executions;
        site.instructions = ((others + executions / 2) / executions).min(u32::MAX.into()) as u32;
    }
}

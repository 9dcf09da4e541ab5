//! Watching a replay, request by request.

use super::access::{Access, SharedAccess, Transfer};

/// Is told of every access, in order of time and SM, and the same for any number of threads. What an
/// L1 access causes at L2 and DRAM is told straight after it.
///
/// Passing each event to the matching method of [`crate::Counters`] gives the replay's own
/// counts, but for those of instructions.
pub trait Observer {
    /// One line of a warp instruction at L1, or a write-back from L1.
    fn l1(&mut self, _access: &Access) {}
    /// One line at an L2 partition.
    fn l2(&mut self, _access: &Access) {}
    /// Sectors of one line going to or from DRAM.
    fn dram(&mut self, _transfer: &Transfer) {}
    /// One request to shared memory.
    fn shared(&mut self, _access: &SharedAccess) {}
    /// An instruction has dropped every line of an SM's L1. That each launch starts with an empty L1
    /// is not told.
    fn l1_emptied(&mut self, _sm: u32) {}

    /// Whether each SM's own order, and apart from it that of L2 and DRAM, is all that it needs. That is
    /// quicker, but accesses to L2 then lack their warp.
    #[doc(hidden)]
    fn takes_caches_apart(&self) -> bool {
        false
    }

    /// Whether it has any use for [`Self::shared`].
    #[doc(hidden)]
    fn hears_of_shared_memory(&self) -> bool {
        true
    }
}

/// Tells each of several observers in turn.
impl Observer for Vec<&mut dyn Observer> {
    fn l1(&mut self, access: &Access) {
        self.iter_mut().for_each(|observer| observer.l1(access));
    }

    fn l2(&mut self, access: &Access) {
        self.iter_mut().for_each(|observer| observer.l2(access));
    }

    fn dram(&mut self, transfer: &Transfer) {
        self.iter_mut().for_each(|observer| observer.dram(transfer));
    }

    fn shared(&mut self, access: &SharedAccess) {
        self.iter_mut().for_each(|observer| observer.shared(access));
    }

    fn l1_emptied(&mut self, sm: u32) {
        self.iter_mut().for_each(|observer| observer.l1_emptied(sm));
    }

    fn takes_caches_apart(&self) -> bool {
        self.iter().all(|observer| observer.takes_caches_apart())
    }

    fn hears_of_shared_memory(&self) -> bool {
        self.iter().any(|observer| observer.hears_of_shared_memory())
    }
}

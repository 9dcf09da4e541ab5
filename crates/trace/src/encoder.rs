//! Collecting what one warp did.

use crate::stream::{AccessEncoder, AccessShape, Output, Stream, WorkEncoder};
use crate::{InstructionClass, Work};

/// Collects the instructions of one 32-lane warp, in program order, for a [`crate::LaunchBuilder`].
///
/// Every `push` method takes the site's index, a `step` and the lane mask, and ignores a mask of 0.
/// Steps should not fall, and cost nothing while they rise by one. Give equal steps to those
/// instructions of warps 2n and 2n + 1 that a 64-lane warp would issue as one.
///
/// Shared accesses are stored apart, and put among the others by their steps. Of two with the same
/// step the shared one comes first, so shared accesses may take the step of the next global one.
#[derive(Clone, Debug, Default)]
pub struct WarpEncoder {
    global: AccessEncoder,
    shared: AccessEncoder,
    pub(crate) work: WorkEncoder,
}

impl WarpEncoder {
    /// Adds an access. `addresses` has one entry per set bit of `mask`, lowest lane first.
    ///
    /// # Panics
    /// If it has another length.
    #[inline]
    pub fn push(&mut self, site: u32, step: u64, mask: u32, addresses: &[u64]) {
        self.work.pass(step);
        self.global.push(site, step, mask, addresses);
    }

    /// Adds an access whose lowest active lane has the address `first`, and in which the address
    /// rises by `stride` with each lane number, active or not.
    #[inline]
    pub fn push_strided(&mut self, site: u32, step: u64, mask: u32, first: u64, stride: i64) {
        self.work.pass(step);
        self.global.push_strided(site, step, mask, first, stride);
    }

    /// Adds an instruction that has no addresses, such as a barrier.
    pub fn push_marker(&mut self, site: u32, step: u64, mask: u32) {
        self.work.end_stretch(step);
        self.global.push_marker(site, step, mask);
    }

    /// As [`push`](Self::push), for one of the launch's shared sites.
    #[inline]
    pub fn push_shared(&mut self, site: u32, step: u64, mask: u32, addresses: &[u64]) {
        self.work.pass(step);
        self.shared.push(site, step, mask, addresses);
    }

    /// As [`push_strided`](Self::push_strided), for one of the launch's shared sites.
    #[inline]
    pub fn push_shared_strided(
        &mut self,
        site: u32,
        step: u64,
        mask: u32,
        first: u64,
        stride: i64,
    ) {
        self.work.pass(step);
        self.shared.push_strided(site, step, mask, first, stride);
    }

    /// Adds an access of a known shape, whose lowest active lane has the address `first`.
    #[doc(hidden)]
    #[inline]
    pub fn push_shaped(&mut self, site: u32, step: u64, shape: &AccessShape, first: u64) {
        self.work.pass(step);
        self.global.push_shaped(site, step, shape, first);
    }

    /// As [`push_shaped`](Self::push_shaped), for one of the launch's shared sites.
    #[doc(hidden)]
    #[inline]
    pub fn push_shared_shaped(&mut self, site: u32, step: u64, shape: &AccessShape, first: u64) {
        self.work.pass(step);
        self.shared.push_shaped(site, step, shape, first);
    }

    /// Notes that the warp has executed so many more instructions. Pushing counts nothing, so count
    /// each access and barrier too, before it is pushed.
    #[inline]
    pub fn count(&mut self, class: InstructionClass, instructions: u64) {
        self.work.count(class, instructions);
    }

    /// Adds a whole stretch that was read from another warp. Use it in place of [`count`](Self::count).
    #[doc(hidden)]
    pub fn push_work(&mut self, work: Work) {
        InstructionClass::ALL.into_iter().for_each(|class| self.count(class, work.counts[class]));
        self.work.end_stretch(work.step);
    }

    /// Writes out the instructions that follow the last access.
    pub(crate) fn end(&mut self) {
        self.work.end_stretch(self.global.next_step().max(self.shared.next_step()));
    }

    #[inline]
    pub(crate) fn output(&mut self, stream: Stream) -> &mut Output {
        match stream {
            Stream::Global => &mut self.global.output,
            Stream::Shared => &mut self.shared.output,
            Stream::Work => &mut self.work.output,
        }
    }

    pub(crate) fn clear(&mut self) {
        self.global.clear();
        self.shared.clear();
        self.work.clear();
    }
}

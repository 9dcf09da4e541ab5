//! What an instrumented kernel records, and what that means.

use std::ops::{Add, AddAssign, Div, Mul};

use cachesim_trace::InstructionClass;

/// A record has its tag in so many low bits, and above those the low bits of its address.
pub(crate) const TAG_BITS: u32 = 20;
pub(crate) const MAX_TAGS: usize = 1 << 18;

/// One step of one thread, as the kernel writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record(pub u64);

impl Record {
    /// Its index in [`crate::Instrumented::tags`].
    #[inline]
    pub fn tag(self) -> u32 {
        self.0 as u32 & ((1 << TAG_BITS) - 1)
    }

    /// The address that it touched, as the kernel sees it.
    #[inline]
    pub fn address(self) -> u64 {
        self.0 >> TAG_BITS
    }
}

/// The meaning of the records with one tag.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    /// What the thread did.
    pub event: Event,
    /// What a warp executes each time that any of its lanes does so.
    pub work: Work,
}

/// What a record says that a thread did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A global or constant access, or a barrier, with its index in [`crate::Instrumented::sites`].
    Global(u32),
    /// An access to its stack, with its index in the same table.
    Stack(u32),
    /// An access to local memory, with its index in [`crate::Instrumented::shared_sites`].
    Shared(u32),
    /// It ran some code that has no access.
    Visit,
    /// It ran a part of a loop that has no access. The record's address has a bit for each of 32
    /// iterations, which is set if the thread ran the part in that one.
    Tally,
}

/// Instructions of each of [`Work::CLASSES`], in parts of [`Work::ONE`]: the iterations of an
/// unrolled loop share some.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work(pub [u64; 5]);

impl Work {
    /// The classes in the order of its counts.
    pub const CLASSES: [InstructionClass; 5] = [
        InstructionClass::Simple,
        InstructionClass::Double,
        InstructionClass::Special,
        InstructionClass::Memory,
        InstructionClass::Tensor,
    ];
    /// A whole instruction.
    pub const ONE: u64 = 32;
    pub(crate) const ACCESS: Self = Self([0, 0, 0, Self::ONE, 0]);

    pub(crate) const fn simple(count: u32) -> Self {
        Self([count as u64 * Self::ONE, 0, 0, 0, 0])
    }

    pub(crate) const fn double(count: u32) -> Self {
        Self([0, count as u64 * Self::ONE, 0, 0, 0])
    }

    pub(crate) const fn special(count: u32) -> Self {
        Self([0, 0, count as u64 * Self::ONE, 0, 0])
    }

    pub(crate) const fn tensor(count: u32) -> Self {
        Self([0, 0, 0, 0, count as u64 * Self::ONE])
    }
}

impl Add for Work {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|class| self.0[class] + other.0[class]))
    }
}

impl AddAssign for Work {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<u32> for Work {
    type Output = Self;

    #[inline]
    fn mul(self, times: u32) -> Self {
        Self(self.0.map(|parts| parts * u64::from(times)))
    }
}

impl Div<u32> for Work {
    type Output = Self;

    fn div(self, sharers: u32) -> Self {
        Self(self.0.map(|parts| parts / u64::from(sharers)))
    }
}

//! The registers that a warp's instructions wait for.

/// A set of the registers `R0` to `R254`. The bit of `R255`, which always reads as zero, stands for
/// the data of asynchronous copies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u64; 4]);

impl Registers {
    pub const ASYNC_COPIES: u32 = 255;

    pub fn insert(&mut self, register: u32) {
        self.0[register as usize / 64] |= 1 << (register % 64);
    }

    /// Adds those that hold a value of `bytes`, which an instruction names by the first.
    pub fn insert_value(&mut self, first: u32, bytes: u32) {
        let end = (first + bytes.div_ceil(4)).min(Self::ASYNC_COPIES);
        (first..end).for_each(|register| self.insert(register));
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..4).fold(0, |shared, word| shared | self.0[word] & other.0[word]) != 0
    }

    #[inline]
    pub fn extend(&mut self, other: &Self) {
        (0..4).for_each(|word| self.0[word] |= other.0[word]);
    }
}

//! Large arrays that cost nothing until they are used.

use std::ops::Range;

use bytemuck::Zeroable;

/// Makes room for `length` values. With too little, all are replaced by zeros that the system
/// provides page by page; with enough, nothing is cleared.
pub(crate) fn provide<T: Zeroable>(values: &mut Vec<T>, length: usize) {
    if values.len() < length {
        *values = bytemuck::zeroed_vec(length);
    }
}

/// Clears as much of a range as there is room for.
#[inline(always)]
pub(crate) fn zero<T: Zeroable>(values: &mut [T], range: Range<usize>) {
    // With AVX-512, a `memset` of no bytes at an empty vector's address takes hundreds of cycles.
    if range.start < values.len() {
        let end = range.end.min(values.len());
        bytemuck::fill_zeroes(&mut values[range.start..end]);
    }
}

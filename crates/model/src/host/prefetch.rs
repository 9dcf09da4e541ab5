//! Bringing memory into the host's cache. The simulated caches are far larger than that, and waiting
//! for their lines one by one more than doubles the time of an irregular launch.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

const HOST_LINE_BYTES: usize = 64;

/// Starts to bring `values[index]` into the host's cache. The index may be out of range.
#[inline(always)]
pub(crate) fn host_prefetch<T>(values: &[T], index: usize) {
    let value = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(value.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = value;
}

/// Starts to bring a value into the host's cache.
#[inline(always)]
pub(crate) fn host_prefetch_one<T>(value: &T) {
    host_prefetch(std::slice::from_ref(value), 0);
}

/// Brings the first `limit` bytes of `values` into the host's cache. It reads them, since a processor
/// drops most of a burst of prefetches. Nothing waits for the reads, so they overlap.
#[inline(always)]
pub(crate) fn warm<T: Copy>(values: &[T], limit: usize) {
    // SAFETY: a `Copy` type has no cells, so nothing writes to it while it is borrowed.
    unsafe { read_each_line(values, limit) }
}

/// [`warm`] for a type that may have cells.
#[inline(always)]
pub(crate) fn warm_mut<T>(values: &mut [T], limit: usize) {
    // SAFETY: the borrow is exclusive.
    unsafe { read_each_line(values, limit) }
}

/// # Safety
///
/// No other thread may write to `values` meanwhile.
#[inline(always)]
unsafe fn read_each_line<T>(values: &[T], limit: usize) {
    let start = values.as_ptr().cast::<MaybeUninit<u8>>();
    let mut offset = 0;
    while offset < size_of_val(values).min(limit) {
        // SAFETY: the byte lies in the slice, and is read as one that may be padding.
        unsafe { start.add(offset).read_volatile() };
        offset += HOST_LINE_BYTES;
    }
}

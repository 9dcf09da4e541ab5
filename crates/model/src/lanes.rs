//! Searches over short arrays of words, shaped so that the compiler turns them into SIMD. Callers
//! are compiled once per instruction set and chosen at run time.

/// A bit for each word that equals `value`. SSE2 is part of x86-64, and the compiler does not find
/// its mask instruction by itself.
#[inline(always)]
#[allow(unsafe_code)]
fn matches<const N: usize>(words: &[u32; N], value: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and each load is of one group of eight words.
    unsafe {
        use std::arch::x86_64::*;
        let mut bits = 0;
        for (number, group) in words.as_chunks::<8>().0.iter().enumerate() {
            let (halves, value) = (group.as_ptr().cast::<__m128i>(), _mm_set1_epi32(value as i32));
            let low = _mm_cmpeq_epi32(_mm_loadu_si128(halves), value);
            let high = _mm_cmpeq_epi32(_mm_loadu_si128(halves.add(1)), value);
            let bytes = _mm_packs_epi16(_mm_packs_epi32(low, high), _mm_setzero_si128());
            bits |= (_mm_movemask_epi8(bytes) as u32) << (8 * number);
        }
        bits
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..N).fold(0, |bits, index| bits | u32::from(words[index] == value) << index)
}

/// The first index of `value` that `accept` agrees to.
#[inline(always)]
pub(crate) fn find(words: &[u32], value: u32, accept: impl Fn(usize) -> bool) -> Option<usize> {
    #[inline(always)]
    fn first_accepted(
        mut bits: u32,
        offset: usize,
        accept: &impl Fn(usize) -> bool,
    ) -> Option<usize> {
        while bits != 0 {
            let index = offset + bits.trailing_zeros() as usize;
            if accept(index) {
                return Some(index);
            }
            bits &= bits - 1;
        }
        None
    }
    if let Ok(words) = words.try_into() {
        return first_accepted(matches::<8>(words, value), 0, &accept);
    }
    if let Ok(words) = words.try_into() {
        return first_accepted(matches::<16>(words, value), 0, &accept);
    }
    if let Ok(words) = words.try_into() {
        return first_accepted(matches::<32>(words, value), 0, &accept);
    }
    if let [a, b, c, d] = *words {
        return first_accepted(
            matches(&[a, b, c, d, !value, !value, !value, !value], value),
            0,
            &accept,
        );
    }
    let (groups, rest) = words.as_chunks::<16>();
    for (number, group) in groups.iter().enumerate() {
        if let Some(index) = first_accepted(matches(group, value), 16 * number, &accept) {
            return Some(index);
        }
    }
    let bits = rest.iter().rev().fold(0, |bits, &word| bits << 1 | u32::from(word == value));
    first_accepted(bits, 16 * groups.len(), &accept)
}

/// The first index of the least word, counting upwards from `origin` and wrapping round.
#[inline(always)]
pub(crate) fn position_of_least(words: &[u32], origin: u32) -> usize {
    #[inline(always)]
    fn least(words: &[u32], origin: u32) -> u32 {
        words.iter().fold(u32::MAX, |least, word| least.min(word.wrapping_sub(origin)))
    }
    let least = match words.len() {
        8 => least(&words[..8], origin),
        16 => least(&words[..16], origin),
        _ => least(words, origin),
    };
    find(words, least.wrapping_add(origin), |_| true).unwrap_or(0)
}

/// Starts to bring a value into the host's cache. The simulated caches are far larger than that, and
/// waiting for their lines one by one more than doubles the time of an irregular launch.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(value.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = value;
}

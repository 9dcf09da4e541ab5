//! Searches over short arrays of words, shaped so that the compiler turns them into SIMD. Callers
//! are compiled once per instruction set and chosen at run time.

/// A bit for each word that equals `value`.
#[inline(always)]
fn matches<const N: usize>(words: &[u32; N], value: u32) -> u32 {
    (0..N).fold(0, |bits, index| bits | u32::from(words[index] == value) << index)
}

/// The first index of `value` that `accept` agrees to.
#[inline(always)]
pub(crate) fn find(words: &[u32], value: u32, accept: impl Fn(usize) -> bool) -> Option<usize> {
    let first = |mut bits: u32, offset: usize| {
        while bits != 0 {
            let index = offset + bits.trailing_zeros() as usize;
            if accept(index) {
                return Some(index);
            }
            bits &= bits - 1;
        }
        None
    };
    if let Ok(words) = words.try_into() {
        return first(matches::<8>(words, value), 0);
    }
    let (groups, rest) = words.as_chunks::<16>();
    for (number, group) in groups.iter().enumerate() {
        if let Some(index) = first(matches(group, value), 16 * number) {
            return Some(index);
        }
    }
    let bits = rest.iter().rev().fold(0, |bits, &word| bits << 1 | u32::from(word == value));
    first(bits, 16 * groups.len())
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

//! Searches over sixteen words at once: with AVX2 where the processor has it, else in plain loops.
//!
//! The compiler does not find these instructions by itself. The hot loops are compiled for AVX2 too,
//! so there a search is inlined, and choosing it costs one predictable branch.

#![allow(unsafe_code)]

/// How many words are searched at once.
pub(crate) const WIDTH: usize = 16;
pub(crate) type Words = [u32; WIDTH];

/// The searches, for this processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Simd {
    /// With the instructions on bits that come with it.
    has_avx2: bool,
}

impl Simd {
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self {
            has_avx2: is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        Self::default()
    }

    #[inline(always)]
    pub fn has_avx2(self) -> bool {
        self.has_avx2
    }

    /// The compiler then knows which searches to inline.
    ///
    /// # Safety
    ///
    /// The processor must have all that [`Self::detect`] asks for.
    #[inline(always)]
    pub unsafe fn with_avx2() -> Self {
        Self { has_avx2: true }
    }
}

macro_rules! dispatch {
    ($($(#[$about:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> u32;)*) => {
        impl Simd {$(
            $(#[$about])*
            #[inline(always)]
            pub fn $name(self, $($argument: $type),*) -> u32 {
                #[cfg(target_arch = "x86_64")]
                if self.has_avx2 {
                    // SAFETY: the flag is only set on a processor that has AVX2.
                    return unsafe { avx2::$name($($argument),*) };
                } else {
                    std::hint::cold_path();
                }
                plain::$name($($argument),*)
            }
        )*}
    };
}

dispatch! {
    /// A bit for each word that equals `value`.
    fn equal(words: &Words, value: u32) -> u32;
    /// A bit for each word below `limit`. All are below 2 to the 31.
    fn below(words: &Words, limit: u32) -> u32;
    /// The least key whose time is not after `now`, or `u32::MAX`. Times are below 2 to the 31.
    fn least_due(keys: &Words, times: &Words, now: u32) -> u32;
    /// Replaces the word at `index`, and gives the least of all.
    fn replace(words: &mut Words, index: u32, value: u32) -> u32;
}

/// A bit for each of four words that equals `value`.
#[inline(always)]
pub(crate) fn equal_of_four(words: &[u32; 4], value: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    return unsafe {
        use std::arch::x86_64::*;
        let equal = _mm_cmpeq_epi32(bytemuck::must_cast(*words), _mm_set1_epi32(value as i32));
        _mm_movemask_ps(_mm_castsi128_ps(equal)) as u32
    };
    #[cfg(not(target_arch = "x86_64"))]
    plain::equal(words, value)
}

mod plain {
    use super::*;

    pub fn equal(words: &[u32], value: u32) -> u32 {
        words.iter().rev().fold(0, |bits, &word| bits << 1 | u32::from(word == value))
    }

    pub fn below(words: &Words, limit: u32) -> u32 {
        words.iter().rev().fold(0, |bits, &word| bits << 1 | u32::from(word < limit))
    }

    pub fn least_due(keys: &Words, times: &Words, now: u32) -> u32 {
        let due = |index: usize| if times[index] > now { u32::MAX } else { keys[index] };
        (0..WIDTH).map(due).fold(u32::MAX, u32::min)
    }

    pub fn replace(words: &mut Words, index: u32, value: u32) -> u32 {
        words[index as usize] = value;
        words.iter().copied().fold(u32::MAX, u32::min)
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::must_cast;

    use super::*;

    #[inline(always)]
    fn halves(words: &Words) -> [__m256i; 2] {
        must_cast(*words)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn bits(low: __m256i, high: __m256i) -> u32 {
        let (low, high) = (_mm256_castsi256_ps(low), _mm256_castsi256_ps(high));
        (_mm256_movemask_ps(low) | _mm256_movemask_ps(high) << 8) as u32
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn least(low: __m256i, high: __m256i) -> u32 {
        let eight = _mm256_min_epu32(low, high);
        let four =
            _mm_min_epu32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256::<1>(eight));
        let two = _mm_min_epu32(four, _mm_shuffle_epi32::<0b1110>(four));
        _mm_cvtsi128_si32(_mm_min_epu32(two, _mm_shuffle_epi32::<1>(two))) as u32
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn equal(words: &Words, value: u32) -> u32 {
        let ([low, high], value) = (halves(words), _mm256_set1_epi32(value as i32));
        bits(_mm256_cmpeq_epi32(low, value), _mm256_cmpeq_epi32(high, value))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn below(words: &Words, limit: u32) -> u32 {
        let ([low, high], limit) = (halves(words), _mm256_set1_epi32(limit as i32));
        bits(_mm256_cmpgt_epi32(limit, low), _mm256_cmpgt_epi32(limit, high))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn least_due(keys: &Words, times: &Words, now: u32) -> u32 {
        let (keys, times, now) = (halves(keys), halves(times), _mm256_set1_epi32(now as i32));
        least(
            _mm256_or_si256(keys[0], _mm256_cmpgt_epi32(times[0], now)),
            _mm256_or_si256(keys[1], _mm256_cmpgt_epi32(times[1], now)),
        )
    }

    /// Stores whole vectors, since a load that follows a narrower store has to wait for it.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn replace(words: &mut Words, index: u32, value: u32) -> u32 {
        let (old, places) = (halves(words), halves(&std::array::from_fn(|place| place as u32)));
        let (index, value) = (_mm256_set1_epi32(index as i32), _mm256_set1_epi32(value as i32));
        let low = _mm256_blendv_epi8(old[0], value, _mm256_cmpeq_epi32(places[0], index));
        let high = _mm256_blendv_epi8(old[1], value, _mm256_cmpeq_epi32(places[1], index));
        *words = must_cast([low, high]);
        least(low, high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    /// Holds the plain loops, and AVX2 where the processor has it, to what each search is defined as.
    #[test]
    fn every_search_gives_what_its_definition_does() {
        let mut random = Random::new(1);
        let bits = |holds: &dyn Fn(usize) -> bool| -> u32 {
            (0..WIDTH).filter(|&place| holds(place)).map(|place| 1 << place).sum()
        };
        for limit in [2, 20, 1 << 31].repeat(200) {
            let mut draw = || random.below(limit) as u32;
            let [keys, times]: [Words; 2] = [(); 2].map(|()| std::array::from_fn(|_| draw()));
            let (value, index) = (draw(), draw() % WIDTH as u32);
            let due = (0..WIDTH).filter(|&place| times[place] <= value).map(|place| keys[place]);
            let least_due = due.min().unwrap_or(u32::MAX);
            let mut replaced = keys;
            replaced[index as usize] = value;
            let four = equal_of_four(&keys.as_chunks().0[0], value);
            assert_eq!(four, bits(&|place| place < 4 && keys[place] == value));
            for simd in [Simd::default(), Simd::detect()] {
                assert_eq!(simd.equal(&keys, value), bits(&|place| keys[place] == value));
                assert_eq!(simd.below(&keys, value), bits(&|place| keys[place] < value));
                assert_eq!(simd.least_due(&keys, &times, value), least_due);
                let mut words = keys;
                let least = simd.replace(&mut words, index, value);
                assert_eq!((words, Some(&least)), (replaced, replaced.iter().min()));
            }
        }
    }
}

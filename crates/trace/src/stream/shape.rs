//! How an access's addresses lie beside one another. Moving them all alike leaves that the same.

use super::{ONE_SPAN, SOME_SPANS, SPAN_PER_LANE};

/// All of an access's addresses but where the first lies, encoded once for accesses that share it.
#[derive(Clone, Debug)]
pub struct AccessShape {
    pub(super) mask: u32,
    pub(super) spans: Spans,
    pub(super) later_starts: Vec<u8>,
}

impl AccessShape {
    /// `addresses` has one entry per set bit of `mask`, which is not 0.
    pub fn new(mask: u32, addresses: &[u64]) -> Self {
        let (spans, mut later_starts) = (Spans::of(mask, addresses), Vec::new());
        spans.write_later_starts(mask, addresses, &mut later_starts);
        Self { mask, spans, later_starts }
    }
}

/// How the lanes of an access divide into spans.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spans {
    /// Its shape, as the first byte of an instruction gives it.
    pub code: u8,
    pub stride: i64,
    /// The lanes that begin a span.
    pub breaks: u32,
}

impl Spans {
    #[inline]
    pub fn of(mask: u32, addresses: &[u64]) -> Self {
        let (stride, breaks) =
            if addresses.len() == 1 { (0, mask) } else { find_spans(mask, addresses) };
        if breaks.is_power_of_two() {
            Self { code: ONE_SPAN, stride, breaks }
        } else if 2 * breaks.count_ones() <= mask.count_ones() {
            Self { code: SOME_SPANS, stride, breaks }
        } else {
            Self { code: SPAN_PER_LANE, stride: 0, breaks: mask }
        }
    }

    #[inline]
    pub fn write_later_starts(self, mask: u32, addresses: &[u64], bytes: &mut Vec<u8>) {
        match self.code {
            ONE_SPAN => {}
            SPAN_PER_LANE => write_differences(addresses, bytes),
            _ => {
                let (mut starts, mut rest) = ([0; 32], self.breaks);
                let starts = &mut starts[..self.breaks.count_ones() as usize];
                for start in starts.iter_mut() {
                    let lanes_before = mask & ((1 << rest.trailing_zeros()) - 1);
                    *start = addresses[lanes_before.count_ones() as usize];
                    rest &= rest - 1;
                }
                write_differences(starts, bytes);
            }
        }
    }
}

/// Writes each start after the first as a difference, all in one width.
fn write_differences(starts: &[u64], bytes: &mut Vec<u8>) {
    let differences = || starts.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]) as i64);
    let (bits, magnitude) = differences()
        .fold((0, 0), |(bits, magnitude), next| (bits | next, magnitude | (next ^ next >> 63)));
    let shift = bits.trailing_zeros().min(31);
    let width = (65 - (magnitude >> shift).leading_zeros()).div_ceil(8) as usize;
    bytes.push((shift as u8) << 3 | (width as u8 - 1));
    let (mut packed, mut length) = ([0; 32 * 8], 0);
    for difference in differences() {
        packed[length..length + 8].copy_from_slice(&(difference >> shift).to_le_bytes());
        length += width;
    }
    bytes.extend_from_slice(&packed[..length]);
}

/// The stride that leaves the fewest spans, of two guesses, and the lanes that begin those spans.
fn find_spans(mask: u32, addresses: &[u64]) -> (i64, u32) {
    let attempt = |pair: usize| {
        let lanes = (0..pair).fold(mask, |lanes, _| lanes & (lanes - 1));
        let gap = (lanes & (lanes - 1)).trailing_zeros() - lanes.trailing_zeros();
        let difference = addresses[pair + 1].wrapping_sub(addresses[pair]) as i64;
        let stride = if gap == 1 { difference } else { difference / i64::from(gap) };
        (stride, breaks_with(stride as u64, mask, addresses))
    };
    let first = attempt(0);
    // Where the first pair straddles a break, the third is unlikely to.
    if addresses.len() < 4 || 2 * first.1.count_ones() <= mask.count_ones() {
        return first;
    }
    attempt(2)
}

#[inline]
fn breaks_with(stride: u64, mask: u32, addresses: &[u64]) -> u32 {
    if let Ok(all) = <&[u64; 32]>::try_from(addresses) {
        let strays = |lane: usize| all[lane].wrapping_sub(all[lane - 1]) != stride;
        return (1..32).fold(1, |breaks, lane| breaks | u32::from(strays(lane)) << lane);
    }
    let (mut lanes, mut breaks) = (mask, 1 << mask.trailing_zeros());
    for pair in addresses.windows(2) {
        let before = lanes.trailing_zeros();
        lanes &= lanes - 1;
        let lane = lanes.trailing_zeros();
        let expected = pair[0].wrapping_add(stride.wrapping_mul((lane - before).into()));
        breaks |= u32::from(pair[1] != expected) << lane;
    }
    breaks
}

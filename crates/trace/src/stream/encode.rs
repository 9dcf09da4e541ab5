//! Writing a stream of accesses.

use super::shape::{AccessShape, Spans};
use super::*;
use crate::varint;

/// By stride, its place among the common ones.
const STRIDE_CODES: [u8; 17] = {
    let (mut codes, mut code) = ([OTHER_STRIDE; 17], 0);
    while code < COMMON_STRIDES.len() {
        codes[COMMON_STRIDES[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

/// Encodes one stream of accesses. [`crate::WarpEncoder`] documents the methods.
#[derive(Clone, Debug, Default)]
pub(crate) struct AccessEncoder {
    pub output: Output,
    history: History,
}

impl AccessEncoder {
    pub fn push(&mut self, site: u32, step: u64, mask: u32, addresses: &[u64]) {
        assert_eq!(addresses.len(), mask.count_ones() as usize, "one address per active lane");
        let Some(&first) = addresses.first() else { return };
        let spans = Spans::of(mask, addresses);
        self.push_head(site, step, mask, spans, first);
        spans.write_later_starts(mask, addresses, &mut self.output.bytes);
    }

    #[inline]
    pub fn push_shaped(&mut self, site: u32, step: u64, shape: &AccessShape, first: u64) {
        self.push_head(site, step, shape.mask, shape.spans, first);
        if shape.spans.code != ONE_SPAN {
            self.output.bytes.extend_from_slice(&shape.later_starts);
        }
    }

    #[inline]
    pub fn push_strided(&mut self, site: u32, step: u64, mask: u32, first: u64, stride: i64) {
        if mask != 0 {
            self.begin(site, step, mask, ONE_SPAN, stride);
            self.write_first(site, first);
        }
    }

    pub fn push_marker(&mut self, site: u32, step: u64, mask: u32) {
        if mask != 0 {
            self.begin(site, step, mask, NO_ADDRESSES, 0);
        }
    }

    /// The step after that of the latest instruction.
    pub fn next_step(&self) -> u64 {
        self.history.next_step
    }

    pub fn clear(&mut self) {
        self.output.clear();
        self.history.clear();
    }

    /// Writes all of an access but the starts of its later spans.
    #[inline(always)]
    fn push_head(&mut self, site: u32, step: u64, mask: u32, spans: Spans, first: u64) {
        self.begin(site, step, mask, spans.code, spans.stride);
        if spans.code == SOME_SPANS {
            self.output.bytes.extend(spans.breaks.to_le_bytes());
        }
        self.write_first(site, first);
    }

    #[inline]
    fn begin(&mut self, site: u32, step: u64, mask: u32, shape: u8, stride: i64) {
        self.output.cut_if_full();
        let stride_code = STRIDE_CODES.get(stride as usize).copied().unwrap_or(OTHER_STRIDE);
        let skipped = step.wrapping_sub(self.history.next_step) as i64;
        self.output.bytes.push(
            (u8::from(mask != self.history.mask) * HAS_MASK)
                | (u8::from(skipped != 0) * HAS_STEP)
                | stride_code << STRIDE_SHIFT
                | shape << SHAPE_SHIFT,
        );
        varint::write(&mut self.output.bytes, site.into());
        if mask != self.history.mask {
            self.output.bytes.extend(mask.to_le_bytes());
        }
        if skipped != 0 {
            varint::write_signed(&mut self.output.bytes, skipped);
        }
        if stride_code == OTHER_STRIDE {
            varint::write_signed(&mut self.output.bytes, stride);
        }
        self.history.mask = mask;
        self.history.next_step = step.wrapping_add(1);
    }

    #[inline]
    fn write_first(&mut self, site: u32, first: u64) {
        varint::write_signed(
            &mut self.output.bytes,
            first.wrapping_sub(self.history.predict(site)) as i64,
        );
        self.history.remember(site, first);
    }
}

//! The fast path of the `.trc` reader.
//!
//! Nearly every record is an earlier one with other digits for its thread and its address. One
//! vector comparison with that earlier line proves it, and says where the digits are, so nothing
//! has to be searched for and lines do not wait for each other.

use super::record::{Record, SiteKey};

/// The longest line that can serve as a template.
const WIDTH: usize = 48;
/// A line and what follows it. The extra bytes let any field be read as a whole word.
pub type Window = [u8; WIDTH + 24];

#[derive(Clone)]
pub struct Template {
    pattern: [u8; WIDTH],
    /// By how much a byte may differ from the pattern: 9 for a free digit, 255 past the newline.
    slack: [u8; WIDTH],
    thread: Digits,
    /// The address's last eight digits, and those before them.
    address: [Digits; 2],
    /// Of the line, with its newline.
    pub length: usize,
    pub key: SiteKey,
}

/// Up to eight decimal digits.
#[derive(Clone, Copy)]
struct Digits {
    start: u8,
    /// Moves them to the top of a word.
    shift: u8,
    /// Keeps their values, and is 0 where there are none.
    mask: u64,
}

impl Template {
    /// `line` ends with its newline. Long lines and `0x` numbers make no template.
    pub fn new(line: &[u8], record: &Record) -> Option<Self> {
        let [thread, address] = record.places.clone();
        if line.len() > WIDTH || thread.len() > 8 || address.len() > 16 {
            return None;
        }
        let (mut pattern, mut slack) = ([0; WIDTH], [u8::MAX; WIDTH]);
        pattern[..line.len()].copy_from_slice(line);
        slack[..line.len()].fill(0);
        // A masked lane is one by its address, which must therefore stay as it is.
        for place in record.places[..if record.key.is_masked() { 1 } else { 2 }].iter().cloned() {
            pattern[place.clone()].fill(b'0');
            slack[place].fill(9);
        }
        let is_decimal =
            |place| line[place as std::ops::Range<usize>].iter().all(u8::is_ascii_digit);
        let middle = address.end - address.len().min(8);
        record.places.clone().into_iter().all(is_decimal).then(|| Self {
            pattern,
            slack,
            thread: Digits::new(thread.start, thread.end),
            address: [Digits::new(middle, address.end), Digits::new(address.start, middle)],
            length: line.len(),
            key: record.key,
        })
    }

    /// The thread and address of the line that `window` begins with, if it fits.
    #[inline(always)]
    pub fn read(&self, window: &Window) -> Option<(u32, u64)> {
        let excess = (0..WIDTH).fold(0, |excess, at| {
            excess | (window[at] ^ self.pattern[at]).saturating_sub(self.slack[at])
        });
        let [low, high] = self.address;
        (excess == 0).then(|| {
            (self.thread.read(window) as u32, high.read(window) * 100_000_000 + low.read(window))
        })
    }
}

impl Digits {
    fn new(start: usize, end: usize) -> Self {
        let mask = if start == end { 0 } else { 0x0f0f_0f0f_0f0f_0f0f };
        Self { start: start as u8, shift: (64 - 8 * (end - start)) as u8 % 64, mask }
    }

    /// Joins neighbouring digits, then pairs, then fours.
    #[inline(always)]
    fn read(self, window: &Window) -> u64 {
        let bytes = window[usize::from(self.start % 64)..].first_chunk().expect("a whole word");
        let digits = u64::from_le_bytes(*bytes).wrapping_shl(self.shift.into()) & self.mask;
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        fours.wrapping_mul(10_000 << 32 | 1) >> 32
    }
}

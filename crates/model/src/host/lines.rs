//! An instruction's lines, as they wait with its warp. Regular ones need no list of their own, which
//! keeps the thousands of resident warps small.

use cachesim_trace::Instruction;
use hashbrown::HashTable;

use super::pattern::Pattern;
use crate::cache::{LinePart, LineShape};

/// A launch has so many lines of patterns remembered, on each thread.
const MAX_PATTERN_LINES: usize = 16 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Lines {
    One(LinePart),
    /// The lines of a pattern, counted from `line`.
    Pattern {
        line: u64,
        first: u16,
        count: u16,
    },
    /// A part of the warp's list.
    Listed {
        first: u32,
        count: u32,
    },
}

/// Whether the set bits of a mask are neighbours.
#[inline(always)]
pub(crate) fn is_one_run(lanes: u64) -> bool {
    lanes & lanes.wrapping_add(lanes & lanes.wrapping_neg()) == 0
}

/// What an instruction of `bytes` a lane touches, if it is plainly one range within a line.
#[inline(always)]
pub(crate) fn within_a_line(
    instruction: &Instruction,
    bytes: u64,
    shape: LineShape,
) -> Option<LinePart> {
    let stride = instruction.stride() as u64;
    let [first] = *instruction.span_starts() else { return None };
    if stride > bytes || !(stride == 0 || is_one_run(instruction.mask)) {
        return None;
    }
    let last =
        first.wrapping_add(stride * u64::from(instruction.mask.count_ones() - 1) + bytes - 1);
    let line = first >> shape.line_shift;
    (last >> shape.line_shift == line)
        .then(|| LinePart { line, granules: shape.between(first, last) })
}

/// Each line of an instruction once, in the order of its first lane.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    parts: &'a [LinePart],
    /// What is to be added to their numbers.
    first_line: u64,
}

impl Lines {
    #[inline(always)]
    pub fn parts<'a>(&'a self, patterns: &'a [LinePart], list: &'a [LinePart]) -> Parts<'a> {
        let (parts, first_line) = match *self {
            Self::One(ref part) => (std::slice::from_ref(part), 0),
            Self::Pattern { line, first, count } => {
                (&patterns[first.into()..][..count.into()], line)
            }
            Self::Listed { first, count } => (&list[first as usize..][..count as usize], 0),
        };
        Parts { parts, first_line }
    }
}

impl Parts<'_> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.parts.len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> LinePart {
        let LinePart { line, granules } = self.parts[index];
        LinePart { line: line + self.first_line, granules }
    }
}

/// The lines of the patterns that have come up, each with some `Facts` about them. Nothing is
/// forgotten, since warps refer to it.
#[derive(Default)]
pub(crate) struct PatternLines<Facts> {
    known: HashTable<Known<Facts>>,
    pub parts: Vec<LinePart>,
}

struct Known<Facts> {
    pattern: Pattern,
    first: u16,
    count: u16,
    facts: Facts,
}

/// The table goes by both ends of a hash.
#[inline(always)]
fn hash(pattern: &Pattern) -> u64 {
    pattern.hash() ^ pattern.hash() >> 40
}

impl<Facts: Copy> PatternLines<Facts> {
    /// The lines of an instruction whose first lane is in `line`.
    #[inline(always)]
    pub fn find(&self, pattern: &Pattern, line: u64) -> Option<(Lines, Facts)> {
        let known = self.known.find(hash(pattern), |known| known.pattern == *pattern)?;
        Some((Lines::Pattern { line, first: known.first, count: known.count }, known.facts))
    }

    /// Remembers a new pattern, if there is room. One that reaches below its first line could wrap round.
    #[inline(never)]
    pub fn learn(&mut self, pattern: Pattern, parts: &[LinePart], facts: Facts) {
        let (line, first) = (parts[0].line, self.parts.len());
        let is_near = |part: &LinePart| part.line.wrapping_sub(line) >> 32 == 0;
        if first + parts.len() <= MAX_PATTERN_LINES && parts.iter().all(is_near) {
            self.parts
                .extend(parts.iter().map(|&part| LinePart { line: part.line - line, ..part }));
            let known = Known { pattern, first: first as u16, count: parts.len() as u16, facts };
            self.known.insert_unique(hash(&pattern), known, |known| hash(&known.pattern));
        }
    }
}

const BUCKET_BITS: u32 = 10;

/// Finds a line in an instruction's list without searching all of it.
pub(crate) struct LineIndex {
    /// By a hash, where the first line with that hash went. Places are counted on from list to list,
    /// so entries need no clearing.
    places: Box<[u64; 1 << BUCKET_BITS]>,
    /// The first place of the present list.
    origin: u64,
}

impl Default for LineIndex {
    fn default() -> Self {
        Self { places: bytemuck::zeroed_box(), origin: 0 }
    }
}

impl LineIndex {
    #[inline(always)]
    pub fn begin_list(&mut self) {
        self.origin += 1 << 16;
    }

    /// A line's entry in `list`. If there is none, the caller must append one.
    #[inline(always)]
    pub fn find<'a>(&mut self, list: &'a mut [LinePart], line: u64) -> Option<&'a mut LinePart> {
        let bucket = (line as u32).wrapping_mul(0x9e37_79b1) >> (32 - BUCKET_BITS);
        let place = &mut self.places[bucket as usize];
        if let Some(first) = place.checked_sub(self.origin) {
            return list[first as usize..].iter_mut().find(|part| { part.line } == line);
        }
        *place = self.origin + list.len() as u64;
        None
    }
}

//! Numbers a core's cache lines from 0, so that its runs can use arrays instead of maps.

use hashbrown::HashMap;

#[derive(Default)]
pub struct Lines {
    /// The first line seen with these low 32 bits: its high bits and its number.
    by_low_bits: HashMap<u32, (u32, u32)>,
    /// The numbers of later lines with the same low bits.
    others: HashMap<u64, u32>,
    /// From each of those numbers to the first line's.
    namesakes: HashMap<u32, u32>,
}

impl Lines {
    pub fn len(&self) -> usize {
        self.by_low_bits.len() + self.others.len()
    }

    #[inline]
    pub fn number(&mut self, line: u64) -> u32 {
        let (next, high) = (self.len() as u32, (line >> 32) as u32);
        let &mut (first_high, first) = self.by_low_bits.entry(line as u32).or_insert((high, next));
        if high == first_high {
            return first;
        }
        let number = *self.others.entry(line).or_insert(next);
        self.namesakes.insert(number, first);
        number
    }

    /// The published model tells misses in flight apart by the low 32 bits of their lines alone.
    #[inline]
    pub fn mshr_key(&self, number: u32) -> u32 {
        if self.namesakes.is_empty() {
            number
        } else {
            *self.namesakes.get(&number).unwrap_or(&number)
        }
    }
}

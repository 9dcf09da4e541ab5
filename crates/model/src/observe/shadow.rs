//! A fully associative LRU cache that also remembers why it lacks a line.

use std::ops::RangeInclusive;

use hashbrown::HashMap;

use super::access::MissClass;
use super::recency::Recency;

/// Uses wait for their place in the order until they are so many times the capacity.
const MOST_WAITING: usize = 4;
/// A full cache catches up at every miss, so it gives back the room for more uses than this.
const WAITING_ONCE_FULL: usize = 1024;

/// Its memory follows its capacity, plus a few bits for each line that it has ever held.
#[derive(Debug, Default)]
pub(super) struct Shadow {
    capacity: usize,
    /// How many lines it holds.
    held: usize,
    /// By a line's number over 64.
    histories: HashMap<u64, History>,
    order: Recency,
    /// The uses that `order` has not been told of. A cache that never fills needs no order.
    waiting: Vec<u64>,
}

/// A bit for each of 64 neighbouring lines.
#[derive(Clone, Copy, Debug, Default)]
struct History {
    held: u64,
    ever_held: u64,
    /// Those that left by being dropped, and have not come back.
    dropped: u64,
}

#[inline]
fn bit(line: u64) -> u64 {
    1 << (line % 64)
}

impl History {
    /// The class that a miss on a line has in the real cache.
    #[inline]
    fn class(self, line: u64) -> MissClass {
        if self.held & bit(line) != 0 {
            MissClass::Conflict
        } else if self.ever_held & bit(line) == 0 {
            MissClass::Compulsory
        } else if self.dropped & bit(line) != 0 {
            MissClass::Dropped
        } else {
            MissClass::Capacity
        }
    }
}

impl Shadow {
    /// Becomes an empty cache of so many lines.
    pub fn reset(&mut self, capacity: u64) {
        (self.capacity, self.held) = (capacity as usize, 0);
        self.histories.clear();
        self.order.clear();
        self.waiting.clear();
    }

    /// Uses a line, and gives the class that a miss on it in the real cache has.
    #[inline]
    pub fn touch(&mut self, line: u64, allocates: bool) -> MissClass {
        let history = self.histories.entry(line / 64).or_default();
        let class = history.class(line);
        if class != MissClass::Conflict {
            if !allocates {
                return class;
            }
            history.held |= bit(line);
            history.ever_held |= bit(line);
            history.dropped &= !bit(line);
            self.held += 1;
        }
        self.waiting.push(line);
        if self.held > self.capacity {
            self.catch_up();
            self.waiting.shrink_to(WAITING_ONCE_FULL);
            self.remove(self.order.oldest());
        } else if self.waiting.len() > MOST_WAITING * self.capacity {
            self.catch_up();
        }
        class
    }

    fn catch_up(&mut self) {
        self.waiting.drain(..).for_each(|line| self.order.touch(line));
    }

    /// Gives the history of a line that was held until now. No use may be waiting.
    fn remove(&mut self, line: u64) -> &mut History {
        self.order.remove(line);
        self.held -= 1;
        let history = self.histories.entry(line / 64).or_default();
        history.held &= !bit(line);
        history
    }

    /// Frees a line's place, if it has one.
    pub fn drop_line(&mut self, line: u64) {
        if self.histories.get(&(line / 64)).is_some_and(|history| history.held & bit(line) != 0) {
            self.catch_up();
            self.remove(line).dropped |= bit(line);
        }
    }

    /// Drops every line of a range, by walking the range or the held lines, whichever is shorter.
    pub fn drop_range(&mut self, lines: RangeInclusive<u64>) {
        if lines.end().saturating_sub(*lines.start()) < self.held as u64 {
            return lines.for_each(|line| self.drop_line(line));
        }
        self.catch_up();
        let within: Vec<_> = self.order.lines().filter(|line| lines.contains(line)).collect();
        within.into_iter().for_each(|line| self.drop_line(line));
    }
}

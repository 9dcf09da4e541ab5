//! The recency lists of a cache, without the lists.
//!
//! Each set stamps a line with a rising number when it moves to the front. A line's distance is
//! then the number of later stamps still in use, which a Fenwick tree counts in logarithmic time.
//! Runs that only ask "nearer than the ways?" compare the stamp with an edge and keep no tree.

/// The stamp of a line that has never been delivered.
const UNSEEN: u32 = 0;
/// Stands in the place of a line that has since moved to the front.
const VACANT: u32 = u32::MAX;

/// Where a lookup found its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// Nearer than the number of ways.
    Within,
    /// Exactly that far: the first line that no longer fits.
    JustBeyond,
    /// Further.
    Beyond,
    /// Not in the list.
    Never,
}

/// One recency list per set, over lines numbered from 0.
pub struct Recency {
    ways: u32,
    measures: bool,
    stamps: Vec<u32>,
    sets: Vec<Set>,
}

struct Set {
    /// The line that took each stamp. Stamp 0 is never given.
    lines: Vec<u32>,
    distinct: u32,
    /// The `ways` most recent lines have stamps from `edges[0]` on; one more from `edges[1]` on.
    edges: [u32; 2],
    /// The stamp at which the set is renumbered, which keeps its length within twice its lines.
    renumber_at: usize,
    vacancies: Vacancies,
}

impl Recency {
    /// Empty lists. Only those that `measure` can give a [`Self::distance`].
    pub fn new(ways: u32, measures: bool) -> Self {
        Self { ways, measures, stamps: Vec::new(), sets: Vec::new() }
    }

    /// Makes room for this many lines and sets.
    pub fn grow(&mut self, lines: usize, sets: usize) {
        self.stamps.resize(lines, UNSEEN);
        self.sets.resize_with(sets, || Set {
            lines: vec![VACANT],
            distinct: 0,
            edges: [1; 2],
            renumber_at: 1,
            vacancies: Vacancies::default(),
        });
    }

    #[inline]
    pub fn find(&self, line: u32, set: u32) -> Found {
        let stamp = self.stamps[line as usize];
        let [within, just_beyond] = self.sets[set as usize].edges;
        match stamp {
            _ if stamp >= within => Found::Within,
            _ if stamp >= just_beyond => Found::JustBeyond,
            UNSEEN => Found::Never,
            _ => Found::Beyond,
        }
    }

    /// The number of lines ahead of `line`, if it is in the list.
    #[inline]
    pub fn distance(&self, line: u32, set: u32) -> Option<u32> {
        let stamp = self.stamps[line as usize];
        let set = &self.sets[set as usize];
        (stamp != UNSEEN).then(|| set.distinct - (stamp - set.vacancies.before(stamp)))
    }

    /// Moves or inserts `line` at the front.
    #[inline]
    pub fn deliver(&mut self, line: u32, set: u32) {
        let set = &mut self.sets[set as usize];
        if set.lines.last() == Some(&line) {
            return;
        }
        if set.lines.len() == set.renumber_at {
            set.renumber(&mut self.stamps, self.ways, self.measures);
        }
        let old = std::mem::replace(&mut self.stamps[line as usize], set.lines.len() as u32);
        set.lines.push(line);
        if old == UNSEEN {
            set.distinct += 1;
        } else {
            set.lines[old as usize] = VACANT;
            if self.measures {
                set.vacancies.add(old);
            }
        }
        for (edge, depth) in set.edges.iter_mut().zip([self.ways, self.ways + 1]) {
            if old < *edge && set.distinct > depth {
                while set.lines[*edge as usize] == VACANT {
                    *edge += 1;
                }
                *edge += 1;
            }
        }
    }
}

impl Set {
    #[cold]
    fn renumber(&mut self, stamps: &mut [u32], ways: u32, measures: bool) {
        let mut kept = 1;
        for index in 1..self.lines.len() {
            let line = self.lines[index];
            self.lines[kept] = line;
            kept += usize::from(line != VACANT);
        }
        self.lines.truncate(kept);
        for (stamp, &line) in self.lines.iter().enumerate().skip(1) {
            stamps[line as usize] = stamp as u32;
        }
        self.edges = [ways, ways + 1].map(|depth| 1 + self.distinct.saturating_sub(depth));
        self.renumber_at = (2 * kept).next_multiple_of(64);
        self.lines.reserve_exact(self.renumber_at - kept);
        if measures {
            self.vacancies.reset(self.renumber_at);
        }
    }
}

/// Which stamps have been given up: a bit each, and a Fenwick tree over the words.
#[derive(Default)]
struct Vacancies {
    words: Vec<u64>,
    tree: Vec<u32>,
}

impl Vacancies {
    fn reset(&mut self, stamps: usize) {
        self.words.clear();
        self.words.resize(stamps / 64, 0);
        self.tree.clear();
        self.tree.resize(stamps / 64, 0);
    }

    #[inline]
    fn add(&mut self, stamp: u32) {
        let word = stamp as usize / 64;
        self.words[word] |= 1 << (stamp % 64);
        let mut node = word + 1;
        while let Some(count) = self.tree.get_mut(node) {
            *count += 1;
            node += 1 << node.trailing_zeros();
        }
    }

    #[inline]
    fn before(&self, stamp: u32) -> u32 {
        let mut node = stamp as usize / 64;
        let mut count = (self.words[node] & ((1 << (stamp % 64)) - 1)).count_ones();
        while node > 0 {
            count += self.tree[node];
            node &= node - 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn stamps_agree_with_a_plain_list(
            ways in 1..20u32,
            span in 1..400u32,
            picks in prop::collection::vec(any::<u32>(), 0..3000),
        ) {
            let mut recency = Recency::new(ways, true);
            recency.grow(span as usize, 2);
            let mut lists = [Vec::new(), Vec::new()];
            for line in picks.iter().map(|pick| pick % span) {
                let (set, list) = (line % 2, &mut lists[line as usize % 2]);
                let distance = list.iter().position(|&other| other == line).map(|at| at as u32);
                let found = match distance {
                    None => Found::Never,
                    Some(distance) if distance < ways => Found::Within,
                    Some(distance) if distance == ways => Found::JustBeyond,
                    Some(_) => Found::Beyond,
                };
                prop_assert_eq!(recency.distance(line, set), distance);
                prop_assert_eq!(recency.find(line, set), found);
                list.retain(|&other| other != line);
                list.insert(0, line);
                recency.deliver(line, set);
            }
        }
    }
}

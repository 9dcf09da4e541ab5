//! The tag array of one cache: which lines it holds, and which to give up.

use bytemuck::Zeroable;

use crate::config::Cache;
use crate::policy::{self, Clock, Lru, Policy, Reference};
use crate::{Geometry, lanes};

/// One line. Its masks are of granules.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub(super) struct Line {
    /// Its address over the line size.
    pub number: u64,
    /// When the last of `arriving` is there: in L2 a time, in L1 a ticket of its port.
    pub ready: u64,
    /// What is there or on its way.
    pub valid: u32,
    pub arriving: u32,
    pub dirty: u32,
    /// The site that last wrote it.
    pub writer: u32,
}

impl Line {
    /// Which of `granules` are still on their way at `now`.
    #[inline(always)]
    pub fn in_flight(&self, granules: u32, now: u64) -> u32 {
        if self.ready > now { self.arriving & granules } else { 0 }
    }

    /// Notes that `granules` have been asked for, and are there at `ready`.
    #[inline(always)]
    pub fn expect(&mut self, granules: u32, now: u64, ready: u64) {
        self.arriving = self.in_flight(u32::MAX, now) | granules;
        self.valid |= granules;
        self.ready = ready;
    }
}

/// The policies of the presets are called directly.
enum Replacement {
    Lru(Lru),
    Clock(Clock),
    Other(Box<dyn Policy>),
}

/// A way of a set.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub set: usize,
    pub way: usize,
}

/// Memory comes zeroed from the system and only used sets are cleared, so a launch pays for the
/// lines that it touches and not for the size of the cache.
pub(super) struct Tags {
    ways: usize,
    sets: usize,
    /// For each set, its ways' fingerprints (0 where empty) and then its ways' policy states.
    words: Vec<u32>,
    /// Where set 0 starts, so that small sets do not straddle the host's cache lines.
    skip: usize,
    lines: Vec<Line>,
    used_sets: Vec<u32>,
    replacement: Replacement,
}

impl Default for Tags {
    fn default() -> Self {
        let replacement = Replacement::Lru(Lru::default());
        Self {
            ways: 0,
            sets: 0,
            words: Vec::new(),
            skip: 0,
            lines: Vec::new(),
            used_sets: Vec::new(),
            replacement,
        }
    }
}

#[inline(always)]
fn fingerprint(line: u64) -> u32 {
    (line ^ line >> 31) as u32 | 1 << 31
}

impl Tags {
    /// Makes it an empty cache of the given shape.
    pub fn reset(&mut self, geometry: Geometry, cache: &Cache, seed: u64) {
        let width = 2 * self.ways;
        if self.used_sets.len() >= self.sets {
            self.words.fill(0);
        } else {
            for &set in &self.used_sets {
                self.words[self.skip + set as usize * width..][..width].fill(0);
            }
        }
        self.used_sets.clear();
        (self.sets, self.ways) = (geometry.sets as usize, geometry.ways as usize);
        if self.lines.len() < self.sets * self.ways {
            self.lines = bytemuck::zeroed_vec(self.sets * self.ways);
            self.words = vec![0; 2 * self.lines.len() + 16];
            self.skip = self.words.as_ptr().align_offset(64).min(16);
        }
        self.replacement = match cache.policy.as_str() {
            Lru::NAME => Replacement::Lru(Lru::default()),
            Clock::NAME => Replacement::Clock(Clock::new(cache.clock_randomness, seed)),
            other => Replacement::Other(policy::create(other, geometry, seed)),
        };
    }

    #[inline(always)]
    fn start(&self, set: usize) -> usize {
        self.skip + 2 * set * self.ways
    }

    #[inline(always)]
    fn fingerprints(&self, set: usize) -> &[u32] {
        &self.words[self.start(set)..][..self.ways]
    }

    #[inline(always)]
    pub fn line(&mut self, Place { set, way }: Place) -> &mut Line {
        &mut self.lines[set * self.ways + way]
    }

    #[inline(always)]
    pub fn find(&self, set: usize, line: u64) -> Option<Place> {
        lanes::find(
            self.fingerprints(set),
            fingerprint(line),
            #[inline(always)]
            |way| self.lines[set * self.ways + way].number == line,
        )
        .map(|way| Place { set, way })
    }

    /// Prefetches a set's fingerprints and policy states.
    #[inline(always)]
    pub fn prefetch_set(&self, set: usize) {
        let start = self.words.as_ptr().wrapping_add(self.start(set));
        lanes::prefetch(start);
        lanes::prefetch(start.wrapping_add(self.ways));
        if self.ways > 16 {
            lanes::prefetch(start.wrapping_add(16));
            lanes::prefetch(start.wrapping_add(self.ways + 16));
        }
    }

    /// Prefetches the way that `line` is in, or is likely to go to, and says whether it seems to be there.
    #[inline(always)]
    pub fn prefetch_way(&self, set: usize, line: u64) -> bool {
        let (fingerprints, states) =
            self.words[self.start(set)..][..2 * self.ways].split_at(self.ways);
        let held = lanes::find(
            fingerprints,
            fingerprint(line),
            #[inline(always)]
            |_| true,
        );
        let way = match (held, &self.replacement) {
            (Some(way), _) => way,
            (None, Replacement::Lru(lru)) if fingerprints[self.ways - 1] != 0 => lru.oldest(states),
            (None, _) => lanes::find(
                fingerprints,
                0,
                #[inline(always)]
                |_| true,
            )
            .unwrap_or(0),
        };
        lanes::prefetch(self.lines.as_ptr().wrapping_add(set * self.ways + way));
        held.is_some()
    }

    /// Tells the policy of a hit.
    #[inline(always)]
    pub fn touch(&mut self, Place { set, way }: Place, line: u64, site: u32) {
        let start = self.start(set) + self.ways;
        let states = &mut self.words[start..][..self.ways];
        match &mut self.replacement {
            Replacement::Lru(lru) => lru.touch(states, way),
            Replacement::Clock(clock) => clock.hit(states, way, Reference { set, line, site }),
            Replacement::Other(policy) => policy.hit(states, way, Reference { set, line, site }),
        }
    }

    /// Where `line` would go, and whether another line would leave for it.
    #[inline(always)]
    pub fn make_room(&mut self, set: usize, line: u64, site: u32) -> (Place, bool) {
        if let Some(way) = lanes::find(self.fingerprints(set), 0, |_| true) {
            return (Place { set, way }, false);
        }
        let start = self.start(set) + self.ways;
        let states = &mut self.words[start..][..self.ways];
        let way = match &mut self.replacement {
            Replacement::Lru(lru) => lru.oldest(states),
            Replacement::Clock(clock) => clock.victim(states, Reference { set, line, site }),
            Replacement::Other(policy) => {
                policy.victim(states, Reference { set, line, site }) % self.ways
            }
        };
        (Place { set, way }, true)
    }

    /// Puts a line with no valid data in the place that [`Self::make_room`] gave.
    #[inline(always)]
    pub fn insert(&mut self, place: Place, line: u64, site: u32) {
        let (Place { set, way }, start) = (place, self.start(place.set));
        let (fingerprints, states) = self.words[start..][..2 * self.ways].split_at_mut(self.ways);
        if way == 0 && fingerprints[0] == 0 && self.used_sets.len() < self.sets {
            self.used_sets.push(set as u32);
        }
        fingerprints[way] = fingerprint(line);
        match &mut self.replacement {
            Replacement::Lru(lru) => lru.touch(states, way),
            Replacement::Clock(clock) => clock.fill(states, way, Reference { set, line, site }),
            Replacement::Other(policy) => policy.fill(states, way, Reference { set, line, site }),
        }
        *self.line(place) = Line { number: line, ..Line::default() };
    }

    /// Empties a place, and gives what it held.
    pub fn remove(&mut self, place: Place) -> Line {
        let start = self.start(place.set);
        self.words[start + place.way] = 0;
        std::mem::take(self.line(place))
    }

    /// Removes the lines that `chosen` picks, and gives them.
    pub fn drain(&mut self, chosen: impl Fn(&Line) -> bool) -> Vec<Line> {
        let mut drained = Vec::new();
        let ways = self.ways;
        for place in (0..self.sets).flat_map(|set| (0..ways).map(move |way| Place { set, way })) {
            if self.fingerprints(place.set)[place.way] != 0 && chosen(self.line(place)) {
                drained.push(self.remove(place));
            }
        }
        drained
    }
}

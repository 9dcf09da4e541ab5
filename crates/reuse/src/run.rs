//! What a run of either variant keeps: its cache, its clock, its warps and its counts.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Add;

use cachesim_model::internal::Random;

use crate::batch::{Batch, Load};
use crate::histogram::Recorder;
use crate::lines::Lines;
use crate::model::Model;
use crate::recency::{Found, Recency};
use crate::timing::Latency;

/// The runs whose differences give the miss classes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variation {
    AsConfigured,
    FullyAssociative,
    NoLatency,
    UnlimitedMshrs,
}

impl Variation {
    pub fn all(model: &Model) -> &'static [Self] {
        let all =
            &[Self::AsConfigured, Self::FullyAssociative, Self::NoLatency, Self::UnlimitedMshrs];
        if model.is_five_column { &all[..1] } else { all }
    }
}

/// One run's lookups, by site.
#[derive(Default)]
pub struct Tally {
    /// Indexed by [`Found`].
    pub found: Vec<[u64; 4]>,
    /// Empty in all runs but the first.
    pub distances: Vec<Recorder>,
}

impl Add for Tally {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        let counts = self.found.as_flattened_mut().iter_mut();
        counts.zip(other.found.as_flattened()).for_each(|(count, more)| *count += more);
        self.distances.iter_mut().zip(other.distances).for_each(|(own, more)| own.merge(more));
        self
    }
}

pub struct Run<'a> {
    pub model: &'a Model,
    pub recency: Recency,
    /// Keeps a load's set, or makes it 0 in a fully associative cache.
    pub set_mask: u32,
    pub mshrs: usize,
    pub latency: &'a Latency,
    random: Random,
    pub schedule: Schedule,
    pub tally: Tally,
}

impl<'a> Run<'a> {
    pub fn new(model: &'a Model, variation: Variation, core: u64, no_latency: &'a Latency) -> Self {
        let is_first = variation == Variation::AsConfigured;
        let (ways, set_mask) = match variation {
            Variation::FullyAssociative => (model.cache.lines().min(1 << 31) as u32, 0),
            _ => (model.cache.ways, u32::MAX),
        };
        let latency = if variation == Variation::NoLatency { no_latency } else { &model.latency };
        let sites = model.sites.len();
        Self {
            model,
            recency: Recency::new(ways, is_first),
            set_mask,
            mshrs: if variation == Variation::UnlimitedMshrs { usize::MAX } else { model.mshrs },
            latency,
            random: Random::new(model.seed ^ core.rotate_left(40)),
            schedule: Schedule::default(),
            tally: Tally {
                found: vec![[0; 4]; sites],
                distances: vec![Recorder::default(); if is_first { sites } else { 0 }],
            },
        }
    }

    /// Makes a batch's warps ready.
    pub fn start(&mut self, batch: &Batch, lines: &Lines) {
        let sets = ((self.model.cache.sets - 1) & self.set_mask) as usize + 1;
        self.recency.grow(lines.len(), sets);
        self.schedule.ready.extend(0..batch.warps.len() as u32);
    }

    #[inline(always)]
    pub fn misses(&self, load: Load) -> bool {
        self.recency.find(load.line, load.set & self.set_mask) != Found::Within
    }

    /// Looks a load up and counts it. Gives the latency of a miss.
    #[inline(always)]
    pub fn look_up(&mut self, load: Load) -> Option<u32> {
        let found = self.recency.find(load.line, load.set & self.set_mask);
        self.tally.found[load.site as usize][found as usize] += 1;
        if let Some(distances) = self.tally.distances.get_mut(load.site as usize) {
            distances.record(self.recency.distance(load.line, load.set));
        }
        (found != Found::Within).then(|| self.latency.draw(&mut self.random))
    }
}

/// The clock, and the warps that are ready or asleep.
#[derive(Default)]
pub struct Schedule {
    pub now: u64,
    pub ready: VecDeque<u32>,
    sleeping: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Schedule {
    pub fn is_done(&self) -> bool {
        self.ready.is_empty() && self.sleeping.is_empty()
    }

    #[inline]
    pub fn resume(&mut self, warp: u32, wait: u32) {
        if wait == 0 {
            self.ready.push_back(warp);
        } else {
            self.sleeping.push(Reverse((self.now + u64::from(wait), warp)));
        }
    }

    pub fn next_waking(&self) -> Option<u64> {
        self.sleeping.peek().map(|sleeper| sleeper.0.0)
    }

    /// Wakes the warps that are due, lowest first, and moves on by `ticks`. True if any woke.
    #[inline]
    pub fn advance(&mut self, ticks: u64) -> bool {
        self.now += ticks;
        let before = self.ready.len();
        while self.next_waking().is_some_and(|due| due < self.now) {
            self.ready.extend(self.sleeping.pop().map(|sleeper| sleeper.0.1));
        }
        self.ready.len() > before
    }
}

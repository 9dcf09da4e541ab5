//! Telling an experimenter that the cache which they changed was never full.

use std::sync::Arc;

use cachesim_model::Config;
use serde_json::{Value, json};

use crate::{Figures, Level, Model, Note, Results, Severity};

/// The fields of a cache that decide nothing but which lines it evicts.
const EVICTION_FIELDS: [&str; 11] = [
    "size",
    "unified_size",
    "sets",
    "ways",
    "tags",
    "pools",
    "indexing",
    "indexing_options",
    "policy",
    "policy_options",
    "clock_randomness",
];

/// A cache whose size, shape or replacement an experiment changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariedCache {
    /// The L1 of every SM.
    L1,
    /// The L2.
    L2,
}

impl VariedCache {
    const ALL: [Self; 2] = [Self::L1, Self::L2];

    /// Those that some of these keys of a config vary.
    pub fn among(keys: &[String]) -> Vec<Self> {
        let is_varied = |cache: &Self| {
            keys.iter().any(|key| {
                let mut names = key.split('.');
                names.next() == Some(cache.section())
                    && names.next().is_some_and(|field| EVICTION_FIELDS.contains(&field))
            })
        };
        Self::ALL.into_iter().filter(is_varied).collect()
    }

    /// Those in which a config differs from the preset that it is named for. A file has none.
    fn changed_in(config: &Config) -> Vec<Self> {
        let Ok(preset) = Config::preset(&config.name, &[]) else { return Vec::new() };
        let (own, stock): (Value, Value) = (json!(config), json!(preset));
        let is_changed = |cache: &Self| {
            let (own, stock) = (&own[cache.section()], &stock[cache.section()]);
            EVICTION_FIELDS.iter().any(|field| own[field] != stock[field])
        };
        Self::ALL.into_iter().filter(is_changed).collect()
    }

    /// Its name for people.
    pub fn name(self) -> &'static str {
        match self {
            Self::L1 => "L1",
            Self::L2 => "L2",
        }
    }

    fn section(self) -> &'static str {
        match self {
            Self::L1 => "l1",
            Self::L2 => "l2",
        }
    }

    /// The column that counts its evictions.
    pub fn evictions_column(self) -> &'static str {
        match self {
            Self::L1 => "l1_evictions",
            Self::L2 => "l2_evictions",
        }
    }

    fn evictions(self, figures: &Figures) -> u64 {
        match self {
            Self::L1 => figures.tally.counters.l1_evictions,
            Self::L2 => figures.tally.counters.l2_evictions,
        }
    }

    /// Whether a GPU has it.
    pub fn is_enabled(self, config: &Config) -> bool {
        match self {
            Self::L1 => config.l1.enabled,
            Self::L2 => config.l2.enabled,
        }
    }

    /// What to say of benchmarks of this `suite` in which it evicted nothing.
    pub fn never_evicted(self, suite: &str) -> String {
        let advice = match suite {
            "rodinia" => " `--suite rodinia-large` has inputs that fill the caches.",
            _ => "",
        };
        let cache = self.name();
        format!(
            "{cache} never evicted a line, so more room or another victim would spare \
             no miss.{advice}"
        )
    }
}

impl Results {
    /// Adds a note on the benchmarks in which a cache that differs from the preset's evicted nothing.
    #[doc(hidden)]
    pub fn note_unfilled_caches(&mut self) {
        if self.model != Model::Hierarchy {
            return;
        }
        let changed = VariedCache::changed_in(&self.config);
        for cache in changed.into_iter().filter(|cache| cache.is_enabled(&self.config)) {
            let unfilled: Vec<_> = self
                .rows(Level::Benchmark)
                .filter(|row| cache.evictions(&row.figures) == 0)
                .map(|row| row.launches[0].id.clone())
                .collect();
            let Some(first) = unfilled.first() else { continue };
            let benchmarks: Vec<Arc<str>> =
                unfilled.iter().map(|id| id.benchmark.clone()).collect();
            let note = Note::caveat(benchmarks, cache.never_evicted(&first.suite));
            self.notes.push(Note { severity: Severity::Information, ..note });
        }
    }
}

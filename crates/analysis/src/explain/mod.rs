//! Costs by site and buffer, and the findings that follow from them.

mod banks;
mod cost;
mod findings;
mod footprint;
mod maps;
mod parts;
mod probe;
mod ranking;
mod recent_loads;
mod rows;
mod scale;
mod shapes;
mod sources;
mod stays;
mod watcher;
mod worth;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use cachesim_experiment::{Benchmark, Failure, LaunchId, Options};
use cachesim_model::{Config, Geometry};
use hashbrown::HashMap;

pub use cost::Cost;
pub use findings::{Cause, Finding};
pub use maps::{AddressMap, Bin};
pub use probe::Explainer;
pub use sources::Sources;
pub use worth::{Fix, Glance, WORTH_LEGEND, sign_of_fault};

pub(crate) use self::parts::{SHARED, UNNAMED};
pub(crate) use self::rows::part_rows;

use self::parts::{Costs, PartCounts};
use crate::gather::replay_for;
use crate::{Curve, Place};

/// What is kept besides each kernel's costs and findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Nothing.
    Kernels,
    /// Each launch's costs, for [`Explanation::table`].
    Launches,
    /// What an HTML page needs, for the hundred kernels with the longest traces.
    Pictures,
}

/// Benchmarks, explained.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The kernels, in trace order.
    pub kernels: Vec<Kernel>,
    /// Their source files.
    #[doc(hidden)]
    pub sources: Sources,
    /// The launches that are missing from it.
    pub failures: Vec<Failure>,
    launches: HashMap<LaunchId, Box<[PartCounts]>>,
}

/// All launches of one kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// The names of its first launch.
    pub id: LaunchId,
    /// How many launches it had.
    pub launches: u64,
    /// Their sum, with the miss classes.
    pub total: Cost,
    /// What is wrong with it and worth fixing, the greatest speed-up first.
    pub findings: Vec<Finding>,
    /// Why it has nothing to fix; empty where it has findings.
    pub verdict: String,
    /// How many of its launches stood for all in the replays that give the speed-ups.
    pub appraised_launches: u64,
    /// Its L1; the least, where launches differ.
    pub l1: Geometry,
    /// What its plots are made from.
    #[doc(hidden)]
    pub pictures: Option<Box<Pictures>>,
    /// What is wrong with it, but is not known to be worth fixing.
    pub(crate) faults: Vec<Finding>,
    pub(crate) costs: Costs,
}

/// The data of a kernel's plots.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pictures {
    /// Its miss-ratio curves at L1 and at L2, over all launches.
    pub curves: [Curve; 2],
    /// The number of its largest launch, which the maps are of.
    pub launch: u64,
    /// The warps in that launch.
    pub warps: u64,
    /// Address against time, for each buffer.
    pub maps: Vec<AddressMap>,
}

/// The sites of one source line together, or one site that has no line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// The first of its sites.
    pub place: Place,
    /// Their sum.
    pub cost: Cost,
}

impl Explanation {
    /// Replays benchmarks with the hierarchy model, and follows every access.
    pub fn of(
        benchmarks: &[Benchmark],
        config: &Config,
        options: &Options,
        detail: Detail,
    ) -> Result<Self> {
        let explainer = Explainer::new(benchmarks, config, options, &[detail])?;
        let results = replay_for(&explainer, benchmarks, config, options)?;
        let mut explanation = explainer.finish(benchmarks, &results);
        explanation.appraise(benchmarks, &results, options)?;
        Ok(explanation)
    }

    /// Reads from `folder` the source files that the traces lack. Gives the names of those that are
    /// not there either.
    pub fn read_sources(&mut self, folder: &Path) -> Result<Vec<String>> {
        self.sources.complete(&self.kernels, folder)
    }
}

impl Kernel {
    /// Its costs by source line, in order of file and line.
    pub fn lines(&self) -> Vec<Line> {
        let mut lines = BTreeMap::new();
        for (part, cost) in &self.costs {
            let place = &part.place;
            let key = (&place.file, place.line, place.name());
            let new = || Line { place: place.clone(), cost: Cost::default() };
            lines.entry(key).or_insert_with(new).cost += &**cost;
        }
        lines.into_values().collect()
    }
}

//! Costs by site and buffer, and the findings that follow from them.

mod cost;
mod findings;
mod maps;
mod parts;
mod report;
mod shapes;
mod sources;
mod watcher;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use cachesim_experiment::{Benchmark, Failure, Job, LaunchId, Options};
use cachesim_model::{Config, Geometry, Simulator};
use hashbrown::HashMap;

pub use cost::Cost;
pub use findings::{Cause, Finding};
pub use maps::{AddressMap, Bin};
pub use parts::Place;
pub use sources::Sources;

use self::maps::Canvas;
use self::parts::{Costs, Parts};
use self::watcher::Watcher;
use crate::curve::{Histogram, Stack};
use crate::walk::{largest_launches, walk};
use crate::{CacheLevel, Curve};

/// The most kernels that get pictures, which keeps a page small.
const MAX_PICTURED_KERNELS: usize = 100;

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
    launches: HashMap<LaunchId, Costs>,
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
    /// What is wrong with it, worst first within each cause.
    pub findings: Vec<Finding>,
    /// Its L1; the least, where launches differ.
    pub l1: Geometry,
    /// What its plots are made from.
    #[doc(hidden)]
    pub pictures: Option<Pictures>,
    costs: Costs,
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

/// What a launch adds to its kernel.
struct Share {
    launches: u64,
    l1: Geometry,
    costs: Costs,
    histograms: [Histogram; 2],
    maps: Option<(u64, u64, Vec<AddressMap>)>,
}

impl Share {
    fn add(&mut self, more: Self) {
        self.launches += more.launches;
        self.l1 = std::cmp::min_by_key(self.l1, more.l1, |l1| l1.bytes());
        more.costs.into_iter().for_each(|(key, cost)| *self.costs.entry(key).or_default() += &cost);
        self.histograms.iter_mut().zip(&more.histograms).for_each(|(own, more)| own.add(more));
        self.maps = self.maps.take().or(more.maps);
    }

    fn into_kernel(self, id: LaunchId, config: &Config) -> Kernel {
        let Self { launches, l1, costs, histograms: [at_l1, at_l2], maps } = self;
        let pictures = maps.map(|(launch, warps, maps)| {
            let curves = [at_l1.into_curve(l1.line), at_l2.into_curve(config.l2.cache.line)];
            Pictures { curves, launch, warps, maps }
        });
        let total = cost::total(costs.values());
        let findings = findings::find(&costs, &total, config, l1);
        Kernel { id, launches, total, findings, l1, pictures, costs }
    }
}

impl Explanation {
    /// Replays benchmarks with the hierarchy model, and follows every access.
    pub fn of(
        benchmarks: &[Benchmark],
        config: &Config,
        options: &Options,
        detail: Detail,
    ) -> Result<Self> {
        let mut options = options.clone();
        options.classifies = true;
        let limit = if detail == Detail::Pictures { MAX_PICTURED_KERNELS } else { 0 };
        let pictured = largest_launches(benchmarks, &options, limit)?;
        let visit = |job: &Job, simulator: &mut Simulator, l2: &mut Stack| {
            let is_pictured = pictured.contains(&std::ptr::from_ref(job.handle).addr());
            let mut share = follow(job, config, simulator, l2, is_pictured)?;
            if detail != Detail::Pictures {
                share.histograms = Default::default();
            }
            Ok(((detail == Detail::Launches).then(|| share.costs.clone()), share))
        };
        let new_l2 = || CacheLevel::L2.stack(config);
        let walked = walk(benchmarks, config, &options, new_l2, visit, Share::add)?;
        Ok(Self {
            kernels: walked
                .kernels
                .into_iter()
                .map(|(id, all)| all.into_kernel(id, config))
                .collect(),
            sources: Sources::of(benchmarks),
            failures: walked.failures,
            launches: walked
                .launches
                .into_iter()
                .filter_map(|(id, own)| Some((id, own?)))
                .collect(),
        })
    }

    /// Reads from `folder` the source files that the traces lack. Gives the names of those that are
    /// not there either.
    pub fn read_sources(&mut self, folder: &Path) -> Result<Vec<String>> {
        self.sources.complete(&self.kernels, folder)
    }
}

fn follow(
    job: &Job,
    config: &Config,
    simulator: &mut Simulator,
    l2: &mut Stack,
    is_pictured: bool,
) -> Result<Share> {
    let (launch, warp_size) = (job.launch, config.gpu.warp_size);
    let (mut parts, l1) = (Parts::new(launch), config.occupancy(launch.info()).l1);
    let chunks = shapes::survey(launch, warp_size, &mut parts)?;
    let canvas =
        Some(chunks).filter(|_| is_pictured).map(|chunks| Canvas::new(chunks, &parts, l1.line));
    let mut watcher = Watcher::new(config, parts, l1.lines(), l2);
    watcher.canvas = canvas;
    simulator.observe(launch, &mut watcher)?;
    let mut costs = watcher.parts.into_costs();
    discount_narrow_loads(&mut costs);
    let warps = launch.info().grid.count().saturating_mul(launch.warps_per_block(warp_size).into());
    let maps = watcher.canvas.map(|canvas| (job.id.launch, warps, canvas.finish()));
    Ok(Share { launches: 1, l1, costs, histograms: watcher.histograms, maps })
}

/// The model follows whole words, but no more of a buffer can have been used than was asked for.
fn discount_narrow_loads(costs: &mut Costs) {
    let mut buffers = HashMap::<String, (u128, u128)>::new();
    for ((_, buffer), cost) in costs.iter().filter(|((place, _), _)| place.is_load()) {
        let (requested, used) = buffers.entry_ref(buffer).or_default();
        *requested += u128::from(cost.requested_bytes);
        *used += u128::from(cost.used_bytes);
    }
    for ((_, buffer), cost) in costs.iter_mut().filter(|((place, _), _)| place.is_load()) {
        let (requested, used) = buffers[buffer];
        if used > requested {
            cost.used_bytes = (u128::from(cost.used_bytes) * requested / used) as u64;
        }
    }
}

impl Kernel {
    /// Its costs by source line, in order of file and line.
    pub fn lines(&self) -> Vec<Line> {
        let mut lines = BTreeMap::new();
        for ((place, _), cost) in &self.costs {
            let key = (&place.file, place.line, place.name());
            let new = || Line { place: place.clone(), cost: Cost::default() };
            lines.entry(key).or_insert_with(new).cost += cost;
        }
        lines.into_values().collect()
    }
}

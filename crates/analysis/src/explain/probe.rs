//! The probe that follows every access of a replay, and sums the costs by kernel.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};

use cachesim_experiment::{Benchmark, Job, KernelFilter, LaunchId, Options, Probe, Results, Watch};
use cachesim_model::{Config, Geometry, Observer, Outcome};
use cachesim_trace::Result;
use hashbrown::HashMap;

use super::findings::{Grid, Longest};
use super::maps::Canvas;
use super::parts::{Costs, PartCounts, Parts};
use super::scale::Scale;
use super::watcher::Watcher;
use super::{
    AddressMap, Cost, Detail, Explanation, Kernel, Pictures, Sources, banks, cost, findings, shapes,
};
use crate::CacheLevel;
use crate::curve::Histogram;
use crate::gather::{ByKernel, KernelKey, L2Stacks, kernel_key, lock};

/// The most kernels that get pictures, which keeps a page small.
const MAX_PICTURED_KERNELS: usize = 100;

/// About how much memory the shares take that are remembered for their repeats.
const REMEMBERED_BYTES: usize = 16 << 20;

/// Gathers an [`Explanation`] from a replay.
pub struct Explainer {
    /// The kernels that get pictures, each with the number of the launch that is mapped.
    pictured: HashMap<KernelKey, u64>,
    seeks_faults: bool,
    l2: L2Stacks,
    kernels: ByKernel<Share>,
    repeats: Mutex<Repeats>,
    /// Each launch's own counts, where they are kept.
    launches: Option<Mutex<HashMap<LaunchId, Box<[PartCounts]>>>>,
}

/// The shares of the latest launches, by their digests.
#[derive(Default)]
struct Repeats {
    shares: HashMap<(KernelKey, u128), Arc<Share>>,
    bytes: usize,
}

/// What launches add to their kernel.
#[derive(Clone)]
struct Share {
    launches: u64,
    l1: Geometry,
    longest: Longest,
    /// That launch's number, which decides between launches that take as long.
    longest_number: u64,
    costs: Costs,
    sketch: Option<Box<Sketch>>,
}

/// What a kernel's pictures are made from.
#[derive(Clone)]
struct Sketch {
    /// At L1 and at L2.
    histograms: [Histogram; 2],
    mapped: Option<MappedLaunch>,
}

#[derive(Clone)]
struct MappedLaunch {
    number: u64,
    warps: u64,
    maps: Vec<AddressMap>,
}

impl Share {
    /// Adds the launch of this number.
    fn add(&mut self, number: u64, more: &Self) {
        self.launches += more.launches;
        self.l1 = std::cmp::min_by_key(self.l1, more.l1, |l1| l1.bytes());
        if (more.longest.cycles, number) > (self.longest.cycles, self.longest_number) {
            (self.longest, self.longest_number) = (more.longest, number);
        }
        for (part, cost) in &more.costs {
            **self.costs.entry(part.clone()).or_default() += cost;
        }
        if let (Some(sketch), Some(more)) = (&mut self.sketch, &more.sketch) {
            sketch.histograms.iter_mut().zip(&more.histograms).for_each(|(own, it)| own.add(it));
            sketch.mapped = sketch.mapped.take().or_else(|| more.mapped.clone());
        }
    }

    fn bytes(&self) -> usize {
        let histograms = self.sketch.iter().flat_map(|sketch| &sketch.histograms);
        size_of::<Self>()
            + self.costs.len() * size_of::<Cost>()
            + histograms.map(Histogram::bytes).sum::<usize>()
    }

    fn into_kernel(self, id: LaunchId, config: &Config, seeks_faults: bool) -> Kernel {
        let Self { launches, l1, longest, costs, sketch, .. } = self;
        let pictures = sketch.and_then(|sketch| {
            let [at_l1, at_l2] = sketch.histograms;
            let MappedLaunch { number, warps, maps } = sketch.mapped?;
            let curves = [at_l1.into_curve(l1.line), at_l2.into_curve(config.l2.cache.line)];
            Some(Box::new(Pictures { curves, launch: number, warps, maps }))
        });
        let total = cost::total(costs.values().map(Box::as_ref));
        let faults = match seeks_faults {
            true => findings::find(&costs, &total, config, l1, longest),
            false => Vec::new(),
        };
        Kernel {
            id,
            launches,
            total,
            findings: Vec::new(),
            verdict: String::new(),
            appraised_launches: 0,
            l1,
            pictures,
            faults,
            costs,
        }
    }
}

impl Explainer {
    /// A probe for a replay of `benchmarks` with this GPU and these options.
    pub fn new(
        benchmarks: &[Benchmark],
        config: &Config,
        options: &Options,
        details: &[Detail],
    ) -> anyhow::Result<Self> {
        let pictured = match details.contains(&Detail::Pictures) {
            true => largest_launches(benchmarks, &KernelFilter::new(options.kernel.as_deref())?),
            false => HashMap::new(),
        };
        Ok(Self {
            pictured,
            seeks_faults: true,
            l2: L2Stacks::new(CacheLevel::L2.stack(config)),
            kernels: ByKernel::default(),
            repeats: Mutex::default(),
            launches: details.contains(&Detail::Launches).then(Mutex::default),
        })
    }

    /// Gathers the costs alone, for a report that has no place for findings or pictures.
    #[doc(hidden)]
    pub fn without_findings(self) -> Self {
        Self { seeks_faults: false, pictured: HashMap::new(), ..self }
    }

    fn is_mapped(&self, id: &LaunchId) -> bool {
        self.pictured.get(&kernel_key(id)) == Some(&id.launch)
    }

    fn add(&self, id: &LaunchId, share: &Share) {
        if let Some(launches) = &self.launches {
            lock(launches).insert(id.clone(), share.costs.iter().map(PartCounts::of).collect());
        }
        let first = || Share { longest_number: id.launch, ..share.clone() };
        self.kernels.add_with(id, first, |total| total.add(id.launch, share));
    }

    fn remember(&self, id: &LaunchId, digest: u128, mut share: Share) {
        if let Some(sketch) = &mut share.sketch {
            sketch.histograms.iter_mut().for_each(Histogram::compact);
            sketch.mapped = None;
        }
        let mut repeats = lock(&self.repeats);
        if repeats.bytes > REMEMBERED_BYTES {
            *repeats = Repeats::default();
        }
        repeats.bytes += share.bytes();
        repeats.shares.insert((kernel_key(id), digest), Arc::new(share));
    }

    /// The explanation, once the replay that gave `results` has ended. It has findings only after
    /// [`Explanation::appraise`].
    pub fn finish(self, benchmarks: &[Benchmark], results: &Results) -> Explanation {
        let kernels = self.kernels.in_order(results);
        let launches = self.launches.unwrap_or_default();
        Explanation {
            kernels: kernels
                .map(|(id, share)| share.into_kernel(id, &results.config, self.seeks_faults))
                .collect(),
            sources: Sources::of(benchmarks),
            failures: results.failures.clone(),
            launches: launches.into_inner().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

/// The number of the launch with the longest trace, for the kernels whose traces are longest in all.
fn largest_launches(benchmarks: &[Benchmark], filter: &KernelFilter) -> HashMap<KernelKey, u64> {
    struct Sizes {
        order: usize,
        bytes: u64,
        largest_bytes: u64,
        largest: u64,
    }
    let mut kernels = HashMap::new();
    let launches = benchmarks.iter().flat_map(Benchmark::launches);
    for (order, (id, handle)) in launches.filter(|(id, _)| filter.picks(&id.kernel)).enumerate() {
        let new = Sizes { order, bytes: 0, largest_bytes: 0, largest: id.launch };
        let sizes = kernels.entry(kernel_key(&id)).or_insert(new);
        sizes.bytes += handle.bytes;
        if handle.bytes > sizes.largest_bytes {
            sizes.largest_bytes = handle.bytes;
            sizes.largest = id.launch;
        }
    }
    let mut kernels = Vec::from_iter(kernels);
    kernels.sort_unstable_by_key(|(_, sizes)| (Reverse(sizes.bytes), sizes.order));
    kernels.into_iter().take(MAX_PICTURED_KERNELS).map(|(key, it)| (key, it.largest)).collect()
}

impl Probe for Explainer {
    fn watch<'a>(&'a self, job: Job<'a>) -> Result<Option<Box<dyn Watch + 'a>>> {
        let (launch, config) = (job.launch, job.config);
        let (mut parts, l1) = (Parts::new(launch), config.occupancy(launch.info()).l1);
        let footprint =
            shapes::survey(launch, config.gpu.warp_size, self.seeks_faults, &mut parts)?;
        banks::survey(launch, config, self.seeks_faults, &mut parts)?;
        let canvas =
            self.is_mapped(job.id).then(|| Canvas::new(footprint.chunks(), &parts, l1.line));
        let mut watcher = Watcher::new(config, parts, l1.lines(), self.l2.take(&job));
        watcher.seeks_faults = self.seeks_faults;
        watcher.canvas = canvas;
        watcher.histograms = self.pictured.get(&kernel_key(job.id)).map(|_| Default::default());
        Ok(Some(Box::new(LaunchWatch { explainer: self, job, watcher })))
    }

    fn recall(&self, job: Job) -> bool {
        let Some(digest) = job.digest.filter(|_| !self.is_mapped(job.id)) else { return false };
        let Some(share) = lock(&self.repeats).shares.get(&(kernel_key(job.id), digest)).cloned()
        else {
            return false;
        };
        self.add(job.id, &share);
        true
    }

    fn needs_miss_classes(&self) -> bool {
        true
    }
}

struct LaunchWatch<'a> {
    explainer: &'a Explainer,
    job: Job<'a>,
    watcher: Watcher<'a>,
}

impl Watch for LaunchWatch<'_> {
    fn observer(&mut self) -> &mut dyn Observer {
        &mut self.watcher
    }

    fn finish(self: Box<Self>, outcome: &Outcome) -> Result<()> {
        let Self { explainer, job, watcher } = *self;
        explainer.l2.pass_on(&job, watcher.l2);
        if !job.is_picked {
            return Ok(());
        }
        let (mut costs, scale) = (watcher.parts.into_costs(), Scale(job.scale));
        if job.scale != 1.0 {
            costs.values_mut().for_each(|cost| cost.scale(scale));
        }
        let warps_per_block = job.launch.warps_per_block(job.config.gpu.warp_size);
        let mapped = watcher.canvas.map(|canvas| MappedLaunch {
            number: job.id.launch,
            warps: job.launch.info().grid.count().saturating_mul(warps_per_block.into()),
            maps: canvas.finish(),
        });
        let sketch = watcher.histograms.map(|histograms| Box::new(Sketch { histograms, mapped }));
        let longest = Longest {
            cycles: scale.of(outcome.cycles),
            stack_bytes: job.launch.info().stack_bytes,
            grid: Grid::of(job.launch, job.config, &outcome.counters),
        };
        let (l1, longest_number) = (outcome.occupancy.l1, job.id.launch);
        let share = Share { launches: 1, l1, longest, longest_number, costs, sketch };
        explainer.add(job.id, &share);
        if let Some(digest) = job.digest {
            explainer.remember(job.id, digest, share);
        }
        Ok(())
    }
}

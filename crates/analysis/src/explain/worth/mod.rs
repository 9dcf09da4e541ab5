//! What a fix is worth: a launch is replayed without a fault, and the two times are compared.

mod edits;
mod fix;
mod glance;
mod repair;
mod rewrite;
mod samples;
mod signs;
mod trials;
mod verdict;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use cachesim_experiment::{Benchmark, Level, Options, Results, Row};
use cachesim_model::Resource;

pub use self::fix::{Fix, WORTH_LEGEND};
pub use self::glance::Glance;
use self::repair::Repair;
use self::samples::{Run, Sample};
pub use self::signs::sign_of_fault;
use self::trials::Trial;
use super::{Explanation, Kernel};

/// A fix that makes its kernel fewer times as fast is dropped.
const LEAST_SPEEDUP: f64 = 1.02;
/// The most launches of one kernel that are replayed for each repair.
const MAX_SAMPLES: u64 = 3;
/// The kernels whose samples are held at once.
const KERNELS_AT_ONCE: usize = 32;

/// A kernel whose faults are being appraised.
struct Case<'a> {
    kernel: &'a mut Kernel,
    /// All its launches.
    row: &'a Row<'a>,
    samples: Vec<Sample<'a>>,
    /// Each repair, with the cycles that it saves over all launches.
    repairs: Vec<(Arc<Repair>, u64)>,
}

fn speedup(cycles: u64, saved: u64) -> f64 {
    cycles as f64 / cycles.saturating_sub(saved).max(1) as f64
}

impl Explanation {
    /// Makes findings of the faults that are worth fixing. `results` are of the replay that it
    /// explains, which had these benchmarks and options.
    #[doc(hidden)]
    pub fn appraise(
        &mut self,
        benchmarks: &[Benchmark],
        results: &Results,
        options: &Options,
    ) -> Result<()> {
        let (run, rows) =
            (Run::new(benchmarks, results), Vec::from_iter(results.rows(Level::Kernel)));
        let batches = self.kernels.chunks_mut(KERNELS_AT_ONCE).zip(rows.chunks(KERNELS_AT_ONCE));
        for (kernels, rows) in batches {
            let cases = kernels.iter_mut().zip(rows).map(|(kernel, row)| {
                let samples = run.samples(row, MAX_SAMPLES).into_iter().map(|(_, it)| it);
                Case::new(kernel, row, samples.collect())
            });
            appraise(cases.collect(), &run, options)?;
        }
        Ok(())
    }
}

fn appraise(mut cases: Vec<Case>, run: &Run, options: &Options) -> Result<()> {
    let mut open: Vec<_> = cases.iter_mut().filter(|case| case.may_gain(run)).collect();
    try_repairs(&mut open, run, options)?;
    // Each of two faults can hide what the other costs, so they are tried together before all go.
    open.retain(|case| {
        case.repairs.len() > 1 && !case.repairs.iter().any(|it| case.is_worth(it.1))
    });
    for case in &mut open {
        let faults = case.repairs.iter().flat_map(|(repair, _)| repair.faults.clone()).collect();
        case.repairs = vec![(Arc::new(Repair { faults }), 0)];
    }
    try_repairs(&mut open, run, options)?;
    cases.into_iter().for_each(|case| case.conclude(run));
    Ok(())
}

/// Finds what each repair of each case saves.
fn try_repairs(cases: &mut [&mut Case], run: &Run, options: &Options) -> Result<()> {
    let mut all = Vec::new();
    for Case { kernel, samples, repairs, .. } in cases.iter().map(|case| &**case) {
        for sample in samples {
            let as_it_is = sample.cycles.is_none().then(Arc::default);
            let repairs = as_it_is.into_iter().chain(repairs.iter().map(|it| it.0.clone()));
            all.extend(repairs.map(|repair| Trial { sample, repair, l1: kernel.l1 }));
        }
    }
    let mut times = trials::run(&all, &run.results.config, options)?.into_iter();
    for Case { kernel, samples, repairs, .. } in cases.iter_mut().map(|case| &mut **case) {
        kernel.appraised_launches = samples.len() as u64;
        for sample in samples {
            sample.cycles = sample.cycles.or_else(|| times.next());
            let before = run.busy(sample.cycles.unwrap_or(0)).max(1);
            for ((_, saved), after) in repairs.iter_mut().zip(&mut times) {
                let share = before.saturating_sub(run.busy(after)) as f64 / before as f64;
                *saved += (share * sample.busy_cycles as f64) as u64;
            }
        }
    }
    Ok(())
}

impl<'a> Case<'a> {
    fn new(kernel: &'a mut Kernel, row: &'a Row<'a>, samples: Vec<Sample<'a>>) -> Self {
        let repairs = Repair::of_each(std::mem::take(&mut kernel.faults));
        let repairs = repairs.into_iter().map(|repair| (Arc::new(repair), 0)).collect();
        Self { kernel, row, samples, repairs }
    }

    fn is_worth(&self, saved: u64) -> bool {
        speedup(self.row.figures.cycles, saved) >= LEAST_SPEEDUP
    }

    /// Whether it has a repair, and enough time that one could save.
    fn may_gain(&self, run: &Run) -> bool {
        // No repair spares the launching, or any instruction.
        let arithmetic = [Resource::Issue, Resource::Double, Resource::Special, Resource::Tensor];
        let at_stake = self.row.launches.iter().map(|launch| {
            let least = arithmetic.map(|unit| launch.bounds.busy_cycles(unit)).into_iter().max();
            run.busy(launch.figures.cycles).saturating_sub(least.unwrap_or(0))
        });
        !self.repairs.is_empty() && self.is_worth(at_stake.sum())
    }

    fn conclude(mut self, run: &Run) {
        let mut repairs = std::mem::take(&mut self.repairs);
        repairs.sort_by_cached_key(|&(_, saved)| Reverse(saved));
        for (number, (repair, saved)) in (1..).zip(repairs) {
            let mut faults = Arc::unwrap_or_clone(repair).faults;
            for fault in &mut faults {
                fault.fix = number;
                fault.saved_cycles = saved;
                fault.speedup = speedup(self.row.figures.cycles, saved);
                fault.benchmark_speedup = speedup(run.benchmark_cycles(self.row), saved);
            }
            match self.is_worth(saved) {
                true => self.kernel.findings.extend(faults),
                false => self.kernel.faults.extend(faults),
            }
        }
        if self.kernel.findings.is_empty() {
            self.kernel.verdict = verdict::of(self.kernel, self.row, &run.results.config);
        }
    }
}

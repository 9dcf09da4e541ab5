//! The time of some launches, and what bounds it, as reports give them.

mod roofline;
mod sentence;

use cachesim_model::{Config, Limiter, Resource};

pub use self::roofline::Roofline;
use crate::{LaunchResult, Row};

/// A share that the model's median error of time stays within, on kernels that it was not fitted to.
/// `cargo xtask time` checks that, and `docs/accuracy.md` has the measurements.
pub const TYPICAL_TIME_ERROR: f64 = 0.15;

/// The estimated time of a launch, or of several together.
#[derive(Clone, Copy)]
pub struct Estimate<'a> {
    row: &'a Row<'a>,
    config: &'a Config,
}

impl<'a> Row<'a> {
    /// Its time on the GPU that it was replayed on.
    pub fn estimate(&'a self, config: &'a Config) -> Estimate<'a> {
        Estimate { row: self, config }
    }
}

impl<'a> Estimate<'a> {
    /// The time in seconds.
    pub fn seconds(self) -> f64 {
        self.row.figures.cycles as f64 / self.hertz()
    }

    /// The time in nanoseconds.
    pub fn nanoseconds(self) -> u64 {
        self.nanoseconds_of(self.row.figures.cycles)
    }

    /// The limiter of the launches that take most of the time.
    pub fn limiter(self) -> Limiter {
        let limiters = Limiter::ALL.iter().copied();
        limiters.max_by_key(|&limiter| self.cycles_bound_by(limiter)).unwrap_or_default()
    }

    /// The longest launch with that limiter. Occupancy and waves are those of this launch.
    pub fn typical_launch(self) -> &'a LaunchResult {
        let longest = self.bound_by(self.limiter()).max_by_key(|launch| launch.figures.cycles);
        longest.unwrap_or(self.row.launches[0])
    }

    /// How much of a resource's peak is used over the whole time, from 0 to 1.
    pub fn share(self, resource: Resource) -> f64 {
        let busy = self.row.launches.iter().map(|it| it.bounds.busy_cycles(resource) as f64);
        (busy.sum::<f64>() / self.row.figures.cycles.max(1) as f64).min(1.0)
    }

    /// The warps that an SM can hold of it, and the most that it can hold of any launch.
    pub fn warps_per_sm(self) -> (u32, u32) {
        let (launch, gpu) = (self.typical_launch(), &self.config.gpu);
        let per_block = launch.block.count().div_ceil(gpu.warp_size.into());
        let warps = per_block.saturating_mul(launch.occupancy.blocks.into());
        (warps.try_into().unwrap_or(u32::MAX), gpu.max_threads_per_sm / gpu.warp_size)
    }

    /// The first of those as a share of the second, from 0 to 1.
    pub fn occupancy(self) -> f64 {
        let (warps, most) = self.warps_per_sm();
        (f64::from(warps) / f64::from(most)).min(1.0)
    }

    /// The grid's blocks over those that the GPU holds at once.
    pub fn waves(self) -> f64 {
        let launch = self.typical_launch();
        launch.bounds.blocks as f64
            / (f64::from(self.config.gpu.sms) * f64::from(launch.occupancy.blocks))
    }

    /// What the traces lack that the estimate needs, as a sentence to put beside it.
    pub fn caveat(self) -> Option<String> {
        self.row.gaps().time_caveat()
    }

    fn nanoseconds_of(self, cycles: u64) -> u64 {
        cachesim_report::nanoseconds_of(cycles as f64, self.config.gpu.clock_mhz.into())
    }

    fn hertz(self) -> f64 {
        f64::from(self.config.gpu.clock_mhz) * 1e6
    }

    fn bound_by(self, limiter: Limiter) -> impl Iterator<Item = &'a LaunchResult> {
        self.row.launches.iter().copied().filter(move |launch| launch.bounds.limiter == limiter)
    }

    fn cycles_bound_by(self, limiter: Limiter) -> u64 {
        self.bound_by(limiter).map(|launch| launch.figures.cycles).sum()
    }
}

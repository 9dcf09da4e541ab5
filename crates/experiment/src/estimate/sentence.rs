//! One plain sentence on what bounds some launches.

use cachesim_model::{Limiter, OccupancyLimit, Resource};
use cachesim_report::Cell;

use super::Estimate;
use crate::Row;
use crate::columns::{DRAM_BYTES, L2_BYTES, SECTORS, SHARED_WAVEFRONTS};

impl Estimate<'_> {
    /// What bounds it, and by which figures. Where launches differ, it speaks of those with the limiter.
    pub fn sentence(self) -> String {
        let limiter = self.limiter();
        let bound = Row::of(self.bound_by(limiter).collect());
        let sentence = bound.estimate(self.config).explain(limiter);
        if bound.launches.len() == self.row.launches.len() {
            return format!("{sentence}.");
        }
        let share = percent(bound.figures.cycles as f64 / self.row.figures.cycles as f64);
        let (some, all) = (bound.launches.len(), self.row.launches.len());
        format!("{sentence} ({some} of its {all} launches, and {share} of its time).")
    }

    fn explain(self, limiter: Limiter) -> String {
        let busiest = self.typical_launch().bounds.busiest();
        let start = u64::from(self.config.gpu.launch_cycles);
        let starts = start * self.row.launches.len() as u64;
        let starting = percent(starts as f64 / self.row.figures.cycles.max(1) as f64);
        match limiter {
            Limiter::Latency => format!("Latency bounds it: {}", self.why_idle(busiest)),
            Limiter::Launch if self.typical_launch().figures.cycles <= 2 * start => format!(
                "The launch itself bounds it: starting any kernel takes {}, which is {starting} of its time",
                Cell::Nanoseconds(self.nanoseconds_of(start)),
            ),
            _ if self.share(busiest) < 0.5 && limiter != Limiter::Launch => {
                format!("{}; launching takes {starting} of its time", self.why_busy(busiest))
            }
            _ => self.why_busy(busiest),
        }
    }

    fn why_busy(self, resource: Resource) -> String {
        let (counters, share) = (&self.row.figures.tally.counters, percent(self.share(resource)));
        let instructions = |count: u64, kind: &str| {
            let count = Cell::Count(count);
            format!("Instructions bound it: {count} {kind} run at {share} of their peak rate")
        };
        match resource {
            Resource::Dram => {
                let bytes = Cell::Bytes(DRAM_BYTES.of(counters));
                format!("DRAM bounds it: {bytes} move at {share} of DRAM's peak rate")
            }
            Resource::L2 => {
                let bytes = Cell::Bytes(L2_BYTES.of(counters));
                format!("L2 bounds it: {bytes} to and from the SMs keep it {share} busy")
            }
            Resource::L1 => {
                let sectors = Cell::Count(SECTORS.of(counters));
                format!("L1 bounds it: requests for {sectors} sectors keep it {share} busy")
            }
            Resource::Constant => format!(
                "The constant cache beside L1 bounds it: it serves one address of a warp at a time, \
                 and is {share} busy"
            ),
            Resource::SharedMemory => {
                let wavefronts = SHARED_WAVEFRONTS.of(counters).max(1) as f64;
                let conflicts = match counters.shared_bank_conflicts as f64 / wavefronts {
                    ..0.005 => "with no conflicts".into(),
                    conflicts => format!("and {} of that is conflicts", percent(conflicts)),
                };
                format!("Shared memory bounds it: its banks are {share} busy, {conflicts}")
            }
            Resource::Atomics => {
                format!("Atomics bound it: they queue for one another during {share} of its time")
            }
            Resource::Double => instructions(counters.double_instructions, "in double precision"),
            Resource::Special => instructions(counters.special_instructions, "special functions"),
            Resource::Tensor => instructions(counters.tensor_instructions, "matrix instructions"),
            Resource::Barriers => {
                format!("Instructions bound it: its barriers keep their unit {share} busy")
            }
            Resource::Dispatch => format!(
                "The launch itself bounds it: starting its {} small blocks takes {share} of its time",
                Cell::Count(self.typical_launch().bounds.blocks)
            ),
            _ => instructions(counters.warp_instructions, "warp instructions"),
        }
    }

    fn why_idle(self, busiest: Resource) -> String {
        let (launch, sms) = (self.typical_launch(), u64::from(self.config.gpu.sms));
        let (blocks, (warps, most)) = (launch.bounds.blocks, self.warps_per_sm());
        let cause = if blocks < sms {
            format!("its grid has blocks for only {blocks} of the {sms} SMs")
        } else if self.waves() <= 0.5 {
            let warps = f64::from(warps) * self.waves();
            format!("its grid gives an SM only {warps:.0} of {most} warps")
        } else if self.occupancy() <= 0.5 {
            let limit = match launch.occupancy.limit {
                OccupancyLimit::SharedMemory => "shared memory leaves",
                OccupancyLimit::Registers => "registers leave",
                _ => "the size of its blocks leaves",
            };
            format!("{limit} an SM only {warps} of {most} warps")
        } else {
            "its warps wait for their loads, or for each other".into()
        };
        format!("{cause}, and no unit is over {} busy", percent(self.share(busiest)))
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", (100.0 * share).max(1.0))
}

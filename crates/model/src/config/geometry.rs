//! What follows from the fields: sets and ways, resident blocks, and the carve-out.

use cachesim_trace::LaunchInfo;

use super::{Cache, CarveoutRule, Config};

/// Shared memory is handed out in units of this many bytes.
const SHARED_UNIT: u64 = 128;
/// Registers are handed out to a thread in units of this many.
const REGISTER_UNIT: u64 = 8;
/// Hopper's driver leaves headroom only up to this carve-out, and up to the second for a kernel
/// with no shared memory of its own.
const HEADROOM_LIMITS: (u64, u64) = (132 << 10, 32 << 10);

/// The shape of one SM's L1 or of one L2 slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Geometry {
    /// Sets.
    pub sets: u32,
    /// Lines in a set.
    pub ways: u32,
    /// Bytes in a line.
    pub line: u64,
}

impl Geometry {
    /// The lines that it holds.
    pub fn lines(self) -> u64 {
        u64::from(self.sets) * u64::from(self.ways)
    }

    /// The bytes that it holds.
    pub fn bytes(self) -> u64 {
        self.lines() * self.line
    }
}

/// How a launch occupies an SM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Blocks resident at once; at least 1.
    pub blocks: u32,
    /// False where not even one block would fit the real GPU.
    pub fits: bool,
    /// Bytes set aside as shared memory.
    pub carveout: u64,
    /// The L1 that is left.
    pub l1: Geometry,
}

impl Cache {
    /// The largest cache within `bytes`.
    pub(super) fn geometry(&self, bytes: u64) -> Geometry {
        let rest =
            |given: u32| (bytes / self.line / u64::from(given)).clamp(1, u32::MAX.into()) as u32;
        let (sets, ways) = match (self.sets, self.ways) {
            (Some(sets), _) => (sets, rest(sets)),
            (None, ways) => (rest(ways.unwrap_or(1)), ways.unwrap_or(1)),
        };
        Geometry { sets, ways, line: self.line }
    }
}

impl Config {
    /// L1 beside `carveout` bytes of shared memory, which matter only where `l1.size` is "auto".
    pub fn l1_geometry(&self, carveout: u64) -> Geometry {
        let left = self.l1.unified_size.saturating_sub(self.l1.reserved).saturating_sub(carveout);
        self.l1.cache.geometry(self.l1.size.unwrap_or(left))
    }

    /// One L2 slice.
    pub fn l2_geometry(&self) -> Geometry {
        self.l2.cache.geometry(self.l2.size / u64::from(self.l2.slices))
    }

    /// How many blocks of a launch an SM holds, and the L1 that they leave.
    pub fn occupancy(&self, launch: &LaunchInfo) -> Occupancy {
        let gpu = &self.gpu;
        let lanes =
            launch.block.count().clamp(1, u32::MAX.into()).next_multiple_of(gpu.warp_size.into());
        let shared = launch.shared_bytes.min(1 << 40).next_multiple_of(SHARED_UNIT)
            + gpu.shared_per_block_overhead;
        let registers = u64::from(launch.registers.unwrap_or(0).min(1 << 16))
            .next_multiple_of(REGISTER_UNIT)
            * lanes;
        let limits = [
            (gpu.max_threads_per_sm.into(), lanes),
            (gpu.shared_per_sm, shared),
            (gpu.registers_per_sm.into(), registers),
        ];
        let room = limits
            .into_iter()
            .filter_map(|(supply, demand): (u64, u64)| supply.checked_div(demand))
            .fold(gpu.max_blocks_per_sm.into(), u64::min);
        let blocks = room.max(1);
        let roomy = (2 * blocks).min(gpu.max_blocks_per_sm.into()) * shared;
        let wanted = match self.l1.carveout_rule {
            CarveoutRule::Fit => blocks * shared,
            CarveoutRule::Headroom if launch.shared_bytes == 0 => {
                (roomy + 1).min(HEADROOM_LIMITS.1)
            }
            CarveoutRule::Headroom => roomy.min(HEADROOM_LIMITS.0).max(blocks * shared),
        };
        let choices = &self.l1.carveouts;
        let carveout =
            *choices.iter().find(|&&size| size >= wanted).or(choices.last()).unwrap_or(&0);
        Occupancy {
            blocks: blocks as u32,
            fits: room > 0,
            carveout,
            l1: self.l1_geometry(carveout),
        }
    }
}

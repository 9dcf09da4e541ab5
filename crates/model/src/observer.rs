//! Watching a replay, request by request.

use cachesim_trace::Space;

use crate::{Counters, MissClasses, SECTOR_BYTES};

/// Is told of every access, in order of time and SM, and the same for any number of threads. What an
/// L1 access causes at L2 and DRAM is told straight after it.
///
/// Passing each event to the matching method of [`Counters`] gives the replay's own counts.
pub trait Observer {
    /// One line of a warp instruction at L1, or a write-back from L1.
    fn l1(&mut self, _access: &Access) {}
    /// One line at an L2 partition.
    fn l2(&mut self, _access: &Access) {}
    /// Sectors of one line going to or from DRAM.
    fn dram(&mut self, _transfer: &Transfer) {}
}

/// What an access asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A load, or the read that its miss causes.
    #[default]
    Read,
    /// A store.
    Write,
    /// An atomic, which is done at L2.
    Atomic,
    /// A written line leaving L1.
    WriteBack,
}

/// What a cache found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// Every sector was there or on its way.
    #[default]
    Hit,
    /// The line was there, but not every sector.
    SectorMiss,
    /// The line was not there.
    Miss,
    /// The cache was not asked. A constant load ends here.
    Bypass,
    /// The read joined an equal one on its way to L2.
    Merged,
}

/// Why a read missed; [`MissClasses`] defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissClass {
    /// The first use of a line.
    Compulsory,
    /// Another sector of a line that is present.
    Sector,
    /// Too much came between two uses.
    Capacity,
    /// Lost to set conflicts, or to a policy that did worse than LRU.
    Conflict,
    /// The cache was skipped.
    Bypass,
}

/// One line's worth of a request, at one cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// Cycles from the start of the launch to the lookup in L1.
    pub time: u64,
    /// The SM that it came from.
    pub sm: u32,
    /// Which cache of its level it went to: the SM, or the L2 partition.
    pub cache: u32,
    /// The warp's number in the grid: its block's index times the warps in a block, plus its own.
    pub warp: u64,
    /// The site that caused it; for a write-back, the one that last wrote the line.
    pub site: u32,
    /// What it asks for.
    pub action: Action,
    /// The memory that the site addresses. Global at L2.
    pub space: Space,
    /// The first byte of the line.
    pub address: u64,
    /// A bit for each 32-byte sector of the line that it touches.
    pub sector_mask: u32,
    /// A bit for each granule of the line that it touches. A granule is a 32nd of the longer of the
    /// two levels' lines: one word where that is 128 bytes.
    pub granule_mask: u32,
    /// How many sectors it touches.
    pub sectors: u32,
    /// How many of them were there or on their way.
    pub hits: u32,
    /// How many of the hits were still on their way.
    pub in_flight: u32,
    /// At L1, the instruction's active lanes on its first line, and 0 on its other lines.
    pub lanes: u32,
    /// What the cache found.
    pub lookup: Lookup,
    /// Whether it takes a line when it misses.
    pub allocates: bool,
    /// At L2, whether it came from another partition rather than from an SM.
    pub crossed: bool,
    /// Why a read missed, where the simulator classifies.
    pub class: Option<MissClass>,
}

impl Access {
    /// Whether it counts in `l1_load_sectors` or in `l2_read_sectors`.
    pub fn is_counted_read(&self) -> bool {
        self.action == Action::Read
            && self.space == Space::Global
            && !self.crossed
            && self.lookup != Lookup::Merged
    }
}

/// Sectors of one line going to or from DRAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// Cycles from the start of the launch to the L1 lookup that caused it.
    pub time: u64,
    /// The site that read it, or the one that last wrote it. For a line written in an earlier launch,
    /// the site that evicts it.
    pub site: u32,
    /// The first byte of the line.
    pub address: u64,
    /// A bit for each 32-byte sector of the line that moves.
    pub sector_mask: u32,
    /// Whether they go to DRAM.
    pub is_write: bool,
}

impl Transfer {
    /// The address of each sector.
    pub fn sector_addresses(&self) -> impl Iterator<Item = u64> + use<> {
        let Self { address, sector_mask, .. } = *self;
        (0..32)
            .filter(move |sector| sector_mask >> sector & 1 != 0)
            .map(move |sector| address + sector * SECTOR_BYTES)
    }
}

/// An observer that keeps the counts, and the miss classes, of whatever it is told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The counts.
    pub counters: Counters,
    /// Why L1 missed, where the simulator classifies.
    pub l1: MissClasses,
    /// Why L2 missed, likewise.
    pub l2: MissClasses,
}

impl std::ops::AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        self.counters += &other.counters;
        self.l1 += &other.l1;
        self.l2 += &other.l2;
    }
}

impl Observer for Tally {
    fn l1(&mut self, access: &Access) {
        self.counters.add_l1(access);
        self.l1.add(access);
    }

    fn l2(&mut self, access: &Access) {
        self.counters.add_l2(access);
        self.l2.add(access);
    }

    fn dram(&mut self, transfer: &Transfer) {
        self.counters.add_dram(transfer);
    }
}

/// Tells each of several observers in turn.
impl Observer for Vec<&mut dyn Observer> {
    fn l1(&mut self, access: &Access) {
        self.iter_mut().for_each(|observer| observer.l1(access));
    }

    fn l2(&mut self, access: &Access) {
        self.iter_mut().for_each(|observer| observer.l2(access));
    }

    fn dram(&mut self, transfer: &Transfer) {
        self.iter_mut().for_each(|observer| observer.dram(transfer));
    }
}

//! Launches that are reported together, and the figures that every report for people takes from them.

use std::cell::OnceCell;

use cachesim_model::{MissClasses, SECTOR_BYTES};
use cachesim_report::Cell;

use crate::columns::{SHARED_REQUESTS, SHARED_WAVEFRONTS};
use crate::{Comparison, Figures, Gaps, LaunchResult};

/// Launches that are reported together.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// The launches; never empty.
    pub launches: Vec<&'a LaunchResult>,
    /// The sum of their figures.
    pub figures: Figures,
    comparison: OnceCell<Comparison>,
}

/// The model beside hardware. A cell is empty where its counters were not measured.
#[derive(Clone, Debug)]
pub struct AgainstHardware {
    /// The model's hit rate, the hardware's, and the error in points.
    pub l1: [Cell; 3],
    /// The same for L2.
    pub l2: [Cell; 3],
    /// The bytes that the model and the hardware read.
    pub dram_read: [Cell; 2],
}

impl AgainstHardware {
    /// All of them, in that order.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        self.l1.into_iter().chain(self.l2).chain(self.dram_read)
    }
}

/// Hits and misses, in lines.
#[derive(Clone, Copy, Debug, Default)]
pub struct HitsAndMisses {
    /// The hits.
    pub hits: u64,
    /// The misses.
    pub misses: u64,
}

impl HitsAndMisses {
    fn add(&mut self, hits: u64, misses: u64) {
        self.hits = self.hits.saturating_add(hits);
        self.misses = self.misses.saturating_add(misses);
    }

    /// The misses, as a share of both.
    pub fn miss_rate(self) -> Cell {
        Cell::share(self.misses, self.hits.saturating_add(self.misses))
    }
}

/// The reuse model against hardware, over the launches that have a `.prof` file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profiled {
    /// What those files say.
    pub measured: HitsAndMisses,
    /// What the model says.
    pub modelled: HitsAndMisses,
}

impl<'a> Row<'a> {
    /// The row of these launches, which must be at least one.
    pub fn of(launches: Vec<&'a LaunchResult>) -> Self {
        let mut figures = Figures::default();
        launches.iter().for_each(|launch| figures += &launch.figures);
        Self { launches, figures, comparison: OnceCell::new() }
    }

    /// Model against hardware, over those of its launches that were measured.
    pub fn comparison(&self) -> &Comparison {
        self.comparison.get_or_init(|| Comparison::of(self.launches.iter().copied()))
    }

    /// The main figures of [`comparison`](Self::comparison).
    pub fn against_hardware(&self) -> AgainstHardware {
        let comparison = self.comparison();
        let sides = [&comparison.modelled, &comparison.measured];
        let rates = |hits, sectors| {
            let [modelled, measured] = sides.map(|counts| {
                let counts = counts.get(hits).zip(counts.get(sectors));
                counts.map_or(Cell::Empty, |(hits, sectors)| Cell::share(hits, sectors))
            });
            let error = modelled.less(&measured);
            [modelled, measured, error]
        };
        let reads = sides.map(|counts| {
            let sectors = counts.get("dram_read_sectors");
            sectors.map_or(Cell::Empty, |sectors| Cell::Bytes(sectors.saturating_mul(SECTOR_BYTES)))
        });
        let (l1, l2) =
            (rates("l1_load_hits", "l1_load_sectors"), rates("l2_read_hits", "l2_read_sectors"));
        AgainstHardware { l1, l2, dram_read: reads }
    }

    /// For people: its requests to shared memory, and the share of their wavefronts that are conflicts.
    pub fn shared_summary(&self) -> [(&'static str, Cell); 2] {
        let counters = &self.figures.tally.counters;
        let requests = Some(SHARED_REQUESTS.of(counters)).filter(|_| !self.gaps().shared);
        let conflicts = Cell::share(counters.shared_bank_conflicts, SHARED_WAVEFRONTS.of(counters));
        [
            ("Shared\nrequests", requests.map_or(Cell::Empty, Cell::Count)),
            ("Bank\nconflicts", conflicts),
        ]
    }

    /// Whether any of its launches was scaled from its first blocks.
    pub fn is_sampled(&self) -> bool {
        self.launches.iter().any(|launch| launch.sampled_blocks.is_some())
    }

    /// What any of its launches does not record.
    pub fn gaps(&self) -> Gaps {
        self.launches.iter().fold(Gaps::default(), |gaps, launch| gaps | launch.gaps)
    }

    /// The reuse model against hardware.
    pub fn profiled(&self) -> Profiled {
        let mut sum = Profiled::default();
        for launch in &self.launches {
            if let Some((hits, misses)) = launch.profile {
                sum.measured.add(hits, misses);
                sum.modelled.add(launch.figures.reuse.hits, launch.figures.reuse.misses);
            }
        }
        sum
    }
}

/// The causes of a level's misses with their counts, under headings of two lines.
pub fn miss_causes(classes: &MissClasses) -> [(&'static str, u64); 6] {
    [
        ("\nCompulsory", classes.compulsory_misses),
        ("\nSector", classes.sector_misses),
        ("\nCapacity", classes.capacity_misses),
        ("\nConflict", classes.conflict_misses),
        ("\nDropped", classes.dropped_misses),
        ("\nBypass", classes.bypass_misses),
    ]
}

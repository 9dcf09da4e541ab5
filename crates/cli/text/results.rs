//! The figures of launches, kernels or benchmarks, as tables with legends.

use std::cmp::Reverse;
use std::io;

use cachesim_experiment::{Gaps, Labels, Row, miss_causes};
use cachesim_model::{MissClasses, SECTOR_BYTES};
use cachesim_report::Rows;

use super::sheet::Term;
use super::{Sheet, hardware, seeds};
use crate::columns::{Need, SHARED_REQUESTS};
use crate::{Cell, Level, Model, Report, Results};

/// The rows that fit a screen, beside a heading and a legend.
const SCREEN_ROWS: usize = 30;

/// What a narrow screen does without, the least useful first.
const EXPENDABLE: [&str; 11] = [
    "Traced time",
    "Shared requests",
    "Stores",
    "Loads",
    "Left in L2",
    "DRAM written",
    "Launches",
    "Bank conflicts",
    "Share of time",
    "DRAM read",
    "L2 hits",
];

const LEGEND: [Term; 6] = [
    ("Loads", "Loads and stores are a warp's."),
    (
        "Sectors/load",
        "Sectors: the 32-byte pieces that a warp's access touches; 4 is perfect for floats, 16 \
         for float4, and 32 is the worst.",
    ),
    ("L1 hits", "Hit rates are of sectors read."),
    ("Left in L2", "Left in L2: written, but not yet in DRAM when a launch ends."),
    ("Shared requests", "Shared requests: a warp's accesses to shared memory."),
    (
        "Bank conflicts",
        "Bank conflicts: the share of the passes through shared memory that a perfect layout would \
         spare.",
    ),
];

const CLASSES_LEGEND: &str = "\
In sectors. Compulsory: first use of the line. Sector: the line was there, the sector not. \
Capacity: a fully associative LRU cache would miss too. Conflict: it would not. \
Dropped: an atomic, a store or an invalidation had removed the line.";
const EXPENDABLE_CLASSES: [&str; 3] = ["Launches", "Hits in flight", "Bypass"];

const REUSE_LEGEND: &str = "\
Accesses: cache lines that loads ask for, after coalescing. Misses follow by cause.";

pub(super) type Cells = Vec<(&'static str, Cell)>;

/// The finest level whose rows fit a screen.
fn level_that_fits(results: &Results) -> Level {
    let fits = |level: &Level| results.rows(*level).len() <= SCREEN_ROWS;
    let is_one_program = results.rows(Level::Benchmark).len() == 1;
    let coarsest = if is_one_program { Level::Kernel } else { Level::Benchmark };
    [Level::Launch, Level::Kernel].into_iter().find(fits).unwrap_or(coarsest)
}

/// `results` are the report's, with any counters. With no `level`, the rows are made to fit a screen.
pub(super) fn write(
    report: &Report,
    results: &Results,
    level: Option<Level>,
    sheet: &mut Sheet,
) -> io::Result<()> {
    let top = report.view.top.unwrap_or(if level.is_some() { usize::MAX } else { SCREEN_ROWS });
    let tables = Tables::new(results, level.unwrap_or_else(|| level_that_fits(results)), top);
    if results.model == Model::Reuse {
        return tables.reuse(sheet);
    }
    tables.figures(sheet)?;
    if results.seeds() > 1 {
        seeds::write_table(&tables, sheet)?;
    }
    match results.has(Need::Counters) {
        true if report.is_compared => hardware::write_table(&tables, sheet)?,
        true => hardware::write_sentence(results, sheet)?,
        false => {}
    }
    super::plugins::write(&tables, sheet)?;
    if results.is_classified {
        let l1 = |row: &Row| vec![class_cells("L1\nmisses", &row.figures.tally.l1)];
        let l2 = |row: &Row| vec![class_cells("L2\nmisses", &row.figures.tally.l2)];
        tables.write(&l1, &EXPENDABLE_CLASSES, sheet)?;
        tables.write(&l2, &EXPENDABLE_CLASSES, sheet)?;
        sheet.legend(&[("", CLASSES_LEGEND)])?;
    }
    Ok(())
}

/// Tables that have the same rows.
pub(super) struct Tables<'a> {
    pub results: &'a Results,
    pub level: Level,
    rows: Vec<Row<'a>>,
    /// How many lighter rows are left out.
    hidden: usize,
    labels: Labels,
    has_benchmarks: bool,
    /// Whether any row is of a launch that is not its kernel's first.
    has_later_launches: bool,
}

impl<'a> Tables<'a> {
    /// Rows come in trace order, but of more than `top`, the heaviest come first.
    fn new(results: &'a Results, level: Level, top: usize) -> Self {
        let mut rows: Vec<_> = results.rows(level).collect();
        let hidden = rows.len().saturating_sub(top);
        if hidden > 0 {
            rows.sort_by_key(|row| Reverse((row.figures.cycles, row.figures.reuse.accesses)));
            rows.truncate(top);
        }
        let has_benchmarks = level == Level::Benchmark || results.rows(Level::Benchmark).len() > 1;
        let has_later_launches = rows.iter().any(|row| row.launches[0].id.launch != 0);
        let labels = results.labels();
        Self { results, level, rows, hidden, labels, has_benchmarks, has_later_launches }
    }

    /// Writes a table in which each row of the results has as many lines as `figures` gives.
    pub fn write(
        &self,
        figures: &dyn Fn(&Row) -> Vec<Cells>,
        expendable: &[&str],
        sheet: &mut Sheet,
    ) -> io::Result<()> {
        let lines = self.rows.iter().flat_map(|row| {
            let names = self.names(row);
            figures(row).into_iter().map(move |figures| [names.clone(), figures].concat())
        });
        sheet.blank()?;
        // Where each benchmark has one row, its name alone tells the rows apart.
        let benchmarks = self.results.rows(Level::Benchmark).len();
        let kernel = (self.has_benchmarks && benchmarks == self.rows.len() + self.hidden)
            .then_some("Kernel");
        let (minor, major) = expendable.split_at(expendable.len() / 2);
        let expendable = minor.iter().copied().chain(kernel).chain(major.iter().copied());
        sheet.table(&Rows::named(lines).into_table().dropping(expendable))?;
        if self.hidden > 0 {
            let hidden = Cell::Count(self.hidden as u64);
            sheet.paragraph(&format!("... and {hidden} lighter, which --top all shows."))?;
        }
        Ok(())
    }

    fn names(&self, row: &Row) -> Cells {
        let id = &row.launches[0].id;
        let mut cells = Cells::new();
        if self.has_benchmarks {
            cells.push(("\nBenchmark", (*id.benchmark).into()));
        }
        if self.level != Level::Benchmark {
            cells.push(("\nKernel", self.labels.of(&id.kernel).into()));
        }
        match self.level {
            Level::Benchmark | Level::Kernel => {
                cells.push(("\nLaunches", (row.launches.len() as u64).into()));
            }
            _ => cells.extend(self.has_later_launches.then(|| ("\nLaunch", id.launch.into()))),
        }
        cells
    }

    fn figures(&self, sheet: &mut Sheet) -> io::Result<()> {
        let Results { launches, config, .. } = self.results;
        let timed = launches.iter().find(|launch| launch.figures.traced_nanoseconds > 0);
        let has_shared =
            launches.iter().any(|it| SHARED_REQUESTS.of(&it.figures.tally.counters) > 0);
        let all_cycles = launches.iter().map(|launch| launch.figures.cycles).sum();
        let gaps = self.rows.iter().fold(Gaps::default(), |gaps, row| gaps | row.gaps());
        let caveat = gaps.time_caveat();
        let figures = |row: &Row| {
            let (figures, counts) = (&row.figures, &row.figures.tally.counters);
            let estimate = row.estimate(config);
            let mut time = Cell::Nanoseconds(estimate.nanoseconds());
            if row.is_sampled() {
                time = format!("~{time}").into();
            }
            if caveat.is_some() {
                let mark = if estimate.caveat().is_some() { '*' } else { ' ' };
                time = format!("{:>8}{mark}", time.to_string()).into();
            }
            let mut cells = vec![("Estimated\ntime", time)];
            if !self.has_benchmarks && self.rows.len() > 1 {
                cells.push(("Share\nof time", Cell::share(figures.cycles, all_cycles)));
            }
            cells.extend([
                ("\nBound by", estimate.limiter().label().into()),
                ("\nLoads", counts.load_requests.into()),
                ("Sectors\n/load", Cell::ratio(counts.l1_load_sectors, counts.load_requests)),
                ("\nStores", counts.store_requests.into()),
                ("Sectors\n/store", Cell::ratio(counts.l1_store_sectors, counts.store_requests)),
                ("L1\nhits", Cell::share(counts.l1_load_hits, counts.l1_load_sectors)),
                ("L2\nhits", Cell::share(counts.l2_read_hits, counts.l2_read_sectors)),
                ("DRAM\nread", Cell::Bytes(counts.dram_read_sectors * SECTOR_BYTES)),
                ("DRAM\nwritten", Cell::Bytes(counts.dram_write_sectors * SECTOR_BYTES)),
                ("Left\nin L2", Cell::Bytes(figures.dirty_bytes)),
            ]);
            if has_shared {
                cells.extend(row.shared_summary());
            }
            let traced = Cell::Nanoseconds(figures.traced_nanoseconds);
            cells.extend(timed.map(|_| ("Traced\ntime", traced)));
            vec![cells]
        };
        self.write(&figures, &EXPENDABLE, sheet)?;
        if let Some(caveat) = &caveat {
            sheet.line(&sheet.screen.paragraph("* ", 2, caveat))?;
        }
        let device = timed.map(|launch| &*launch.device);
        let device = device.filter(|&device| launches.iter().all(|launch| launch.device == device));
        let traced = format!(
            "Traced time: what the kernels took at capture, on {}.",
            device.unwrap_or("each trace's own device")
        );
        sheet.legend(&[&LEGEND[..], &[("Traced time", &traced)]].concat())
    }

    fn reuse(&self, sheet: &mut Sheet) -> io::Result<()> {
        let is_profiled = self.results.has(Need::Profiles) && !self.level.is_of_parts();
        let figures = |row: &Row| {
            if self.level.is_of_parts() {
                let parts = row.launches[0].reuse_parts(self.level).into_iter();
                let sites = parts.map(|(place, counts)| {
                    let has_place = place.line > 0 || place.pc.is_some();
                    let name = if has_place { place.name().into() } else { Cell::Empty };
                    let site = vec![("\nSite", u64::from(place.site).into()), ("\nPlace", name)];
                    [site, reuse_cells(&counts)].concat()
                });
                return sites.collect();
            }
            let mut cells = reuse_cells(&row.figures.reuse);
            if is_profiled {
                let profiled = row.profiled();
                let measured = profiled.measured.miss_rate();
                let error = profiled.modelled.miss_rate().less(&measured);
                cells.splice(2..2, [("Measured\nmiss rate", measured), ("\nError", error)]);
            }
            vec![cells]
        };
        self.write(&figures, &["Launches"], sheet)?;
        let measured = "Measured: from the .prof files. Error: model less hardware over the same \
                        launches, in points.";
        sheet.legend(&[("", REUSE_LEGEND), ("Measured miss rate", measured)])
    }
}

fn class_cells(heading: &'static str, classes: &MissClasses) -> Cells {
    let causes = miss_causes(classes);
    let total = (heading, causes.iter().map(|(_, count)| count).sum());
    let counts =
        std::iter::once(total).chain(causes).chain([("Hits in\nflight", classes.in_flight_hits)]);
    counts.map(|(name, count)| (name, count.into())).collect()
}

fn reuse_cells(counts: &cachesim_reuse::Counts) -> Cells {
    vec![
        ("\nAccesses", counts.accesses.into()),
        ("Miss\nrate", Cell::share(counts.misses, counts.accesses)),
        ("\nCompulsory", counts.compulsory_misses.into()),
        ("\nCapacity", counts.capacity_misses.into()),
        ("\nAssociativity", counts.associativity_misses.into()),
        ("\nLatency", counts.latency_misses.into()),
        ("\nMSHR", counts.mshr_misses.into()),
    ]
}

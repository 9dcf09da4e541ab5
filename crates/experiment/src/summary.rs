//! Results as a table for people, with a legend.

use cachesim_model::{MissClasses, SECTOR_BYTES};
use cachesim_report::{Cell, Table, printable, shorten};
use cachesim_reuse::Counts;

use crate::{Level, Model, Results, Row};

/// The rows that fit a screen, beside a heading and a legend.
const SCREEN_ROWS: usize = 30;
const MAX_NAME_CHARACTERS: usize = 40;

type Cells = Vec<(&'static str, Cell)>;

impl Results {
    /// The finest level whose rows fit a screen.
    #[doc(hidden)]
    pub fn level_that_fits(&self) -> Level {
        let fits = |level: &Level| self.rows(*level).len() <= SCREEN_ROWS;
        let is_one_program = self.rows(Level::Benchmark).len() == 1;
        let coarsest = if is_one_program { Level::Kernel } else { Level::Benchmark };
        [Level::Launch, Level::Kernel].into_iter().find(fits).unwrap_or(coarsest)
    }

    /// Tables for people, each with the lines that explain it.
    #[doc(hidden)]
    pub fn summary(&self, level: Level) -> Vec<(Table, Vec<String>)> {
        let rows = self.rows(level);
        if self.model == Model::Reuse {
            return vec![self.reuse_summary(&rows, level)];
        }
        let mut legend = lines(&[
            "Loads: warp-wide load instructions. Sectors per load: the 32-byte pieces that each touches;",
            "4 is a perfectly coalesced load of floats, 32 the worst. Hit rates are of sectors read.",
        ]);
        let timed = self.launches.iter().find(|launch| launch.figures.traced_nanoseconds > 0);
        if let Some(timed) = timed {
            let is_one_device = self.launches.iter().all(|launch| launch.device == timed.device);
            let device =
                if is_one_device { &printable(&timed.device) } else { "each trace's own device" };
            legend.push(format!("Traced time: what the kernels took at capture, on {device}."));
        }
        let mut tables = vec![(
            self.tabulate(&rows, level, |row| self.hierarchy_cells(row, timed.is_some())),
            legend,
        )];
        tables.extend(self.against_hardware(&rows, level));
        if self.is_classified {
            let l1 =
                self.tabulate(&rows, level, |row| class_cells("L1\nmisses", &row.figures.tally.l1));
            let l2 =
                self.tabulate(&rows, level, |row| class_cells("L2\nmisses", &row.figures.tally.l2));
            let legend = lines(&[
                "In sectors. Compulsory: first use of the line. Sector: the line was there, the sector not.",
                "Capacity: a fully associative LRU cache would miss too. Conflict: it would not.",
            ]);
            tables.extend([(l1, Vec::new()), (l2, legend)]);
        }
        tables
    }

    fn tabulate(&self, rows: &[Row], level: Level, figures: impl Fn(&Row) -> Cells) -> Table {
        let mut table = Table::default();
        rows.iter().for_each(|row| table.push_named([names(row, level), figures(row)].concat()));
        table
    }

    fn hierarchy_cells(&self, row: &Row, is_timed: bool) -> Cells {
        let counters = &row.figures.tally.counters;
        let nanoseconds =
            row.figures.cycles.saturating_mul(1000) / u64::from(self.config.gpu.clock_mhz);
        let mut cells = vec![
            ("\nLoads", counters.load_requests.into()),
            ("Sectors\nper load", Cell::ratio(counters.l1_load_sectors, counters.load_requests)),
            ("L1\nhits", Cell::share(counters.l1_load_hits, counters.l1_load_sectors)),
            ("L2\nhits", Cell::share(counters.l2_read_hits, counters.l2_read_sectors)),
            ("DRAM\nread", Cell::Bytes(counters.dram_read_sectors * SECTOR_BYTES)),
        ];
        cells.push(("DRAM\nwritten", Cell::Bytes(counters.dram_write_sectors * SECTOR_BYTES)));
        cells.push(("Estimated\ntime", Cell::Nanoseconds(nanoseconds)));
        cells.extend(
            is_timed.then_some(("Traced\ntime", Cell::Nanoseconds(row.figures.traced_nanoseconds))),
        );
        cells
    }

    /// A table of its own, since a row's counters may cover only some of its launches.
    fn against_hardware(&self, rows: &[Row], level: Level) -> Option<(Table, Vec<String>)> {
        let (mut table, mut compared) = (Table::default(), 0);
        for (row, comparison) in rows
            .iter()
            .map(|row| (row, row.comparison()))
            .filter(|(_, comparison)| comparison.launches > 0)
        {
            let mut cells = names(row, level);
            if level != Level::Launch {
                cells.pop();
                cells.push(("Measured\nlaunches", comparison.launches.into()));
            }
            let rates = [
                (["L1 hits:\nmodel", "\nGPU", "\nerror"], comparison.l1_hit_rate()),
                (["L2 hits:\nmodel", "\nGPU", "\nerror"], comparison.l2_hit_rate()),
            ];
            for (headings, (measured, error)) in rates {
                let modelled = measured
                    .number()
                    .zip(error.number())
                    .map_or(Cell::Empty, |(measured, error)| Cell::Percent(measured + error));
                cells.extend(headings.into_iter().zip([modelled, measured, error]));
            }
            for (heading, counts) in
                [("DRAM read:\nmodel", &comparison.modelled), ("\nGPU", &comparison.measured)]
            {
                let bytes = counts
                    .get("dram_read_sectors")
                    .map(|sectors| sectors.saturating_mul(SECTOR_BYTES));
                cells.push((heading, bytes.map_or(Cell::Empty, Cell::Bytes)));
            }
            table.push_named(cells);
            compared += comparison.launches;
        }
        let legend = vec![
            format!("Measured on a GPU: its counters beside the model, over the {compared} of {} launches that have them.", self.launches.len()),
            "Errors are in points. A GPU's DRAM reads include its instructions, which swamp a tiny launch.".into(),
        ];
        (compared > 0).then_some((table, legend))
    }

    fn reuse_summary(&self, rows: &[Row], level: Level) -> (Table, Vec<String>) {
        let mut legend = lines(&[
            "Accesses: cache lines that loads ask for, after coalescing. The last five columns are misses by cause.",
        ]);
        let is_profiled = self.launches.iter().any(|launch| launch.profile.is_some());
        if level == Level::Site {
            let mut table = Table::default();
            for row in rows {
                for (index, site, counts) in &row.launches[0].reuse_sites {
                    let place = match site.pc {
                        Some(pc) if site.file.is_empty() => format!("pc {pc}").into(),
                        _ if site.file.is_empty() => Cell::Empty,
                        _ => format!("{}:{}", site.file, site.line).into(),
                    };
                    let site = vec![("\nSite", (*index as u64).into()), ("\nPlace", place)];
                    table.push_named([names(row, level), site, reuse_cells(counts)].concat());
                }
            }
            return (table, legend);
        }
        if is_profiled {
            legend.push("Measured: from the .prof files. Error: model less hardware over the same launches, in points.".into());
        }
        let cells = |row: &Row| {
            let mut cells = reuse_cells(&row.figures.reuse);
            if is_profiled {
                let [measured, modelled] =
                    row.profiled().map(|(hits, accesses)| Cell::share(accesses - hits, accesses));
                let error = crate::measured::difference(&modelled, &measured);
                cells.splice(2..2, [("Measured\nmiss rate", measured), ("\nError", error)]);
            }
            cells
        };
        (self.tabulate(rows, level, cells), legend)
    }
}

fn lines(text: &[&str]) -> Vec<String> {
    text.iter().map(|&line| line.to_owned()).collect()
}

fn names(row: &Row, level: Level) -> Cells {
    let id = &row.launches[0].id;
    let name = |name: &str| shorten(name, MAX_NAME_CHARACTERS).into();
    let mut cells = vec![("\nBenchmark", name(&id.benchmark))];
    if level != Level::Benchmark {
        cells.push(("\nKernel", name(&id.kernel)));
    }
    cells.push(match level {
        Level::Benchmark | Level::Kernel => ("\nLaunches", (row.launches.len() as u64).into()),
        _ => ("\nLaunch", id.launch.into()),
    });
    cells
}

fn class_cells(heading: &'static str, classes: &MissClasses) -> Cells {
    let causes = [
        ("\nCompulsory", classes.compulsory_misses),
        ("\nSector", classes.sector_misses),
        ("\nCapacity", classes.capacity_misses),
        ("\nConflict", classes.conflict_misses),
        ("\nBypass", classes.bypass_misses),
    ];
    let total = (heading, causes.iter().map(|(_, count)| count).sum());
    let counts =
        std::iter::once(total).chain(causes).chain([("Hits in\nflight", classes.in_flight_hits)]);
    counts.map(|(name, count)| (name, count.into())).collect()
}

fn reuse_cells(counts: &Counts) -> Cells {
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

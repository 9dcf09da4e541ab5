//! A kernel's sites, lines or buffers as a table for people, the costliest first.

use std::cmp::Reverse;

use cachesim_experiment::Level;
use cachesim_report::{Cell, Table, shorten};

use super::cost::total;
use super::parts::{SHARED, UNNAMED};
use super::rows::{PartRow, part_rows};
use super::{Cost, Explanation, Kernel};

/// The longest source line in the table.
const MAX_SOURCE_CHARACTERS: usize = 60;

/// What a narrow screen does without, the least useful first.
const EXPENDABLE: [&str; 8] = [
    "Source",
    "L2 hits",
    "Bytes used",
    "L1 hits",
    "Requests",
    "Shared requests",
    "DRAM traffic",
    "Ideal",
];

type Cells = Vec<(&'static str, Cell)>;
type Figures = fn(&Cost) -> Cells;

/// Which of the columns that name a row have something to say.
struct Naming {
    has_sites: bool,
    has_places: bool,
    has_buffers: bool,
    buffer_heading: &'static str,
}

impl Naming {
    fn of(rows: &[&PartRow], level: Level, buffer_heading: &'static str) -> Self {
        let mut places = rows.iter().filter_map(|row| row.place);
        let has_places = places.any(|place| place.line > 0 || place.pc.is_some());
        Self {
            has_sites: level != Level::Line || !has_places,
            has_places,
            has_buffers: rows.iter().any(|row| ![UNNAMED, SHARED].contains(&row.buffer)),
            buffer_heading,
        }
    }

    fn cells(&self, row: &PartRow) -> Cells {
        let buffer = (self.buffer_heading, row.buffer.into());
        let Some(place) = row.place else { return vec![buffer] };
        let name = place.name();
        let mut cells =
            Vec::from_iter(self.has_sites.then(|| ("\nSite", u64::from(place.site).into())));
        if self.has_places {
            cells.push(("\nPlace", name.rsplit('/').next().unwrap_or_default().into()));
        }
        cells.push(("\nKind", place.action().into()));
        cells.extend(self.has_buffers.then_some(buffer));
        cells
    }

    /// The cells of a row that sums others, such as `row`.
    fn of_sum(&self, row: &PartRow, label: String) -> Cells {
        let mut cells = self.cells(row);
        cells.iter_mut().for_each(|(_, cell)| *cell = "".into());
        cells[usize::from(self.has_sites && self.has_places)].1 = label.into();
        cells
    }
}

impl Explanation {
    /// A kernel's sites, lines or buffers for people: over all its launches, with the most traffic
    /// first. With `has_total`, a last row sums them. The second table has its shared sites or
    /// arrays, with the most wavefronts first. The rows after the first `top` are summed into one.
    #[doc(hidden)]
    pub fn rankings(
        &self,
        kernel: &Kernel,
        level: Level,
        top: usize,
        has_total: bool,
    ) -> [Table; 2] {
        let rows = part_rows(&kernel.costs, level);
        let is_only_shared = |cost: &Cost| (1..=cost.shared_requests()).contains(&cost.requests);
        let mut cached: Vec<_> = rows.iter().filter(|row| !is_only_shared(&row.cost)).collect();
        cached.sort_by_cached_key(|row| Reverse((row.cost.traffic(), row.cost.sectors())));
        let mut shared: Vec<_> = rows.iter().filter(|row| row.cost.shared_requests() > 0).collect();
        shared.sort_by_cached_key(|row| Reverse(row.cost.shared_wavefronts()));

        let tabulate = |rows: &[&PartRow], buffer_heading, figures: Figures| {
            let naming = Naming::of(rows, level, buffer_heading);
            let source_of = |row: &PartRow| {
                row.place.map_or("", |place| self.sources.line(&kernel.id.benchmark, place))
            };
            let has_source = rows.iter().any(|row| !source_of(row).is_empty());
            let mut table = Table::default();
            let mut push = |names: Cells, cost: &Cost, source: &str| {
                let source = ("\nSource", shorten(source, MAX_SOURCE_CHARACTERS).into());
                table.push_named(
                    names.into_iter().chain(figures(cost)).chain(has_source.then_some(source)),
                );
            };
            // One row in place of one would hide it for nothing.
            let (shown, rest) = rows.split_at(if rows.len() - 1 > top { top } else { rows.len() });
            shown.iter().for_each(|row| push(naming.cells(row), &row.cost, source_of(row)));
            if let Some(row) = rest.first() {
                let sum = total(rest.iter().map(|row| &row.cost));
                push(naming.of_sum(row, format!("{} more", rest.len())), &sum, "");
            }
            if has_total && rows.len() > 1 {
                push(naming.of_sum(rows[0], "All".into()), &kernel.total, "");
            }
            table.dropping(EXPENDABLE)
        };
        let tables: [(_, _, Figures); 2] =
            [(cached, "\nBuffer", Cost::summary), (shared, "\nArray", Cost::shared_summary)];
        tables.map(|(rows, heading, figures)| match rows.is_empty() {
            true => Table::default(),
            false => tabulate(&rows, heading, figures),
        })
    }
}

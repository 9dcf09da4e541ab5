//! A comparison as rows: exact ones, and ones for people.

use cachesim_report::{Cell, Table, shorten};

use super::pairing::Pair;
use super::snapshot::{Counts, Kernel, Statement};
use super::{Comparison, count_cell, rise, spell_pair};

/// The most lines in the table for people.
const MAX_LINES: usize = 20;
/// Each rate, with the columns that it is the quotient of.
const RATES: [(&str, &str, &str); 2] = [
    ("l1_hit_rate", "l1_load_hits", "l1_load_sectors"),
    ("l2_hit_rate", "l2_read_hits", "l2_read_sectors"),
];

type Cells = Vec<(String, Cell)>;

fn heading(metric: &str) -> &str {
    match metric {
        "sectors" => "Sectors",
        "l2_bytes" => "L2 traffic",
        "dram_bytes" => "DRAM traffic",
        "l1_hit_rate" => "L1 hits",
        "l2_hit_rate" => "L2 hits",
        other => other,
    }
}

fn counts_of(sides: Pair<&Counts>, metric: &str) -> [u64; 2] {
    sides.map(|side| side.map_or(0, |counts| counts.get(metric)))
}

/// A column for each side and one for the change, named for people or for programs.
fn triple(
    name: &str,
    cells: [Cell; 3],
    is_exact: bool,
) -> impl Iterator<Item = (String, Cell)> + use<> {
    let unit = if name.ends_with("_rate") { "points" } else { "%" };
    let names = match is_exact {
        true => ["a", "b", "change"].map(|suffix| format!("{name}_{suffix}")),
        false => [format!("{}\nA", heading(name)), "\nB".into(), format!("Change\n{unit}")],
    };
    names.into_iter().zip(cells)
}

fn both<T>(name: &str, sides: &Pair<T>, cell: impl Fn(&T) -> Cell) -> [(String, Cell); 2] {
    [(0, "a"), (1, "b")].map(|(side, suffix)| {
        (format!("{name}_{suffix}"), sides[side].as_ref().map_or(Cell::Empty, &cell))
    })
}

fn kernel_cells(pair: Pair<&Kernel>) -> Cells {
    [
        both("benchmark", &pair, |kernel| kernel.benchmark.as_str().into()),
        both("kernel", &pair, |kernel| kernel.name.as_str().into()),
    ]
    .concat()
}

fn kernel_counts(pair: Pair<&Kernel>) -> Pair<&Counts> {
    pair.map(|side| side.map(|kernel| &kernel.counts))
}

fn line_counts<'a>(pair: &Pair<(Statement, &'a Counts)>) -> Pair<&'a Counts> {
    pair.each_ref().map(|side| side.as_ref().map(|&(_, counts)| counts))
}

impl Comparison<'_> {
    fn metric_cells(&self, sides: Pair<&Counts>, is_exact: bool) -> Cells {
        let cells = |metric: &String| {
            let counts = counts_of(sides, metric);
            let change = Some(rise(counts))
                .filter(|rise| rise.is_finite())
                .map_or(Cell::Empty, Cell::Change);
            let [before, after] = counts.map(|count| count_cell(metric, count));
            triple(metric, [before, after, change], is_exact)
        };
        self.metrics.iter().flat_map(cells).collect()
    }

    fn rate_cells(&self, sides: Pair<&Counts>, is_exact: bool) -> Cells {
        let cells = |(name, part, whole)| {
            let (parts, wholes) = (counts_of(sides, part), counts_of(sides, whole));
            let [before, after] = [0, 1].map(|side| Cell::share(parts[side], wholes[side]));
            let change = after.number().zip(before.number()).map(|(after, before)| after - before);
            triple(name, [before, after, change.map_or(Cell::Empty, Cell::Change)], is_exact)
        };
        RATES.into_iter().filter(|_| self.sides[0].is_hierarchy).flat_map(cells).collect()
    }

    fn exact_cells(&self, sides: Pair<&Counts>) -> Cells {
        [self.metric_cells(sides, true), self.rate_cells(sides, true)].concat()
    }

    /// A row per kernel.
    pub fn kernel_table(&self) -> Table {
        let mut table = Table::default();
        for &pair in &self.kernels {
            let launches = both("launches", &pair, |kernel| kernel.launches.into()).into();
            table.push_named(
                [kernel_cells(pair), launches, self.exact_cells(kernel_counts(pair))].concat(),
            );
        }
        table
    }

    /// A row for what each line does to each buffer.
    pub fn line_table(&self) -> Table {
        let mut table = Table::default();
        for (kernels, pair) in self.lines() {
            let names = [
                both("file", &pair, |(it, _)| it.file.as_str().into()),
                both("line", &pair, |(it, _)| it.line.into()),
                both("place", &pair, |(it, _)| it.place().into()),
                both("kind", &pair, |(it, _)| it.kind.as_str().into()),
                both("buffer", &pair, |(it, _)| it.buffer.as_str().into()),
                both("source", &pair, |(it, _)| it.source.as_str().into()),
            ];
            table.push_named(
                [kernel_cells(kernels), names.concat(), self.exact_cells(line_counts(&pair))]
                    .concat(),
            );
        }
        table
    }

    /// Tables of kernels for people: the metrics, and the hit rates where the model has any.
    #[doc(hidden)]
    pub fn kernel_summary(&self) -> Vec<Table> {
        let rows = self.kernels.iter().map(|&pair| (self.kernel_name(pair), kernel_counts(pair)));
        let all =
            (self.kernels.len() > 1).then(|| ("All".to_owned(), self.totals.each_ref().map(Some)));
        let mut tables = vec![Table::default(); 2];
        for (name, sides) in rows.chain(all) {
            let name = vec![("\nKernel".to_owned(), name.into())];
            tables[0].push_named([name.clone(), self.metric_cells(sides, false)].concat());
            tables[1].push_named([name, self.rate_cells(sides, false)].concat());
        }
        tables.retain(|table| table.columns().len() > 1);
        tables
    }

    /// The lines that changed most, for people, and how many changed in all.
    #[doc(hidden)]
    pub fn line_summary(&self) -> (Table, usize) {
        // Metrics have different units, so each change counts as a share of its metric's total.
        let weight = |sides: Pair<&Counts>| -> f64 {
            let share = |metric: &String| {
                let ([before, after], totals) = (counts_of(sides, metric), self.totals.each_ref());
                before.abs_diff(after) as f64
                    / totals[0].get(metric).max(totals[1].get(metric)).max(1) as f64
            };
            self.metrics.iter().map(share).sum()
        };
        let lines = self.lines().into_iter().map(|line| (weight(line_counts(&line.1)), line));
        let mut lines: Vec<_> = lines.filter(|&(weight, _)| weight > 0.0).collect();
        lines.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut table = Table::default();
        for (_, (kernels, pair)) in lines.iter().take(MAX_LINES) {
            let Some((latest, _)) = pair[1].as_ref().or(pair[0].as_ref()) else { continue };
            let places = pair.each_ref().map(|side| {
                side.as_ref()
                    .map(|(it, _)| it.place().rsplit('/').next().unwrap_or_default().to_owned())
            });
            let mut cells = Cells::new();
            if self.kernels.len() > 1 {
                cells.push(("\nKernel".into(), self.kernel_name(*kernels).into()));
            }
            cells.push(("\nLine".into(), spell_pair(places).into()));
            cells.push((
                "\nAccess".into(),
                format!("{} {}", latest.kind, latest.buffer).trim().into(),
            ));
            cells.extend(self.metric_cells(line_counts(pair), false));
            if lines
                .iter()
                .take(MAX_LINES)
                .any(|(_, (_, pair))| pair.iter().flatten().any(|it| !it.0.source.is_empty()))
            {
                cells.push(("\nSource".into(), shorten(&latest.source, 50).into()));
            }
            table.push_named(cells);
        }
        (table, lines.len())
    }
}

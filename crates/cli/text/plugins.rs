//! What prefetchers were worth, and what plug-ins counted.

use std::io;

use cachesim_experiment::Row;
use cachesim_model::SECTOR_BYTES;

use super::Sheet;
use super::results::{Cells, Tables};
use crate::{Cell, columns};

const LEGEND: &str = "\
Accuracy: of the sectors that a prefetcher brought, the share that loads read. Coverage: of the \
sectors that loads needed from the level below, the share that it brought.";

/// Writes nothing for a GPU with no prefetcher and no counters.
pub(super) fn write(tables: &Tables, sheet: &mut Sheet) -> io::Result<()> {
    let launches = &tables.results.launches;
    let has =
        |column: &str| launches.iter().any(|it| it.figures.plugin_counts.contains_key(column));
    let levels = ["l1", "l2"].into_iter().filter(|level| has(&format!("{level}_prefetch_sectors")));
    let levels: Vec<_> = levels.collect();
    if !levels.is_empty() {
        let lines = |row: &Row| levels.iter().map(|level| prefetch_cells(row, level)).collect();
        tables.write(&lines, &["Launches"], sheet)?;
        sheet.legend(&[("", LEGEND)])?;
    }
    let counters = tables.results.counter_columns();
    if !counters.is_empty() {
        let lines = |row: &Row| {
            let line = |name: &str| {
                vec![("\nPlug-in's counter", name.into()), ("\nCount", count(row, name).into())]
            };
            counters.iter().map(|column| line(&column.name)).collect()
        };
        tables.write(&lines, &["Launches"], sheet)?;
    }
    Ok(())
}

fn count(row: &Row, column: &str) -> u64 {
    row.figures.plugin_counts.get(column).copied().unwrap_or(0)
}

fn prefetch_cells(row: &Row, level: &str) -> Cells {
    let name = |suffix: &str| format!("{level}_prefetch_{suffix}");
    let share = |suffix: &str| {
        let column = columns::named(&name(suffix));
        let terms = column.and_then(|column| column.share_terms(|it| Some(count(row, it))));
        terms.map_or(Cell::Empty, |(part, whole)| Cell::share(part, whole))
    };
    vec![
        ("Prefetcher\nat", level.to_uppercase().into()),
        ("\nBrought", Cell::Bytes(count(row, &name("sectors")) * SECTOR_BYTES)),
        ("\nAccuracy", share("accuracy")),
        ("\nCoverage", share("coverage")),
    ]
}

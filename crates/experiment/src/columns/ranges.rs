//! The columns that several seeds add: each figure's least and greatest value.

use std::sync::LazyLock;

use cachesim_report::Cell;

use super::build::column;
use super::table::WHOLE_LAUNCHES;
use super::{Column, Need, Subject, Sum};
use crate::Model;

/// `NAME_min` and `NAME_max` for each count of the hierarchy model.
pub(crate) fn ranges() -> &'static [Column] {
    static RANGES: LazyLock<Vec<Column>> = LazyLock::new(|| {
        let is_modelled = |it: &&Column| {
            it.model == Some(Model::Hierarchy)
                && it.sum.is_some()
                && WHOLE_LAUNCHES.iter().all(|level| it.levels.contains(level))
                && matches!(it.need, None | Some(Need::MissClasses))
        };
        let ends = |it| [end(it, "min", Sum::Least), end(it, "max", Sum::Greatest)];
        super::all().iter().filter(is_modelled).flat_map(ends).collect()
    });
    &RANGES
}

fn end(figure: &'static Column, suffix: &str, pick: Sum) -> Column {
    let read = move |subject: &Subject| {
        let rows = subject.row.by_seed();
        let cells = rows.iter().map(|row| figure.cell(&Subject::whole(subject.results, row)));
        let values = cells.filter_map(|cell| cell.number()).map(|value| value as u64);
        let end = values.reduce(|first, second| pick.of(first, second));
        end.map_or(Cell::Empty, |value| figure.unit.cell(value))
    };
    let name = format!("{}_{suffix}", figure.name);
    let range = column(&name, "One end of that column's range over the seeds", read);
    Column { unit: figure.unit, need: figure.need, ..range.of(Model::Hierarchy).at(WHOLE_LAUNCHES) }
}

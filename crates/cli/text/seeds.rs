//! The range of the main figures over several seeds.

use std::io;

use cachesim_experiment::{Range, Row};
use cachesim_model::SECTOR_BYTES;
use cachesim_report::nanoseconds_of;

use super::Sheet;
use super::results::Tables;
use crate::Cell;

pub(super) fn write_table(tables: &Tables, sheet: &mut Sheet) -> io::Result<()> {
    let config = &tables.results.config;
    let spell = |range: Option<Range>, cell: &dyn Fn(f64) -> Cell| match range {
        Some(Range { least, greatest }) => {
            let [least, greatest] = [least, greatest].map(|end| cell(end).to_string());
            if least == greatest { least } else { format!("{least} to {greatest}") }.into()
        }
        None => Cell::Empty,
    };
    let time = |cycles| Cell::Nanoseconds(nanoseconds_of(cycles, config.gpu.clock_mhz.into()));
    let bytes = |sectors: f64| Cell::Bytes(sectors as u64 * SECTOR_BYTES);
    let figures = |row: &Row| {
        let spread = row.spread();
        vec![vec![
            ("Estimated\ntime", spell(Some(spread.time), &time)),
            ("L1\nhits", spell(spread.l1_hit_rate, &Cell::Percent)),
            ("L2\nhits", spell(spread.l2_hit_rate, &Cell::Percent)),
            ("DRAM\nread", spell(Some(spread.dram_reads), &bytes)),
        ]]
    };
    sheet.heading(&format!("Over {} seeds:", tables.results.seeds()))?;
    tables.write(&figures, &["Launches", "DRAM read"], sheet)?;
    sheet.legend(&[("", "A seed decides which blocks share an SM, and every other random choice.")])
}

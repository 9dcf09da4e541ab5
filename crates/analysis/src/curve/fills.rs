//! The stack distance of each fill of a line.
//!
//! A fill outlasts its line's uses only in a cache that kept the line through all of them. So its
//! distance is the greatest that the line has had since the fill's own last use.

use cachesim_model::SECTOR_BYTES;
use cachesim_model::config::Cache;
use cachesim_trace::lanes;

use super::NEVER;

/// Marks a [`Fills`] that is the number of a row of the table.
const IS_ROW: u32 = 1 << 31;

/// One line's fills, in a word. Mostly each was either used at the line's last use or is in no cache,
/// and the word has a bit for each of the former. Otherwise it names a row of distances.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fills(u32);

/// The rows of distances of one stack.
#[derive(Clone, Debug)]
pub(super) struct FillTable {
    /// The 32-byte sectors that a miss fetches together.
    fill_sectors: u32,
    fills_per_line: usize,
    distances: Vec<u32>,
    free_rows: Vec<u32>,
}

impl FillTable {
    pub fn new(cache: &Cache) -> Self {
        let fill = cache.sector.unwrap_or(cache.line).clamp(SECTOR_BYTES, cache.line);
        Self {
            fill_sectors: (fill / SECTOR_BYTES) as u32,
            fills_per_line: (cache.line / fill) as usize,
            distances: Vec::new(),
            free_rows: Vec::new(),
        }
    }

    /// Makes every fill absent.
    #[inline]
    pub fn empty(&mut self, fills: &mut Fills) {
        if fills.0 & IS_ROW != 0 {
            self.free_rows.push(fills.0 & !IS_ROW);
        }
        *fills = Fills::default();
    }

    /// Uses sectors of a line that was at `distance`. Tells `found` of each fill's own distance, and
    /// how many of the sectors lie in it.
    #[inline]
    pub fn touch(
        &mut self,
        fills: &mut Fills,
        distance: u32,
        sectors: u32,
        mut found: impl FnMut(u32, u32),
    ) {
        if distance == NEVER {
            self.empty(fills);
        }
        let shift = self.fill_sectors.trailing_zeros();
        let used = lanes(sectors).fold(0, |used, sector| used | 1 << (sector >> shift));
        let count = |fill: usize| match shift {
            0 => 1,
            _ => (sectors >> (fill << shift) << (32 - (1 << shift))).count_ones(),
        };
        let is_word = (fills.0 | used) & IS_ROW == 0;
        if is_word && (distance == 0 || fills.0 & !used == 0) {
            for fill in lanes(used) {
                found(if fills.0 >> fill & 1 != 0 { distance } else { NEVER }, count(fill));
            }
            fills.0 |= used;
            return;
        }
        let row = self.row_of(fills);
        row.iter_mut().for_each(|greatest| *greatest = distance.max(*greatest));
        lanes(used).for_each(|fill| found(std::mem::take(&mut row[fill]), count(fill)));
    }

    /// The line's row, which is made if it has none.
    #[inline]
    fn row_of(&mut self, fills: &mut Fills) -> &mut [u32] {
        let length = self.fills_per_line;
        if fills.0 & IS_ROW == 0 {
            let row = self.free_rows.pop().unwrap_or_else(|| {
                self.distances.resize(self.distances.len() + length, NEVER);
                (self.distances.len() / length - 1) as u32
            });
            for (fill, distance) in
                self.distances[row as usize * length..][..length].iter_mut().enumerate()
            {
                *distance = if fills.0 >> fill & 1 != 0 { 0 } else { NEVER };
            }
            *fills = Fills(row | IS_ROW);
        }
        &mut self.distances[(fills.0 & !IS_ROW) as usize * length..][..length]
    }
}

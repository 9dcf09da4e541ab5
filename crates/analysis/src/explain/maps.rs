//! Address against time, in bins whose number does not grow with the launch.

use std::ops::RangeInclusive;

use cachesim_model::{Access, Action};
use cachesim_trace::Space;

use super::footprint::CHUNK_BYTES;
use super::parts::Parts;

/// Whenever time runs past the last column, neighbouring columns are merged.
const COLUMNS: usize = 192;
const ROWS: u64 = 64;
/// Unnamed addresses are taken for separate buffers across a gap of this many bytes.
const LEAST_GAP: u64 = 16 << 10;
const MAX_UNNAMED_REGIONS: usize = 8;
const MAX_MAPS: usize = 64;

/// The accesses to some addresses during some cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Bin {
    /// The number of the first warp that came there, if any did.
    pub warp: Option<u32>,
    /// The sectors that were loaded.
    pub loads: u32,
    /// Those that hit in L1.
    pub hits: u32,
}

/// A bin while it is being filled, by SMs in any order.
#[derive(Clone, Copy)]
struct OpenBin {
    bin: Bin,
    /// When its first warp came, and from which SM.
    first: (u64, u32),
}

impl OpenBin {
    const EMPTY: Self =
        Self { bin: Bin { warp: None, loads: 0, hits: 0 }, first: (u64::MAX, u32::MAX) };

    fn add(&mut self, Self { bin, first }: Self) {
        if first < self.first {
            (self.first, self.bin.warp) = (first, bin.warp);
        }
        self.bin.loads = self.bin.loads.saturating_add(bin.loads);
        self.bin.hits = self.bin.hits.saturating_add(bin.hits);
    }
}

/// When each part of one buffer was accessed during one launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AddressMap {
    /// The buffer's name, or else the address at which the region starts.
    pub name: String,
    /// How far into the buffer the lowest row starts.
    pub offset: u64,
    /// The bytes in a row.
    pub row_bytes: u64,
    /// The cycles in a column.
    pub column_cycles: u64,
    /// The bins: a column for each time, from the lowest address up.
    pub columns: Vec<Vec<Bin>>,
    addresses: RangeInclusive<u64>,
}

/// The maps of a launch while it runs.
pub(super) struct Canvas {
    /// In order of address, each with the columns that it will have.
    maps: Vec<(AddressMap, Vec<Vec<OpenBin>>)>,
    line: u64,
    time_shift: u32,
    last_time: u64,
}

impl Canvas {
    /// Empty maps of the touched part of each buffer, and of each cluster of other addresses.
    pub fn new(chunks: impl Iterator<Item = u64>, parts: &Parts, line: u64) -> Self {
        let mut starts: Vec<u64> = chunks.map(|chunk| chunk * CHUNK_BYTES).collect();
        starts.sort_unstable();
        let buffer_at = |start: u64| parts.locate(start + CHUNK_BYTES - 1).0;
        let unnamed =
            starts.windows(2).filter(|pair| buffer_at(pair[0]).or(buffer_at(pair[1])).is_none());
        let gaps = unnamed.map(|pair| pair[1] - pair[0]);
        let mut gaps: Vec<u64> = gaps.filter(|&gap| gap > LEAST_GAP).collect();
        gaps.sort_unstable();
        let gap = gaps.iter().nth_back(MAX_UNNAMED_REGIONS - 1).copied().unwrap_or(LEAST_GAP);
        let regions = starts.chunk_by(|&a, &b| {
            buffer_at(a) == buffer_at(b) && (buffer_at(a).is_some() || b - a <= gap)
        });
        let new_map = |region: &[u64]| {
            let (first, last) = (region[0], region[region.len() - 1] + (CHUNK_BYTES - 1));
            let buffer = buffer_at(first).map(|index| parts.buffers[index]);
            let row_bytes = ((last - first) / ROWS + 1).next_multiple_of(line);
            let map = AddressMap {
                name: buffer.map_or_else(|| format!("{first:#x}"), |buffer| buffer.name.clone()),
                offset: buffer.map_or(0, |buffer| first.saturating_sub(buffer.base)),
                row_bytes,
                column_cycles: 1,
                columns: Vec::new(),
                addresses: first..=last,
            };
            (map, vec![vec![OpenBin::EMPTY; ((last - first) / row_bytes) as usize + 1]; COLUMNS])
        };
        Self {
            maps: regions.take(MAX_MAPS).map(new_map).collect(),
            line,
            time_shift: 0,
            last_time: 0,
        }
    }

    pub fn draw(&mut self, access: &Access, address: u64) {
        if access.space != Space::Global
            || matches!(access.action, Action::WriteBack | Action::Prefetch)
        {
            return;
        }
        self.last_time = self.last_time.max(access.time);
        while access.time >> self.time_shift >= COLUMNS as u64 {
            self.merge_columns();
        }
        let index = self.maps.partition_point(|(map, _)| *map.addresses.end() < address);
        let Some((map, columns)) =
            self.maps.get_mut(index).filter(|(map, _)| map.addresses.contains(&address))
        else {
            return;
        };
        let row =
            (address & !(self.line - 1)).saturating_sub(*map.addresses.start()) / map.row_bytes;
        let (loads, hits) =
            if access.action == Action::Read { (access.sectors, access.hits) } else { (0, 0) };
        let warp = Some(access.warp.try_into().unwrap_or(u32::MAX));
        let drawn = OpenBin { bin: Bin { warp, loads, hits }, first: (access.time, access.sm) };
        columns[(access.time >> self.time_shift) as usize][row as usize].add(drawn);
    }

    fn merge_columns(&mut self) {
        self.time_shift += 1;
        for (_, columns) in &mut self.maps {
            for column in 1..COLUMNS {
                let (earlier, later) = columns.split_at_mut(column);
                for (bin, moved) in earlier[column / 2].iter_mut().zip(&mut later[0]) {
                    bin.add(std::mem::replace(moved, OpenBin::EMPTY));
                }
            }
        }
    }

    pub fn finish(self) -> Vec<AddressMap> {
        let used = (self.last_time >> self.time_shift) as usize + 1;
        let close = |column: &Vec<OpenBin>| column.iter().map(|open| open.bin).collect();
        let finish = |(map, columns): (AddressMap, Vec<Vec<OpenBin>>)| AddressMap {
            column_cycles: 1 << self.time_shift,
            columns: columns[..used].iter().map(close).collect(),
            ..map
        };
        self.maps.into_iter().map(finish).collect()
    }
}

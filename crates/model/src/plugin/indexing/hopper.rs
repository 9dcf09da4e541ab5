//! The linear hash that picks one of the 512 sets of an H100's L1, as `xtask/probes` measured it.
//!
//! Sets are numbered in the order in which the hardware looks for a victim. The low two bits of the
//! number are the set's pool of data lines.

use crate::random::spread;

pub(crate) const SETS: u64 = 512;

/// A line's set is the XOR of these, for each of the low bits of its number that is 1.
const COLUMNS: [u16; 29] = [
    0x003, 0x002, 0x187, 0x05a, 0x1b1, 0x033, 0x0ca, 0x0e5, 0x1be, 0x14b, 0x1ea, 0x173, 0x12d,
    0x1db, 0x1a1, 0x1fe, 0x1c3, 0x16d, 0x13b, 0x0b5, 0x02a, 0x051, 0x0e7, 0x1ad, 0x18b, 0x1ce,
    0x119, 0x1e2, 0x1fb,
];

/// For each ten bits of a line's number, the XOR of their columns.
static TABLES: [[u16; 1024]; 3] = {
    let mut tables = [[0; 1024]; 3];
    let mut bit = 0;
    while bit < COLUMNS.len() {
        let (table, place) = (&mut tables[bit / 10], 1 << (bit % 10));
        let mut lower = 0;
        while lower < place {
            table[place + lower] = table[lower] ^ COLUMNS[bit];
            lower += 1;
        }
        bit += 1;
    }
    tables
};

/// Higher bits take part too, but their columns are not known, so any hash stands for them.
const fn unknown_part(high: u64) -> u16 {
    (spread(high) >> 55) as u16
}

/// That hash, for the addresses of up to 47 bits that GPUs give out.
static HIGH: [u16; 2048] = {
    let (mut table, mut high) = ([0; 2048], 0);
    while high < table.len() {
        table[high] = unknown_part(high as u64);
        high += 1;
    }
    table
};

#[inline(always)]
pub(crate) fn set_of(line: u64) -> u64 {
    let part = |table: usize, mask: u64| TABLES[table][(line >> (10 * table) & mask) as usize];
    let measured = part(0, 1023) ^ part(1, 1023) ^ part(2, 511);
    let high = line >> COLUMNS.len();
    let unknown = HIGH.get(high as usize).map_or_else(|| unknown_part(high), |&known| known);
    u64::from(measured ^ unknown) % SETS
}

//! Making a launch from rows that come block by block, and numbering its sites.

use cachesim_trace::{
    Dimensions, Error, Launch, LaunchBuilder, LaunchInfo, MAX_ACCESS_BYTES, MAX_BLOCK_THREADS,
    Result, Site, Space, WarpEncoder,
};
use hashbrown::HashMap;

use crate::MAX_SITES;
use crate::regroup::Row;

/// Threads' stacks are laid out from here, above any address that a GPU gives out.
const STACKS: u64 = 1 << 60;
/// The most that one thread's stack can span.
pub const STACK_BYTES: u64 = 1 << 24;
/// From one warp's stacks to the next. The odd number of lines keeps them in different sets.
const WARP_STACKS_BYTES: u64 = 32 * STACK_BYTES + 37 * 128;

#[derive(Default)]
pub struct Assembler {
    builder: LaunchBuilder,
    /// The block being assembled.
    block: Option<u64>,
    warps: Vec<WarpEncoder>,
    /// How many instructions each of those warps has.
    lengths: Vec<u64>,
    warp: usize,
    /// Tells the present warp's stacks from all others.
    warps_before: u64,
    pub blocks: u64,
    /// The bits of all global addresses, once there is one.
    address_bits: Option<u64>,
    /// The highest thread of any block that has a row, plus one.
    threads: u64,
}

impl Assembler {
    /// Whether `block` can still take rows.
    pub fn accepts(&self, block: u64) -> bool {
        self.block <= Some(block)
    }

    /// Chooses the warp that the next rows belong to.
    #[inline]
    pub fn select(&mut self, block: u64, warp: u32) -> Result<()> {
        if self.block != Some(block) {
            self.end_block()?;
            self.block = Some(block);
        }
        self.warp = warp as usize;
        if self.warp >= self.warps.len() {
            self.warps.resize_with(self.warp + 1, WarpEncoder::default);
            self.lengths.resize(self.warp + 1, 0);
        }
        Ok(())
    }

    /// Adds a row at a given step.
    #[inline]
    pub fn push_at(&mut self, step: u64, Row { site, mask, addresses }: Row) -> Result<()> {
        let warp = &mut self.warps[self.warp];
        if let Some(last) = addresses.last() {
            let bits = self.address_bits.get_or_insert(*last);
            if *bits == 0 {
                *bits = addresses.iter().fold(0, |bits, address| bits | address);
            }
            warp.push(site, step, mask, addresses);
        } else {
            warp.push_marker(site, step, mask);
        }
        self.builder.relieve(warp)
    }

    /// Adds a row of an NVBit trace, where a local address is an offset in the thread's stack.
    #[inline]
    pub fn push(&mut self, row: Row, sites: &[Site]) -> Result<()> {
        if row.mask == 0 {
            return Ok(());
        }
        let (site, step) = (&sites[row.site as usize], self.lengths[self.warp]);
        self.lengths[self.warp] += 1;
        self.threads = self.threads.max(32 * self.warp as u64 + u64::from(row.mask.ilog2()) + 1);
        if site.space != Space::Local {
            return self.push_at(step, row);
        }
        // The hardware keeps the same word of a warp's threads side by side.
        let warp = self.warps_before + self.warp as u64;
        let stacks = STACKS.wrapping_add(warp.wrapping_mul(WARP_STACKS_BYTES));
        let unit = u64::from(site.bytes.max(4));
        let mut placed = [0; 32];
        for ((placed, address), lane) in placed.iter_mut().zip(row.addresses).zip(lanes(row.mask)) {
            let (word, byte) = (address % STACK_BYTES / unit, address % STACK_BYTES % unit);
            *placed = stacks.wrapping_add((32 * word + lane as u64) * unit + byte);
        }
        let address_bits = self.address_bits;
        self.push_at(step, Row { addresses: &placed[..row.addresses.len()], ..row })?;
        self.address_bits = address_bits;
        Ok(())
    }

    pub fn end_block(&mut self) -> Result<()> {
        if let Some(block) = self.block.take() {
            self.builder.push_block(block, &mut self.warps)?;
            self.blocks += 1;
            self.warps_before +=
                self.lengths.iter().rposition(|&n| n != 0).map_or(0, |w| w + 1) as u64;
            self.lengths.fill(0);
        }
        Ok(())
    }

    pub fn finish(mut self, mut info: LaunchInfo, sites: Vec<Site>) -> Result<Launch> {
        self.end_block()?;
        if self.address_bits == Some(0) {
            info.caveats.push(ALL_ZERO.into());
        }
        if self.threads > info.block.count() {
            info.caveats.push(
                "Some lanes lie past the end of their block. They count only in the hierarchy model with warps of 32."
                    .into(),
            );
        }
        self.builder.finish(info, sites)
    }
}

pub const ALL_ZERO: &str =
    "Every address is 0, so the tracer probably failed to record them and hit rates mean nothing.";

/// The set lanes of a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// Sites, numbered as they are first seen.
#[derive(Default)]
pub struct SiteTable {
    pub sites: Vec<Site>,
    numbers: HashMap<Site, u32>,
}

impl SiteTable {
    pub fn number(&mut self, site: Site) -> Result<u32> {
        if let Some(&number) = self.numbers.get(&site) {
            return Ok(number);
        }
        check_sites(self.sites.len() + 1)?;
        self.sites.push(site.clone());
        Ok(*self.numbers.entry(site).or_insert(self.sites.len() as u32 - 1))
    }
}

#[inline]
pub fn check_sites(count: usize) -> Result<()> {
    if count > MAX_SITES {
        return Err(Error::new(format_args!("the launch is past the limit of {MAX_SITES} sites")));
    }
    Ok(())
}

pub fn checked_block(extents: [u32; 3]) -> Result<Dimensions> {
    let block = Dimensions(extents);
    match block.count() {
        0 => Err(Error::new(format_args!("the block size {block} is zero"))),
        1..=MAX_BLOCK_THREADS => Ok(block),
        _ => Err(Error::new(format_args!(
            "the block size {block} is past the limit of {MAX_BLOCK_THREADS} threads"
        ))),
    }
}

/// The most blocks in a grid, so that a block and a warp make one 64-bit key.
const MAX_BLOCKS: u64 = 1 << 48;

pub fn checked_grid(extents: [u32; 3]) -> Result<Dimensions> {
    let grid = Dimensions(extents);
    match grid.count() {
        0 => Err(Error::new(format_args!("the grid size {grid} is zero"))),
        1..=MAX_BLOCKS => Ok(grid),
        _ => Err(Error::new(format_args!("the grid size {grid} is past the limit of 2^48 blocks"))),
    }
}

/// A block's place in the grid, x fastest.
#[inline]
pub fn block_index(grid: Dimensions, [x, y, z]: [u32; 3]) -> Result<u64> {
    let [width, height, depth] = grid.0;
    if x >= width || y >= height || z >= depth {
        return Err(Error::new(format_args!("block {x},{y},{z} is outside the grid of {grid}")));
    }
    Ok((u64::from(z) * u64::from(height) + u64::from(y)) * u64::from(width) + u64::from(x))
}

pub fn checked_size(bytes: u64) -> Result<u32> {
    u32::try_from(bytes).ok().filter(|bytes| (1..=MAX_ACCESS_BYTES).contains(bytes)).ok_or_else(
        || {
            Error::new(format_args!(
                "an access size of {bytes} bytes is outside the range from 1 to {MAX_ACCESS_BYTES}"
            ))
        },
    )
}

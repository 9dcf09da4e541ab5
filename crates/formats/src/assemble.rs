//! Making a launch from rows that come block by block, and numbering its sites.

use cachesim_trace::{Launch, LaunchBuilder, LaunchInfo, Result, Site, Space, WarpEncoder, lanes};
use hashbrown::HashMap;

use crate::limits::check_sites;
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

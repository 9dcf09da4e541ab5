//! Turns a warp's SASS instructions into accesses, and learns each site's timing on the way.
//!
//! A scoreboard holds the registers that loads have yet to fill. When an instruction needs one, the
//! warp would wait, which marks its latest load. A site is `blocking` if that happens at least
//! half the times that it is executed.

use cachesim_trace::{Kind, Result, SECTOR_BYTES, Site, Space, lanes};

use super::header::Header;
use super::instruction::{Decoded, Registers};
use crate::assemble::{STACK_BYTES, SiteTable};
use crate::opcode::{Operation, Skipped, Window};
use crate::regroup::Row;

/// The span of shared memory among generic addresses.
const SHARED_BYTES: u64 = 1 << 24;

/// Takes the rows of one warp, with the sites so far.
pub trait Emit: FnMut(Row, &[Site]) -> Result<()> {}
impl<F: FnMut(Row, &[Site]) -> Result<()>> Emit for F {}

/// What is remembered of a warp between its lines.
#[derive(Default)]
pub struct Warp {
    outstanding: Registers,
    latest_load: u32,
    /// Instructions since its latest site.
    others: u64,
    /// Lanes that have been seen and have not exited.
    pub running: u32,
    /// An asynchronous copy whose line may turn out to be the shared half of a pair.
    held: Option<Box<(Decoded, u32, Vec<u64>)>>,
}

#[derive(Clone, Copy, Default)]
struct Timing {
    executions: u64,
    waits: u64,
    others: u64,
}

#[derive(Default)]
pub struct Translator {
    shared_base: u64,
    local_base: u64,
    table: SiteTable,
    timings: Vec<Timing>,
    skipped: Skipped,
    guessed_generic: bool,
    has_bulk: bool,
}

impl Translator {
    pub fn new(header: &Header) -> Self {
        Self { shared_base: header.shared_base, local_base: header.local_base, ..Self::default() }
    }

    pub fn sites(&self) -> &[Site] {
        &self.table.sites
    }

    #[inline(always)]
    pub fn execute(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        (mask, addresses): (u32, &[u64]),
        emit: &mut impl Emit,
    ) -> Result<()> {
        let operation = decoded.opcode.operation;
        if let Some(held) = &warp.held {
            if (operation, decoded.pc, mask) == (Operation::AsyncCopy, held.0.pc, held.1) {
                warp.held = None;
                return self.access(
                    warp,
                    decoded,
                    (Kind::Load, Space::Global),
                    (mask, addresses),
                    emit,
                );
            }
            self.end_warp(warp, emit)?;
        }
        if warp.outstanding.overlaps(&decoded.needs) {
            self.timings[warp.latest_load as usize].waits += 1;
            warp.outstanding = Registers::default();
        }
        warp.running |= mask;
        let lanes = (mask, addresses);
        match operation {
            _ if mask == 0 => {}
            Operation::Other if decoded.bytes == 0 => {}
            Operation::AsyncWait | Operation::OnChip => {}
            Operation::Exit => warp.running &= !mask,
            Operation::Barrier => {
                return self.access(warp, decoded, (Kind::Barrier, Space::Global), lanes, emit);
            }
            _ if addresses.is_empty() => self.skipped.count(&decoded.opcode),
            Operation::Access(kind, Window::Global) => {
                return self.access(warp, decoded, (kind, Space::Global), lanes, emit);
            }
            Operation::Access(kind, Window::Local) => {
                return self.access(warp, decoded, (kind, Space::Local), lanes, emit);
            }
            Operation::Access(kind, Window::Generic) => {
                return self.generic(warp, decoded, kind, lanes, emit);
            }
            Operation::Bulk(Some(kind)) => return self.bulk(warp, decoded, kind, addresses, emit),
            _ => {
                warp.held = Some(Box::new((decoded.clone(), mask, addresses.to_vec())));
                return Ok(());
            }
        }
        warp.others += 1;
        Ok(())
    }

    /// Lets go of a held copy: it had no second line, so it is the global half.
    pub fn end_warp(&mut self, warp: &mut Warp, emit: &mut impl Emit) -> Result<()> {
        let Some(held) = warp.held.take() else { return Ok(()) };
        let (mut decoded, mask, addresses) = *held;
        self.access(warp, &mut decoded, (Kind::Load, Space::Global), (mask, &addresses), emit)
    }

    pub fn finish(self, caveats: &mut Vec<String>) -> Vec<Site> {
        caveats.extend(self.skipped.caveat());
        if self.guessed_generic {
            caveats.push(
                "The header does not say where shared memory lies, so generic addresses count as global."
                    .into(),
            );
        }
        if self.has_bulk {
            caveats.push("Bulk (TMA) transfers count as one thread access per sector.".into());
        }
        let mut sites = self.table.sites;
        for (site, Timing { executions, waits, others }) in sites.iter_mut().zip(self.timings) {
            site.blocking = 2 * waits >= executions;
            site.instructions =
                ((others + executions / 2) / executions).min(u32::MAX.into()) as u32;
        }
        sites
    }

    #[inline]
    fn access(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        (kind, space): (Kind, Space),
        (mask, addresses): (u32, &[u64]),
        emit: &mut impl Emit,
    ) -> Result<()> {
        let site = match decoded.sites[usize::from(space == Space::Local)] {
            Some(site) => site,
            None => self.number(decoded, kind, space)?,
        };
        let timing = &mut self.timings[site as usize];
        timing.executions += 1;
        timing.others += std::mem::take(&mut warp.others);
        if decoded.fills != Registers::default() {
            warp.outstanding.extend(&decoded.fills);
            warp.latest_load = site;
        }
        emit(Row { site, mask, addresses }, &self.table.sites)
    }

    #[cold]
    fn number(&mut self, decoded: &mut Decoded, kind: Kind, space: Space) -> Result<u32> {
        let bytes = match decoded.opcode.operation {
            Operation::Bulk(_) => SECTOR_BYTES as u32,
            Operation::Barrier => 0,
            _ => decoded.bytes,
        };
        let mut site = decoded.opcode.site(kind, space, bytes);
        (site.pc, site.line) = (Some(decoded.pc), decoded.source_line);
        let number = self.table.number(site)?;
        self.timings.resize(self.table.sites.len(), Timing::default());
        decoded.sites[usize::from(space == Space::Local)] = Some(number);
        Ok(number)
    }

    /// Each lane goes to the memory that its own address falls in.
    fn generic(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        kind: Kind,
        (mask, addresses): (u32, &[u64]),
        emit: &mut impl Emit,
    ) -> Result<()> {
        self.guessed_generic |= self.shared_base == 0;
        let offset = |address: u64, base, bytes| {
            address.checked_sub(base).filter(|&offset| base != 0 && offset < bytes)
        };
        let mut parts = [(Space::Global, 0_u32, [0; 32]), (Space::Local, 0, [0; 32])];
        for (lane, &address) in lanes(mask).zip(addresses) {
            let in_stack = offset(address, self.local_base, STACK_BYTES);
            if offset(address, self.shared_base, SHARED_BYTES).is_none() {
                let (_, mask, addresses) = &mut parts[usize::from(in_stack.is_some())];
                addresses[mask.count_ones() as usize] = in_stack.unwrap_or(address);
                *mask |= 1 << lane;
            }
        }
        warp.others += u64::from(parts[0].1 | parts[1].1 == 0);
        for (space, mask, addresses) in parts.iter().filter(|part| part.1 != 0) {
            let lanes = (*mask, &addresses[..mask.count_ones() as usize]);
            self.access(warp, decoded, (kind, *space), lanes, emit)?;
        }
        Ok(())
    }

    fn bulk(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        kind: Kind,
        sectors: &[u64],
        emit: &mut impl Emit,
    ) -> Result<()> {
        self.has_bulk = true;
        sectors.chunks(32).try_for_each(|sectors| {
            let lanes = (u32::MAX >> (32 - sectors.len()), sectors);
            self.access(warp, decoded, (kind, Space::Global), lanes, emit)
        })
    }
}

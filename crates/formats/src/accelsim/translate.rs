//! Turns a warp's SASS instructions into accesses, and learns each site's timing on the way.

use cachesim_trace::{Error, Kind, Launch, LaunchInfo, Result, SECTOR_BYTES, Space, lanes};

use super::instruction::{Decoded, SPACES};
use super::sink::Sink;
use super::warp::{HeldCopy, Lanes, Warp};
use super::windows::Windows;
use crate::nvbit::{Omissions, Operation, Registers, SiteTable, Timing, Window};
use crate::regroup::Row;

pub struct Translator {
    pub sink: Sink,
    windows: Windows,
    table: SiteTable,
    timings: Vec<Timing>,
    omissions: Omissions,
    guessed_generic: bool,
    has_bulk: bool,
}

impl Translator {
    pub fn new(windows: Windows, sink: Sink) -> Self {
        Self {
            sink,
            windows,
            table: SiteTable::default(),
            timings: Vec::new(),
            omissions: Omissions::default(),
            guessed_generic: false,
            has_bulk: false,
        }
    }

    #[inline(always)]
    pub fn execute(&mut self, warp: &mut Warp, decoded: &mut Decoded, lanes: Lanes) -> Result<()> {
        let (operation, mask) = (decoded.opcode.operation, lanes.mask);
        if operation == Operation::SpinMarker {
            return Ok(());
        }
        if let Some(held) = warp.held.take() {
            if (operation, decoded.pc, mask) == (Operation::AsyncCopy, held.decoded.pc, held.mask) {
                return self.copy(warp, decoded, lanes, &held.addresses);
            }
            self.release(warp, *held)?;
        }
        if warp.outstanding.overlaps(&decoded.needs) {
            self.timings[warp.latest_load as usize].waits += 1;
            warp.outstanding = Registers::default();
        }
        warp.running |= mask;
        warp.executed[decoded.opcode.class] += 1;
        match operation {
            Operation::AsyncCopy => {
                let addresses = lanes.addresses.to_vec();
                warp.held = Some(Box::new(HeldCopy { decoded: decoded.clone(), mask, addresses }));
                return Ok(());
            }
            _ if mask == 0 => {}
            Operation::Other if decoded.bytes == 0 => {}
            Operation::AsyncWait | Operation::OnChip | Operation::SpinMarker => {}
            Operation::Exit => warp.running &= !mask,
            Operation::Barrier => {
                return self.access(warp, decoded, Kind::Barrier, Space::Global, lanes);
            }
            Operation::InvalidateL1 => {
                return self.access(warp, decoded, Kind::InvalidateL1, Space::Global, lanes);
            }
            Operation::Other | Operation::Unusable | Operation::Bulk(None) => {
                self.omissions.skip(&decoded.opcode);
            }
            _ if lanes.addresses.is_empty() => self.omissions.skip(&decoded.opcode),
            Operation::Access(kind, Window::Global) => {
                return self.access(warp, decoded, kind, Space::Global, lanes);
            }
            Operation::Access(kind, Window::Local) => {
                return self.access(warp, decoded, kind, Space::Local, lanes);
            }
            Operation::Access(kind, Window::Shared) => {
                let mask = mask & decoded.opcode.lanes;
                let addresses = &lanes.addresses[..mask.count_ones() as usize];
                self.access(warp, decoded, kind, Space::Shared, Lanes { mask, addresses })?;
            }
            Operation::Access(kind, Window::Generic) => {
                return self.generic(warp, decoded, kind, lanes);
            }
            Operation::Bulk(Some(kind)) => return self.bulk(warp, decoded, kind, lanes.addresses),
        }
        warp.others += 1;
        Ok(())
    }

    pub fn end_warp(&mut self, mut warp: Warp) -> Result<()> {
        if let Some(held) = warp.held.take() {
            self.release(&mut warp, *held)?;
        }
        self.sink.count(warp.executed)
    }

    pub fn finish(self, mut info: LaunchInfo) -> Result<Launch> {
        let mut sites = self.table.list;
        let assembler = self.sink.finish(&sites)?;
        // Every block executes something, if only its exit.
        let (found, all) = (assembler.blocks.count, info.grid.count());
        if found == 0 {
            return Err(Error::new("the file is truncated: no instructions follow its header"));
        } else if found < all {
            let caveat = format!(
                "The file has {found} of the grid's {all} blocks: it is a sample, or cut short."
            );
            info.caveats.push(caveat);
        }
        info.caveats.extend(self.omissions.caveats());
        if self.guessed_generic {
            info.caveats.push(
                "The header does not say where shared memory lies, so generic addresses count as global."
                    .into(),
            );
        }
        if self.has_bulk {
            info.caveats.push("Bulk (TMA) transfers count as one thread access per sector.".into());
        }
        sites.iter_mut().zip(self.timings).for_each(|(site, timing)| timing.describe(site));
        assembler.finish(info, sites)
    }

    #[inline]
    fn access(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        kind: Kind,
        space: Space,
        Lanes { mask, addresses }: Lanes,
    ) -> Result<()> {
        let site = match decoded.sites[space as usize] {
            Some(site) => site,
            None => self.add_site(decoded, kind, space)?,
        };
        let timing = &mut self.timings[site as usize];
        timing.executions += 1;
        if !space.is_shared() {
            timing.others += std::mem::take(&mut warp.others);
            if decoded.fills != Registers::default() {
                warp.outstanding.extend(&decoded.fills);
                warp.latest_load = site;
            }
            self.sink.count(std::mem::take(&mut warp.executed))?;
        }
        self.sink.push(Row { site, mask, addresses }, &self.table.list)
    }

    #[cold]
    fn add_site(&mut self, decoded: &mut Decoded, kind: Kind, space: Space) -> Result<u32> {
        let bytes = match decoded.opcode.operation {
            Operation::Bulk(_) => SECTOR_BYTES as u32,
            _ if kind.touches_memory() => decoded.bytes,
            _ => 0,
        };
        let mut site = decoded.opcode.site(kind, space, bytes);
        site.pc = Some(decoded.pc);
        site.line = decoded.source_line;
        let place = self.table.place(site)?;
        self.omissions.note_modifiers(&decoded.opcode);
        self.timings.resize(self.timings.len().max(place as usize + 1), Timing::default());
        decoded.sites[space as usize] = Some(place);
        Ok(place)
    }

    /// A held copy had no second line, so it is the global half.
    fn release(&mut self, warp: &mut Warp, held: HeldCopy) -> Result<()> {
        let HeldCopy { mut decoded, mask, addresses } = held;
        self.copy(warp, &mut decoded, Lanes { mask, addresses: &addresses }, &[])
    }

    /// An asynchronous copy. Grouping a raw file drops the shared `targets`.
    fn copy(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        sources: Lanes,
        targets: &[u64],
    ) -> Result<()> {
        if sources.addresses.is_empty() {
            if sources.mask != 0 {
                self.omissions.skip(&decoded.opcode);
            }
            warp.others += 1;
            return Ok(());
        }
        if !targets.is_empty() {
            let targets = Lanes { addresses: targets, ..sources };
            self.access(warp, decoded, Kind::Store, Space::Shared, targets)?;
        }
        self.access(warp, decoded, Kind::Load, Space::Global, sources)
    }

    /// Each lane goes to the memory that its own address falls in.
    fn generic(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        kind: Kind,
        all: Lanes,
    ) -> Result<()> {
        self.guessed_generic |= self.windows.shared_base == 0;
        let (mut masks, mut addresses) = ([0_u32; SPACES], [[0; 32]; SPACES]);
        for (lane, &address) in lanes(all.mask).zip(all.addresses) {
            let (space, address) = self.windows.resolve(address);
            let mask = &mut masks[space as usize];
            addresses[space as usize][mask.count_ones() as usize] = address;
            *mask |= 1 << lane;
        }
        warp.others += u64::from(masks[Space::Global as usize] | masks[Space::Local as usize] == 0);
        for space in [Space::Shared, Space::ClusterShared, Space::Global, Space::Local] {
            let mask = masks[space as usize];
            if mask != 0 {
                let addresses = &addresses[space as usize][..mask.count_ones() as usize];
                self.access(warp, decoded, kind, space, Lanes { mask, addresses })?;
            }
        }
        Ok(())
    }

    fn bulk(
        &mut self,
        warp: &mut Warp,
        decoded: &mut Decoded,
        kind: Kind,
        sectors: &[u64],
    ) -> Result<()> {
        self.has_bulk = true;
        sectors.chunks(32).try_for_each(|addresses| {
            let lanes = Lanes { mask: u32::MAX >> (32 - addresses.len()), addresses };
            self.access(warp, decoded, kind, Space::Global, lanes)
        })
    }
}

//! Making a launch from encoded warps.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use crate::launch::Layout;
use crate::store::{Chunk, Store};
use crate::{Error, Launch, LaunchInfo, Result, Site, WarpEncoder, varint};

/// Blocks are compressed together until they fill this much.
const SEGMENT_BYTES: usize = 128 << 10;
/// A launch that outgrows this goes to a temporary file, which has no name and so leaves nothing behind.
const MEMORY_BYTES: usize = 4 << 20;

/// Makes a [`Launch`] block by block, in bounded memory.
#[derive(Debug, Default)]
pub struct LaunchBuilder {
    layout: Layout,
    segment: Vec<u8>,
    segment_blocks: u32,
    next_index: u64,
    most_warps: usize,
    held: Vec<u8>,
    spilled: Option<File>,
    length: u64,
}

impl LaunchBuilder {
    /// Adds a block, whose `index` in the grid is higher than any before it, and empties its warps
    /// for reuse. Warp n has threads 32n to 32n + 31; empty warps at the end may be left out.
    pub fn push_block(&mut self, index: u64, warps: &mut [WarpEncoder]) -> Result<()> {
        if index < self.next_index || index == u64::MAX {
            return Err(Error::new(format_args!("block {index} is repeated or out of order")));
        }
        let skipped = if self.segment_blocks == 0 { index } else { index - self.next_index };
        let is_used = |warp: &WarpEncoder| !warp.bytes.is_empty() || !warp.pieces.is_empty();
        let used = warps.iter().rposition(is_used).map_or(0, |last| last + 1);
        varint::write(&mut self.segment, skipped);
        varint::write(&mut self.segment, used as u64);
        for warp in &mut warps[..used] {
            self.push_warp(warp)?;
        }
        self.most_warps = self.most_warps.max(used);
        (self.next_index, self.segment_blocks) = (index + 1, self.segment_blocks + 1);
        if self.segment.len() >= SEGMENT_BYTES {
            self.end_segment()?;
        }
        Ok(())
    }

    /// Takes all but the last 8 KiB or so from a warp that is still being written, so that not even
    /// one block has to fit in memory. The warp must later go to this builder. Cheap to call often.
    #[inline]
    pub fn relieve(&mut self, warp: &mut WarpEncoder) -> Result<()> {
        if warp.cuts.is_empty() { Ok(()) } else { self.take_pieces(warp) }
    }

    /// Completes the launch. `info.threads` may be left 0 for a grid of whole blocks.
    pub fn finish(mut self, info: LaunchInfo, sites: impl Into<Arc<[Site]>>) -> Result<Launch> {
        if self.most_warps as u64 > info.block.count().div_ceil(crate::STORED_WARP_SIZE.into()) {
            let (warps, block) = (self.most_warps, info.block);
            return Err(Error::new(format_args!("{warps} warps do not fit a block of {block}")));
        }
        self.end_segment()?;
        if self.spilled.is_some() {
            self.spill()?;
        }
        let store = self.spilled.map_or(Store::Memory(self.held.into()), Store::File);
        Launch::new(info, sites.into(), Arc::new(store), None, self.layout)
    }

    fn push_warp(&mut self, warp: &mut WarpEncoder) -> Result<()> {
        if warp.cuts.is_empty() && warp.pieces.is_empty() {
            varint::write(&mut self.segment, (warp.bytes.len() as u64) << 1);
            self.segment.extend_from_slice(&warp.bytes);
        } else {
            warp.cuts.push(warp.bytes.len());
            self.take_pieces(warp)?;
            varint::write(&mut self.segment, (warp.pieces.len() as u64) << 1 | 1);
            let mut next = 0;
            for &piece in &warp.pieces {
                varint::write(&mut self.segment, (piece - next).into());
                next = piece + 1;
            }
        }
        warp.clear();
        Ok(())
    }

    fn take_pieces(&mut self, warp: &mut WarpEncoder) -> Result<()> {
        let mut start = 0;
        for end in warp.cuts.drain(..) {
            let chunk = self.append(&warp.bytes[start..end])?;
            warp.pieces.push(self.layout.pieces.len() as u32);
            self.layout.pieces.push(chunk);
            start = end;
        }
        warp.bytes.drain(..start);
        Ok(())
    }

    fn end_segment(&mut self) -> Result<()> {
        if self.segment_blocks != 0 {
            let segment = std::mem::take(&mut self.segment);
            let chunk = self.append(&segment)?;
            self.layout.segments.push((chunk, self.segment_blocks));
            (self.segment, self.segment_blocks) = (segment, 0);
            self.segment.clear();
        }
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> Result<Chunk> {
        let length = bytes.len() as u32;
        let chunk = Chunk { offset: self.length, stored_bytes: length, bytes: length };
        self.held.extend_from_slice(bytes);
        self.length += u64::from(length);
        if self.held.len() >= MEMORY_BYTES {
            self.spill()?;
        }
        Ok(chunk)
    }

    fn spill(&mut self) -> Result<()> {
        let file = match &mut self.spilled {
            Some(file) => file,
            none => none.insert(tempfile::tempfile().map_err(Error::cannot_spill)?),
        };
        file.write_all(&self.held).map_err(Error::cannot_spill)?;
        self.held.clear();
        Ok(())
    }
}

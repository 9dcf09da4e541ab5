//! A thread block, and the segment that stores it with its neighbours.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::launch::Body;
use crate::store::Chunk;
use crate::stream::Stream;
use crate::{Error, Instruction, Result, STORED_WARP_SIZE, WarpCursor, varint};

/// One thread block of a launch.
#[derive(Clone, Debug)]
pub struct Block {
    pub(crate) segment: Arc<Segment>,
    pub(crate) ordinal: u32,
}

/// One access, or barrier, of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The index of its site, which gives its kind and size.
    pub site: u32,
    /// Its first byte; 0 where the site touches no memory.
    pub address: u64,
}

impl Block {
    /// Its place in the grid, x fastest.
    pub fn index(&self) -> Result<u64> {
        Ok(self.segment.content()?.blocks[self.ordinal as usize].0)
    }

    /// A cursor over the instructions of one warp of `warp_size` lanes.
    pub fn warp(&self, warp: u32, warp_size: u32) -> Result<WarpCursor> {
        let mut cursor = WarpCursor::default();
        cursor.start(self, warp, warp_size)?;
        Ok(cursor)
    }

    /// Each thread's accesses in program order, by the thread's index in the block (x fastest).
    /// This holds the whole block in memory; cursors do not.
    pub fn threads(&self) -> Result<Vec<Vec<Access>>> {
        let mut threads = vec![Vec::new(); self.segment.body.block_threads as usize];
        let mut instruction = Instruction::default();
        for (warp, lanes) in (0..).zip(threads.chunks_mut(STORED_WARP_SIZE as usize)) {
            let mut cursor = self.warp(warp, STORED_WARP_SIZE)?;
            while cursor.next(&mut instruction)? {
                let mut addresses = instruction.addresses();
                for (lane, accesses) in lanes.iter_mut().enumerate() {
                    if instruction.mask >> lane & 1 != 0 {
                        let address = addresses.next().map_or(0, |(_, address)| address);
                        accesses.push(Access { site: instruction.site, address });
                    }
                }
            }
        }
        Ok(threads)
    }

    /// Points `stream` at a stored warp. One that was never stored is empty.
    pub(crate) fn start_stream(&self, warp: u32, stream: &mut Stream) -> Result<()> {
        let content = self.segment.content()?;
        let warps = &content.warps[widen(&content.blocks[self.ordinal as usize].1)];
        match warps.get(warp as usize) {
            Some(Place::Inline(range)) => stream.start(&content.bytes[widen(range)], &[]),
            Some(Place::Pieces(range)) => stream.start(&[], &content.pieces[widen(range)]),
            None => stream.start(&[], &[]),
        }
        Ok(())
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

#[derive(Debug)]
pub(crate) struct Segment {
    pub body: Arc<Body>,
    pub blocks: u32,
    chunk: Chunk,
    content: OnceLock<Result<Content>>,
}

#[derive(Debug, Default)]
struct Content {
    bytes: Vec<u8>,
    /// Each block's index and its range in `warps`.
    blocks: Vec<(u64, Range<u32>)>,
    warps: Vec<Place>,
    pieces: Vec<u32>,
}

#[derive(Debug)]
enum Place {
    Inline(Range<u32>),
    Pieces(Range<u32>),
}

impl Segment {
    pub fn new(body: Arc<Body>, chunk: Chunk, blocks: u32) -> Self {
        Self { body, blocks, chunk, content: OnceLock::new() }
    }

    fn content(&self) -> Result<&Content> {
        let load = || {
            let mut content = Content::default();
            self.body.read(self.chunk, &mut content.bytes)?;
            match content.index(&self.body) {
                Some(()) if content.blocks.len() == self.blocks as usize => Ok(content),
                _ => Err(self.body.locate(Error::damaged("a block cannot be decoded"))),
            }
        };
        self.content.get_or_init(load).as_ref().map_err(Error::clone)
    }
}

impl Content {
    fn index(&mut self, body: &Body) -> Option<()> {
        let (mut rest, mut next_index) = (&self.bytes[..], 0_u64);
        while !rest.is_empty() {
            let index = next_index.checked_add(varint::read(&mut rest)?)?;
            next_index = index.checked_add(1)?;
            let warps = varint::read(&mut rest)?;
            if warps > body.block_threads.div_ceil(STORED_WARP_SIZE).into() {
                return None;
            }
            let first_warp = self.warps.len() as u32;
            for _ in 0..warps {
                let head = varint::read(&mut rest)?;
                let length =
                    usize::try_from(head >> 1).ok().filter(|&length| length <= rest.len())?;
                self.warps.push(if head & 1 == 0 {
                    let start = (self.bytes.len() - rest.len()) as u32;
                    rest = &rest[length..];
                    Place::Inline(start..start + length as u32)
                } else {
                    let (start, mut next_piece) = (self.pieces.len() as u32, 0_u64);
                    for _ in 0..length {
                        let piece = next_piece.checked_add(varint::read(&mut rest)?)?;
                        self.pieces.push(piece.try_into().ok()?);
                        next_piece = piece + 1;
                    }
                    Place::Pieces(start..self.pieces.len() as u32)
                });
            }
            self.blocks.push((index, first_warp..self.warps.len() as u32));
        }
        // A piece belongs to one warp, so a small file cannot stand for endless work.
        (self.pieces.len() <= body.layout.pieces.len()).then_some(())
    }
}

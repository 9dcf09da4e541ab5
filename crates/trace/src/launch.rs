//! A launch, and the walk over its blocks.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::body::{Body, Layout, SiteTables};
use crate::segment::Segment;
use crate::store::{Chunk, Store};
use crate::{Block, Error, InstructionClass, LaunchInfo, MAX_BLOCK_THREADS, Result, Site};

/// The most blocks that one recorded block may stand for.
const MOST_SAMPLED_FROM: u64 = 1 << 24;

/// One kernel launch. Its instructions stay encoded, and on disk where they are many, so a launch
/// is small whatever its length. Clones share them.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) info: Arc<LaunchInfo>,
    pub(crate) body: Arc<Body>,
    /// Only so many of the body's blocks belong to it.
    pub(crate) most_blocks: u64,
}

impl Launch {
    pub(crate) fn new(
        mut info: LaunchInfo,
        sites: SiteTables,
        store: Arc<Store>,
        path: Option<Arc<PathBuf>>,
        layout: Layout,
    ) -> Result<Self> {
        let block_threads = info.block.count();
        if !(1..=MAX_BLOCK_THREADS).contains(&block_threads) {
            return Err(Error::new(format_args!(
                "a block of {} must have from 1 to {MAX_BLOCK_THREADS} threads",
                info.block
            )));
        }
        sites.check()?;
        if info.threads == 0 {
            info.threads = info.grid.count().saturating_mul(block_threads);
        }
        let body = Body {
            sites,
            block_threads: block_threads as u32,
            store,
            path,
            layout,
            digest: OnceLock::new(),
        };
        let launch = Self { info: Arc::new(info), body: Arc::new(body), most_blocks: u64::MAX };
        if launch.info.unrecorded_blocks > launch.block_count().saturating_mul(MOST_SAMPLED_FROM) {
            let message = format_args!(
                "a sample must have one in {MOST_SAMPLED_FROM} of its launch's blocks"
            );
            return Err(Error::new(message));
        }
        Ok(launch)
    }

    /// Everything about it but the accesses.
    pub fn info(&self) -> &LaunchInfo {
        &self.info
    }

    /// Lets the description be amended. The block size that the warps were formed for stays.
    pub fn info_mut(&mut self) -> &mut LaunchInfo {
        Arc::make_mut(&mut self.info)
    }

    /// Its static instructions, which [`crate::Instruction::site`] indexes. None is in shared memory.
    pub fn sites(&self) -> &Arc<[Site]> {
        &self.body.sites.global
    }

    /// Its static accesses to shared memory, which are numbered apart.
    pub fn shared_sites(&self) -> &Arc<[Site]> {
        &self.body.sites.shared
    }

    /// Threads in a block.
    pub fn block_threads(&self) -> u32 {
        self.body.block_threads
    }

    /// Warps in a block, at `warp_size` lanes each.
    pub fn warps_per_block(&self, warp_size: u32) -> u32 {
        self.block_threads().div_ceil(warp_size)
    }

    /// How many blocks [`blocks`](Self::blocks) gives. Some formats leave out those with no accesses.
    pub fn block_count(&self) -> u64 {
        let stored = self.body.layout.segments.iter().map(|&(_, blocks)| u64::from(blocks));
        stored.sum::<u64>().min(self.most_blocks)
    }

    /// A launch of only its first blocks, to replay but not to store. Its grid stays, and its counts
    /// of instructions are cut in proportion.
    #[doc(hidden)]
    pub fn first_blocks(&self, blocks: u64) -> Self {
        let mut first = Self { most_blocks: blocks.min(self.most_blocks), ..self.clone() };
        let share = first.block_count() as f64 / self.block_count().max(1) as f64;
        let info = first.info_mut();
        info.unrecorded_blocks = 0;
        for class in InstructionClass::ALL {
            info.instructions[class] = (info.instructions[class] as f64 * share).round() as u64;
        }
        first
    }

    /// The encoded bytes of a block, on average, in each of so many equal parts of the launch.
    #[doc(hidden)]
    pub fn bytes_per_block(&self, parts: u64) -> Result<Vec<f64>> {
        let (layout, length) = (&self.body.layout, self.block_count().div_ceil(parts).max(1));
        let mut sums = vec![(0.0, 0.0); self.block_count().div_ceil(length) as usize];
        let mut blocks = 0..self.block_count();
        for &(chunk, count) in &layout.segments {
            // Only a segment's content says which pieces are its own.
            let pieces = match layout.pieces.is_empty() {
                true => 0,
                false => Segment::new(self.body.clone(), chunk, count).piece_bytes()?,
            };
            let each = (u64::from(chunk.bytes) + pieces) as f64 / f64::from(count);
            for block in blocks.by_ref().take(count as usize) {
                let (bytes, count) = &mut sums[(block / length) as usize];
                (*bytes, *count) = (*bytes + each, *count + 1.0);
            }
        }
        Ok(sums.into_iter().map(|(bytes, count)| bytes / count).collect())
    }

    /// The size of its encoded instructions, uncompressed: a measure of the work to replay it.
    pub fn encoded_bytes(&self) -> u64 {
        self.body.layout.chunks().map(|chunk| u64::from(chunk.bytes)).sum()
    }

    /// A hash of all that a replay from cold caches sees: launches with equal digests give equal
    /// counts. Its number, queue, time, host copies and fills are left out.
    ///
    /// The bytes are hashed as they are stored, with no decoding. So repeats within one file are
    /// found, but a launch and its [`unpacked`](Self::unpacked) copy differ.
    pub fn digest(&self) -> Result<u128> {
        let info = LaunchInfo {
            number: None,
            queue: 0,
            measured_nanoseconds: None,
            host_copies: Vec::new(),
            host_fills: Vec::new(),
            ..self.info().clone()
        };
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        serde_json::to_vec(&info).map_err(Error::new)?.hash(&mut hasher);
        (self.body.digest()?, self.block_count()).hash(&mut hasher);
        Ok(hasher.digest128())
    }

    /// A copy that is decompressed into [`encoded_bytes`](Self::encoded_bytes) of memory, for
    /// replaying many times.
    pub fn unpacked(&self) -> Result<Self> {
        let mut all = Vec::new();
        let layout = self.copy_chunks(|content| {
            all.extend_from_slice(content);
            Ok((all.len() - content.len()) as u64)
        })?;
        all.shrink_to_fit();
        Ok(self.moved_to(Arc::new(Store::Memory(all.into())), layout))
    }

    /// Hands each chunk's content to `put`, which says at what offset it put it.
    pub(crate) fn copy_chunks(&self, mut put: impl FnMut(&[u8]) -> Result<u64>) -> Result<Layout> {
        let mut content = Vec::new();
        let mut copy = |chunk: Chunk| {
            self.body.read(chunk, &mut content)?;
            Ok(Chunk { offset: put(&content)?, stored_bytes: chunk.bytes, ..chunk })
        };
        let Layout { segments, pieces } = &self.body.layout;
        Ok(Layout {
            segments: segments
                .iter()
                .map(|&(chunk, blocks)| Ok((copy(chunk)?, blocks)))
                .collect::<Result<_>>()?,
            pieces: pieces.iter().map(|&chunk| copy(chunk)).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn moved_to(&self, store: Arc<Store>, layout: Layout) -> Self {
        let (sites, block_threads) = (self.body.sites.clone(), self.block_threads());
        let body =
            Body { sites, block_threads, store, path: None, layout, digest: OnceLock::new() };
        Self { body: Arc::new(body), ..self.clone() }
    }

    /// Its blocks in grid order. Each is a cheap handle, decoded on first use by any thread.
    pub fn blocks(&self) -> Blocks {
        let (body, left) = (self.body.clone(), self.most_blocks);
        Blocks { body, left, next_segment: 0, segment: None, ordinal: 0 }
    }
}

/// The blocks of a launch, in grid order.
#[derive(Clone, Debug)]
pub struct Blocks {
    body: Arc<Body>,
    left: u64,
    next_segment: usize,
    segment: Option<Arc<Segment>>,
    ordinal: u32,
}

impl Iterator for Blocks {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        self.left = self.left.checked_sub(1)?;
        loop {
            if let Some(segment) =
                self.segment.as_ref().filter(|segment| self.ordinal < segment.blocks)
            {
                self.ordinal += 1;
                return Some(Block { segment: segment.clone(), ordinal: self.ordinal - 1 });
            }
            let &(chunk, blocks) = self.body.layout.segments.get(self.next_segment)?;
            self.segment = Some(Arc::new(Segment::new(self.body.clone(), chunk, blocks)));
            self.next_segment += 1;
            self.ordinal = 0;
        }
    }
}

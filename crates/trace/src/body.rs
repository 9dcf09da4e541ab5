//! A launch's sites and stored streams, which its blocks and cursors share.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::store::{Chunk, Store};
use crate::stream::Stream;
use crate::{Error, MAX_ACCESS_BYTES, Result, Site};

#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub sites: SiteTables,
    pub block_threads: u32,
    pub store: Arc<Store>,
    /// The `.gct` file that the store is, whose chunks carry checksums.
    pub path: Option<Arc<PathBuf>>,
    pub layout: Layout,
    /// Kept, since a sweep asks for it at every point.
    pub digest: OnceLock<u128>,
}

#[derive(Clone, Debug)]
pub(crate) struct SiteTables {
    pub global: Arc<[Site]>,
    pub shared: Arc<[Site]>,
}

impl SiteTables {
    pub fn check(&self) -> Result<()> {
        let is_absurd = |site: &&Site| {
            site.bytes > MAX_ACCESS_BYTES || (site.bytes == 0 && site.kind.touches_memory())
        };
        if let Some(site) = self.global.iter().chain(&*self.shared).find(is_absurd) {
            return Err(Error::new(format_args!(
                "an access of {} bytes is outside the range from 1 to {MAX_ACCESS_BYTES}",
                site.bytes
            )));
        }
        let is_shared_access = |site: &Site| site.space.is_shared() && site.kind.touches_memory();
        if self.global.iter().any(|site| site.space.is_shared())
            || !self.shared.iter().all(is_shared_access)
        {
            return Err(Error::new(
                "shared accesses, and only they, belong among the shared sites",
            ));
        }
        Ok(())
    }
}

/// A launch's chunks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// Runs of whole blocks, each with its number of blocks.
    pub segments: Vec<(Chunk, u32)>,
    /// Parts of those warps that are too long to lie within a segment.
    pub pieces: Vec<Chunk>,
}

impl Layout {
    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        self.segments.iter().map(|&(chunk, _)| chunk).chain(self.pieces.iter().copied())
    }
}

impl Body {
    /// A hash of its sites, and of its chunks as they are stored.
    pub fn digest(&self) -> Result<u128> {
        if let Some(&digest) = self.digest.get() {
            return Ok(digest);
        }
        let (mut hasher, mut buffer) = (xxhash_rust::xxh3::Xxh3::new(), Vec::new());
        (&self.sites.global, &self.sites.shared).hash(&mut hasher);
        for chunk in self.layout.chunks() {
            let stored = self.store.slice(chunk.offset, chunk.stored_bytes as usize, &mut buffer);
            stored.map_err(|error| self.locate(error))?.hash(&mut hasher);
        }
        Ok(*self.digest.get_or_init(|| hasher.digest128()))
    }

    pub fn sites_of(&self, stream: Stream) -> &[Site] {
        match stream {
            Stream::Global => &self.sites.global,
            Stream::Shared => &self.sites.shared,
            Stream::Work => &[],
        }
    }

    pub fn read(&self, chunk: Chunk, out: &mut Vec<u8>) -> Result<()> {
        self.store.read(chunk, self.path.is_some(), out).map_err(|error| self.locate(error))
    }

    pub fn read_piece(&self, piece: u32, out: &mut Vec<u8>) -> Result<()> {
        match self.layout.pieces.get(piece as usize) {
            Some(&chunk) => self.read(chunk, out),
            None => Err(self.locate(Error::damaged("a warp names a piece that is not there"))),
        }
    }

    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}

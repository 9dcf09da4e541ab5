//! Writing a `.gct` file, launch by launch.

use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;
use zstd::bulk::Compressor;

use super::*;
use crate::launch::{Body, Layout};
use crate::store::{Chunk, checksum};
use crate::{AtomicFile, Error, Launch, Result, Run, Site};

/// Chunks that are compressed side by side before they are written.
const BATCH: usize = 128;
/// Chunks that are remembered, so that a repeat can refer to the first.
const REMEMBERED: usize = 1 << 18;

/// Writes a `.gct` file, which appears under its name on [`finish`](Self::finish). Until then it is
/// a `.partial` file from which [`super::salvage`] reads every launch written so far.
#[derive(Debug)]
pub struct Writer {
    file: AtomicFile,
    position: u64,
    level: i32,
    launches: u64,
    run: Run,
    site_tables: HashMap<Arc<[Site]>, usize>,
    written: HashMap<u128, Chunk>,
}

impl Writer {
    /// Starts a file.
    pub fn create(path: &Path, run: &Run) -> Result<Self> {
        let mut writer = Self {
            file: AtomicFile::create(path)?,
            position: 0,
            level: 5,
            launches: 0,
            run: run.clone(),
            site_tables: HashMap::new(),
            written: HashMap::new(),
        };
        writer.attempt(|writer| {
            writer.put(&MAGIC)?;
            writer.put(&VERSION.to_le_bytes())?;
            writer.json(RUN, run)
        })?;
        Ok(writer)
    }

    /// Sets zstd's level: 1 is fastest, 19 smallest, and 5 the default. Reading takes the same time.
    pub fn set_compression_level(&mut self, level: i32) {
        self.level = level;
    }

    /// Replaces the description of the run, as when a source file or a caveat has been added.
    pub fn update_run(&mut self, run: &Run) -> Result<()> {
        if *run == self.run {
            return Ok(());
        }
        self.run = run.clone();
        self.attempt(|writer| writer.json(RUN, run))
    }

    /// Appends a launch.
    pub fn write_launch(&mut self, launch: &Launch) -> Result<()> {
        self.attempt(|writer| {
            let known = writer.site_tables.len();
            let sites = *writer.site_tables.entry(launch.sites().clone()).or_insert(known);
            if sites == known {
                writer.json(SITES, launch.sites())?;
            }
            let layout = writer.chunks(&launch.body)?;
            writer.record(TABLE, &table::encode(&layout))?;
            let (encoded_bytes, info) = (launch.encoded_bytes(), launch.info().clone());
            writer.launches += 1;
            writer.json(LAUNCH, &LaunchRecord { sites, encoded_bytes, info })
        })
    }

    /// Marks the file complete and puts it in place.
    pub fn finish(mut self) -> Result<()> {
        let launches = self.launches;
        self.attempt(|writer| writer.json(END, &launches))?;
        self.file.commit()
    }

    /// Runs one step through to the operating system, and names the file in its error.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        step(self)
            .and_then(|()| Ok(self.file.flush()?))
            .map_err(|error| error.in_file(self.file.destination()))
    }

    fn chunks(&mut self, body: &Body) -> Result<Layout> {
        let Layout { segments, pieces } = &body.layout;
        let sources: Vec<Chunk> =
            segments.iter().map(|&(chunk, _)| chunk).chain(pieces.clone()).collect();
        let start = self.position;
        // Until its length is filled in, the record reads as cut short.
        self.put(&header(CHUNKS, u64::MAX))?;
        let mut placed = Vec::with_capacity(sources.len());
        for batch in sources.chunks(BATCH) {
            let packed: Vec<_> = batch
                .par_iter()
                .map_init(Compressor::default, |compressor, &chunk| {
                    self.pack(body, chunk, compressor)
                })
                .collect::<Result<_>>()?;
            if self.written.len() > REMEMBERED && packed.iter().all(|(_, stored)| stored.is_some())
            {
                self.written.clear();
            }
            for (source, (digest, stored)) in batch.iter().zip(packed) {
                if let Some(stored) = stored.filter(|_| !self.written.contains_key(&digest)) {
                    let stored_bytes = stored.len() as u32;
                    self.written
                        .insert(digest, Chunk { offset: self.position, stored_bytes, ..*source });
                    self.put(&stored)?;
                    self.put(&checksum(&stored))?;
                }
                placed.push(self.written[&digest]);
            }
        }
        self.file.seek(SeekFrom::Start(start))?;
        self.file.write_all(&header(CHUNKS, self.position - start - HEADER_BYTES))?;
        self.file.seek(SeekFrom::Start(self.position))?;
        let pieces = placed.split_off(segments.len());
        let segments = placed.into_iter().zip(segments.iter().map(|&(_, blocks)| blocks)).collect();
        Ok(Layout { segments, pieces })
    }

    /// A chunk's digest, and the bytes to store unless they are in the file already.
    fn pack(
        &self,
        body: &Body,
        chunk: Chunk,
        compressor: &mut Compressor,
    ) -> Result<(u128, Option<Vec<u8>>)> {
        let mut content = Vec::new();
        body.read(chunk, &mut content)?;
        let digest = xxhash_rust::xxh3::xxh3_128(&content);
        if self.written.contains_key(&digest) {
            return Ok((digest, None));
        }
        compressor.set_compression_level(self.level)?;
        let compressed = compressor.compress(&content)?;
        // Saving less than an eighth is not worth the time to decompress.
        let pays = compressed.len() < content.len() - content.len() / 8;
        Ok((digest, Some(if pays { compressed } else { content })))
    }

    fn json(&mut self, kind: u8, value: &impl Serialize) -> Result<()> {
        self.record(kind, &serde_json::to_vec(value).map_err(Error::new)?)
    }

    fn record(&mut self, kind: u8, content: &[u8]) -> Result<()> {
        if content.len() as u64 > MAX_RECORD_BYTES {
            return Err(Error::new("a description or chunk table is larger than 64 MiB"));
        }
        let compressed = zstd::bulk::compress(content, self.level)?;
        self.put(&header(kind, compressed.len() as u64 + 4))?;
        self.put(&compressed)?;
        self.put(&checksum(&compressed))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        Ok(self.file.write_all(bytes)?)
    }
}

fn header(kind: u8, length: u64) -> Vec<u8> {
    let mut header = vec![kind];
    header.extend(length.to_le_bytes());
    header.extend(checksum(&header));
    header
}

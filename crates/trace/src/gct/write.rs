//! Writing a `.gct` file, launch by launch.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use cachesim_output::OutputFile;
use hashbrown::HashMap;
use rayon::prelude::*;
use zstd::bulk::Compressor;

use super::*;
use crate::body::{Body, Layout};
use crate::store::{Chunk, checksum};
use crate::{Error, Launch, Result, Run, Site};

/// Chunks that are compressed side by side, and written as one record.
const BATCH: usize = 128;
/// Chunks that are remembered, so that a repeat can refer to the first.
const REMEMBERED: usize = 1 << 18;

thread_local! {
    /// A new one asks the processor for its features, which is slow in a virtual machine.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
}

/// Writes a `.gct` file, which appears under its name on [`finish`](Self::finish). Until then it is
/// a `.partial` file from which [`super::salvage`] reads every launch written so far.
#[derive(Debug)]
pub struct Writer {
    file: OutputFile,
    keeps_partial: bool,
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
            file: OutputFile::create(path)?,
            keeps_partial: false,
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

    /// From its first whole launch on, the partial file stays unless [`finish`](Self::finish)
    /// succeeds: after a failed write, a signal, or dropping the writer. For launches that cannot
    /// be made again.
    pub fn keep_partial_file(&mut self) {
        self.keeps_partial = true;
        self.file.keep_partial(self.launches > 0);
    }

    /// The partial file, if it would stay were writing to fail now.
    pub fn kept_partial_file(&self) -> Option<&Path> {
        self.file.partial().filter(|_| self.keeps_partial && self.launches > 0)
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
            let sites = writer.site_table(launch.sites())?;
            let shared_sites = Some(launch.shared_sites()).filter(|sites| !sites.is_empty());
            let shared_sites = shared_sites.map(|sites| writer.site_table(sites)).transpose()?;
            let layout = writer.chunks(&launch.body)?;
            writer.record(TABLE, &table::encode(&layout))?;
            let (encoded_bytes, info) = (launch.encoded_bytes(), launch.info().clone());
            writer.json(LAUNCH, &LaunchRecord { sites, shared_sites, encoded_bytes, info })
        })?;
        self.launches += 1;
        self.file.keep_partial(self.keeps_partial);
        Ok(())
    }

    /// Marks the file complete and puts it in place.
    pub fn finish(mut self) -> Result<()> {
        let launches = self.launches;
        self.attempt(|writer| writer.json(END, &launches))?;
        Ok(self.file.commit()?)
    }

    /// Runs one step through to the operating system.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        step(self)?;
        Ok(self.file.flush()?)
    }

    /// The number of a table of sites, which is written if it is new.
    fn site_table(&mut self, sites: &Arc<[Site]>) -> Result<usize> {
        let known = self.site_tables.len();
        let number = *self.site_tables.entry(sites.clone()).or_insert(known);
        if number == known {
            self.json(SITES, sites)?;
        }
        Ok(number)
    }

    fn chunks(&mut self, body: &Body) -> Result<Layout> {
        let segments = &body.layout.segments;
        let sources: Vec<Chunk> = body.layout.chunks().collect();
        let mut placed = Vec::with_capacity(sources.len());
        for batch in sources.chunks(BATCH) {
            let packed: Vec<_> =
                batch.par_iter().map(|&chunk| self.pack(body, chunk)).collect::<Result<_>>()?;
            if self.written.len() > REMEMBERED && packed.iter().all(|(_, stored)| stored.is_some())
            {
                self.written.clear();
            }
            let (mut fresh, mut length) = (Vec::new(), 0);
            for (source, (digest, stored)) in batch.iter().zip(packed) {
                if let Some(stored) = stored.filter(|_| !self.written.contains_key(&digest)) {
                    let offset = self.position + HEADER_BYTES + length;
                    let stored_bytes = stored.len() as u32;
                    self.written.insert(digest, Chunk { offset, stored_bytes, ..*source });
                    length += u64::from(stored_bytes) + 4;
                    fresh.push(stored);
                }
                placed.push(self.written[&digest]);
            }
            if !fresh.is_empty() {
                self.put(&header(CHUNKS, length))?;
            }
            for stored in fresh {
                self.put(&stored)?;
                self.put(&checksum(&stored))?;
            }
        }
        let pieces = placed.split_off(segments.len());
        let segments = placed.into_iter().zip(segments.iter().map(|&(_, blocks)| blocks)).collect();
        Ok(Layout { segments, pieces })
    }

    /// A chunk's digest, and the bytes to store unless they are in the file already.
    fn pack(&self, body: &Body, chunk: Chunk) -> Result<(u128, Option<Vec<u8>>)> {
        let mut content = Vec::new();
        body.read(chunk, &mut content)?;
        let digest = xxhash_rust::xxh3::xxh3_128(&content);
        if self.written.contains_key(&digest) {
            return Ok((digest, None));
        }
        let compressed = self.compress(&content)?;
        // Saving less than an eighth is not worth the time to decompress.
        let pays = compressed.len() < content.len() - content.len() / 8;
        Ok((digest, Some(if pays { compressed } else { content })))
    }

    fn compress(&self, content: &[u8]) -> io::Result<Vec<u8>> {
        COMPRESSOR.with_borrow_mut(|compressor| {
            compressor.set_compression_level(self.level)?;
            compressor.compress(content)
        })
    }

    fn json(&mut self, kind: u8, value: &impl Serialize) -> Result<()> {
        self.record(kind, &serde_json::to_vec(value).map_err(Error::new)?)
    }

    fn record(&mut self, kind: u8, content: &[u8]) -> Result<()> {
        if content.len() as u64 > MAX_RECORD_BYTES {
            let error = Error::new("a description or chunk table is larger than 64 MiB");
            return Err(error.in_file(self.file.destination()));
        }
        let compressed = self.compress(content)?;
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

//! Hashes of whatever decides a result.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cachesim_experiment::{Benchmark, Input};
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// XXH3's 128 bits, as `xxhsum -H2` prints them.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}

fn of_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(1 << 18, File::open(path)?), Xxh3::new());
    while !file.fill_buf()?.is_empty() {
        hasher.update(file.buffer());
        file.consume(file.buffer().len());
    }
    Ok(format!("{:032x}", hasher.digest128()))
}

/// The running executable. Two builds of one version can differ in their results.
pub fn of_build() -> Result<String> {
    let hash = std::env::current_exe().and_then(|path| of_file(&path));
    hash.context("cannot read this program's own file")
}

/// A trace of one file has that file's hash, and one of several has the hash of their hashes.
pub fn of_trace(benchmark: &Benchmark) -> Result<String> {
    let path = match &benchmark.input {
        Input::Bundled(bytes) => return Ok(digest(bytes)),
        Input::Path(path) => path,
    };
    let metadata = path.metadata().with_context(|| path.display().to_string())?;
    let mut files = BTreeSet::<PathBuf>::new();
    if metadata.is_dir() {
        // A command list holds the host's copies, and no launch names it.
        let entries = path.read_dir()?.flatten();
        let lists =
            entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"kernelslist"));
        files.extend(lists.map(|entry| entry.path()));
    } else {
        anyhow::ensure!(metadata.is_file(), "{}: a sweep needs a regular file", path.display());
        files.insert(path.clone());
    }
    files.extend(benchmark.trace.launches.iter().filter_map(|it| it.path.as_deref().cloned()));
    // A file that cannot be read fails in its replay, with the cause.
    let hashes: Vec<_> = files.par_iter().map(|file| of_file(file).unwrap_or_default()).collect();
    Ok(match &hashes[..] {
        [only] => only.clone(),
        all => digest(all.join(",").as_bytes()),
    })
}

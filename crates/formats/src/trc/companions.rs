//! The files that the published reuse-distance programs keep beside a trace.

use std::path::{Path, PathBuf};

use cachesim_trace::{Error, Result};

use crate::source::{Source, plain_name};
use crate::text::{Fields, Lines, is_comment};

/// Where a trace's results go: `NAME_00.out` for `NAME_00.trc` or `NAME_00.trc.gz`.
pub fn out_path(trace: &Path) -> PathBuf {
    beside(trace, "out")
}

/// The measured hits and misses in the `.prof` file beside a trace, if there is one. The profiling
/// scripts leave an empty file where they measured nothing.
pub fn measured(trace: &Path) -> Result<Option<(u64, u64)>> {
    let path = beside(trace, "prof");
    if path.metadata().map_or(true, |file| file.len() == 0) {
        return Ok(None);
    }
    read_counts(&path).map_err(|error| error.in_file(&path))
}

fn beside(trace: &Path, extension: &str) -> PathBuf {
    trace.with_file_name(plain_name(trace)).with_extension(extension)
}

fn read_counts(path: &Path) -> Result<Option<(u64, u64)>> {
    const NOT_TWO: &str = "a .prof file holds two numbers: the hits, then the misses";
    let (mut lines, mut counts) = (Lines::new(&Source::new(path)?)?, Vec::new());
    while lines.advance()? {
        lines.parse(|line| {
            let mut fields = Fields(line);
            while !is_comment(fields.rest()) {
                let what =
                    ["hits", "misses"].get(counts.len()).ok_or_else(|| Error::new(NOT_TWO))?;
                counts.push(fields.decimal(what)?);
            }
            Ok(())
        })?;
    }
    match counts[..] {
        [] => Ok(None),
        [hits, misses] => Ok(Some((hits, misses))),
        _ => Err(Error::new(NOT_TWO)),
    }
}

//! Files that appear whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Result};

/// Writes to `NAME.XXXXXX.partial` beside the destination, and renames it on [`commit`](Self::commit).
/// Dropping it removes the partial file.
#[derive(Debug)]
pub struct AtomicFile {
    file: BufWriter<File>,
    partial: TempPath,
    destination: PathBuf,
}

impl AtomicFile {
    /// Creates the partial file, so that a bad path fails before any work is done.
    pub fn create(destination: &Path) -> Result<Self> {
        let refuse = |cause: &str| Error::new(cause).in_file(destination);
        // A rename would replace a device or pipe rather than write to it.
        if destination.exists() && !destination.is_file() {
            return Err(refuse("cannot be written: it is not a regular file"));
        }
        let mut prefix =
            destination.file_name().ok_or_else(|| refuse("not a file name"))?.to_owned();
        prefix.push(".");
        let (file, partial) = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(".partial")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(destination.parent().unwrap_or(Path::new(".")))
            .map_err(|error| refuse(&format!("cannot be written: {}", error.kind())))?
            .into_parts();
        Ok(Self { file: BufWriter::new(file), partial, destination: destination.to_owned() })
    }

    /// Where the file will be.
    pub fn destination(&self) -> &Path {
        &self.destination
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        let Self { mut file, partial, destination } = self;
        file.flush()
            .and_then(|()| file.get_ref().sync_data())
            .and_then(|()| Ok(partial.persist(&destination)?))
            .map_err(|error| Error::from(error).in_file(&destination))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

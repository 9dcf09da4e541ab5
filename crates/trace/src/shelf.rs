//! Keeping the many launches of one text file, in bounded memory and with one file descriptor.

use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::store::Store;
use crate::{Error, Launch, Result};

/// Moves launches to one nameless temporary file, once those in memory fill a budget.
#[derive(Debug)]
pub struct Shelf {
    room: u64,
    store: Option<Arc<Store>>,
    length: u64,
}

impl Shelf {
    /// A shelf that leaves launches in memory up to so many bytes.
    pub fn new(room: u64) -> Self {
        Self { room, store: None, length: 0 }
    }

    /// The same launch, wherever it now lies.
    pub fn keep(&mut self, launch: Launch) -> Result<Launch> {
        if let Some(room) = self.room.checked_sub(launch.encoded_bytes()) {
            self.room = room;
            return Ok(launch);
        }
        let create = || tempfile::tempfile().map(|file| Arc::new(Store::File(file)));
        let store = self.store.clone().map_or_else(create, Ok).map_err(Error::cannot_spill)?;
        let Store::File(file) = &**self.store.insert(store.clone()) else {
            unreachable!("a shelf's store is a file")
        };
        let layout = launch.copy_chunks(|content| {
            let offset = self.length;
            file.write_all_at(content, offset).map_err(Error::cannot_spill)?;
            self.length += content.len() as u64;
            Ok(offset)
        })?;
        Ok(launch.moved_to(store, layout))
    }
}

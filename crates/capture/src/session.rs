//! What the front ends share during one run of a program.

use std::fs;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::signals::Interrupts;
use crate::{Capture, Outcome, Presentation};

/// How often a wait looks up to see whether the run has been abandoned.
pub const PATIENCE: Duration = Duration::from_millis(100);

/// What is wanted of the program's launches.
pub enum Task {
    /// Only their count: nothing is reported.
    List(Presentation),
    /// The times of all of them, and of transfers.
    Time,
    /// Traces of those that are selected.
    Trace(Capture),
}

pub struct Session {
    pub task: Task,
    interrupts: Interrupts,
    folder: PathBuf,
    outcome: Mutex<Outcome>,
    program_ended: AtomicBool,
}

impl Session {
    pub fn new(task: Task, folder: &Path, interrupts: Interrupts) -> Self {
        let folder = folder.to_owned();
        Self { task, interrupts, folder, outcome: Mutex::default(), program_ended: false.into() }
    }

    /// A folder that only the user can read, and that is removed after the run.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Writes a library for the program into that folder, and gives its path.
    pub fn unpack(&self, name: &str, library: &[u8]) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, library).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Makes a socket in that folder, and gives its path too.
    pub fn listen(&self, name: &str) -> Result<(UnixListener, PathBuf)> {
        let socket = self.folder.join(name);
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen on {}; set TMPDIR", socket.display()))?;
        Ok((listener, socket))
    }

    pub fn is_tracing(&self) -> bool {
        matches!(self.task, Task::Trace(_))
    }

    /// Whether the process that was started has ended. Its children may still run.
    pub fn program_has_ended(&self) -> bool {
        self.program_ended.load(SeqCst)
    }

    pub fn note_program_end(&self) {
        self.program_ended.store(true, SeqCst);
    }

    /// After one signal the launches in hand are still traced. After two they are not.
    pub fn is_abandoned(&self) -> bool {
        self.interrupts.count() > 1
    }

    /// Waits for the next item, unless there is none or the run is abandoned.
    pub fn receive<T>(&self, inbox: &Receiver<T>) -> Option<T> {
        while !self.is_abandoned() {
            match inbox.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return received.ok(),
            }
        }
        None
    }

    /// Counts a launch, and gives its number if it is selected. Launches are numbered here, so
    /// that the numbers run on from one process to the next.
    pub fn count_launch(&self, kernel: &str) -> Option<u64> {
        let mut outcome = self.outcome();
        let number = outcome.launches.get(kernel).copied().unwrap_or(0);
        let is_selected = self.selects(kernel, number);
        outcome.launches.insert(kernel.to_owned(), number + 1);
        outcome.selected += u64::from(is_selected);
        is_selected.then_some(number)
    }

    /// Takes back the last launch of a kernel, which the driver has refused.
    pub fn uncount_launch(&self, kernel: &str) {
        let mut outcome = self.outcome();
        let Some(count) = outcome.launches.remove(kernel) else { return };
        outcome.selected = outcome.selected.saturating_sub(self.selects(kernel, count - 1).into());
        if count > 1 {
            outcome.launches.insert(kernel.to_owned(), count - 1);
        }
    }

    /// Adds a sentence on what was missed in the run as a whole, unless it is there already.
    pub fn add_caveat(&self, caveat: String) {
        self.outcome().add_caveat(caveat);
    }

    pub fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().expect("no holder panics")
    }

    fn selects(&self, kernel: &str, number: u64) -> bool {
        match &self.task {
            Task::Trace(capture) => capture.selection.holds(kernel, number),
            Task::List(_) | Task::Time => true,
        }
    }
}

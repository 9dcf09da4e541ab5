//! Temporary files and folders that go when the run ends, even by a signal.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use libc::{SIGHUP, SIGINT, SIGTERM, c_int};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

static TO_REMOVE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn to_remove() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TO_REMOVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It may have been renamed, and a failure to tidy up must not hide the run's own result.
fn remove(path: &Path) {
    _ = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
}

/// A file or folder of our own making, which is removed when this is dropped or a signal ends the
/// process.
#[derive(Debug)]
pub struct Leftover {
    path: PathBuf,
}

impl Leftover {
    /// Takes charge of a path.
    pub fn new(path: PathBuf) -> Self {
        to_remove().insert(path.clone());
        Self { path }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn keep(&mut self, keeps: bool) {
        if keeps {
            to_remove().remove(&self.path);
        } else {
            to_remove().insert(self.path.clone());
        }
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        if to_remove().remove(&self.path) {
            remove(&self.path);
        }
    }
}

/// From now on, a signal that asks for an end removes every [`Leftover`] and then ends the process.
/// It is not for a command that outlives such signals, as a capture does.
pub fn remove_leftovers_on_signal() -> io::Result<()> {
    let wanted = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&it| !is_signal_ignored(it));
    let mut signals = Signals::new(wanted)?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // Holding the lock to the end keeps other threads from making more.
            let paths = to_remove();
            paths.iter().for_each(|path| remove(path));
            _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Whether the process ignores a signal, as under `nohup`. Such a signal must not be caught.
#[allow(unsafe_code)]
fn is_signal_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and a null action only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

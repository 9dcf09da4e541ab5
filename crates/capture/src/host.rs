//! Running a program under the layer, and hearing from each of its processes.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{env, fs, io, thread};

use anyhow::{Context, Result};
use cachesim_layer::protocol::{
    Answer, DRIVERS_VARIABLE, Message, Receiver, SOCKET_VARIABLE, Sender, TRACE_VARIABLE,
};
use tempfile::TempDir;

use crate::signals::Signals;
use crate::{Outcome, Selection};

const LAYER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));
/// How often a wait looks up to see whether the user has insisted on an end.
pub const PATIENCE: Duration = Duration::from_millis(100);

/// A private folder with the layer and the socket in it.
pub struct Host {
    folder: TempDir,
    pub signals: Signals,
}

/// What the connections share.
struct Hub {
    /// `None` when launches are only timed.
    selection: Option<Selection>,
    outcome: Mutex<Outcome>,
    program_ended: AtomicBool,
}

impl Host {
    pub fn new() -> Result<Self> {
        let signals = Signals::catch()?;
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("cachesim-").permissions(private).tempdir();
        let host = Self { folder: folder.context("cannot make a temporary folder")?, signals };
        fs::write(host.layer(), LAYER).context("cannot write to the temporary folder")?;
        Ok(host)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn layer(&self) -> PathBuf {
        self.folder().join("libcachesim-layer.so")
    }

    /// Runs the program, and gives `hear` each message with the number of its process.
    pub fn run(
        &self,
        mut program: Command,
        selection: Option<Selection>,
        mut hear: impl FnMut(usize, Message),
    ) -> Result<Outcome> {
        let socket = self.folder().join("socket");
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen on {}; set TMPDIR", socket.display()))?;
        self.prepare(&mut program, &socket, selection.is_some());
        let name = program.get_program().to_owned();
        let mut child =
            program.spawn().with_context(|| format!("cannot run {}", name.display()))?;
        self.signals.forward_to(Some(child.id()));

        let hub =
            Arc::new(Hub { selection, outcome: Mutex::default(), program_ended: false.into() });
        // A short queue holds the program back, so its snapshots do not pile up in memory.
        let (messages, inbox) = mpsc::sync_channel(if hub.selection.is_some() { 2 } else { 4096 });
        thread::spawn({
            let hub = hub.clone();
            move || hub.accept(&listener, &messages)
        });
        let mut finished = 0;
        let status = thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                let status = child.wait();
                self.signals.forward_to(None);
                hub.program_ended.store(true, SeqCst);
                // This wakes the listener. Unlike a process, it sends no greeting.
                drop(UnixStream::connect(&socket));
                status
            });
            while !self.signals.insisted() {
                match inbox.recv_timeout(PATIENCE) {
                    Ok((process, message)) => {
                        finished += u64::from(matches!(message, Message::Launch(_)));
                        hear(process, message);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            drop(inbox);
            waiter.join().expect("waiting does not panic")
        })?;

        let mut outcome = Outcome { status, ..hub.outcome().clone() };
        if outcome.selected > 0 && !status.success() {
            outcome.add_caveat(format!("The program failed or was interrupted ({status})."));
        }
        if self.signals.insisted() {
            outcome.add_caveat("The run was interrupted, so later launches are missing.".into());
        } else if outcome.selected > finished {
            outcome.add_caveat(format!(
                "Launches that were not seen to finish before the program ended are missing: {}.",
                outcome.selected - finished
            ));
        }
        Ok(outcome)
    }

    /// The layer goes first in both lists: as a layer that is nearest the driver.
    fn prepare(&self, program: &mut Command, socket: &Path, tracing: bool) {
        let with_layer = |list| {
            let mut value = OsString::from(self.layer());
            if let Some(others) = env::var_os(list).filter(|others| !others.is_empty()) {
                value.extend([":".into(), others]);
            }
            value
        };
        program.env("OPENCL_LAYERS", with_layer("OPENCL_LAYERS"));
        program.env("OCL_ICD_FILENAMES", with_layer("OCL_ICD_FILENAMES"));
        program.env(DRIVERS_VARIABLE, with_layer("OCL_ICD_FILENAMES"));
        program.env(SOCKET_VARIABLE, socket).env_remove(TRACE_VARIABLE);
        if tracing {
            // With its cache, pyopencl builds from a binary on every run but the first.
            program.env(TRACE_VARIABLE, "1").env("PYOPENCL_NO_CACHE", "1");
        }
    }
}

impl Hub {
    fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().expect("no holder panics")
    }

    /// Serves every process that connects before the program ends.
    fn accept(self: Arc<Self>, listener: &UnixListener, messages: &SyncSender<(usize, Message)>) {
        for (process, stream) in listener.incoming().map_while(Result::ok).enumerate() {
            if self.program_ended.load(SeqCst) && listener.set_nonblocking(true).is_err() {
                return;
            }
            let (hub, messages) = (self.clone(), messages.clone());
            // A process that dies in mid-message is no error: its launch counts as unfinished.
            thread::spawn(move || hub.serve(process, &stream, &messages).ok());
        }
    }

    fn serve(
        &self,
        process: usize,
        stream: &UnixStream,
        messages: &SyncSender<(usize, Message)>,
    ) -> io::Result<()> {
        let (mut receiver, mut sender) = (Receiver::new(stream), Sender::new(stream));
        if receiver.receive::<u32>()?.is_some() {
            self.outcome().processes += 1;
        }
        while let Some(message) = receiver.receive()? {
            match message {
                Message::Enqueueing(kernel) => {
                    let answer = self.number(kernel);
                    if self.selection.is_some() {
                        sender.send(&answer)?;
                    }
                }
                Message::Refused(kernel) => self.take_back(&kernel),
                Message::Caveat(caveat) => self.outcome().add_caveat(caveat),
                message => {
                    if let Message::Released(id) = message {
                        receiver.forget(id);
                    }
                    messages.send((process, message)).map_err(io::Error::other)?;
                }
            }
        }
        Ok(())
    }

    fn wants(&self, kernel: &str, number: u64) -> bool {
        self.selection.as_ref().is_none_or(|selection| selection.holds(kernel, number))
    }

    /// Launches are numbered here, so that the numbers run on from one process to the next.
    fn number(&self, kernel: String) -> Answer {
        let mut outcome = self.outcome();
        let number = outcome.launches.get(&kernel).copied().unwrap_or(0);
        let wanted = self.wants(&kernel, number);
        outcome.launches.insert(kernel, number + 1);
        outcome.selected += u64::from(wanted);
        wanted.then_some(number)
    }

    fn take_back(&self, kernel: &str) {
        let mut outcome = self.outcome();
        let Some(count) = outcome.launches.remove(kernel) else { return };
        outcome.selected = outcome.selected.saturating_sub(self.wants(kernel, count - 1).into());
        if count > 1 {
            outcome.launches.insert(kernel.to_owned(), count - 1);
        }
    }
}

//! Hearing from the layer in each of a program's processes.

use std::collections::HashMap;
use std::io::Read;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::JoinHandle;
use std::{io, iter, thread};

use anyhow::Result;
use cachesim_layer::protocol::{Message, Receiver, Sender};

use super::binaries::Binaries;
use crate::session::Session;

/// A message, after the number of the process that sent it.
type Letter = (usize, Message);

/// The socket that the layer connects to.
pub struct Connections {
    session: Arc<Session>,
    socket: PathBuf,
    listener: UnixListener,
    /// By greeting.
    processes: Mutex<HashMap<u64, Process>>,
    binaries: Binaries,
}

/// A process, and the last connection that it made.
struct Process {
    number: usize,
    connection: Weak<UnixStream>,
    thread: JoinHandle<()>,
}

impl Process {
    /// Waits until all that came through the connection is passed on. A child may still hold it open.
    fn hear_out(self) {
        if let Some(connection) = self.connection.upgrade() {
            _ = connection.shutdown(Shutdown::Read);
        }
        _ = self.thread.join();
    }
}

impl Connections {
    pub fn listen(session: &Arc<Session>) -> Result<Arc<Self>> {
        let (listener, socket) = session.listen("socket")?;
        let session = session.clone();
        Ok(Arc::new(Self {
            session,
            socket,
            listener,
            processes: Mutex::default(),
            binaries: Binaries::default(),
        }))
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub fn any_process_came(&self) -> bool {
        !self.processes().is_empty()
    }

    /// Wakes the listener. Unlike a process, this sends no greeting.
    pub fn wake(&self) {
        drop(UnixStream::connect(&self.socket));
    }

    /// What the processes send, until all have ended or the run is abandoned.
    pub fn messages(self: &Arc<Self>) -> impl Iterator<Item = Letter> {
        // A short queue holds the program back, so its snapshots do not pile up in memory.
        let (letters, inbox) = mpsc::sync_channel(if self.session.is_tracing() { 2 } else { 4096 });
        let this = self.clone();
        thread::spawn(move || this.accept(&letters));
        iter::from_fn(move || self.session.receive(&inbox))
    }

    fn processes(&self) -> MutexGuard<'_, HashMap<u64, Process>> {
        self.processes.lock().expect("no holder panics")
    }

    /// Serves every process that connects before the program ends.
    fn accept(self: Arc<Self>, letters: &SyncSender<Letter>) {
        for stream in self.listener.incoming().map_while(Result::ok) {
            if self.session.program_has_ended() && self.listener.set_nonblocking(true).is_err() {
                return;
            }
            // Greetings are read here, so that a process's connections are taken in order. The
            // layer sends one at once.
            let Ok(Some(greeting)) = read_greeting(&stream) else { continue };
            let stream = Arc::new(stream);
            let mut processes = self.processes();
            let earlier = processes.remove(&greeting);
            let number = earlier.as_ref().map_or(processes.len(), |it| it.number);
            let (this, letters, connection) =
                (self.clone(), letters.clone(), Arc::downgrade(&stream));
            let thread = thread::spawn(move || {
                if let Some(earlier) = earlier {
                    earlier.hear_out();
                }
                // A process that dies in mid-message is no error: its launch counts as unfinished.
                _ = this.serve(number, &stream, &letters);
            });
            processes.insert(greeting, Process { number, connection, thread });
        }
    }

    fn serve(
        &self,
        process: usize,
        stream: &UnixStream,
        letters: &SyncSender<Letter>,
    ) -> io::Result<()> {
        let (mut receiver, mut sender) = (Receiver::new(stream), Sender::new(stream));
        while let Some(message) = receiver.receive()? {
            match message {
                Message::Enqueueing(kernel) => {
                    let answer = self.session.count_launch(&kernel);
                    if self.session.is_tracing() {
                        sender.send(&answer)?;
                    }
                }
                Message::Refused(kernel) => self.session.uncount_launch(&kernel),
                Message::Saved(binary) => self.binaries.remember(binary),
                Message::Loading(digest) => {
                    sender.send(&self.binaries.recall(digest, &self.session))?
                }
                Message::Caveat(caveat) => self.session.add_caveat(caveat),
                message => {
                    if let Message::Released(id) = message {
                        receiver.forget(id);
                    }
                    letters.send((process, message)).map_err(io::Error::other)?;
                }
            }
        }
        Ok(())
    }
}

/// Reads no further than the greeting, which a [`Receiver`]'s buffer would.
fn read_greeting(stream: &UnixStream) -> io::Result<Option<u64>> {
    Receiver::new(stream.take(size_of::<u64>() as u64)).receive()
}

//! The parent's end of one worker process.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use cachesim_layer::protocol::{Launch, Message, Receiver, Sender};
use cachesim_record::Device;

use super::{Order, Reply};
use crate::session::PATIENCE;

/// Why no reply came.
pub enum Silence {
    /// The process ended, with this status.
    Died(String),
    Overdue,
    Interrupted,
}

/// Dropping it ends the process.
pub struct Process {
    child: Child,
    sender: Sender<UnixStream>,
    receiver: Receiver<UnixStream>,
}

impl Process {
    /// Starts `command`, whose temporary files go into `folder`.
    pub fn start(mut command: Command, folder: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        let (sender, receiver) = (Sender::new(ours.try_clone()?), Receiver::new(ours));
        let child = command
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .env("TMPDIR", folder)
            .envs(Device::environment())
            .env("RAYON_NUM_THREADS", rayon::current_num_threads().to_string())
            // Out of reach of Ctrl-C, so that the launch in hand is finished.
            .process_group(0)
            .spawn()?;
        Ok(Self { child, sender, receiver })
    }

    /// If the process has died, the wait for its next reply finds that out.
    pub fn release(&mut self, base: u64) {
        self.sender.forget(base);
        self.sender.send(&Message::Released(base)).ok();
    }

    /// If the process has died, the wait for its reply finds that out.
    pub fn send(&mut self, launch: Launch, order: &Order) {
        let order = serde_json::to_string(order).expect("an order is plain data");
        self.sender.send(&Message::Launch(launch)).and_then(|()| self.sender.send(&order)).ok();
    }

    pub(super) fn receive(
        &mut self,
        limit: Duration,
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Reply, Silence> {
        let start = Instant::now();
        loop {
            match self.receiver.receive::<String>() {
                Ok(Some(text)) => return serde_json::from_str(&text).map_err(|_| self.end()),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Ok(None) | Err(_) => return Err(self.end()),
            }
            if is_interrupted() {
                return Err(Silence::Interrupted);
            }
            if start.elapsed() > limit {
                return Err(Silence::Overdue);
            }
        }
    }

    /// Ends the process and any compiler that it has started.
    #[allow(unsafe_code)]
    fn end(&mut self) -> Silence {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: the call takes no pointers, and the group's leader has not been reaped.
            unsafe { libc::killpg(self.child.id() as i32, libc::SIGKILL) };
        }
        Silence::Died(self.child.wait().map_or_else(|error| error.to_string(), |it| it.to_string()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

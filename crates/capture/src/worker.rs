//! The process that makes the instrumented runs.
//!
//! On a CPU driver a kernel runs in its caller's address space, and on a GPU a fault spoils the
//! caller's context. So launches are recorded in a process of their own, which can be replaced.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use cachesim_layer::protocol::{self, Inputs, Message, Receiver, Sender, Snapshot};
use cachesim_record::{
    Argument, Clang, Device, DeviceIdentity, Image, Memory, Program, Range, Recorder, Request,
    Sampler,
};
use cachesim_trace::{Run, Trace, gct};

use crate::host::PATIENCE;
use crate::signals::Signals;

/// The launch crosses back as a file, in a format that is quick to write.
const FASTEST_COMPRESSION: i32 = -50;

/// Why a worker gave no trace. The text can follow "was not traced: ".
pub enum Failure {
    /// It said so, or it died.
    Failed(String),
    /// It was given up on.
    Overdue(String),
}

/// The parent's end of a worker.
pub struct Worker {
    process: Child,
    sender: Sender<UnixStream>,
    receiver: Receiver<UnixStream>,
    result: PathBuf,
}

impl Worker {
    /// Starts `command`, whose temporary files go into `folder`.
    pub fn start(mut command: Command, folder: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        let process = command
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .env("TMPDIR", folder)
            // Out of reach of Ctrl-C, so that the launch in hand is finished.
            .process_group(0)
            .spawn()?;
        let (sender, receiver) = (Sender::new(ours.try_clone()?), Receiver::new(ours));
        Ok(Self { process, sender, receiver, result: result_path(folder) })
    }

    /// Lets go of a buffer. If the worker has died, the next launch finds that out.
    pub fn release(&mut self, base: u64) {
        self.sender.forget(base);
        self.sender.send(&Message::Released(base)).ok();
    }

    /// Gives a trace of one launch, with the driver and any sources not given before.
    pub fn record(
        &mut self,
        launch: protocol::Launch,
        program_name: String,
        limit: Duration,
        signals: &Signals,
    ) -> Result<Trace, Failure> {
        let start = Instant::now();
        let sent = self.sender.send(&Message::Launch(launch));
        let mut alive = sent.and_then(|()| self.sender.send(&program_name)).is_ok();
        while alive {
            match self.receiver.receive::<Option<String>>() {
                Ok(Some(None)) => {
                    return gct::open(&self.result)
                        .map_err(|error| Failure::Failed(error.to_string()));
                }
                Ok(Some(Some(reason))) => return Err(Failure::Failed(reason)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Ok(None) | Err(_) => alive = false,
            }
            if signals.insisted() {
                return Err(Failure::Overdue("the capture was interrupted".into()));
            }
            if start.elapsed() > limit {
                let seconds = limit.as_secs();
                let reason = format!("tracing it took over {seconds} s (see --launch-timeout)");
                return Err(Failure::Overdue(reason));
            }
        }
        self.stop();
        let status =
            self.process.wait().map_or_else(|error| error.to_string(), |it| it.to_string());
        Err(Failure::Failed(format!("its instrumented run crashed ({status})")))
    }

    /// Ends the worker and any compiler that it has started.
    #[allow(unsafe_code)]
    fn stop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            // SAFETY: the call takes no pointers, and the group's leader has not been reaped.
            unsafe { libc::killpg(self.process.id() as i32, libc::SIGKILL) };
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
        self.process.wait().ok();
    }
}

fn result_path(folder: &Path) -> PathBuf {
    folder.join("launch.gct")
}

/// The whole life of the process that [`crate::Capture::worker`] starts.
pub fn serve_as_worker() -> Result<()> {
    depend_on_parent();
    let stream = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (mut sender, mut receiver) = (Sender::new(&stream), Receiver::new(&stream));
    let mut recorder = Recorder::new(Clang::find()?);
    let mut sources_sent = Vec::new();
    while let Some(message) = receiver.receive()? {
        match message {
            Message::Launch(launch) => {
                let name = receiver.receive()?.context("a program's name is missing")?;
                let result = record(&mut recorder, &launch, name, &mut sources_sent);
                sender.send(&result.err().map(|error| format!("{error:#}")))?;
            }
            Message::Released(base) => receiver.forget(base),
            _ => bail!("a message is not meant for a worker"),
        }
    }
    Ok(())
}

/// A kernel that never ends must not outlive a killed parent, nor a crash leave a core file.
#[allow(unsafe_code)]
fn depend_on_parent() {
    // SAFETY: both calls only read their arguments.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
}

fn record(
    recorder: &mut Recorder,
    launch: &protocol::Launch,
    name: String,
    sources_sent: &mut Vec<String>,
) -> Result<()> {
    let Inputs::Known(snapshot) = &launch.inputs else { bail!("its inputs are not known") };
    let protocol::Program { source, options, directory } = snapshot.program.clone();
    let (platform, own_name) = (launch.queue.platform.clone(), launch.queue.device.clone());
    // The program may have chosen its driver in a way that this process does not share.
    let own = DeviceIdentity { platform, name: own_name };
    let device = Device::find(&own).or_else(|_| Device::all().map(|mut all| all.remove(0)))?;
    let memory = snapshot.memory.iter().map(|it| Memory { base: it.id, bytes: &it.bytes });
    let mut recorded = recorder.record(&Request {
        program: &Program { name, source, options, directory },
        kernel: &launch.kernel,
        device: &device.identity,
        range: range(launch),
        arguments: snapshot.arguments.iter().map(|it| argument(it, snapshot)).collect(),
        memory: memory.collect(),
    })?;
    if device.identity != own {
        let info = recorded.info_mut();
        let other = std::mem::replace(&mut info.device, own.name);
        info.caveats
            .push(format!("It was traced on {other}, since cachesim found no {}.", info.device));
    }

    let mut run = Run::default();
    run.driver = device.driver;
    run.sources = recorder.sources();
    run.sources.retain(|source| !sources_sent.contains(&source.name));
    sources_sent.extend(run.sources.iter().map(|source| source.name.clone()));
    let mut writer = gct::Writer::create(&result_path(&std::env::temp_dir()), &run)?;
    writer.set_compression_level(FASTEST_COMPRESSION);
    writer.write_launch(&recorded)?;
    Ok(writer.finish()?)
}

fn range(launch: &protocol::Launch) -> Range {
    let padded = |sizes: &[u64], unused| [0, 1, 2].map(|axis| *sizes.get(axis).unwrap_or(&unused));
    Range {
        dimensions: launch.global.len() as u32,
        global: padded(&launch.global, 1),
        local: (!launch.local.is_empty()).then(|| padded(&launch.local, 1)),
        offset: padded(&launch.offset, 0),
    }
}

fn argument(argument: &protocol::Argument, snapshot: &Snapshot) -> Argument {
    let index = |id| snapshot.memory.iter().position(|it| it.id == id).expect("it was read");
    match *argument {
        protocol::Argument::Value(ref bytes) => Argument::Value(bytes.clone()),
        protocol::Argument::Size(bytes) => Argument::Local(bytes),
        protocol::Argument::Buffer(ref region) => {
            Argument::Buffer { memory: index(region.id), offset: region.offset }
        }
        protocol::Argument::Image(protocol::Image { id, object_type, format, size, layers }) => {
            let (memory, [channel_order, channel_type]) = (index(id), format);
            Argument::Image(Image {
                memory,
                object_type,
                channel_order,
                channel_type,
                size,
                layers,
            })
        }
        protocol::Argument::Sampler([normalized, addressing, filter]) => {
            Argument::Sampler(Sampler { normalized: normalized != 0, addressing, filter })
        }
    }
}

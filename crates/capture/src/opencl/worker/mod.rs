//! The process that makes the instrumented runs.
//!
//! On a CPU driver a kernel runs in its caller's address space, and on a GPU a fault spoils the
//! caller's context. So launches are recorded in a process of their own, which can be replaced.

mod process;
mod serve;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use cachesim_layer::protocol;
use cachesim_trace::{DeviceKind, Launch, Run, Sampling, gct};
use serde::{Deserialize, Serialize};

use crate::Cause;
use process::{Process, Silence};
pub use serve::{installed_cachesim, serve_as_worker, serve_if_worker, this_executable};

/// Both ends must be of one version, since their protocol has none of its own.
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Where the worker leaves a traced launch, in its temporary folder.
const RESULT_FILE: &str = "launch.gct";
/// The original kernel is quicker than two instrumented runs, but the driver must compile it first.
const TIME_TO_COMPILE: Duration = Duration::from_secs(30);

/// What goes with a launch to the worker.
#[derive(Default, Serialize, Deserialize)]
pub struct Order {
    /// The file name by which sites refer to the program.
    pub program_name: String,
    pub keep_shared: bool,
    pub sampling: Option<Sampling>,
    /// Whether to compare the results with the original kernel's.
    pub check: bool,
    /// Makes the program CUDA or HIP.
    pub cuda: Option<cachesim_cuda_source::Settings>,
    /// Whether to leave each buffer of a CUDA kernel in its [`buffer_file`].
    pub keep_results: bool,
}

/// Where the worker leaves what a kernel left in one of its buffers, in its temporary folder.
pub fn buffer_file(index: usize) -> String {
    format!("buffer-{index}")
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Ready {
        version: String,
    },
    /// The launch is in the result file. The check of its results follows, and may never end.
    Traced {
        device_kind: DeviceKind,
    },
    /// All of the launch's caveats, with the check's.
    Checked {
        caveats: Vec<String>,
    },
    Failed(String),
}

/// A traced launch.
pub struct Traced {
    pub launch: Launch,
    /// The compiler, the driver, and any sources not given before.
    pub run: Run,
    /// A caveat that the launch still lacks, if the original kernel hung or crashed.
    pub failed_check: Option<String>,
}

/// Records launches in one process after another.
pub struct Worker {
    command: fn() -> Command,
    folder: PathBuf,
    limit: Duration,
    process: Option<Process>,
}

impl Worker {
    /// Temporary files go into `folder`. One launch may take as long as `limit`.
    pub fn new(command: fn() -> Command, folder: &Path, limit: Duration) -> Self {
        Self { command, folder: folder.to_owned(), limit, process: None }
    }

    /// Lets go of a buffer.
    pub fn release(&mut self, base: u64) {
        if let Some(process) = &mut self.process {
            process.release(base);
        }
    }

    /// A launch that names no device is traced on the first.
    pub fn record(
        &mut self,
        launch: protocol::Launch,
        order: &Order,
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Traced, Cause> {
        let start = Instant::now();
        // A process that has failed is not put back: its driver may be in any state.
        let mut process = self.process.take().map_or_else(|| self.start(is_interrupted), Ok)?;
        let wanted_device = launch.queue.device.clone();
        process.send(launch, order);
        let device_kind = match process.receive(self.limit, is_interrupted) {
            Ok(Reply::Traced { device_kind }) => device_kind,
            Ok(Reply::Failed(reason)) => return Err(Cause::Other(reason)),
            Ok(_) => return Err(Cause::Other("its worker answered out of turn".into())),
            Err(silence) => return Err(self.cause(silence, "its instrumented run crashed")),
        };
        let mut traced = self.result().map_err(|error| Cause::Other(error.to_string()))?;
        let info = traced.launch.info_mut();

        let limit = self.limit.min(TIME_TO_COMPILE + 2 * start.elapsed());
        let trouble = match process.receive(limit, is_interrupted) {
            Ok(Reply::Checked { caveats }) => {
                info.caveats = caveats;
                self.process = Some(process);
                None
            }
            Ok(Reply::Failed(reason)) => Some(reason),
            Ok(_) => Some("its worker answered out of turn".into()),
            Err(Silence::Overdue) => Some("the original did not end in time".into()),
            Err(silence) => Some(self.cause(silence, "the original crashed").to_string()),
        };
        traced.failed_check = trouble.map(|trouble| {
            format!("Its results could not be checked against the original kernel's: {trouble}.")
        });
        if wanted_device.is_empty() || info.device == wanted_device {
            info.device_kind = Some(device_kind);
        } else {
            let used = std::mem::replace(&mut info.device, wanted_device);
            let caveat =
                format!("It was traced on {used}, since cachesim found no {}.", info.device);
            info.caveats.push(caveat);
        }
        Ok(traced)
    }

    fn start(&self, is_interrupted: &dyn Fn() -> bool) -> Result<Process, Cause> {
        let command = (self.command)();
        let name = command.get_program().display().to_string();
        let mut process = Process::start(command, &self.folder)
            .map_err(|error| Cause::Other(format!("its worker {name} did not start: {error}")))?;
        match process.receive(self.limit, is_interrupted) {
            Ok(Reply::Ready { version }) if version == VERSION => Ok(process),
            Ok(_) => Err(Cause::Other(format!("its worker {name} is not of version {VERSION}"))),
            Err(silence) => Err(self.cause(silence, &format!("{name} did not serve as a worker"))),
        }
    }

    fn cause(&self, silence: Silence, death: &str) -> Cause {
        match silence {
            Silence::Died(status) => Cause::Other(format!("{death} ({status})")),
            Silence::Overdue => Cause::TimeLimit(self.limit),
            Silence::Interrupted => Cause::Interrupted,
        }
    }

    /// The launch keeps its file open, so the next one can take that name.
    fn result(&self) -> cachesim_trace::Result<Traced> {
        let trace = gct::open(&self.folder.join(RESULT_FILE))?;
        let launch = trace.launches.first().expect("a worker writes one launch").load()?;
        Ok(Traced { launch, run: Run::clone(&trace.run), failed_check: None })
    }
}

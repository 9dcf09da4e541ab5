//! Getting launches recorded, by one worker after another.

use std::collections::HashMap;

use cachesim_layer::protocol::{Inputs, Launch};
use cachesim_trace::Trace;

use crate::Capture;
use crate::host::Host;
use crate::naming::Names;
use crate::worker::{Failure, Worker};

/// After this many failures in a row, a kernel's later launches are not tried.
const ATTEMPTS: u32 = 3;

pub struct Tracer<'a> {
    capture: &'a Capture,
    host: &'a Host,
    worker: Option<Worker>,
    names: Names,
    /// By program name, options and kernel: its failures in a row, and the last reason.
    failures: HashMap<[String; 3], (u32, String)>,
}

impl<'a> Tracer<'a> {
    pub fn new(capture: &'a Capture, host: &'a Host) -> Self {
        Self { capture, host, worker: None, names: Names::default(), failures: HashMap::new() }
    }

    pub fn release(&mut self, base: u64) {
        if let Some(worker) = &mut self.worker {
            worker.release(base);
        }
    }

    /// A trace of the one launch, or a reason that can follow "was not traced: ".
    pub fn trace(&mut self, launch: Launch) -> Result<Trace, String> {
        let program = match &launch.inputs {
            Inputs::Known(snapshot) => &snapshot.program,
            Inputs::Unknown(reason) => return Err(reason.clone()),
        };
        let name = self.names.of(program);
        let key = [name.clone(), program.options.clone(), launch.kernel.clone()];
        let failures = match self.failures.get(&key) {
            Some((ATTEMPTS, reason)) => return Err(reason.clone()),
            earlier => earlier.map_or(0, |&(count, _)| count),
        };
        // A worker that has failed is not used again: its driver may be in any state.
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => Worker::start((self.capture.worker)(), self.host.folder())
                .map_err(|error| format!("no process could be started for it: {error}"))?,
        };
        let limit = self.capture.launch_timeout;
        let (failures, reason) = match worker.record(launch, name, limit, &self.host.signals) {
            Ok(trace) => {
                self.failures.remove(&key);
                self.worker = Some(worker);
                return Ok(trace);
            }
            Err(Failure::Failed(reason)) => (failures + 1, reason),
            Err(Failure::Overdue(reason)) => (ATTEMPTS, reason),
        };
        self.failures.insert(key, (failures, reason.clone()));
        Err(reason)
    }
}

//! The CUDA front end: a library in the program patches its kernels, which record as they run.

mod host;
mod tools;

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::Result;
use cachesim_cuda_inject::protocol::SOCKET_VARIABLE;

use crate::Component;
use crate::front_end::{Attachment, Event, FrontEnd};
use crate::session::Session;
use host::Capturer;
use tools::Tools;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/inject.so"));

/// The most launches that are converted at once. Each takes some tens of megabytes.
const MOST_CONVERSIONS: usize = 8;

pub struct Cuda;

impl FrontEnd for Cuda {
    fn components(&self) -> Vec<Component> {
        Tools::for_program(None).components()
    }

    fn attach(&self, session: &Arc<Session>, program: &mut Command) -> Result<Box<dyn Attachment>> {
        let library = session.unpack("libcachesim-cuda.so", LIBRARY)?;
        let (listener, socket) = session.listen("cuda")?;
        let capturer = Capturer::new(session.clone(), Tools::for_program(Some(program)));
        program.env("CUDA_INJECTION64_PATH", library).env(SOCKET_VARIABLE, &socket);
        Ok(Box::new(Injection { capturer: capturer.into(), listener, socket }))
    }
}

/// The injected library, in all of a program's processes.
struct Injection {
    capturer: Arc<Capturer>,
    listener: UnixListener,
    socket: PathBuf,
}

impl Attachment for Injection {
    fn collect(&self, report: &dyn Fn(Event)) -> Result<()> {
        // Conversions run side by side and are reported in order. A full queue holds the program back.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let (queue, conversions) = mpsc::sync_channel(cores.min(MOST_CONVERSIONS));
        let (capturer, listener) = (self.capturer.clone(), self.listener.try_clone()?);
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let is_last = capturer.session.program_has_ended();
                if is_last && listener.set_nonblocking(true).is_err() {
                    return;
                }
                let (capturer, queue) = (capturer.clone(), queue.clone());
                thread::spawn(move || capturer.serve(&stream, queue));
            }
        });
        let session = &self.capturer.session;
        while let Some(conversion) = session.receive(&conversions) {
            session.receive(&conversion).into_iter().for_each(report);
        }
        Ok(())
    }

    fn wake(&self) {
        drop(UnixStream::connect(&self.socket));
    }

    fn why_no_launch(&self) -> Vec<String> {
        self.capturer.why_no_launch().into_iter().collect()
    }
}

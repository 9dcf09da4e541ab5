//! The variables that bring the layer into a program, and tell it what to do.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use cachesim_layer::protocol::{
    AS_GPU_VARIABLE, DRIVERS_VARIABLE, SOCKET_VARIABLE, TRACE_VARIABLE,
};

use crate::Presentation;
use crate::session::{Session, Task};

const LAYER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));

/// With its cache, a library builds from a binary, whose source an uncaptured run never showed.
const CACHES_OFF: [(&str, &str); 4] = [
    ("PYOPENCL_NO_CACHE", "1"),
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    // These two are tinygrad's, in its newer and older releases.
    ("CCACHE", "0"),
    ("DISABLE_COMPILER_CACHE", "1"),
];
/// clFFT and ViennaCL keep binaries only where these name a folder.
const CACHE_FOLDERS: [&str; 2] = ["CLFFT_CACHE_PATH", "VIENNACL_CACHE_PATH"];

/// Unpacks the layer, and names it to the program's loader.
pub fn prepare(program: &mut Command, session: &Session, socket: &Path) -> Result<()> {
    let layer = session.unpack("libcachesim-layer.so", LAYER)?;
    let layers = in_front(&layer, program, "OPENCL_LAYERS");
    let drivers = in_front(&layer, program, "OCL_ICD_FILENAMES");
    program.env("OPENCL_LAYERS", layers);
    program.env("OCL_ICD_FILENAMES", &drivers).env(DRIVERS_VARIABLE, &drivers);
    program.env(SOCKET_VARIABLE, socket).env_remove(TRACE_VARIABLE).env_remove(AS_GPU_VARIABLE);
    let presentation = match &session.task {
        Task::List(presentation) => *presentation,
        Task::Time => Presentation::Unchanged,
        Task::Trace(capture) => {
            program.env(TRACE_VARIABLE, "1").envs(CACHES_OFF);
            CACHE_FOLDERS.iter().for_each(|variable| _ = program.env_remove(variable));
            capture.presentation
        }
    };
    if presentation == Presentation::Gpu {
        program.env(AS_GPU_VARIABLE, "1");
    }
    Ok(())
}

/// The list that the program would get in `variable`, after the layer: first is nearest the driver.
fn in_front(layer: &Path, program: &Command, variable: &str) -> OsString {
    let given = program.get_envs().find(|(name, _)| *name == variable);
    let others = given.map_or_else(|| env::var_os(variable), |(_, value)| value.map(Into::into));
    let mut list = OsString::from(layer);
    if let Some(others) = others.filter(|others| !others.is_empty()) {
        list.extend([":".into(), others]);
    }
    list
}

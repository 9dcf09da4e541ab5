//! A user's own program, which is its own worker. It needs a `main`, so it has no test harness.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use cachesim_capture::{KernelCapture, Presentation, list, serve_if_worker, this_executable};
use cachesim_record::Device;
use cachesim_trace::gct;

/// With this argument the program runs another, and then sends itself a signal.
const SIGNAL_AFTERWARDS: &str = "--signal-afterwards";
const DRIVERS_VARIABLE: &str = "OCL_ICD_FILENAMES";
const DRIVERS: &str = "libabsent.so:libmissing.so";

fn main() -> anyhow::Result<()> {
    if env::args().any(|argument| argument == "--worker") {
        assert_eq!(env::var(DRIVERS_VARIABLE)?, DRIVERS, "the worker has the whole list");
    }
    serve_if_worker();
    if env::args().any(|argument| argument == SIGNAL_AFTERWARDS) {
        list(Command::new("true"), Presentation::Unchanged)?;
        signal_hook::low_level::raise(libc::SIGTERM)?;
        thread::sleep(Duration::from_secs(1));
        return Ok(());
    }
    cut_the_list_of_drivers_as_cuda_does();
    a_kernel_is_traced_by_this_executable()?;
    signals_end_the_process_again_after_a_run()
}

#[allow(unsafe_code)]
fn cut_the_list_of_drivers_as_cuda_does() {
    // SAFETY: no other thread runs yet.
    unsafe { env::set_var(DRIVERS_VARIABLE, DRIVERS) };
    Device::all().unwrap();
    // SAFETY: the driver's threads are idle.
    unsafe { env::set_var(DRIVERS_VARIABLE, "libabsent.so") };
}

fn a_kernel_is_traced_by_this_executable() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (source, output) = (folder.path().join("fill.cl"), folder.path().join("fill.gct"));
    fs::write(&source, "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }")?;
    let global = "64".parse().map_err(anyhow::Error::msg)?;
    let mut capture = KernelCapture::new(source, "fill", global, &output, this_executable);
    capture.arguments = vec!["zeros:64".parse()?];
    assert_eq!(capture.run()?, [""; 0]);
    assert_eq!(gct::open(&output)?.launches[0].load()?.info().threads, 64);
    Ok(())
}

fn signals_end_the_process_again_after_a_run() -> anyhow::Result<()> {
    let status = Command::new(env::current_exe()?).arg(SIGNAL_AFTERWARDS).status()?;
    assert_eq!(status.signal(), Some(libc::SIGTERM));
    Ok(())
}

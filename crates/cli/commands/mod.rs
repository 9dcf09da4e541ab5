//! One module per subcommand, each with its `Args` and its `run`.

mod capture;
mod convert;
mod curve;
mod devices;
mod diff;
mod inspect;
mod kernel;
mod profile;
mod sweep;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record the memory accesses of an unmodified OpenCL program
    Capture(capture::Args),
    /// Record one kernel from its .cl file, with no host program
    CaptureKernel(kernel::Args),
    /// Time the kernels and transfers of an OpenCL program
    Profile(profile::Args),
    /// Replay traces on many configurations, resumably
    Sweep(sweep::Args),
    /// Give the miss ratio at every cache size
    Curve(curve::Args),
    /// Compare two traces, configs or saved results
    Diff(diff::Args),
    /// Write a trace as .gct or .trc
    Convert(convert::Args),
    /// Summarise a trace: launches, sites and footprint
    Inspect(inspect::Args),
    /// Show the clang and the OpenCL devices that capture would use
    Devices(devices::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Capture(args) => capture::run(args),
            Self::CaptureKernel(args) => kernel::run(args),
            Self::Profile(args) => profile::run(args),
            Self::Sweep(args) => sweep::run(args),
            Self::Curve(args) => curve::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Convert(args) => convert::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Devices(args) => devices::run(args),
        }
    }
}

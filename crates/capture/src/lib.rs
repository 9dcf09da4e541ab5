//! Runs an unmodified OpenCL program under the layer, to trace or time its launches.
//!
//! [`profile`] gives the times of its kernels and transfers. [`Capture`] writes a `.gct` file.
//!
//! ```
//! use std::process::Command;
//!
//! let (profile, outcome) = cachesim_capture::profile(Command::new("true"))?;
//! assert!(outcome.status.success());
//! assert!(profile.commands.is_empty());
//! assert!(outcome.why_no_launch().unwrap().contains("OpenCL"));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod capture;
mod host;
mod layout;
mod naming;
mod outcome;
mod profile;
mod selection;
mod signals;
mod timeline;
mod tracer;
mod worker;

pub use capture::{Capture, Captured};
pub use outcome::Outcome;
pub use profile::{Command, CommandKind, Profile, Summary, profile};
pub use selection::{LaunchNumbers, Selection};
pub use worker::serve_as_worker;

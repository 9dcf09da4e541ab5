//! Traces one OpenCL launch by two instrumented runs.
//!
//! A [`Recorder`] compiles the launch's program with clang, instruments its kernel, and runs that on
//! copies of the launch's memory: once to count each thread's accesses, and once to record them. It
//! then runs the original kernel, and adds a caveat to the trace if the results differ.
//!
//! ```
//! use cachesim_record::{Argument, Clang, Device, Memory, Program, Range, Recorder, Request};
//!
//! let program = Program {
//!     name: "fill.cl".into(),
//!     source: "__kernel void fill(__global int *out) { out[get_global_id(0)] = 1; }".into(),
//!     ..Program::default()
//! };
//! let launch = Recorder::new(Clang::find()?).record(&Request {
//!     program: &program,
//!     kernel: "fill",
//!     device: &Device::all()?[0].identity,
//!     range: Range { dimensions: 1, global: [64, 1, 1], local: None, offset: [0; 3] },
//!     arguments: vec![Argument::Buffer { memory: 0, offset: 0 }],
//!     memory: vec![Memory { base: 0x1000, bytes: &[0; 256] }],
//! })?;
//! let block = launch.blocks().next().unwrap();
//! assert_eq!(block.threads()?[3][0].address, 0x100c);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod addresses;
mod arguments;
mod cache;
mod check;
mod clang;
mod compiled;
mod context;
mod decoder;
mod device;
mod device_memory;
mod driver;
mod error;
mod geometry;
mod lockstep;
mod options;
mod passes;
mod recorder;
mod request;
mod sources;
mod standalone;
mod steady;
mod survey;
mod uniform;
mod warps;

pub use cachesim_trace::produce::Allocator;
pub use clang::Clang;
pub use device::{Device, DeviceIdentity};
pub use error::{Error, Result};
pub use recorder::Recorder;
pub use request::{Argument, Image, Memory, Program, Range, Request, Sampler};
#[doc(hidden)]
pub use standalone::Standalone;

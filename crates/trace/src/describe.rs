//! What a trace says about its run, launches and sites, apart from the addresses.
//!
//! `.gct` files store these types as JSON, so a new field needs a default and an old one keeps its name.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// How the accesses were first recorded.
    pub origin: Origin,
    /// The traced program and its arguments.
    pub command_line: Vec<String>,
    /// The compiler or tracer whose output was traced, with its version.
    pub compiler: String,
    /// The flags that the compiler was given.
    pub compiler_flags: String,
    /// The driver that ran the kernels.
    pub driver: String,
    /// The kernel source files, where they were kept.
    pub sources: Vec<Source>,
    /// Whatever was not traced or may be wrong, one sentence each. Every report shows them.
    pub caveats: Vec<String>,
}

/// The tool that recorded a trace. Conversion to `.gct` keeps it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// `cachesim capture`.
    #[default]
    Capture,
    /// A four-column `.trc` file.
    TrcFourColumn,
    /// A five-column `.trc` file.
    TrcFiveColumn,
    /// Accel-Sim's tracer.
    AccelSim,
    /// NVBit's `mem_trace` tool.
    MemTrace,
}

/// A kernel source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The name by which sites refer to it.
    pub name: String,
    /// Its whole text.
    pub text: String,
}

/// The extent of a grid or block: x, y, z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dimensions(pub [u32; 3]);

impl Dimensions {
    /// The product of the three extents, saturating.
    pub fn count(self) -> u64 {
        self.0.iter().fold(1, |product, &extent| product.saturating_mul(extent.into()))
    }
}

impl Default for Dimensions {
    fn default() -> Self {
        Self([1; 3])
    }
}

impl fmt::Display for Dimensions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(formatter, "{x}x{y}x{z}")
    }
}

/// One launch of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LaunchInfo {
    /// The kernel's name.
    pub kernel: String,
    /// Which launch of this kernel it was, from 0, where some were left out of the trace.
    /// With `None`, launches are counted in trace order.
    pub number: Option<u64>,
    /// How it was first recorded, where a trace mixes formats. With `None`, as [`Run::origin`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Blocks in the grid.
    pub grid: Dimensions,
    /// Threads in a block.
    pub block: Dimensions,
    /// Threads in all. Less than grid × block where the last block is short.
    pub threads: u64,
    /// Shared (OpenCL: local) memory per block, static and dynamic.
    pub shared_bytes: u64,
    /// Registers per thread, where known.
    pub registers: Option<u32>,
    /// The device that ran it.
    pub device: String,
    /// The queue or stream that it was sent to.
    pub queue: u64,
    /// What the uninstrumented kernel took on that device.
    pub measured_nanoseconds: Option<u64>,
    /// The buffers that it could reach, not overlapping, under their argument names.
    pub buffers: Vec<Buffer>,
    /// Host-to-device copies made since the launch before it.
    pub host_copies: Vec<HostCopy>,
    /// Whatever was not traced or may be wrong in this launch, one sentence each.
    pub caveats: Vec<String>,
}

/// A named range of addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    /// The kernel argument or variable that names it.
    pub name: String,
    /// Its first address.
    pub base: u64,
    /// Its length.
    pub bytes: u64,
}

/// A range of addresses that the host wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostCopy {
    /// Its first address.
    pub base: u64,
    /// Its length.
    pub bytes: u64,
}

/// What a site does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Reads memory.
    #[default]
    Load,
    /// Writes memory.
    Store,
    /// Reads and writes memory in one step.
    Atomic,
    /// Waits for the other warps of the block. Has no addresses.
    Barrier,
    /// Holds the place of lanes that sat out an instruction in a five-column `.trc`. Has no addresses.
    Masked,
}

impl Kind {
    /// Whether instructions of this kind have addresses.
    pub fn touches_memory(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Atomic)
    }

    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic => "atomic",
            Self::Barrier => "barrier",
            Self::Masked => "masked",
        }
    }
}

/// The memory that a site addresses. Shared memory causes no cache traffic and is never recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Space {
    /// Device memory.
    #[default]
    Global,
    /// Memory read through the constant cache.
    Constant,
    /// A thread's own stack and spills, with addresses already made distinct per thread.
    Local,
}

/// One static instruction of a kernel.
///
/// The model issues consecutive loads of one basic block together, in order of `depth`, and the
/// warp waits for each such batch. A `blocking` load ends its batch. Formats that know no basic
/// blocks leave `basic_block` and `depth` at 0 and set `blocking` alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Site {
    /// What it does.
    pub kind: Kind,
    /// The memory that it addresses.
    pub space: Space,
    /// Bytes per lane, from 1 to [`crate::MAX_ACCESS_BYTES`]; 0 where it touches no memory.
    pub bytes: u32,
    /// Whether it skips L1, as volatile and `.CG` loads do.
    pub bypasses_l1: bool,
    /// Its source file, or empty.
    pub file: String,
    /// Its source line, or 0.
    pub line: u32,
    /// Its program counter, where the format has one.
    pub pc: Option<u64>,
    /// Its basic block.
    pub basic_block: u32,
    /// The loops around it, outermost first.
    pub loops: Vec<u32>,
    /// Whether its basic block is a whole loop whose iterations a compiler can overlap: no load's
    /// address, and no exit test, depends on a value loaded in an earlier iteration.
    pub overlaps_iterations: bool,
    /// The longest chain of loads in its basic block that its address depends on.
    pub depth: u32,
    /// Whether the warp needs the result of this load or atomic, or of an earlier one, before its
    /// next access.
    pub blocking: bool,
    /// Other instructions executed since the site before it.
    pub instructions: u32,
}

impl Site {
    /// A global access of `bytes` per lane, with nothing else known.
    pub fn new(kind: Kind, bytes: u32) -> Self {
        Self { kind, bytes, ..Self::default() }
    }
}

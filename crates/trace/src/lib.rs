//! GPU memory traces and the .gct format.

mod describe;

pub use describe::{
    Buffer, Dimensions, HostCopy, Kind, LaunchInfo, Origin, Run, Site, Source, Space,
};

/// The widest access of one lane.
pub const MAX_ACCESS_BYTES: u32 = 256;

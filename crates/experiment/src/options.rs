//! What a caller can ask of a replay.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use crate::{OtherL1s, Progress};

/// The cache models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// SMs, L1, L2 and DRAM.
    #[default]
    Hierarchy,
    /// The reuse-distance model of Nugteren et al.
    Reuse,
}

impl Model {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hierarchy => "hierarchy",
            Self::Reuse => "reuse",
        }
    }

    /// The preset that it runs with where none is named.
    pub fn default_preset(self) -> &'static str {
        match self {
            Self::Hierarchy => "h100",
            Self::Reuse => "fermi-16k",
        }
    }
}

impl FromStr for Model {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = [Self::Hierarchy, Self::Reuse]
            .into_iter()
            .find(|model| model.name().eq_ignore_ascii_case(name));
        found.ok_or("the models are hierarchy and reuse")
    }
}

/// How launches are replayed.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which model.
    pub model: Model,
    /// Whether L2 keeps its lines between the launches of a benchmark.
    pub keeps_l2: bool,
    /// Whether misses are classified.
    pub classifies: bool,
    /// With more than 1, the replay is repeated with the seeds that follow the configuration's.
    pub seeds: u32,
    /// How much of each large launch the hierarchy model replays; all with `None`, or with a kept L2.
    pub sampling: Option<cachesim_trace::Sampling>,
    /// A glob that picks kernels by name.
    pub kernel: Option<String>,
    /// Whether to stay on the calling thread, for a caller that keeps the others busy.
    #[doc(hidden)]
    pub is_serial: bool,
    /// Whether these are only some of a run's launches, which may lack what is to be bypassed.
    #[doc(hidden)]
    pub is_excerpt: bool,
    /// What runs with other L1s have found, and where this one leaves what it finds.
    #[doc(hidden)]
    pub other_l1s: Option<Arc<OtherL1s>>,
    /// The bytes of memory that limit how many launches are replayed side by side; 256 MiB with `None`.
    pub memory: Option<u64>,
    /// Where to log every request.
    pub request_log: Option<PathBuf>,
    /// Where to write the stream that reaches DRAM.
    pub dram_trace: Option<PathBuf>,
    /// Whether the reuse model writes an `.out` file beside each trace.
    pub writes_out: bool,
    /// Whether the reuse model keeps each site's counts.
    pub keeps_sites: bool,
    /// Who hears of progress.
    pub progress: Option<Progress>,
}

impl Options {
    /// Whether a launch finds in L2 what those before it left. The reuse model has no L2.
    pub(crate) fn carries_l2(&self) -> bool {
        self.keeps_l2 && self.model == Model::Hierarchy
    }
}

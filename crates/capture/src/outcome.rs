//! How a program's run went.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// How a program's run under the layer went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// How the program ended.
    pub status: ExitStatus,
    /// How many launches of each kernel it enqueued.
    pub launches: BTreeMap<String, u64>,
    /// What was missed, one sentence each.
    pub caveats: Vec<String>,
    /// How many of its launches were selected.
    pub(crate) selected: u64,
    /// How many of its processes started the layer.
    pub(crate) processes: usize,
}

impl Outcome {
    /// The program's status as a shell gives it: 128 plus the number of a fatal signal.
    pub fn exit_code(&self) -> u8 {
        self.status.code().or(self.status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
    }

    /// The likely causes, if no launch was seen or none was selected.
    pub fn why_no_launch(&self) -> Option<String> {
        if self.selected > 0 {
            return None;
        }
        if !self.launches.is_empty() {
            let kernels = self.launches.iter().map(|(name, count)| format!("{name} ({count})"));
            return Some(format!(
                "no launch matched --kernel and --launches, which counts from 0; the program launched {}",
                kernels.collect::<Vec<_>>().join(", ")
            ));
        }
        let mut text = String::from("no kernel launch was seen");
        if !self.status.success() {
            text += &format!(
                "\n  - The program failed ({}), perhaps before its first launch.",
                self.status
            );
        }
        if let Err(error) = cachesim_record::Device::all() {
            text += &format!("\n  - On this machine, {error}.");
        }
        text += if self.processes > 0 {
            "\n  - The program started OpenCL but enqueued no kernel. It may have found no device \
             of the kind that it wants: `cachesim devices` lists them."
        } else {
            "\n  - The program never started OpenCL through a loader. It may use CUDA or HIP \
             instead, call a driver directly, clear its environment or be set-user-ID.\
             \n  - The loader may be an ocl-icd older than 2.3, which knows no layers.\
             \n  - The temporary folder may be mounted noexec: set TMPDIR to another."
        };
        Some(self.caveats.iter().fold(text, |text, caveat| text + "\n  - " + caveat))
    }

    pub(crate) fn add_caveat(&mut self, caveat: String) {
        if !self.caveats.contains(&caveat) {
            self.caveats.push(caveat);
        }
    }
}

//! The workloads, and capturing them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell;

pub const FOLDER: &str = "xtask/workloads";

/// One line of a list of cases: a name, a kernel, its global and local sizes, and its arguments.
pub struct Case {
    pub name: String,
    source: PathBuf,
    flags: Vec<String>,
}

/// The cases of a list whose kernels are in the `.cu` or `.cl` file of the same name.
pub fn read(list: &Path) -> Result<Vec<Case>> {
    let place = || list.display().to_string();
    let text = std::fs::read_to_string(list).with_context(place)?;
    let source = list.with_extension(if list.with_extension("cu").exists() { "cu" } else { "cl" });
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Case::new(line, &source).with_context(place)).collect()
}

impl Case {
    pub fn new(line: &str, source: &Path) -> Result<Self> {
        let [name, kernel, global, local, ref arguments @ ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            bail!("`{line}` is too short");
        };
        let is_cuda = source.extension().is_some_and(|ending| ending == "cu");
        let mut flags = vec!["--kernel", kernel, "--global", global, "--local", local];
        for argument in arguments {
            // CUDA's dynamic shared memory is no argument of the kernel.
            flags.extend(match argument.strip_prefix("local:").filter(|_| is_cuda) {
                Some(bytes) => ["--shared", bytes],
                None => ["--arg", argument],
            });
        }
        let flags = flags.into_iter().map(Into::into).collect();
        Ok(Self { name: name.into(), source: source.into(), flags })
    }

    pub fn trace(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.gct", self.name))
    }

    pub fn capture(&self, binary: &Path, folder: &Path) -> Result<()> {
        eprintln!("capturing {}", self.name);
        std::fs::create_dir_all(folder)?;
        // Run beside the source, so that the trace names it without a path.
        let mut command = Command::new(binary);
        command.current_dir(self.source.parent().context("a list is in a folder")?);
        command.arg("capture-kernel").args(self.source.file_name()).args(&self.flags);
        shell::run(command.arg("-o").arg(std::path::absolute(self.trace(folder))?))
    }
}

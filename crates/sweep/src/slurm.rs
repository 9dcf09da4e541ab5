//! Submitting a sweep to Slurm: an array of shards, and a merge that follows it.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::Plan;
use crate::folder::Folder;

/// What to ask of `sbatch`.
#[derive(Clone, Debug)]
pub struct Submission {
    /// The command that runs the sweep from the present working directory. `--shard` or `--merge`
    /// is added to it.
    pub command: Vec<OsString>,
    /// The most tasks that the array may have.
    pub tasks: usize,
    /// The user's own options, which both jobs get.
    pub options: Vec<OsString>,
}

/// The ids of submitted jobs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Jobs {
    /// The array of shards.
    pub array: String,
    /// How many tasks it has.
    pub tasks: usize,
    /// The merge.
    pub merge: String,
}

impl Submission {
    /// Submits both jobs. Their scripts and logs go into `slurm` in the sweep's folder.
    pub fn submit(&self, plan: &Plan, folder: &Path) -> Result<Jobs> {
        for option in self.options.iter().map(|option| option.to_string_lossy()) {
            let is_ours = ["-a", "--array", "--wrap"].iter().any(|ours| option.starts_with(ours));
            ensure!(!is_ours, "sbatch's {option} is the sweep's to set; see --tasks");
        }
        let logs = path::absolute(folder.join("slurm"))?;
        let logs = logs.to_str().filter(|logs| !logs.contains('\\'));
        let logs =
            logs.context("sbatch cannot log to a path that has a backslash or is not UTF-8")?;
        let folder = Folder::open(folder)?;
        folder.claim(&plan.manifest())?;
        std::fs::create_dir_all(logs)?;

        let tasks = self.tasks.min(plan.points.len());
        let submit = |name: &str, log: &str, arguments: &str, own_option: String| {
            let script = Path::new("slurm").join(format!("{name}.sh"));
            folder.write(&script, |file| self.write_script(file, arguments))?;
            let mut sbatch = Command::new("sbatch");
            sbatch.args(["--parsable", &format!("--job-name=cachesim-{name}")]);
            // In a log's name, Slurm replaces whatever follows a single percent sign.
            sbatch.arg(format!("--output={}/{log}.log", logs.replace('%', "%%")));
            sbatch.args(&self.options).arg(own_option);
            job_id(sbatch.arg(path::absolute(folder.path().join(script))?))
        };
        let shard = format!("--shard \"$SLURM_ARRAY_TASK_ID\"/{tasks}");
        let array = submit("shard", "shard-%A-%a", &shard, format!("--array=0-{}", tasks - 1))?;
        // With `afterok`, one killed task would leave the merge waiting for ever.
        let merge =
            submit("merge", "merge-%j", "--merge", format!("--dependency=afterany:{array}"));
        let merge =
            merge.with_context(|| format!("job {array} was submitted, but its merge was not"))?;
        Ok(Jobs { array, tasks, merge })
    }

    fn write_script(&self, file: &mut impl Write, arguments: &str) -> Result<()> {
        let directory = std::env::current_dir()?;
        let words = self.command.iter().map(|word| word.as_bytes());
        file.write_all(b"#!/bin/sh\ncd ")?;
        file.write_all(&shlex::bytes::try_quote(directory.as_os_str().as_bytes())?)?;
        file.write_all(b" || exit\nexport RAYON_NUM_THREADS=\"$SLURM_CPUS_ON_NODE\"\nexec ")?;
        file.write_all(&shlex::bytes::try_join(words)?)?;
        Ok(writeln!(file, " {arguments}")?)
    }
}

fn job_id(sbatch: &mut Command) -> Result<String> {
    let output = sbatch.stderr(Stdio::inherit()).output();
    let output = output.context("cannot run sbatch; is this a node of a Slurm cluster?")?;
    ensure!(output.status.success(), "sbatch refused the job ({})", output.status);
    // The id may be followed by a semicolon and the cluster's name, and a site may print more.
    let text = String::from_utf8_lossy(&output.stdout);
    let mut ids = text.lines().filter_map(|line| line.split(';').next());
    match ids.rfind(|id| id.parse::<u64>().is_ok()) {
        Some(id) => Ok(id.to_owned()),
        None => bail!("sbatch printed no job id: {text:?}"),
    }
}

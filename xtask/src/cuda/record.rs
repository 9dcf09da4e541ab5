//! Capturing the workloads on a GPU. Every run has a time limit, as mistakes in a patch hang.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use super::{COUNTERS, Setting, WORKLOADS, cases, rows};
use crate::shell;

const LIMIT_SECONDS: &str = "90";
/// How far a checksum that is a sum of reals may be off.
const TOLERANCE: f64 = 1e-3;

const TORCH_CASES: &str = "torch-softmax,torch-layernorm,torch-embedding,torch-attention,\
                           torch-convolution,torch-transpose";
/// Cases of frameworks.py that can share a process.
const FRAMEWORK_RUNS: [&str; 4] =
    ["product-fp32 product-bf16 cudnn-attention cudnn-convolution graph", "child", "cupy", "jax"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Each case that has counters, into a trace of its own
    Cases,
    /// Each kind of instruction and launch, and the frameworks
    Programs,
    /// Slow-downs, with the GPU to one run at a time
    Times,
    /// Measure PyTorch's cases again, with Nsight Compute
    Counters,
}

/// A program to run, under a name for its files.
struct Job {
    name: String,
    command: Vec<String>,
    /// For `capture`.
    options: &'static [&'static str],
}

impl Job {
    fn new(name: &str, command: &str) -> Self {
        Self {
            name: name.into(),
            command: command.split(' ').map(Into::into).collect(),
            options: &[],
        }
    }

    /// Gives what it printed, and the seconds that it took.
    fn run(&self, setting: &Setting, is_captured: bool) -> Result<(String, f64)> {
        let mut command = Command::new("timeout");
        command.args(["--kill-after=5", LIMIT_SECONDS]);
        if is_captured {
            command.arg(&setting.binary).args(["capture", "-o"]).arg(setting.trace(&self.name));
            command.args(self.options).arg("--");
        }
        let log = setting.folder.join(format!(
            "{}{}.log",
            self.name,
            if is_captured { "" } else { "-plain" }
        ));
        command.args(&self.command).current_dir(&setting.folder).stderr(File::create(&log)?);
        let began = Instant::now();
        let output = command.output()?;
        ensure!(
            output.status.success(),
            "{} failed ({}): see {}",
            self.name,
            output.status,
            log.display()
        );
        Ok((String::from_utf8(output.stdout)?, began.elapsed().as_secs_f64()))
    }

    /// Runs it plain and captured, which must print the same.
    fn run_both_ways(&self, setting: &Setting) -> Result<()> {
        let ((plain, before), (captured, after)) =
            (self.run(setting, false)?, self.run(setting, true)?);
        let is_same = plain.lines().count() == captured.lines().count()
            && plain.lines().zip(captured.lines()).all(|(a, b)| agrees(checksum(a), checksum(b)));
        ensure!(is_same, "{} printed\n{captured}in place of\n{plain}", self.name);
        println!("{}: the same results in {after:.1} s as in {before:.1} s uncaptured", self.name);
        Ok(())
    }
}

pub fn run(setting: &Setting, parts: &[Part]) -> Result<()> {
    // Programs are built and run in the folder, so that traces name their sources without a path.
    for entry in fs::read_dir(WORKLOADS)?.chain(fs::read_dir("docs/tutorial")?) {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), setting.folder.join(entry.file_name()))?;
        }
    }
    ["workloads", "features"].par_iter().try_for_each(|name| {
        let flags = format!("-std=c++17 -O3 -arch=sm_90 -lineinfo {name}.cu -o {name}");
        shell::run(Command::new("nvcc").args(flags.split(' ')).current_dir(&setting.folder))
    })?;
    let parts = if parts.is_empty() { &[Part::Cases, Part::Programs, Part::Times] } else { parts };
    let mut results = Vec::new();
    for part in parts {
        results.extend(match part {
            Part::Cases => record_cases(setting)?,
            Part::Programs => programs().par_iter().map(|it| it.run_both_ways(setting)).collect(),
            Part::Times => timed_programs()?.iter().map(|it| it.run_both_ways(setting)).collect(),
            Part::Counters => vec![measure_torch(setting)],
        });
    }
    let failures: Vec<_> =
        results.iter().filter_map(|it| Some(format!("{:#}", it.as_ref().err()?))).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn record_cases(setting: &Setting) -> Result<Vec<Result<()>>> {
    let (counters, checksums) = (rows(COUNTERS[0])?, rows("checksums.csv")?);
    let ours = cases(&counters);
    let record = |&case: &&str| {
        let program = match case.split('-').next() {
            Some("triton") => "python3 triton_workloads.py",
            Some("torch") => "python3 torch_workloads.py",
            _ => "./workloads",
        };
        let (printed, _) = Job::new(case, &format!("{program} {case}")).run(setting, true)?;
        let expected = checksums.iter().find(|row| row["program"] == case);
        let is_kept = expected.is_none_or(|row| agrees(checksum(&printed), &row["checksum"]));
        ensure!(is_kept, "a checksum has changed: {printed}");
        Ok(())
    };
    let all: Vec<_> = ours.iter().copied().chain(TORCH_CASES.split(',')).collect();
    let results: Vec<_> = all.par_iter().with_max_len(1).map(record).collect();
    let kept = results[..ours.len()].iter().filter(|result| result.is_ok()).count();
    println!("{kept} of {} cases keep their checksums", ours.len());
    Ok(results)
}

fn programs() -> Vec<Job> {
    let mut jobs = vec![
        Job::new("features", "./features"),
        Job { options: &["--launches", "2"], ..Job::new("one-graph", "./features graph") },
        Job::new("normalise", "python3 normalise.py"),
        Job::new("normalise-8", "python3 normalise.py 8"),
    ];
    jobs.extend(FRAMEWORK_RUNS.map(|cases| {
        Job::new(
            cases.split(' ').next().unwrap_or(cases),
            &format!("python3 frameworks.py {cases}"),
        )
    }));
    jobs
}

/// The logs of the last have the times of launches that are not selected.
fn timed_programs() -> Result<Vec<Job>> {
    let counters = rows(COUNTERS[0])?;
    let mut cases = cases(&counters);
    cases.retain(|case| !case.starts_with("triton"));
    let unselected = Job::new("unselected", "python3 frameworks.py small-launches large-launches");
    Ok(vec![
        Job::new("all-cuda", &format!("./workloads {}", cases.join(" "))),
        Job::new("training", "python3 frameworks.py training"),
        Job { options: &["--kernel", "*CUDAFunctor_add*", "--launches", "0"], ..unselected },
    ])
}

fn measure_torch(setting: &Setting) -> Result<()> {
    let command =
        format!("python3 measure.py {} {TORCH_CASES} python3 torch_workloads.py", COUNTERS[1]);
    Job::new("counters", &command).run(setting, false)?;
    let copied = fs::copy(setting.folder.join(COUNTERS[1]), Path::new(WORKLOADS).join(COUNTERS[1]));
    copied.map(drop).context("cannot keep the counters")
}

fn checksum(line: &str) -> &str {
    line.rsplit("checksum=").next().unwrap_or(line).trim()
}

fn agrees(found: &str, expected: &str) -> bool {
    let reals = found.parse::<f64>().ok().zip(expected.parse::<f64>().ok());
    found == expected || reals.is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE * b.abs())
}

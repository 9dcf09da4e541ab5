//! `cachesim sweep`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cachesim_experiment::read_text;

use crate::cli::messages::tell;
use crate::cli::output::has_ending;
use crate::sweep::{Execution, Plan, Shard, Study, Submission, parse_size};
use crate::{Format, Level};

const EXAMPLES: &str = "\
Examples:
  cachesim sweep study.toml -o out
  cachesim sweep study.toml --dry-run
  cachesim sweep --suite rodinia-large --vary l2.size=4MiB..64MiB --vary l2.policy=lru,fifo -o out
  cachesim sweep run.gct --vary config=a100,h100 --baseline config=h100 --by kernel
  cachesim sweep study.toml -o out --slurm --tasks 50 -- --partition=cpu --cpus-per-task=8

A study is TOML:
  suite = \"rodinia\"              # or traces = [\"run.gct\"]
  config = \"h100\"
  [vary]
  \"l1.size\" = \"16KiB..256KiB\"    # doubling; or 1..9+2, or 1..64*4
  \"l1.policy\" = [\"lru\", \"fifo\"]";

/// How many failures are printed.
const SHOWN_FAILURES: usize = 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    what: What,
    /// The folder for results, where a later run resumes
    #[arg(short, long, value_name = "DIR", required_unless_present_any = ["dry_run", "vary"])]
    output: Option<PathBuf>,
    /// Check and list the points, and run none
    #[arg(long, group = "mode")]
    dry_run: bool,
    /// Run every Nth point; I counts from 0 or from 1
    #[arg(long, value_name = "I/N", group = "mode", requires = "output")]
    shard: Option<Shard>,
    /// Only join finished points into results.csv; fail if any is missing
    #[arg(long, group = "mode", requires = "output")]
    merge: bool,
    /// Submit an array of shards and their merge through sbatch
    #[arg(long, group = "mode", requires = "output")]
    slurm: bool,
    /// The most tasks in that array
    #[arg(long, value_name = "N", default_value = "16", requires = "slurm")]
    tasks: NonZeroUsize,
    /// Memory for decoded traces; what does not fit is decoded for each point
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    memory: u64,
    /// Options for sbatch
    #[arg(last = true, value_name = "SBATCH OPTIONS", requires = "slurm")]
    sbatch_options: Vec<OsString>,
}

/// The study. Options add to a file's, or replace them.
#[derive(clap::Args)]
struct What {
    /// A study; or with --vary, traces
    #[arg(value_name = "STUDY.toml | TRACE", required_unless_present = "vary")]
    inputs: Vec<PathBuf>,
    /// Vary a config field, config, model or l2 over a list or a range; repeatable
    #[arg(long, value_name = "KEY=A,B")]
    vary: Vec<String>,
    /// A suite to replay
    #[arg(long)]
    suite: Option<String>,
    /// Only this benchmark; repeatable
    #[arg(long, value_name = "NAME")]
    benchmark: Vec<String>,
    /// The folder that holds the suite
    #[arg(long, value_name = "DIR")]
    trace_dir: Option<PathBuf>,
    /// Only kernels whose name matches
    #[arg(long, value_name = "GLOB")]
    kernel: Option<String>,
    /// The preset or config file that the points start from
    #[arg(long, value_name = "NAME|FILE")]
    config: Option<String>,
    /// Set a field at every point; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The cache model
    #[arg(long, value_parser = ["hierarchy", "reuse"], ignore_case = true)]
    model: Option<String>,
    /// What L2 holds at the start of a launch
    #[arg(long, value_parser = ["cold", "keep"], ignore_case = true)]
    l2: Option<String>,
    /// The point that speed-ups are against; repeatable [default: each key's first value]
    #[arg(long, value_name = "KEY=VALUE")]
    baseline: Vec<String>,
    /// Split misses by cause
    #[arg(long)]
    classify: bool,
    /// Rows for each benchmark, kernel, launch, line, site or buffer, printed and in results.csv
    #[arg(long, value_name = "LEVEL")]
    by: Option<Level>,
    /// A further column for the summary and the plots; repeatable
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    show: Vec<String>,
}

impl What {
    fn study(&self) -> Result<Study> {
        let is_toml = |path: &Path| has_ending(path, "toml");
        let (mut study, traces) = match &self.inputs[..] {
            [file, traces @ ..] if is_toml(file) || self.vary.is_empty() => {
                ensure!(
                    is_toml(file) || file.is_file(),
                    "{} is no study; traces need --vary",
                    file.display()
                );
                (Study::parse(file, &read_text(file)?)?, traces)
            }
            traces => (Study::default(), traces),
        };
        if self.suite.is_some() || !traces.is_empty() {
            study.suite = self.suite.clone();
            study.traces = traces.to_vec();
        }
        if !self.benchmark.is_empty() {
            study.benchmarks.clone_from(&self.benchmark);
        }
        study.trace_dir = self.trace_dir.clone().or(study.trace_dir);
        study.kernel = self.kernel.clone().or(study.kernel);
        study.config = self.config.clone().or(study.config);
        study.model = self.model.clone().or(study.model);
        study.l2 = self.l2.clone().or(study.l2);
        study.by = self.by.map(|level| level.name().into()).or(study.by);
        study.classify |= self.classify;
        study.show.extend_from_slice(&self.show);
        study.overrides.extend_from_slice(&self.set);
        for given in &self.baseline {
            study.baseline(given).with_context(|| format!("--baseline {given}"))?;
        }
        for given in &self.vary {
            study.vary(given).with_context(|| format!("--vary {given}"))?;
        }
        Ok(study)
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let plan = Plan::new(&args.what.study()?)?;
    let (points, benchmarks) = plan.size();
    if args.dry_run || args.slurm {
        plan.roundings().iter().for_each(|note| tell("note", note));
    }
    if args.dry_run {
        plan.list(args.output.as_deref()).write(Format::Table, &mut io::stdout().lock())?;
        tell("cachesim", format_args!("points: {points}; benchmarks: {benchmarks}"));
        return Ok(ExitCode::SUCCESS);
    }
    let folder = args.output.as_deref();
    if let Some(folder) = folder.filter(|_| args.slurm) {
        let (command, tasks) = (command_for_jobs()?, args.tasks.get());
        let jobs =
            Submission { command, tasks, options: args.sbatch_options }.submit(&plan, folder)?;
        let (array, tasks, merge) = (jobs.array, jobs.tasks, jobs.merge);
        writeln!(
            io::stdout(),
            "Submitted job {array}, an array of {tasks}, and its merge, job {merge}."
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let merged = match folder.filter(|_| args.merge) {
        Some(folder) => plan.merge(folder)?,
        None => {
            let mut execution = Execution::default();
            execution.shard = args.shard.unwrap_or(Shard::ALL);
            execution.memory = args.memory;
            execution.progress = crate::cli::progress::bar();
            let (executed, merged) = plan.complete(folder, &execution)?;
            drop(execution);
            let (replayed, reused) = (executed.replayed, executed.reused);
            tell(
                "cachesim",
                format_args!("replays of a benchmark at a point: {replayed} new, {reused} reused"),
            );
            let Some(merged) = merged else { return Ok(conclude(&executed.failures)) };
            merged
        }
    };
    merged.notes.iter().for_each(|note| tell("note", note));
    let status = conclude(&merged.failures);
    if let Some(folder) = &args.output {
        let files = "results.csv, summary.csv and report.html";
        tell("cachesim", format_args!("{files} are in {}", folder.display()));
    }
    let print = || {
        if let Some(rows) = &merged.by_level {
            rows.write(Format::Table, &mut io::stdout().lock())?;
            writeln!(io::stdout())?;
        }
        merged.summary.write(Format::Table, &mut io::stdout().lock())
    };
    match print() {
        // A reader that has seen enough must not hide the failures.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

fn conclude(failures: &[String]) -> ExitCode {
    if failures.is_empty() {
        return ExitCode::SUCCESS;
    }
    failures.iter().take(SHOWN_FAILURES).for_each(|failure| tell("error", failure));
    tell(
        "error",
        format_args!("replays that failed and have no rows in results.csv: {}", failures.len()),
    );
    ExitCode::FAILURE
}

/// This very command line, less what only concerns submitting it.
fn command_for_jobs() -> Result<Vec<OsString>> {
    let mut command = vec![std::env::current_exe()?.into_os_string()];
    let mut words = std::env::args_os().skip(1).take_while(|word| word != "--");
    while let Some(word) = words.next() {
        if word == "--tasks" {
            words.next();
        } else if word != "--slurm" && !word.as_encoded_bytes().starts_with(b"--tasks=") {
            command.push(word);
        }
    }
    Ok(command)
}

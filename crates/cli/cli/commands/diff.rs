//! `cachesim diff`.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cachesim_output::{Content, OutputFile};

use crate::cli::inputs::{self, Flags};
use crate::cli::messages::{misuse, tell, tell_warnings};
use crate::cli::output::{Output, parse_top};
use crate::{Diff, DiffLevel, Format, Model, Operand, Run, Side, Suite, outputs};

const EXAMPLES: &str = "\
Examples:
  cachesim diff naive.gct tiled.gct        which is faster, and what changed
  cachesim diff 8.gct 16.gct 32.gct        several variants, ranked by time
  cachesim diff a100 h100 run.gct          two configs, on the same trace
  cachesim diff h100 h100 --set-b l1.size=32KiB --suite rodinia

To exit 1 if the time rose by more than 5%, or another unit bounds a kernel:
  cachesim run.gct --by line -o baseline.json
  cachesim diff baseline.json run.gct --threshold 5 --metric time,limiter";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    Kernel,
    #[value(alias = "site")]
    Line,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Before: a trace, results saved as .json, a preset, or a .toml, .config or .conf file
    a: String,
    /// After, likewise
    b: String,
    /// More variants, to rank them all; after configs, the traces that those replay
    #[arg(value_name = "PATH")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    selection: inputs::Selection,
    /// Exit 1 if a metric of any kernel rises by more than this many percent
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    threshold: Option<f64>,
    /// A column to compare, or `time` or `limiter`; repeatable [default: sectors, l2_bytes, dram_bytes and any bank conflicts]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    metric: Vec<String>,
    /// Pair a kernel of A with one of B; repeatable
    #[arg(long, value_name = "OLD=NEW", value_parser = rename)]
    rename: Vec<(String, String)>,
    /// Only kernels or only lines [default: both; in CSV, kernel]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<By>,
    /// In tables, only the N kernels and lines that changed most, or `all` [default: 15]
    #[arg(long, value_name = "N", value_parser = parse_top, help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: Output,
    /// Also write a self-contained page, with the sources side by side
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
    /// Where the kernels' source files are, for traces that lack their text
    #[arg(long, value_name = "DIR")]
    source_dir: Option<PathBuf>,
    /// The model that replays traces: hierarchy or reuse
    #[arg(long, default_value = "hierarchy")]
    model: Model,
    #[command(flatten)]
    gpu: inputs::Gpu,
    /// Override a field for A alone; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set_a: Vec<String>,
    /// Override a field for B alone; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set_b: Vec<String>,
}

fn percent(text: &str) -> Result<f64> {
    let percent: f64 = text.trim_end_matches('%').trim().parse()?;
    ensure!(percent.is_finite() && percent >= 0.0, "a threshold is 0 or more");
    Ok(percent)
}

fn rename(text: &str) -> Result<(String, String)> {
    let (old, new) = text.split_once('=').context("give the names as OLD=NEW")?;
    Ok((old.to_owned(), new.to_owned()))
}

/// The words that are compared, and the traces that configs among them replay.
struct Operands {
    variants: Vec<(String, Operand)>,
    paths: Vec<PathBuf>,
}

/// Whether a word names a GPU, or would if it were spelt right.
fn is_like_config(name: &str) -> bool {
    let is_bare = !name.contains(['.', '/']) && !Path::new(name).exists();
    is_bare || Operand::of(name, false) == Operand::Config
}

impl Args {
    /// After A and B come more of their kind, and after configs the traces.
    fn operands(&self) -> Operands {
        let more = self.more.iter().map(|path| path.to_string_lossy().into_owned());
        let mut names: Vec<_> = [self.a.clone(), self.b.clone()].into_iter().chain(more).collect();
        let mut paths = Vec::new();
        if !self.selection.names_suite() && names[..2].iter().any(|name| is_like_config(name)) {
            // Before the last word, a misspelt preset gets the error of one.
            let is_trace = |name: &String| {
                Operand::of(name, false) == Operand::Trace
                    && (!is_like_config(name) || names.last() == Some(name))
            };
            let first = names[2..].iter().position(is_trace).unwrap_or(self.more.len());
            paths = self.more[first..].to_vec();
            names.truncate(2 + first);
        }
        let has_traces = !paths.is_empty() || self.selection.names_suite();
        let operand = |name: String| (name.clone(), Operand::of(&name, has_traces));
        Operands { variants: names.into_iter().map(operand).collect(), paths }
    }

    /// Exits as bad usage where the other arguments do not go with the operands.
    fn check(&self, Operands { variants, paths }: &Operands) {
        let has = |operand| variants.iter().any(|it| it.1 == operand);
        let has_traces = !paths.is_empty() || self.selection.names_suite();
        let is_saved: Vec<_> = variants.iter().map(|it| it.1 == Operand::Saved).collect();
        let sets_gpu = self.gpu.config.is_some() || !self.gpu.set.is_empty();
        let faults = [
            (
                has(Operand::Config) && has(Operand::Trace),
                "a config cannot be compared with a trace",
            ),
            (has(Operand::Config) && !has_traces, "configs need traces: add a PATH or --suite"),
            (!has(Operand::Config) && has_traces, "--suite needs A or B to be a config"),
            (
                has(Operand::Config) && self.gpu.config.is_some(),
                "A or B is a config, so --config has no use",
            ),
            (
                (is_saved[0] && !self.set_a.is_empty())
                    || (is_saved[1] && !self.set_b.is_empty())
                    || (!is_saved.contains(&false) && sets_gpu),
                "saved results cannot be replayed on another GPU",
            ),
            (
                variants.len() > 2 && (self.by.is_some() || !self.rename.is_empty()),
                "more than two variants are ranked as wholes, so --by and --rename have no use",
            ),
        ];
        if let Some((_, message)) = faults.into_iter().find(|&(is_fault, _)| is_fault) {
            misuse(message);
        }
    }

    /// The sides. Nothing is replayed yet, and the output is known to replace none of their files.
    fn sides(&self, Operands { variants, paths }: Operands) -> Result<Vec<Side<'static>>> {
        let mut inputs: Vec<PathBuf> = self.gpu.config.iter().map(PathBuf::from).collect();
        // A pipe can be read only once.
        let mut opened = HashMap::<Vec<PathBuf>, Suite>::new();
        let mut sides = Vec::new();
        for (index, (name, operand)) in variants.into_iter().enumerate() {
            inputs.push(PathBuf::from(&name));
            let overrides = [&self.set_a[..], &self.set_b].get(index).copied().unwrap_or_default();
            let mut gpu = self.gpu.clone();
            gpu.set.extend_from_slice(overrides);
            let paths = match operand {
                Operand::Saved => {
                    sides.push(Side::saved(name));
                    continue;
                }
                Operand::Trace => vec![PathBuf::from(&name)],
                Operand::Config => {
                    gpu.config = Some(name.clone());
                    paths.clone()
                }
            };
            let config = gpu.resolve(self.model)?;
            if !opened.contains_key(&paths) {
                opened.insert(paths.clone(), self.selection.open(&paths)?);
            }
            let run = gpu.run(opened[&paths].clone(), config, None).model(self.model);
            let run = run.given(self.source_dir.as_ref(), Run::source_dir);
            let side = Side::replay(name, self.outputs().fold(run, Run::output));
            sides.push(overrides.iter().fold(side, Side::remark));
        }
        outputs::check(self.outputs().collect(), Content::Report, inputs)?;
        Ok(sides)
    }

    fn outputs(&self) -> impl Iterator<Item = &Path> {
        [&self.output.path, &self.html].into_iter().flatten().map(PathBuf::as_path)
    }

    fn diff(&self) -> Diff {
        let level = |by| if by == By::Line { DiffLevel::Line } else { DiffLevel::Kernel };
        Diff {
            metrics: self.metric.clone(),
            renames: self.rename.clone(),
            threshold: self.threshold,
            level: self.by.map(level),
            kernel: self.selection.kernel.clone(),
            benchmarks: self.selection.benchmark.clone(),
            top: self.top,
            keeps_replays: self.html.is_some(),
        }
    }
}

fn write_page(
    file: Option<OutputFile>,
    page: impl FnOnce() -> crate::Result<String>,
) -> Result<()> {
    let Some(mut file) = file else { return Ok(()) };
    file.write_all(page()?.as_bytes())?;
    Ok(file.commit()?)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let operands = args.operands();
    args.check(&operands);
    let sides = args.sides(operands)?;
    let (format, destination) = (args.output.format(), args.output.open()?);
    let page = args.html.as_deref().map(OutputFile::create).transpose()?;
    let (printed, notes, regressions) = match <[Side; 2]>::try_from(sides) {
        Ok([before, after]) => {
            let report = args.diff().compare(before, after)?;
            write_page(page, || report.page())?;
            (destination.fill(|out| report.write(format, out)), report.notes, report.regressions)
        }
        Err(sides) => {
            let report = args.diff().rank(sides)?;
            write_page(page, || report.page())?;
            (destination.fill(|out| report.write(format, out)), report.notes, report.regressions)
        }
    };
    if format == Format::Csv {
        tell_warnings(notes, format);
    }
    // A closed pipe counts as success, and must not hide a regression.
    if regressions.is_empty() {
        printed?;
        return Ok(ExitCode::SUCCESS);
    }
    regressions.iter().for_each(|regression| tell("regression", regression));
    Ok(ExitCode::FAILURE)
}

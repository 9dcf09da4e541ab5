//! The main command: replay traces and print the results.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use cachesim_experiment::MAX_SEEDS;

use super::inputs::{self, Flags};
use super::messages::{misuse, tell, tell_failures, tell_warnings};
use super::output::{Output, parse_top};
use crate::text::without_flags;
use crate::{Error, Feature, Format, Level, Model, Run, Sampling};

/// As the value of `--measured`, the counters that the suite carries.
const FROM_SUITE: &str = "suite";
/// The flags with values that a suggested command leaves out.
const OUTPUT_FLAGS: [&str; 10] = [
    "--seeds",
    "--by",
    "--top",
    "--format",
    "--output",
    "-o",
    "--html",
    "--measured",
    "--request-log",
    "--dram-trace",
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    traces: inputs::Traces,
    #[command(flatten)]
    gpu: inputs::Gpu,
    /// hierarchy (L1, L2 and DRAM) or reuse (the reuse-distance model of Nugteren et al.)
    #[arg(long, default_value = "hierarchy", help_heading = "Model")]
    model: Model,
    /// Split misses into compulsory, sector, capacity, conflict and dropped
    #[arg(long, help_heading = "Model")]
    classify: bool,
    /// Replay only the first blocks of large launches, and scale their figures: auto, or how many
    #[arg(long, value_name = "auto|BLOCKS", help_heading = "Model")]
    sample: Option<Sampling>,
    /// Replay with N seeds, and give each figure's range
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SEEDS)), help_heading = "Model")]
    seeds: Option<u32>,
    /// Reuse model: count as the original programs did
    #[arg(long, help_heading = "Model")]
    as_published: bool,
    /// One row per benchmark, kernel, launch, line, site or buffer [default: launch; a table picks what fits]
    #[arg(long, value_name = "LEVEL", help_heading = "Output")]
    by: Option<Level>,
    /// In tables, only the N heaviest kernels and rows, or `all` [default: what suits a screen]
    #[arg(long, value_name = "N", value_parser = parse_top, help_heading = "Output")]
    top: Option<usize>,
    #[command(flatten)]
    output: Output,
    /// Set hardware counters beside the model: our CSV or Nsight Compute's, or `suite` for the suite's own
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    measured: Option<PathBuf>,
    /// Log every request, with its outcome at each level, as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    request_log: Option<PathBuf>,
    /// Write the stream that reaches DRAM as a Ramulator 2 load/store trace
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    dram_trace: Option<PathBuf>,
    /// Reuse model: write the original's NAME_NN.out beside each trace
    #[arg(long, help_heading = "Output")]
    write_out: bool,
    /// Also write a self-contained page with pictures and findings
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
    /// Where the kernels' source files are, for a trace that lacks their text
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    source_dir: Option<PathBuf>,
}

/// This very command line, less what concerns its output.
fn command() -> Vec<String> {
    let mut words: Vec<String> =
        std::env::args_os().map(|it| it.to_string_lossy().into()).collect();
    if let Some(program) = words.first_mut() {
        *program = program.rsplit('/').next().unwrap_or_default().to_owned();
    }
    without_flags(&words, &OUTPUT_FLAGS)
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    if args.as_published {
        if args.model != Model::Reuse {
            misuse("--as-published needs --model reuse");
        }
        args.gpu.set.push("reuse.as_published=true".into());
    }
    if args.by == Some(Level::Buffer) && args.model != Feature::Buffers.model() {
        bail!(Error::NeedsModel(Feature::Buffers));
    }
    let config = args.gpu.resolve(args.model)?;
    let (format, is_by_part) = (args.output.format(), args.by.is_some_and(Level::is_of_parts));
    if is_by_part && args.seeds > Some(1) {
        misuse("--seeds gives ranges by benchmark, kernel or launch");
    }
    let destination = args.output.open()?;
    let wants_suite_counters =
        args.measured.take_if(|name| name.as_os_str() == FROM_SUITE).is_some();
    let run = args
        .gpu
        .run(args.traces.open()?, config, args.traces.selection.kernel.as_deref())
        .model(args.model)
        .when(args.classify, Run::classify)
        .when(is_by_part, if format == Format::Table { Run::findings } else { Run::sites })
        .when(format == Format::Table, Run::glance)
        .when(format == Format::Csv && args.html.is_none(), Run::without_findings)
        .when(wants_suite_counters, Run::suite_counters)
        .when(args.write_out, Run::out_files)
        .given(args.measured, Run::counters)
        .given(args.request_log, Run::request_log)
        .given(args.dram_trace, Run::dram_trace)
        .given(args.html, Run::page)
        .given(args.source_dir, Run::source_dir)
        .given(args.output.path, Run::output)
        .given(args.sample, Run::sample)
        .given(args.seeds, Run::seeds);
    if run.is_worth_sampling() {
        tell("note", "this replay will be long; --sample auto would replay only a part of it");
    }
    let mut report = run.execute()?;
    report.view.top = args.top;
    report.view.command = command();

    let results = &report.results;
    if results.launches.is_empty() {
        if results.failures.is_empty() {
            results.notes.iter().for_each(|note| tell("note", note));
            bail!("the trace holds no launches");
        }
        return Ok(tell_failures(&results.failures));
    }
    tell_warnings(report.warnings(), format);
    let printed = destination.fill(|out| report.write(args.by, format, out));
    // A closed pipe counts as success, and must not hide a failure.
    if results.failures.is_empty() {
        printed?;
    }
    Ok(tell_failures(&results.failures))
}

//! `cachesim inspect`.

use std::process::ExitCode;

use anyhow::Result;

use crate::Inspection;
use crate::cli::inputs;
use crate::cli::messages::{tell, tell_failures};
use crate::cli::output::Output;
use crate::text::by_benchmark;

const EXAMPLES: &str = "\
Examples:
  cachesim inspect run.gct            the run, then a row for each launch
  cachesim inspect run.gct --by site  each load, store, atomic and barrier
  cachesim inspect traces/bfs --format csv
  cachesim inspect --suite rodinia --benchmark lud";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What a row stands for
    #[arg(long, value_enum, default_value_t = Level::Launch, ignore_case = true)]
    by: Level,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    traces: inputs::Traces,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Level {
    Launch,
    Site,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let suite = args.traces.open()?;
    args.output.check(suite.files())?;
    let destination = args.output.open()?;
    let inspection = Inspection::of(&suite, args.traces.selection.kernel.as_deref())?;
    let status = tell_failures(&inspection.failures);
    by_benchmark(&inspection.notes).for_each(|note| tell("warning", note));
    let level = if args.by == Level::Site { crate::Level::Site } else { crate::Level::Launch };
    let printed = destination.fill(|out| inspection.write(level, args.output.format(), out));
    // A closed pipe counts as success, and must not hide a failure.
    if inspection.failures.is_empty() {
        printed?;
    }
    Ok(status)
}

//! `cachesim convert`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::messages::{misuse, tell};
use crate::cli::output::has_ending;
use crate::formats::trc::Dialect;
use crate::{Conversion, Target};

const EXAMPLES: &str = "\
Examples:
  cachesim convert traces/bfs -o bfs.gct        an Accel-Sim folder as one small, fast file
  cachesim convert run.gct -o run.trc           several launches go to run_00.trc, run_01.trc, ...
  cachesim convert run.gct -o run.trc --columns 5
  cachesim convert --salvage run.gct.Xy12Ab.partial -o run.gct";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A trace file of any format, a command list or a folder
    input: PathBuf,
    /// The same as --output
    #[arg(value_name = "OUTPUT", value_parser = output, conflicts_with = "output")]
    second: Option<PathBuf>,
    /// The file to write; its ending, .gct or .trc, chooses the format
    #[arg(short, long, value_name = "FILE", value_parser = output, required_unless_present = "second")]
    output: Option<PathBuf>,
    /// The dialect of a .trc [default: 5 for a five-column input, else 4]
    #[arg(long, value_name = "4|5", value_parser = clap::value_parser!(u8).range(4..=5))]
    columns: Option<u8>,
    /// The zstd level of a .gct: 1 is fastest, 19 smallest
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..=19))]
    level: Option<i32>,
    /// Keep the finished launches of a .gct that is cut short or damaged
    #[arg(long)]
    salvage: bool,
}

fn output(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_known = has_ending(&path, "gct") || has_ending(&path, "trc");
    is_known.then_some(path).ok_or("the name must end in .gct or .trc")
}

pub fn run(args: Args) -> Result<ExitCode> {
    // `convert *.trc` must not write one trace over another.
    if args.second.as_ref().is_some_and(|path| path.exists()) {
        misuse("the output exists; name it with -o to replace it");
    }
    let output = args.output.or(args.second).expect("clap requires one of them");
    let is_gct = has_ending(&output, "gct");
    if (is_gct && args.columns.is_some()) || (!is_gct && args.level.is_some()) {
        misuse("--columns is for a .trc output, and --level for a .gct");
    }
    let dialect = |columns| if columns == 5 { Dialect::FiveColumn } else { Dialect::FourColumn };
    let target =
        if is_gct { Target::Gct(args.level) } else { Target::Trc(args.columns.map(dialect)) };
    let mut conversion = Conversion::new(args.input, output, target);
    conversion.salvages = args.salvage;
    conversion.progress = crate::cli::progress::bar();
    let converted = conversion.execute()?;

    converted.caveats.iter().for_each(|caveat| tell("warning", caveat));
    if let [first, .., last] = &converted.files[..] {
        let (first, last) = (first.display(), last.display());
        tell("note", format_args!("a .trc holds one launch, so these went to {first} to {last}"));
    }
    if let Some(folder) = &converted.left_over {
        let folder = folder.display();
        tell(
            "note",
            format_args!("files left over from an earlier conversion were moved to {folder}"),
        );
    }
    if !converted.losses.is_empty() {
        let losses = Vec::from_iter(converted.losses).join(", ");
        tell("warning", format_args!("results may differ, since .trc does not keep {losses}"));
    }
    Ok(ExitCode::SUCCESS)
}

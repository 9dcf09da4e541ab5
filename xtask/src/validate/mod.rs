//! `cargo xtask validate`: the model against hardware counters.

pub mod cases;
mod errors;
mod page;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::cases::{Case, FOLDER};
use self::errors::{Compared, Errors, compare};
use crate::{shell, table};

/// The lists of cases that the model was fitted on, and those first replayed after that.
const FITTED: [&str; 5] = ["basic", "stress", "varied", "assorted", "assorted-cuda"];
const UNSEEN: [&str; 2] = ["unseen", "unseen-cuda"];
/// The cases that CI holds to their recorded errors: quick ones, of each kind of behaviour.
const QUICK: [&str; 8] = [
    "copy-offset",
    "matmul-in-place",
    "gather-staged-skewed",
    "store-stride32",
    "consume-sparse",
    "merge-runs-8",
    "hash-probe-256k",
    "forest-shallow",
];
/// A Rodinia launch with fewer load sectors says little about a cache.
const RODINIA_SECTORS: u64 = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// Only check a few cases against their recorded errors, with a debug build
    #[arg(long)]
    quick: bool,
    /// Use the traces that an earlier run captured
    #[arg(long)]
    keep_traces: bool,
    /// Capture the bundled micro suite again, and do nothing else
    #[arg(long, conflicts_with = "quick")]
    bundle_micro: bool,
    /// The cachesim to run, rather than building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let binary = &match args.binary {
        None if args.quick => {
            shell::run(shell::cargo().args(["build", "--workspace", "--locked"]))?;
            shell::target().join("debug/cachesim")
        }
        given => shell::binary(given)?,
    };
    if args.bundle_micro {
        let folder = shell::root().join("traces/micro");
        let bundle = |case: &Case| case.capture(binary, &folder.join(&case.name));
        return cases::read(&folder.join("kernels.txt"))?.iter().try_for_each(bundle);
    }
    let capture = |sets: &[&str]| -> Result<Vec<PathBuf>> {
        let folder = shell::target().join("validate");
        let mut traces = Vec::new();
        for set in sets {
            let mut cases = cases::read(&Path::new(FOLDER).join(set).with_extension("txt"))?;
            cases.retain(|case| !args.quick || QUICK.contains(&case.name.as_str()));
            for case in cases {
                if !(args.keep_traces && case.trace(&folder).exists()) {
                    case.capture(binary, &folder)?;
                }
                traces.push(case.trace(&folder));
            }
        }
        Ok(traces)
    };
    let counters = |gpu: &str| Path::new(FOLDER).join(gpu).with_extension("csv");
    let fitted = compare(binary, &capture(&FITTED)?, "h100", &counters("h100"))?;
    let record = Path::new(FOLDER).join("errors.csv");
    if args.quick {
        return hold_to_record(&fitted, &record);
    }
    let unseen_traces = capture(&UNSEEN)?;
    let unseen = compare(binary, &unseen_traces, "h200", &counters("h200"))?;
    ensure!(unseen.len() == unseen_traces.len(), "an unseen case has no counters");
    let recorded = [&fitted[..], &unseen].concat();
    keep_every_figure(&recorded, &record)?;
    let mut rodinia = compare(
        binary,
        &["--suite=rodinia".into()],
        "h100",
        "traces/rodinia/measured.csv".as_ref(),
    )?;
    rodinia.retain(|launch| launch.load_sectors >= RODINIA_SECTORS);
    let mut writer = csv::Writer::from_path(record)?;
    recorded.iter().try_for_each(|case| writer.serialize(case.errors()))?;
    page::write(&unseen, &fitted, &rodinia)
}

/// The traces of the basic workloads, which a full validation leaves behind.
pub fn basic_traces() -> Result<Vec<PathBuf>> {
    let cases = cases::read(&Path::new(FOLDER).join("basic.txt"))?;
    let traces: Vec<_> =
        cases.iter().map(|case| case.trace(&shell::target().join("validate"))).collect();
    ensure!(
        traces.iter().all(|trace| trace.exists()),
        "run `cargo xtask validate` first, for its traces"
    );
    Ok(traces)
}

fn hold_to_record(cases: &[Compared], record: &Path) -> Result<()> {
    let recorded: Vec<Errors> = table::read(record)?;
    ensure!(
        cases.len() == QUICK.len(),
        "only {} of the {} quick cases ran",
        cases.len(),
        QUICK.len()
    );
    for now in cases.iter().map(Compared::errors) {
        println!("{now:?}");
        let then = recorded.iter().find(|then| then.name == now.name);
        let then = then.with_context(|| format!("{} lacks {}", record.display(), now.name))?;
        now.hold_to(then).with_context(|| {
            let record = record.display();
            format!("{} has left {record}, which `cargo xtask validate` rewrites", now.name)
        })?;
    }
    Ok(())
}

/// A full validation may move any figure, but never loses one that the record has.
fn keep_every_figure(cases: &[Compared], record: &Path) -> Result<()> {
    let errors: Vec<Errors> = cases.iter().map(Compared::errors).collect();
    for then in table::read::<Errors>(record)? {
        let now = errors.iter().find(|now| now.name == then.name);
        let hint = || format!("if that is meant, delete {} from {}", then.name, record.display());
        now.context("a case has no figures")
            .and_then(|now| now.covers(&then))
            .with_context(hint)?;
    }
    Ok(())
}

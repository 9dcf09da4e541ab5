//! Exact counts, pinned so that any drift in the model shows.
//!
//! A golden file's columns are compared by name, so the product may add others. After a change that
//! is meant to move the suites' counts, or a new recording of a suite, rewrite their files with
//!
//!     CACHESIM_BLESS=1 cargo test --workspace --test cli golden
//!
//! and read the diff. Nothing rewrites `golden/version-1`: its traces, configs and counts are those
//! of release 0.1, and a user's files of that release must keep their meaning. Only their estimated
//! cycles may move a little, since wide loads take longer at the banks than that release had them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Row, rows, stdout};

/// How many differences a failure lists.
const SHOWN: usize = 20;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/cli/tests/golden")
}

/// Runs cachesim in `folder`, and compares each cell of `golden` with what it prints. Estimated
/// cycles may differ by a share of `leeway`.
fn check(folder: &Path, args: &[&str], golden: &Path, leeway: f64) {
    let mut reader = csv::Reader::from_path(golden).unwrap();
    let columns = reader.headers().unwrap().clone();
    let expected: Vec<Row> = reader.deserialize().map(Result::unwrap).collect();
    let actual = rows(folder, args);
    assert_eq!(actual.len(), expected.len(), "the rows of {}", golden.display());

    let mut differences = Vec::new();
    for (expected, actual) in expected.iter().zip(&actual) {
        for column in &columns {
            let found = actual.get(column).map_or("no such column", String::as_str);
            let ratio = || found.parse::<f64>().unwrap() / expected[column].parse::<f64>().unwrap();
            let is_close = column == "estimated_cycles" && (ratio() - 1.0).abs() <= leeway;
            if found != expected[column] && !is_close {
                let row = format!("{} {}", expected["benchmark"], expected["kernel"]);
                differences.push(format!("{row}: {column}: {found}, not {}", expected[column]));
            }
        }
    }
    assert!(
        differences.is_empty(),
        "{} cells differ from {}:\n{}",
        differences.len(),
        golden.display(),
        differences[..differences.len().min(SHOWN)].join("\n")
    );
}

fn check_suite(suite: &str, level: &str, preset: &str) {
    let args = ["--suite", suite, "--by", level, "--config", preset];
    let golden = folder().join(format!("{suite}-{preset}.csv"));
    if std::env::var_os("CACHESIM_BLESS").is_some() {
        let counts = stdout(&folder(), &[&args[..], &["--format", "csv"]].concat());
        fs::write(&golden, counts).unwrap();
    }
    check(&folder(), &args, &golden, 0.0);
}

/// The config is the preset as release 0.1 printed it, so that the preset itself is free to improve.
fn check_version_1(gpu: &str) {
    let folder = folder().join("version-1");
    let config = format!("{gpu}.toml");
    let args = ["--suite", "traces", "--trace-dir", ".", "--config", &config];
    check(&folder, &args, &folder.join(format!("{gpu}.csv")), 0.02);
}

macro_rules! on_each_gpu {
    ($($module:ident: $gpu:literal),*) => {$(
        mod $module {
            #[test]
            fn rodinia_keeps_its_counts() {
                super::check_suite("rodinia", "kernel", $gpu);
            }

            #[test]
            fn micro_keeps_its_counts() {
                super::check_suite("micro", "launch", $gpu);
            }

            #[test]
            fn version_1_files_keep_their_counts() {
                super::check_version_1($gpu);
            }
        }
    )*};
}

// Sectors with two L2 partitions and merging; whole lines with write-evict; warps of 64 lanes.
on_each_gpu!(h100: "h100", fermi: "fermi-16k", mi100: "mi100");

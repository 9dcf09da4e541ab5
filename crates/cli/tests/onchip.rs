//! Shared memory, stacks and instruction counts of OpenCL captures, against an H100's counters.
//!
//! `cargo test --workspace --test cli onchip -- --nocapture` prints each launch's figures beside
//! the H100's.

use std::path::{Path, PathBuf};

use crate::support::{Row, rows, stdout};

const WAVEFRONTS: &[&str] =
    &["shared_load_wavefronts", "shared_store_wavefronts", "shared_atomic_wavefronts"];
const STACK_SECTORS: &[&str] = &["local_load_sectors", "local_store_sectors"];
const INSTRUCTIONS: &[&str] = &["warp_instructions"];

fn workloads() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("xtask/workloads")
}

fn counters(file: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(workloads().join(file)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// Holds each traced launch to the H100's counters for it.
fn compare(pairs: &[(Row, Row)]) {
    let mut instruction_errors = Vec::new();
    for (traced, measured) in pairs {
        let name = format!("{} {}", measured["program"], measured["kernel"]);
        let both = |columns: &[&str]| {
            [traced, measured]
                .map(|row| columns.iter().map(|&it| row[it].parse::<f64>().unwrap()).sum::<f64>())
        };
        let figures = [WAVEFRONTS, STACK_SECTORS, INSTRUCTIONS].map(both);
        println!("{name}: {figures:?}");
        for column in [WAVEFRONTS, STACK_SECTORS].concat() {
            let [ours, theirs] = both(&[column]);
            assert!(
                (ours - theirs).abs() <= 0.1 * theirs,
                "{name}: {column}: {ours}, not {theirs}"
            );
        }
        let [ours, theirs] = both(INSTRUCTIONS);
        instruction_errors.push((ours / theirs - 1.0).abs());
    }
    instruction_errors.sort_by(f64::total_cmp);
    let median = instruction_errors[pairs.len() / 2];
    assert!(median <= 0.15, "{instruction_errors:?}");
}

#[test]
fn kernels_with_and_without_conflicts_match_an_h100() {
    let folder = tempfile::tempdir().unwrap();
    let kernels = workloads().join("onchip.cl");
    let cases = std::fs::read_to_string(workloads().join("onchip.txt")).unwrap();
    let trace = |measured: Row| {
        let mut cases = cases.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        let case = cases.find(|words| words[0] == measured["program"]).unwrap();
        let command = ["capture-kernel", kernels.to_str().unwrap(), "-o", "case.gct"];
        let options = ["--kernel", case[1], "--global", case[2], "--local", case[3], "--arg"];
        stdout(folder.path(), &[&command[..], &options, &case[4..]].concat());
        (rows(folder.path(), &["case.gct"]).remove(0), measured)
    };
    let pairs: Vec<_> = counters("onchip-h100.csv").into_iter().map(trace).collect();
    assert_eq!(pairs.len(), 24);
    compare(&pairs);
}

#[test]
fn the_first_launches_of_bundled_rodinia_programs_match_an_h100() {
    let launches = rows(Path::new("."), &["--suite", "rodinia"]);
    let find = |measured: Row| {
        let is_same = |row: &&Row| {
            row["benchmark"] == measured["program"]
                && ["kernel", "launch"].iter().all(|&column| row[column] == measured[column])
        };
        (launches.iter().find(is_same).unwrap().clone(), measured)
    };
    let pairs: Vec<_> = counters("onchip-rodinia-h100.csv").into_iter().map(find).collect();
    assert_eq!(pairs.len(), 32);
    compare(&pairs);
}

//! `cachesim profile`.

use std::path::Path;

use serde_json::Value;

use super::{on_program, text};
use crate::support::Row;

/// The program's output, and the rows of its profile.
fn profile(folder: &Path, program: &str, args: &[&str]) -> (String, Vec<Row>) {
    let args = [&["profile", "--format", "csv", "-o", "times.csv"], args].concat();
    let output =
        on_program(folder, program, &args).env("POCL_DEVICES", "pthread pthread").output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    let mut reader = csv::Reader::from_path(folder.join("times.csv")).unwrap();
    (text(&output.stdout), reader.deserialize().map(Result::unwrap).collect())
}

fn number(row: &Row, column: &str) -> u64 {
    row[column].parse().unwrap()
}

#[test]
fn kernels_and_transfers_are_summed_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let (_, mut rows) = profile(folder.path(), "plain", &["--timeline", "timeline.json"]);
    rows.sort_by_key(|row| row["name"].clone());
    let counts =
        rows.iter().map(|row| (&row["name"][..], number(row, "count"), number(row, "bytes")));
    let expected =
        [("bump", 2, 0), ("read buffer", 1, 256), ("walk", 3, 0), ("write buffer", 1, 256)];
    assert_eq!(counts.collect::<Vec<_>>(), expected);

    let timeline = std::fs::read(folder.path().join("timeline.json")).unwrap();
    let timeline: Value = serde_json::from_slice(&timeline).unwrap();
    let walks =
        timeline["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == "walk");
    let times: Vec<_> =
        walks.map(|it| (it["dur"].as_f64().unwrap() * 1e3).round() as u64).collect();
    let (total, least, most) = (times.iter().sum(), times.iter().min(), times.iter().max());
    let columns =
        ["total_ns", "mean_ns", "min_ns", "max_ns"].map(|column| number(&rows[2], column));
    assert_eq!(columns, [total, total / 3, *least.unwrap(), *most.unwrap()]);
}

#[test]
fn profiling_is_forced_unnoticed_and_agrees_with_the_programs_own() {
    let folder = tempfile::tempdir().unwrap();
    let (printed, rows) = profile(folder.path(), "unprofiled", &["--by", "command"]);
    assert_eq!(rows.iter().map(|row| &row["name"]).collect::<Vec<_>>(), ["bump", "bump", "walk"]);
    for row in &rows {
        let stages =
            ["queued_ns", "submit_ns", "start_ns", "end_ns"].map(|stage| number(row, stage));
        assert!(stages.is_sorted(), "{row:?}");
    }
    assert!(printed.contains(&format!("walk took {} ns", rows[2]["duration_ns"])), "{printed}");
}

#[test]
fn devices_of_one_name_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let (_, rows) = profile(folder.path(), "threads", &["--by", "device"]);
    let kernels: Vec<_> = rows.iter().filter(|row| row["kind"] == "kernel").collect();
    assert_eq!(kernels.iter().map(|row| number(row, "count")).collect::<Vec<_>>(), [4, 4]);
    assert_eq!(kernels[1]["device"], format!("{} #2", kernels[0]["device"]));
}

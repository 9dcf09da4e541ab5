//! `--model reuse` with the published programs' files and folders.

use std::fs;

use tempfile::TempDir;

use crate::support::{rows, stdout, total};

/// One thread goes three times round five lines of one set. Each later use is at distance 4, which
/// is one too far for four ways.
fn benchmark() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let cycle = folder.path().join("output/cycle");
    fs::create_dir_all(&cycle).unwrap();
    let addresses = || (0..15).map(|step| (1 + step % 5) << 20);
    let four: String = addresses().map(|address| format!("0 0 {address} 4\n")).collect();
    let five: String = addresses().map(|address| format!("0 {address} 4 7 1\n")).collect();
    fs::write(cycle.join("cycle_00.trc"), format!("blocksize: 32 1 1\n{four}")).unwrap();
    fs::write(cycle.join("cycle_01.trc"), format!("blocksize: 32 1 1\n{five}")).unwrap();
    fs::write(cycle.join("cycle_00.prof"), "1\n2\n").unwrap();
    let conf = "LINE_SIZE 128\nCACHE_BYTES 16384\nCACHE_WAYS 4\nNUM_MSHR 64\nMEM_LATENCY 100\nMEM_LATENCY_STDDEV 0";
    fs::write(folder.path().join("current.conf"), conf).unwrap();
    folder
}

#[test]
fn out_files_are_those_of_the_published_programs() {
    let folder = benchmark();
    let args = [
        "output/cycle",
        "--model",
        "reuse",
        "--config",
        "current.conf",
        "--as-published",
        "--write-out",
    ];
    // The second run must pass over the files that the first one wrote.
    assert_eq!(
        stdout(folder.path(), &args).lines().count(),
        stdout(folder.path(), &args).lines().count()
    );
    let out =
        |name: &str| fs::read_to_string(folder.path().join("output/cycle").join(name)).unwrap();
    let start = "line_size: 128\ncache_bytes: 16384\ncache_lines: 128\ncache_ways: 4\ncache_sets: 32\n\n\
        histogram:\n4 10\n99999999 5\n\n";
    let four = "modelled_accesses: 15\nmodelled_misses(compulsory): 5\nmodelled_misses(capacity): 0\n\
        modelled_misses(associativity): 0\nmodelled_misses(latency): 0\nmodelled_misses(mshr): 0\n\
        modelled_misses(tot_associativity): 5\nmodelled_misses(tot_latency): 5\nmodelled_misses(tot_mshr): 5\n\
        modelled_hits: 10\nmodelled_miss_rate: 33.3333\n\n\
        verified_misses: 2\nverified_hits: 1\nverified_miss_rate: 66.6667\n";
    let five = "CASE: 0 miss_compulsory: 5\nCASE: 0 miss_capacity: 0\nmodelled_hits: 10\n";
    assert_eq!(out("cycle_00.out"), format!("{start}{four}"));
    assert_eq!(out("cycle_01.out"), format!("{start}{five}"));
}

#[test]
fn by_default_a_line_past_the_ways_is_a_miss() {
    let folder = benchmark();
    let rows = rows(folder.path(), &["--suite", "output", "--trace-dir", ".", "--model", "reuse"]);
    let classes = ["hits", "compulsory_misses", "associativity_misses", "capacity_misses"];
    assert_eq!(classes.map(|column| total(&rows[..1], column)), [0, 5, 10, 0]);
    assert_eq!(classes.map(|column| total(&rows[1..], column)), [0, 5, 0, 10]);
}

#[test]
fn json_has_histograms_by_launch_and_by_site() {
    let folder = benchmark();
    for level in ["launch", "site"] {
        let args =
            ["output/cycle/cycle_00.trc", "--model", "reuse", "--by", level, "--format", "json"];
        let json: serde_json::Value = serde_json::from_str(&stdout(folder.path(), &args)).unwrap();
        assert_eq!(json["launches"][0]["reuse_histogram"], serde_json::json!({"4": 10, "inf": 5}));
    }
}

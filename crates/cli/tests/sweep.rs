//! `cachesim sweep`. `cargo xtask slurm` tests it on a real Slurm.

mod figures;
mod large_suite;
mod page;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::support::{self, Row, stderr, stdout};

const STUDY: &str = r#"
traces = ["a.trc", "b.trc"]
config = "fermi-16k"
[vary]
"l1.size" = "4KiB..16KiB"
l1.policy = ["lru", "fifo"]
"#;
const SWEEP: [&str; 4] = ["sweep", "study.toml", "-o", "out"];

/// One warp reads `lines` lines twice.
fn trace(lines: u64) -> String {
    let loads = (0..2 * lines).map(|load| format!("0 0 {} 4\n", 4096 + load % lines * 128));
    "blocksize: 32 1 1\n".to_owned() + &loads.collect::<String>()
}

fn folder_with(study: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.trc", trace(48)), ("b.trc", trace(100)), ("study.toml", study.into())]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn results(folder: &Path) -> String {
    fs::read_to_string(folder.join("out/results.csv")).unwrap()
}

fn result_rows(folder: &Path) -> Vec<Row> {
    rows_of(&folder.join("out/results.csv"))
}

fn rows_of(file: &Path) -> Vec<Row> {
    csv::Reader::from_path(file).unwrap().deserialize().map(Result::unwrap).collect()
}

/// The results of an undisturbed run.
fn reference(study: &str) -> String {
    let folder = folder_with(study);
    stdout(folder.path(), &SWEEP);
    results(folder.path())
}

fn assert_replays(folder: &Path, more: &[&str], counts: &str) {
    let printed = stderr(folder, &[&SWEEP, more].concat(), 0);
    assert!(printed.contains(&format!(": {counts}")), "{printed}");
}

fn parts(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(folder.join("out/parts")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension().is_none()).collect()
}

fn start(folder: &Path) -> std::process::Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cachesim"));
    command
        .current_dir(folder)
        .args(SWEEP)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn each_row_equals_a_single_runs_in_a_fixed_order() {
    let folder = folder_with(&STUDY.replace(r#"policy = ["lru", "fifo"]"#, "ways = [1, 4]"));
    let folder = folder.path();
    let summary = stdout(folder, &[&SWEEP[..], &["--vary", "model=hierarchy,reuse"]].concat());
    assert_eq!(summary.lines().filter(|line| line.contains("reuse")).count(), 6);
    let mut rows = result_rows(folder).into_iter();
    for size in ["4096", "8192", "16384"] {
        for (ways, model) in ["1", "4"].map(|it| [(it, "hierarchy"), (it, "reuse")]).concat() {
            let settings = [format!("--set=l1.size={size}"), format!("--set=l1.ways={ways}")];
            let args = [
                "a.trc",
                "b.trc",
                "--config=fermi-16k",
                "--model",
                model,
                &settings[0],
                &settings[1],
            ];
            for single in support::rows(folder, &args) {
                let row = rows.next().unwrap();
                assert_eq!([&row["l1.size"], &row["l1.ways"], &row["model"]], [size, ways, model]);
                single
                    .iter()
                    .for_each(|(column, value)| assert_eq!(&row[column], value, "{column}"));
            }
        }
    }
    assert!(rows.next().is_none());
}

#[test]
fn presets_and_a_kept_l2_vary_over_a_bundled_suite() {
    let folder = tempfile::tempdir().unwrap();
    let nw = ["--suite", "rodinia", "--benchmark", "nw", "--kernel", "*2"];
    let vary = ["sweep", "-o", "out", "--vary", "preset=a100,v100", "--vary", "l2=cold,keep"];
    stdout(folder.path(), &[&vary[..], &nw].concat());
    let single = support::rows(folder.path(), &[&nw[..], &["--config=v100", "--l2=keep"]].concat());
    let rows = result_rows(folder.path());
    assert_eq!(rows.len(), 4 * single.len());
    for (row, single) in rows[3 * single.len()..].iter().zip(single) {
        assert_eq!([&row["config"], &row["l2"]], ["v100", "keep"]);
        single.iter().for_each(|(column, value)| assert_eq!(&row[column], value, "{column}"));
    }
}

/// Hotspot's five launches go back and forth between two buffers, so three are repeats.
#[test]
fn repeated_launches_equal_a_single_runs() {
    let folder = tempfile::tempdir().unwrap();
    let hotspot =
        ["--suite=rodinia", "--benchmark=hotspot", "--set=l1.policy=random", "--set=l1.size=4KiB"];
    stdout(
        folder.path(),
        &[&["sweep", "-o", "out", "--vary", "l2=cold,keep"], &hotspot[..]].concat(),
    );
    let singles = ["--l2=cold", "--l2=keep"]
        .map(|l2| support::rows(folder.path(), &[&hotspot[..], &[l2]].concat()));
    let mut rows = result_rows(folder.path());
    rows.iter_mut().for_each(|row| _ = row.remove("l2"));
    assert_eq!(rows, singles.concat());
}

/// With no memory to remember them in, launches that evict nothing are replayed at every point.
#[test]
fn a_launch_that_evicts_nothing_gives_what_its_replay_would() {
    let folder = tempfile::tempdir().unwrap();
    let sweep = "sweep --suite rodinia --benchmark cfd --kernel compute_flux \
                 --set gpu.sms=8 --set l2.size=640KiB --vary l1.size=1MiB,4KiB,32KiB,96KiB,128KiB";
    for more in [
        "--vary l1.write_policy=through,back,evict",
        "--vary l1.ways=1,16 --vary l1.policy=lru,random --set l1.bypass_buffers=normals",
    ] {
        let [spared, replayed] = ["1GiB", "0"].map(|memory| {
            let line = format!("{sweep} {more} -j 1 --memory {memory} -o {memory}");
            stdout(folder.path(), &support::words(&line));
            rows_of(&folder.path().join(memory).join("results.csv"))
        });
        assert!(spared == replayed, "{more}");
        let evict = spared.iter().filter(|row| row["l1_evictions"] != "0").count();
        assert!(0 < evict && evict < spared.len());
    }
}

#[test]
fn only_what_is_new_or_changed_is_replayed() {
    let folder = folder_with(STUDY);
    let folder = folder.path();
    assert_replays(folder, &[], "12 new, 0 reused");
    let first = results(folder);
    assert_replays(folder, &[], "0 new, 12 reused");

    let damaged = parts(folder).remove(0);
    fs::write(&damaged, fs::read_to_string(&damaged).unwrap().replace("32x1x1", "33x1x1")).unwrap();
    assert_replays(folder, &[], "1 new, 11 reused");
    assert_eq!(results(folder), first);

    fs::write(folder.join("study.toml"), STUDY.replace("..16KiB", "..32KiB")).unwrap();
    assert_replays(folder, &[], "4 new, 12 reused");
    fs::write(folder.join("a.trc"), trace(48).replace("4096", "8192")).unwrap();
    assert_replays(folder, &[], "8 new, 8 reused");
    assert_replays(folder, &["--set", "seed=9"], "16 new, 0 reused");
    for (ways, counts) in [(2, "16 new"), (2, "0 new"), (1, "16 new")] {
        fs::write(folder.join("my.toml"), format!("l1.ways = {ways}")).unwrap();
        assert_replays(folder, &["--config", "my.toml"], counts);
    }
}

#[test]
fn results_depend_on_neither_threads_nor_memory_nor_shards() {
    let expected = reference(STUDY);
    let folder = folder_with(STUDY);
    let folder = folder.path();
    assert_replays(folder, &["--shard", "1/3", "-j", "1"], "4 new");
    assert_replays(folder, &["--shard", "3/3", "--memory", "0"], "4 new");
    let refusal = stderr(folder, &[&SWEEP[..], &["--merge"]].concat(), 1);
    assert!(refusal.contains("2 of 6 points are not finished"), "{refusal}");
    assert!(!folder.join("out/results.csv").exists());
    assert_replays(folder, &["--shard", "2/3", "-j", "5"], "4 new");
    assert_eq!(results(folder), expected);
    stderr(folder, &[&SWEEP[..], &["--shard", "4/3"]].concat(), 2);
}

#[test]
fn a_sweep_that_is_killed_again_and_again_gives_the_same_bytes() {
    let study = STUDY.to_owned() + "seed = \"1..30+1\"";
    let folder = folder_with(&study);
    let folder = folder.path();
    let mut kills = 0;
    for saved in [0, 1, 40, 120, 240, 360] {
        let mut child = start(folder);
        while parts(folder).len() < saved && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        kills += u32::from(child.wait().unwrap().code().is_none());
    }
    assert!(kills > 0);
    assert_replays(folder, &[], "0 new, 360 reused");
    assert_eq!(results(folder), reference(&study));
    assert_eq!(fs::read_dir(folder.join("out")).unwrap().count(), 5, "a partial file is left");
}

#[test]
fn a_sweep_that_ran_out_of_room_is_finished_by_the_same_command() {
    // With so many rows, results.csv is the largest file and the one that meets the limit.
    let study =
        "suite = 'rodinia'\nbenchmarks = ['gaussian']\nkernel = 'Fan1'\nvary.seed = '1..8+1'";
    let folder = folder_with(study);
    for blocks in [1, 200] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let mut limited = Command::new("sh");
        limited.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_cachesim")]).args(SWEEP);
        let output = limited.current_dir(folder.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(!folder.path().join("out/results.csv").exists());
    }
    assert_replays(folder.path(), &[], "0 new, 8 reused");
    assert_eq!(results(folder.path()), reference(study));
}

#[test]
fn processes_can_share_a_folder() {
    let study = STUDY.to_owned() + "seed = \"1..8+1\"";
    let folder = folder_with(&study);
    let children = [(); 3].map(|()| start(folder.path()));
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(results(folder.path()), reference(&study));
}

#[test]
fn points_that_share_work_give_what_each_gives_alone() {
    let folder = TempDir::new().unwrap();
    let results = |flags: &str| {
        let line = format!(
            "sweep --suite rodinia --benchmark srad --vary l1.size=4KiB,16KiB,64KiB -j1 {flags}"
        );
        stdout(folder.path(), &support::words(&line));
    };
    results("-o shared");
    results("-o alone --memory 0");
    let rows = |name: &str| rows_of(&folder.path().join(name).join("results.csv"));
    assert!(support::total(&rows("alone"), "l1_evictions") > 0);
    assert_eq!(rows("shared"), rows("alone"));
}

#[test]
fn a_failure_is_reported_and_the_rest_finish() {
    let folder = folder_with(STUDY);
    let folder = folder.path();
    fs::write(folder.join("a.trc"), trace(2) + "0 0 oops 4\n").unwrap();
    let printed = stderr(folder, &SWEEP, 1);
    assert!(printed.contains("l1.size=8KiB, l1.policy=fifo: a: a.trc:6"), "{printed}");
    assert_eq!(
        result_rows(folder).iter().map(|row| &row["benchmark"]).collect::<Vec<_>>(),
        ["b"; 6]
    );
    assert_eq!(fs::read_to_string(folder.join("out/failures.txt")).unwrap().lines().count(), 6);
    let closed_pipe = std::io::pipe().unwrap().1;
    let mut unread = Command::new(env!("CARGO_BIN_EXE_cachesim"));
    unread.current_dir(folder).args(SWEEP).stdout(closed_pipe).stderr(Stdio::null());
    assert_eq!(unread.status().unwrap().code(), Some(1), "with nobody to read its table");
    fs::write(folder.join("a.trc"), trace(48)).unwrap();
    assert_replays(folder, &[], "6 new, 6 reused");
    assert!(!folder.join("out/failures.txt").exists());
}

#[test]
fn a_bad_plan_is_refused_before_anything_runs() {
    for (from, to, words) in [
        (
            "\"fifo\"",
            "\"fifo\", \"fido\"",
            "3 of 9 points are impossible:\n  l1.size=4KiB, l1.policy=fido",
        ),
        ("l1.policy", "l1.polcy", "the nearest is `l1.policy`"),
        ("4KiB..16KiB", "16KiB..4KiB", "study.toml:5: l1.size: the range from 16384 to 4096"),
        ("config", "confg", "study.toml:3: unknown field `confg`"),
        ("\"lru\", \"fifo\"", "", "study.toml:6: l1.policy: it has no values"),
        ("[vary]", "model = 'reuse'\n[vary]", "l1.policy=fifo: the reuse model is of an LRU L1"),
        ("[vary]", "show = ['l1_evictons']\n[vary]", "the nearest is `l1_evictions`"),
        ("[vary]", "baseline.seed = 1\n[vary]", "the baseline names `seed`, which is not varied"),
        ("[vary]", "by = 'warp'\n[vary]", "there are no rows by `warp`"),
        ("b.trc", "c.trc", "c.trc: No such file"),
        ("[vary]", "[vary]\nseed = '1..9999+1'", "59994 points"),
    ] {
        let folder = folder_with(&STUDY.replace(from, to));
        let printed = stderr(folder.path(), &SWEEP, 1);
        assert!(printed.contains(words), "{printed}");
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn a_dry_run_lists_the_points_of_each_example() {
    let folder = tempfile::tempdir().unwrap();
    for (name, points) in [("l1-size", 100), ("generations", 12)] {
        let study = format!("{}/docs/studies/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        let listed = stdout(folder.path(), &["sweep", &study, "-o", "out", "--dry-run"]);
        assert_eq!(listed.lines().count(), 2 + points);
    }
    assert!(!folder.path().join("out").exists());
}

#[test]
fn names_stay_text_in_the_page_the_table_and_the_slurm_scripts() {
    let (folder, name) = (folder_with(""), "=<b>it's $(touch run) &.trc");
    let folder = folder.path();
    fs::write(folder.join(name), trace(4)).unwrap();
    // This sbatch runs the script at once, for each task of an array.
    let sbatch = "#!/bin/sh\necho \"$@\" >>submitted\nfor script; do :; done\n\
        for task in 0 1; do SLURM_ARRAY_TASK_ID=$task sh \"$script\" >&2 || exit; done\necho '7;cluster'";
    fs::write(folder.join("sbatch"), sbatch).unwrap();
    fs::set_permissions(folder.join("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let args = ["sweep", name, "--vary", "l1.ways=2,4", "-o", "out", "--slurm", "--", "--time=5"];
    support::cachesim(folder).env("PATH", path).args(args).assert().success();

    let submitted = fs::read_to_string(folder.join("submitted")).unwrap();
    assert!(
        submitted.contains("--time=5 --array=0-1 ")
            && submitted.contains("--dependency=afterany:7 --clusters=cluster ")
    );
    assert!(!folder.join("run").exists());
    assert_eq!(result_rows(folder)[1]["benchmark"], "'=<b>it's $(touch run) &");
    let page = fs::read_to_string(folder.join("out/report.html")).unwrap();
    assert!(!page.contains("<b>") && page.contains("touch run"));
}

#[test]
fn a_folder_of_format_1_is_taken_up_and_other_folders_are_left_alone() {
    let folder = folder_with(STUDY);
    let (folder, out) = (folder.path(), folder.path().join("out"));
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/sweep/fixtures/format-1");
    assert!(Command::new("cp").args(["-R", fixture]).arg(&out).status().unwrap().success());
    // Another build wrote it, so its results are not reused.
    assert_replays(folder, &[], "12 new, 0 reused");
    assert_eq!(results(folder), reference(STUDY));

    fs::write(out.join("sweep.json"), r#"{"format": 1}"#).unwrap();
    assert!(stderr(folder, &SWEEP, 1).contains("summary.csv was not written by a sweep"));
    fs::write(out.join("sweep.json"), r#"{"format": 3}"#).unwrap();
    assert!(stderr(folder, &SWEEP, 1).contains("newer cachesim"));
    fs::write(folder.join("results.csv"), "mine").unwrap();
    assert!(
        stderr(folder, &["sweep", "study.toml", "-o", "."], 1).contains("not written by a sweep")
    );
}

//! `cachesim diff`.

use tempfile::{TempDir, tempdir};

use super::traces::{copy, json, rescan, save, words};
use crate::support::{rows, stderr, stdout};

/// In the new version, the kernel `scale` has another name, lies two lines lower, and has a stride.
fn versions() -> TempDir {
    let folder = tempdir().unwrap();
    let old = [copy("same", 1, 1), copy("scale", 1, 3)];
    save(folder.path(), "old.gct", "p = a[i];\nb[i] = p;\nx = a[i];\nb[i] = x;\n", &old);
    let new = [copy("same", 1, 1), copy("scale2", 2, 5)];
    save(folder.path(), "new.gct", "p = a[i];\nb[i] = p;\n\n\nx = a[2 * i];\n  b[i] = x;\n", &new);
    folder
}

#[test]
fn renamed_kernels_and_moved_lines_are_paired() {
    let folder = versions();
    let lines = rows(folder.path(), &words("diff old.gct new.gct --by line"));
    let columns = words("kernel_a kernel_b line_a line_b sectors_a sectors_b sectors_change");
    let lines = lines
        .iter()
        .map(|row| columns.iter().map(|&name| &*row[name]).collect::<Vec<_>>().join(" "));
    let expected = [
        "same same 1 1 128 128 0.0",
        "same same 2 2 128 128 0.0",
        "scale scale2 3 5 128 256 100.0",
        "scale scale2 4 6 128 128 0.0",
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}

#[test]
fn a_threshold_fails_only_a_regression_beyond_it() {
    let folder = versions();
    let run = |line: &str, status| stderr(folder.path(), &words(line), status);
    run("diff old.gct new.gct", 0);
    run("diff new.gct old.gct --threshold 0", 0);
    run("diff old.gct new.gct --threshold 0 --kernel same", 0);
    run("diff old.gct new.gct --threshold 50% --metric sectors", 0);
    let complaint = run("diff old.gct new.gct --threshold 49 --metric sectors", 1);
    assert_eq!(complaint, "regression: scale -> scale2: sectors rose by 50.0%, from 256 to 384\n");
    assert!(run("diff old.gct new.gct --metric sektors", 1).contains("`sectors`"));
    run("diff old.gct new.gct --threshold nan", 2);
}

#[test]
fn work_moved_into_new_kernels_still_counts() {
    let folder = versions();
    save(
        folder.path(),
        "split.gct",
        "",
        &[copy("same", 1, 1), copy("left", 1, 1), copy("right", 1, 1)],
    );
    assert!(
        stderr(folder.path(), &words("diff old.gct split.gct --threshold 10"), 1)
            .contains("all kernels")
    );
    let kernels =
        |more: &str| rows(folder.path(), &words(&format!("diff old.gct split.gct {more}")));
    assert_eq!(kernels("").len(), 4);
    assert_eq!(kernels("--rename scale=right")[2]["kernel_a"], "scale");
}

#[test]
fn saved_results_compare_as_their_traces_do() {
    let folder = versions();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let saved = |line: &str| stdout(folder.path(), &words(&format!("{line} --format json")));
    write("old.json", &format!("\u{feff}{}", saved("old.gct --by site").replace('\n', "\r\n")));
    write("new.json", &saved("new.gct --by site"));
    let direct = json(folder.path(), "diff old.gct new.gct");
    for line in ["diff old.json new.json", "diff old.json new.gct"] {
        let compared = json(folder.path(), line);
        assert_eq!(
            (&compared["kernels"], &compared["lines"]),
            (&direct["kernels"], &direct["lines"])
        );
    }
    for level in ["launch", "kernel", "buffer"] {
        write("coarse.JSON", &saved(&format!("old.gct --by {level}")));
        assert_eq!(json(folder.path(), "diff coarse.JSON new.json")["kernels"], direct["kernels"]);
    }
    assert!(
        stderr(folder.path(), &words("diff coarse.JSON new.json --by line"), 1)
            .contains("--by site")
    );
    write("reuse.json", &saved("old.gct --model reuse"));
    assert!(
        stderr(folder.path(), &words("diff reuse.json new.json"), 1).contains("different models")
    );
    for (text, cause) in
        [("{", "line 1"), ("[]", "not results"), (r#"{"schema":1,"launches":[{}]}"#, "row 1")]
    {
        write("bad.json", text);
        assert!(stderr(folder.path(), &words("diff bad.json new.json"), 1).contains(cause));
    }
}

#[test]
fn two_configs_replay_the_same_traces() {
    let folder = tempdir().unwrap();
    save(folder.path(), "t.gct", "", &[rescan("rescan", 512, 4)]);
    for line in
        ["diff generic h100 t.gct", "diff t.gct t.gct --config generic --set-b l1.size=128KiB"]
    {
        let compared = json(folder.path(), line);
        let kernel = &compared["kernels"][0];
        assert_eq!(
            (&kernel["l2_bytes_b"], &kernel["l1_hit_rate_b"]),
            (&65536.into(), &75.0.into())
        );
        assert!(kernel["l2_bytes_change"].as_f64().unwrap() < -50.0);
        assert!(compared["notes"][0].as_str().unwrap().starts_with("The GPUs differ"));
    }
    assert!(stderr(folder.path(), &words("diff generic h100"), 2).contains("need traces"));
    assert!(stderr(folder.path(), &words("diff generic h1000 t.gct"), 1).contains("h100"));
}

//! Findings on patterns that are easily mistaken. `captured` has the plain cases.

use cachesim_trace::{Kind, Launch};
use serde_json::Value;
use tempfile::tempdir;

use super::traces::{A, B, causes, copy, findings, launch, rescan, save, site};

fn findings_of(launches: &[Launch], more: &str) -> Vec<Value> {
    let folder = tempdir().unwrap();
    save(folder.path(), "t.gct", "", launches);
    findings(folder.path(), &format!("t.gct {more}"))
}

/// 4,096 threads load the floats of `a` that `index` gives, and store one to `b`.
fn kernel(name: &str, loads: u64, index: impl Fn(u64, u64) -> Option<u64>) -> Launch {
    let sites: Vec<_> = (0..=loads as u32)
        .map(|line| site(if line == 0 { Kind::Store } else { Kind::Load }, line + 1))
        .collect();
    launch(name, [16, 8, loads + 1], &sites, |thread, step| match step.checked_sub(1) {
        None => (0..loads).find_map(|load| index(thread, load)).map(|_| (0, B + 4 * thread)),
        Some(load) => Some((step as u32, A + 4 * index(thread, load)?)),
    })
}

#[test]
fn well_behaved_kernels_get_none() {
    // Blocks of 8 by 32 threads, in a grid that is 128 floats wide.
    let tiled = |thread: u64| (thread / 8 % 32 + 1) * 128 + thread / 256 * 8 + thread % 8;
    let neighbours = [0, 1, -1, 128, -128];
    let kernels = [
        copy("copy", 1, 1),
        kernel("backwards", 1, |thread, _| Some(4095 - thread)),
        kernel("broadcast", 8, |_, load| Some(load)),
        kernel("scalar", 2, |thread, load| Some(if load == 0 { 1 << 20 } else { thread })),
        kernel("row_of_each_half_warp", 8, |thread, load| Some(thread / 16 * 64 + load)),
        kernel("ragged", 1, |thread, _| (thread < 3001).then_some(thread)),
        kernel("stencil", 3, |thread, load| Some(thread + load)),
        kernel("difference", 2, |thread, load| Some(thread + 1 + 2 * load)),
        kernel("tiled_stencil", 5, |thread, load| {
            tiled(thread).checked_add_signed(neighbours[load as usize])
        }),
        kernel("two_branches", 2, |thread, load| (thread % 2 == load).then_some(thread)),
        kernel("shuffled_in_a_warp", 1, |thread, _| Some(thread ^ 21)),
        rescan("fits", 32, 4),
    ];
    for config in ["h100", "fermi-16k", "mi100"] {
        assert_eq!(
            findings_of(&kernels, &format!("--config {config}")),
            [] as [Value; 0],
            "{config}"
        );
    }
}

#[test]
fn a_stride_is_named_whatever_the_shape_of_the_block() {
    let stride = |launch: Launch| {
        let found = findings_of(&[launch], "");
        assert_eq!(found[0]["finding"], "uncoalesced");
        found[0]["stride_bytes"].as_i64()
    };
    assert_eq!(stride(copy("pairs", 2, 1)), Some(8));
    assert_eq!(
        stride(kernel("columns", 1, |thread, _| Some(thread % 16 * 256 + thread / 16))),
        Some(1024)
    );
    assert_eq!(
        stride(kernel("narrow", 1, |thread, _| Some(thread / 2 * 100 + thread % 2))),
        Some(400)
    );
    assert_eq!(
        stride(kernel("gaps", 1, |thread, _| (thread % 3 != 1).then_some(thread * 50))),
        Some(200)
    );
    assert_eq!(stride(kernel("gather", 1, |thread, _| Some(thread.pow(3) % 100_003))), None);
}

#[test]
fn fields_that_are_all_read_are_uncoalesced_but_not_unused() {
    let found = findings_of(&[kernel("fields", 3, |thread, load| Some(3 * thread + load))], "");
    assert_eq!(causes(&found), ["uncoalesced"; 3]);
}

#[test]
fn rows_of_an_odd_length_are_misaligned() {
    let found =
        findings_of(&[kernel("odd", 1, |thread, _| Some(thread / 64 * 65 + thread % 64))], "");
    assert_eq!(causes(&found), ["misaligned"]);
    assert!(found[0]["text"].as_str().unwrap().contains("varying"));
}

#[test]
fn the_size_that_is_named_ends_the_loss() {
    let launches = [rescan("rescan", 4096, 3)];
    let no_l1 = "--config generic --set l1.enabled=false";
    let found = findings_of(&launches, &format!("{no_l1} --set l2.size=256KiB"));
    assert_eq!(causes(&found), ["capacity"]);
    assert_eq!(
        (&found[0]["level"], &found[0]["needed_bytes"]),
        (&"l2".into(), &(512 << 10).into())
    );
    assert_eq!(found[0]["wasted_sectors"], 2 * 4096 * 4);
    assert!(findings_of(&launches, &format!("{no_l1} --set l2.size=512KiB")).is_empty());
}

//! Folders and command lists.

use std::path::Path;

use cachesim_trace::{Buffer, HostCopy};
use tempfile::TempDir;

use crate::saved_forms::{COMPRESSIONS, compressed};
use crate::{FOUR, GROUPED, LIST, LOG};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let packed = name.ends_with(".xz").then(|| compressed(text.as_bytes(), COMPRESSIONS[1]));
        std::fs::write(folder.path().join(name), packed.unwrap_or(text.as_bytes().into())).unwrap();
    }
    folder
}

/// Each launch's file, and whether it loads.
fn launches(path: &Path) -> Vec<String> {
    let describe = |launch: &cachesim_trace::LaunchHandle| {
        let name = launch.path.as_ref().unwrap().file_name().unwrap().display();
        format!("{name}{}", if launch.load().is_ok() { "" } else { " fails" })
    };
    cachesim_formats::open(path).unwrap().launches.iter().map(describe).collect()
}

#[test]
fn files_come_in_natural_order_and_strays_are_passed_over() {
    let folder = folder(&[
        ("kernel-10.traceg", GROUPED),
        ("kernel-2.traceg.xz", GROUPED),
        ("kernel-2.trace", "superseded by its grouped form"),
        ("kernel-3.traceg", ""),
        ("stats.csv", "kernel id, kernel mangled name\nkernel-2.trace, scale\n"),
        ("README", "Size 1 2 3\nof the traces\n"),
        ("m_00.trc", FOUR),
        ("m_00.trc.xz", FOUR),
        ("m_00.out", "line_size: 128\n"),
        ("m_00.prof", "1 2\n"),
        ("._m_00.trc", "left by a Mac"),
        ("run.txt", LOG),
    ]);
    let expected = [
        "kernel-2.traceg.xz",
        "kernel-3.traceg fails",
        "kernel-10.traceg",
        "m_00.trc",
        "run.txt",
        "run.txt",
    ];
    assert_eq!(launches(folder.path()), expected);
}

#[test]
fn a_folder_follows_its_grouped_command_list() {
    let folder = folder(&[
        ("kernelslist.g", "kernel-9.traceg\r\nkernel-5.traceg\r\n\r\nkernel-1.traceg"),
        ("kernelslist", "kernel-1.trace\n"),
        ("kernelslist.g.bak", "kernel-2.traceg\n"),
        ("converted.trc", FOUR),
        ("kernelslist_ctx_0x55", "kernel-1.trace\n"),
        ("kernel-1.traceg", GROUPED),
        ("kernel-2.traceg", GROUPED),
        ("kernel-9.traceg.xz", GROUPED),
    ]);
    let expected = ["kernel-9.traceg.xz", "kernel-5.traceg fails", "kernel-1.traceg"];
    assert_eq!(launches(folder.path()), expected);
    assert_eq!(launches(&folder.path().join("kernelslist.g")), expected);
}

#[test]
fn host_copies_precede_their_launch_and_outline_the_buffers() {
    let folder = folder(&[("commands", LIST), ("kernel-1.traceg", GROUPED)]);
    let trace = cachesim_formats::open(folder.path()).unwrap();
    assert_eq!(trace.run.compiler, "Accel-Sim tracer 5, NVBit 1.7");
    let [first, second] = [0, 1].map(|launch| trace.launches[launch].load().unwrap());
    assert_eq!(first.info().host_copies.len(), 2);
    assert_eq!(second.info().host_copies, [HostCopy { base: 0x7f00_0000_1000, bytes: 4 }]);
    let buffer = |base: u64, bytes| Buffer { name: format!("{base:#x}"), base, bytes };
    assert_eq!(
        second.info().buffers,
        [buffer(0x7f00_0000_1000, 768), buffer(0x7f00_0000_2000, 1024)]
    );
}

#[test]
fn a_folder_without_traces_is_refused() {
    let folder = folder(&[("README", "nothing yet")]);
    assert_eq!(cachesim_formats::trace_files(folder.path()), Ok(Vec::new()));
    assert!(
        cachesim_formats::open(folder.path()).unwrap_err().to_string().contains("no trace files")
    );
}

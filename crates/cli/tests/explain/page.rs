//! `--html`, in headless Chromium.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use assert_cmd::Command;
use cachesim_trace::Kind;
use tempfile::tempdir;

use super::traces::{A, copy, launch, rescan, save, site, words};
use crate::support::stdout;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --enable-logging=stderr --dump-dom";
const MARKUP: &str = "</title></script>\"'><marquee onstart=alert(1)>&";

fn page(folder: &Path, more: &str) -> String {
    stdout(folder, &words(&format!("t.gct --html t.html {more}")));
    std::fs::read_to_string(folder.join("t.html")).unwrap()
}

/// The page's title once `probe.js` has run in it, and what was written to the console.
fn probe(folder: &Path, page: &str) -> (String, Vec<String>) {
    let file = folder.join("probed.html");
    std::fs::write(&file, format!("{page}<script>{}</script>", include_str!("probe.js"))).unwrap();
    let mut browser = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(words(FLAGS)).arg(format!("--user-data-dir={}", folder.join("profile").display()));
    // Chromium refuses to start its sandbox as root.
    browser.args((file.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    let output =
        browser.arg(&file).timeout(Duration::from_secs(180)).output().expect("chromium is on PATH");
    let (document, log) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let title = document.split("<title>").nth(1).and_then(|rest| rest.split('<').next());
    let console = log.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned).collect();
    (title.unwrap_or_else(|| panic!("{log}")).to_owned(), console)
}

#[test]
fn the_page_works_offline_sorts_and_keeps_text_as_text() {
    let folder = tempdir().unwrap();
    let mut load = site(Kind::Load, 1);
    load.file = MARKUP.into();
    let mut odd = launch(&format!("c{MARKUP}"), [1, 1, 200], &[load], |thread, _| {
        Some((0, A + 512 * thread))
    });
    odd.info_mut().buffers[0].name = MARKUP.into();
    odd.info_mut().caveats.push(MARKUP.into());
    // As text, 1,000 loads would come before 200 and 30.
    save(folder.path(), "t.gct", MARKUP, &[odd, rescan("a", 10, 3), rescan("b", 10, 100)]);
    let (title, console) = probe(folder.path(), &page(folder.path(), ""));
    assert_eq!(
        title,
        "orders bca acb abc; maps by-outcome by-warp; requests 0; outside 0; injected 0"
    );
    assert!(matches!(&console[..], [only] if only.contains("\"probed\"")), "{console:?}");
}

#[test]
fn the_page_has_every_part_and_the_measured_figures() {
    let folder = tempdir().unwrap();
    save(folder.path(), "t.gct", "x = a[8 * i];\nb[i] = x;\n", &[copy("copy", 8, 1)]);
    let counters = "kernel,launch,l1_load_sectors,l1_load_hits\ncopy,0,1000,123\n";
    std::fs::write(folder.path().join("counters.csv"), counters).unwrap();
    let page = page(folder.path(), "--measured counters.csv --set l1.size=64KiB");
    let parts = [
        "Unvalidated",
        "12.3%",
        "32.0 KiB read",
        "Uncoalesced access",
        "x = a[8 * i];",
        "L1: 1,024 sectors missed",
        "L1 reuse distances",
        "L2 miss-ratio curve",
        "Time (cycles)",
    ];
    parts.iter().for_each(|part| assert!(page.contains(part), "{part}"));
    assert!(!page.contains("NaN"));
}

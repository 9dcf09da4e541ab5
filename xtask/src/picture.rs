//! `cargo xtask picture`: the manual's screenshot of the HTML page.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell;

const PICTURE: &str = "docs/images/report.png";
/// The tutorial's tiled transpose, on a matrix that fills the GPU.
const CAPTURE: &str = "capture-kernel docs/kernels/transpose.cl --kernel transpose_tiled \
    --global 1024x1024 --local 32x32 --arg floats:1048576 zeros:1048576 int:1024";
const CHROMIUM_FLAGS: &str = "--headless --disable-gpu --disable-background-networking \
    --no-proxy-server --hide-scrollbars --window-size=1240,1360";

#[derive(clap::Args)]
pub struct Args {
    /// The cachesim to run, rather than building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let binary = shell::binary(args.binary)?;
    let folder = tempfile::tempdir()?;
    let [trace, page] = ["tiled.gct", "tiled.html"].map(|name| folder.path().join(name));
    shell::run(Command::new(&binary).args(CAPTURE.split_whitespace()).arg("-o").arg(&trace))?;
    shell::run(Command::new(&binary).arg(&trace).arg("--html").arg(&page))?;

    let is_root = folder.path().metadata()?.uid() == 0;
    shell::run(
        Command::new("chromium")
            .args(CHROMIUM_FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            // Chromium refuses to start its sandbox as root.
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().display()))
            .arg(format!("--screenshot={PICTURE}"))
            .arg(page),
    )
}

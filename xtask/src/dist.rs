//! `cargo xtask dist`: the archive that a release offers.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell;

/// Each shell, and the file name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "cachesim.bash"), ("zsh", "_cachesim"), ("fish", "cachesim.fish")];

#[derive(clap::Args)]
pub struct Args {
    /// The cachesim to pack, in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let binary = shell::binary(args.binary)?;
    let name = format!("cachesim-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let top = staging.path().join(&name);
    fs::create_dir_all(top.join("completions"))?;
    fs::copy(&binary, top.join("cachesim"))?;
    for (shell, file) in COMPLETIONS {
        let script = shell::read(Command::new(&binary).args(["completions", shell]))?;
        fs::write(top.join("completions").join(file), script)?;
    }
    let texts = ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "docs"];
    shell::run(Command::new("cp").arg("-R").args(texts).arg(&top))?;
    fs::write(top.join("LICENSES-THIRD-PARTY"), third_party_licences()?)?;

    let folder = std::path::absolute(shell::target().join("dist"))?;
    fs::create_dir_all(&folder)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", "--sort=name", "--file"]);
    shell::run(tar.arg(&archive).arg(&name).current_dir(staging.path()))?;
    check(&archive, &name)?;
    println!("{}", archive.display());
    Ok(())
}

/// The licence files of every crate that is linked into the binary.
fn third_party_licences() -> Result<String> {
    let tree =
        ["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}"];
    let linked = shell::read(shell::cargo().args(tree))?;
    let metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"];
    let metadata: serde_json::Value =
        serde_json::from_str(&shell::read(shell::cargo().args(metadata))?)?;
    let mut text = String::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        let is_linked = linked.lines().any(|line| line.trim_end_matches(" (*)") == title);
        if !is_linked || package["source"].is_null() {
            continue;
        }
        text += &format!("==== {title}: {}\n\n", field("license"));
        text +=
            &licence_files(Path::new(field("manifest_path")).parent().context("no folder")?, 1)?;
    }
    Ok(text)
}

/// A crate that bundles a C library has that one's licence a level down.
fn licence_files(folder: &Path, depth: u32) -> Result<String> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut text = String::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_licence = ["LICENSE", "LICENCE", "NOTICE"].iter().any(|it| name.starts_with(it));
        match entry.file_type()?.is_dir() {
            true if depth > 0 => text += &licence_files(&entry.path(), depth - 1)?,
            false if is_licence => text += &(fs::read_to_string(entry.path())? + "\n"),
            _ => {}
        }
    }
    Ok(text)
}

/// The unpacked binary must replay a bundled trace in an empty folder, with nothing on its path.
fn check(archive: &Path, name: &str) -> Result<()> {
    let (unpacked, empty) = (tempfile::tempdir()?, tempfile::tempdir()?);
    shell::run(Command::new("tar").arg("-xf").arg(archive).current_dir(unpacked.path()))?;
    let mut cachesim = Command::new(unpacked.path().join(name).join("cachesim"));
    cachesim.args(["--suite", "rodinia", "--benchmark", "bfs", "--format", "csv"]);
    let rows = shell::read(cachesim.env_clear().current_dir(empty.path()))?;
    ensure!(rows.contains("BFS_1"), "the archive's binary does not replay the bundled suite");
    Ok(())
}

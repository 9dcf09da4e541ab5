//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Where cargo builds, and where chores keep what they make.
pub fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from)
}

/// The cargo that started this chore.
pub fn cargo() -> Command {
    Command::new(env!("CARGO"))
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// Runs a command that must succeed, and gives its standard output.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// What `cargo metadata` says of each package of the workspace.
pub fn packages() -> Result<Vec<serde_json::Value>> {
    let metadata = read(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let mut metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    Ok(serde_json::from_value(metadata["packages"].take())?)
}

/// Builds the release binary and gives its path.
fn release_binary() -> Result<PathBuf> {
    run(cargo().args(["build", "--release", "--locked"]))?;
    Ok(target().join("release/cachesim"))
}

/// The absolute path of the cachesim that was given, or else of a fresh release build.
pub fn binary(given: Option<PathBuf>) -> Result<PathBuf> {
    let path = given.map_or_else(release_binary, Ok)?;
    path.canonicalize().with_context(|| path.display().to_string())
}

/// Installs Debian packages where that needs no password, and otherwise says how to.
pub fn install(packages: &[&str]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let script = format!(
        "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends {}",
        packages.join(" ")
    );
    let is_root = read(Command::new("id").arg("-u"))?.trim() == "0";
    let words: &[&str] = if is_root { &["sh", "-c"] } else { &["sudo", "-n", "sh", "-c"] };
    if run(Command::new(words[0]).args(&words[1..]).arg(script)).is_err() {
        bail!(
            "packages are missing; install them with\n    sudo apt-get install {}",
            packages.join(" ")
        );
    }
    Ok(())
}

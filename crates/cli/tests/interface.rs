//! Every flag, choice, CSV column, JSON key and config key of the last release is still there.
//!
//! `golden/interface.txt` has shell commands, each followed by the names that the release printed.
//! At a release, `CACHESIM_RECORD_FROM=/path/to/cachesim cargo test --workspace --test cli interface` rewrites
//! the names from that binary.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

type Names = BTreeSet<String>;

/// Flags, and each choice of a flag as `--flag=choice`.
fn help_names(help: &str) -> Names {
    let mut names = Names::new();
    let mut flag = "";
    for line in help.lines().map(str::trim) {
        if let Some((choice, _)) = line.strip_prefix("- ").and_then(|rest| rest.split_once(':')) {
            names.insert(format!("{flag}={choice}"));
        }
        for word in line.split([' ', ',']).filter(|word| !word.is_empty()) {
            if word.len() < 2 || !word.starts_with('-') {
                break;
            }
            flag = word;
            names.insert(word.to_owned());
        }
        let choices =
            line.split_once("[possible values: ").and_then(|(_, rest)| rest.split_once(']'));
        if let Some((choices, _)) = choices {
            names.extend(choices.split(", ").map(|choice| format!("{flag}={choice}")));
        }
    }
    names
}

/// The dotted path of every key. Keys that are numbers, as in a histogram, are data.
fn add_keys(prefix: &str, json: &Value, names: &mut Names) {
    match json {
        Value::Array(members) => members.iter().for_each(|member| add_keys(prefix, member, names)),
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| key.parse::<u64>().is_err()) {
                names.insert(format!("{prefix}{key}"));
                add_keys(&format!("{prefix}{key}."), member, names);
            }
        }
        _ => {}
    }
}

fn printed_names(binary: &Path, command: &str) -> Names {
    let folder = tempfile::tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("cachesim() {{ \"$BINARY\" \"$@\"; }}; {command}")]);
    shell.current_dir(folder.path()).env("BINARY", binary).env("GOLDEN", golden());
    shell.env("TRACES", golden().join("version-1/traces")).env("COLUMNS", "1000");
    let output = String::from_utf8(shell.assert().success().get_output().stdout.clone()).unwrap();
    if command.ends_with("--help") {
        return help_names(&output);
    }
    if command.contains("json") {
        let mut names = Names::new();
        add_keys("", &serde_json::from_str(&output).unwrap(), &mut names);
        return names;
    }
    output.lines().next().unwrap().split(',').map(str::to_owned).collect()
}

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/cli/tests/golden")
}

/// Each command, with its names.
fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_terminator("\n\n").map(|entry| entry.split_once('\n').unwrap_or((entry, "")))
}

fn record(binary: &Path, path: &Path) {
    let mut text = String::new();
    for (command, _) in entries(&fs::read_to_string(path).unwrap()) {
        let names = Vec::from_iter(printed_names(binary, command));
        text += &format!("{command}\n    {}\n\n", names.join(" "));
    }
    fs::write(path, text).unwrap();
}

#[test]
fn every_released_name_is_still_there() {
    let path = golden().join("interface.txt");
    if let Some(binary) = std::env::var_os("CACHESIM_RECORD_FROM") {
        record(binary.as_ref(), &path);
    }
    let mut gone = Vec::new();
    for (command, released) in entries(&fs::read_to_string(path).unwrap()) {
        assert!(!released.trim().is_empty(), "nothing is recorded for {command}");
        let names = printed_names(env!("CARGO_BIN_EXE_cachesim").as_ref(), command);
        let missing = released.split_whitespace().filter(|name| !names.contains(*name));
        gone.extend(missing.map(|name| format!("{name} from: {command}")));
    }
    assert!(gone.is_empty(), "gone:\n{}", gone.join("\n"));
}

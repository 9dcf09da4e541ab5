//! Finding the benchmarks to replay: bundled suites, suite folders and single paths.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use cachesim_model::internal::nearest;
use cachesim_trace::{Error, LaunchHandle, Trace, gct};
use include_dir::{Dir, include_dir};
use rayon::prelude::*;
use serde::Deserialize;

use crate::{Measurements, read_text};

static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../traces");
const MANIFEST: &str = "suite.toml";
const MEASURED: &str = "measured.csv";

/// The names of the suites that are built in.
fn bundled_suites() -> Vec<String> {
    BUNDLED.dirs().map(|suite| file_name(suite.path())).collect()
}

/// Benchmarks that are replayed together.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suite {
    /// Empty for traces that were given by path.
    pub name: String,
    /// One line on it, from its manifest.
    pub description: String,
    /// Whose programs they are.
    pub credit: String,
    /// Its benchmarks, in natural order.
    pub benchmarks: Vec<Benchmark>,
    /// The hardware counters that it carries.
    pub measurements: Option<Measurements>,
    /// The preset of the GPU on which those were measured.
    pub measured_on: String,
}

/// One program's trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Benchmark {
    /// The name of its suite, or empty.
    pub suite: String,
    /// Its folder's or file's name.
    pub name: String,
    /// Its launches. One that cannot be opened has a single launch, which fails to load.
    pub trace: Trace,
    /// What its suite's manifest says that every report should show.
    pub notes: Vec<String>,
    /// Where it came from.
    #[doc(hidden)]
    pub input: Input,
}

/// Where a benchmark's trace is.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file, a command list or a folder. Each launch's handle names its own file.
    Path(PathBuf),
    /// A `.gct` file within the binary.
    Bundled(&'static [u8]),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    description: String,
    credit: String,
    measured_on: String,
    benchmarks: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    notes: Vec<String>,
}

impl Suite {
    /// The suite `trace_dir/name`, or the bundled one. `only` picks benchmarks; empty picks all.
    pub fn open(name: &str, trace_dir: Option<&Path>, only: &[String]) -> Result<Self> {
        match trace_dir {
            Some(folder) => Self::from_folder(name, &folder.join(name), only),
            None => Self::from_bundle(name, only),
        }
    }

    /// Each path as a benchmark, or a folder of benchmark folders as all of those.
    pub fn from_paths(paths: &[PathBuf], only: &[String]) -> Result<Self> {
        let mut inputs = Vec::new();
        for path in paths {
            let holds_traces =
                || cachesim_formats::trace_files(path).is_ok_and(|files| !files.is_empty());
            let members =
                if path.is_dir() && !holds_traces() { members(path)? } else { Vec::new() };
            if members.is_empty() {
                inputs.push((benchmark_name(path), Input::Path(path.clone())));
            }
            inputs.extend(members);
        }
        // Two runs of one program must not add up under one name.
        let names: Vec<String> = inputs.iter().map(|(name, _)| name.clone()).collect();
        for (name, input) in &mut inputs {
            if let Input::Path(path) = input
                && names.iter().filter(|other| *other == name).count() > 1
            {
                *name = path.display().to_string();
            }
        }
        Self::assemble("", inputs, Manifest::default(), None, only)
    }

    fn from_bundle(name: &str, only: &[String]) -> Result<Self> {
        let name = &name.to_lowercase();
        let folder = BUNDLED.get_dir(name).filter(|_| !name.contains('/')).ok_or_else(|| {
            anyhow!(
                "no suite `{name}` is bundled (only {}); for your own, add --trace-dir",
                bundled_suites().join(" and ")
            )
        })?;
        let text = |file: &str| {
            folder.get_file(folder.path().join(file)).and_then(|file| file.contents_utf8())
        };
        let manifest = toml::from_str(text(MANIFEST).unwrap_or_default())?;
        let measurements =
            text(MEASURED).map(|text| Measurements::parse(MEASURED, text)).transpose()?;
        let traces = folder
            .dirs()
            .flat_map(Dir::files)
            .filter(|file| file.contents().starts_with(&gct::MAGIC));
        let mut inputs: Vec<_> = traces
            .map(|file| (benchmark_name(file.path()), Input::Bundled(file.contents())))
            .collect();
        inputs.sort_by(|(a, _), (b, _)| natord::compare(a, b));
        Self::assemble(name, inputs, manifest, measurements, only)
    }

    fn from_folder(name: &str, folder: &Path, only: &[String]) -> Result<Self> {
        let inputs = members(folder)?;
        ensure!(
            !inputs.is_empty(),
            "{}: the suite has no benchmarks: folders with trace files",
            folder.display()
        );
        let (manifest, measured) = (folder.join(MANIFEST), folder.join(MEASURED));
        let text = manifest.exists().then(|| read_text(&manifest)).transpose()?;
        let manifest = toml::from_str(&text.unwrap_or_default())
            .with_context(|| manifest.display().to_string())?;
        let measurements = measured.exists().then(|| Measurements::load(&measured)).transpose()?;
        Self::assemble(name, inputs, manifest, measurements, only)
    }

    fn assemble(
        name: &str,
        mut inputs: Vec<(String, Input)>,
        manifest: Manifest,
        measurements: Option<Measurements>,
        only: &[String],
    ) -> Result<Self> {
        let names = || inputs.iter().map(|(name, _)| name);
        if let Some(unknown) =
            only.iter().find(|wanted| !names().any(|name| name.eq_ignore_ascii_case(wanted)))
        {
            let closest = nearest(unknown, names()).cloned().unwrap_or_default();
            anyhow::bail!("there is no benchmark `{unknown}`; the nearest is `{closest}`");
        }
        inputs.retain(|(name, _)| {
            only.is_empty() || only.iter().any(|wanted| name.eq_ignore_ascii_case(wanted))
        });
        let open = |(benchmark, input): (String, Input)| Benchmark {
            suite: name.to_owned(),
            trace: input.open(&benchmark),
            notes: manifest
                .benchmarks
                .get(&benchmark)
                .map(|entry| entry.notes.clone())
                .unwrap_or_default(),
            name: benchmark,
            input,
        };
        let benchmarks = inputs.into_par_iter().map(open).collect();
        let Manifest { description, credit, measured_on, .. } = manifest;
        Ok(Self {
            name: name.to_owned(),
            description,
            credit,
            benchmarks,
            measurements,
            measured_on,
        })
    }
}

impl Input {
    fn open(&self, name: &str) -> Trace {
        let opened = match self {
            Self::Path(path) => cachesim_formats::open(path),
            Self::Bundled(bytes) => gct::from_bytes(Path::new(name), *bytes),
        };
        opened.unwrap_or_else(|error: Error| {
            let failing = LaunchHandle::new(String::new(), 0, move || Err(error.clone()));
            Trace { launches: vec![failing], ..Trace::default() }
        })
    }
}

/// The benchmarks of a folder: its trace files, and its folders that hold some, as Accel-Sim's do
/// one level further down in `traces`.
fn members(folder: &Path) -> Result<Vec<(String, Input)>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        let is_benchmark = |path: &PathBuf| {
            path.is_dir()
                && !cachesim_formats::trace_files(path).is_ok_and(|files| files.is_empty())
        };
        if !file_name(&path).starts_with('.') {
            found.extend(
                [path.clone(), path.join("traces")]
                    .into_iter()
                    .find(is_benchmark)
                    .map(|traces| (file_name(&path), traces)),
            );
        }
    }
    found.extend(
        cachesim_formats::trace_files(folder)?
            .into_iter()
            .map(|file| (benchmark_name(&file), file)),
    );
    found.sort_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.cmp(b)));
    Ok(found.into_iter().map(|(name, path)| (name, Input::Path(path))).collect())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A folder's name, a command list's folder's, or a file's without its endings.
fn benchmark_name(path: &Path) -> String {
    let full = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let name = file_name(&full);
    if path.is_dir() {
        return name;
    }
    if name.starts_with("kernelslist") {
        return full.parent().map_or(name, file_name);
    }
    let plain =
        [".gz", ".xz", ".zst"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    Path::new(plain).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

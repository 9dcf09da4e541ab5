//! The arguments that say what to replay, and on which GPU. Several commands share them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cachesim_experiment::names_file;

use crate::{Config, Model, Run, Suite, load_config};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Traces")]
pub struct Traces {
    /// Trace files, Accel-Sim command lists or folders: .gct, .trc, .traceg and more
    #[arg(value_name = "PATH", required_unless_present_any = ["suite", "trace_dir"], conflicts_with_all = ["suite", "trace_dir"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Selection {
    /// A bundled suite (rodinia, rodinia-large, ml or micro), or one in --trace-dir
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Read DIR/SUITE/BENCHMARK/ rather than the bundled traces
    #[arg(long, value_name = "DIR")]
    trace_dir: Option<PathBuf>,
    /// Only this benchmark; repeatable
    #[arg(long, value_name = "NAME")]
    pub benchmark: Vec<String>,
    /// Only the kernels whose names match
    #[arg(long, value_name = "GLOB")]
    pub kernel: Option<String>,
}

impl Traces {
    pub fn open(&self) -> Result<Suite> {
        self.selection.open(&self.paths)
    }
}

impl Selection {
    pub fn names_suite(&self) -> bool {
        self.suite.is_some() || self.trace_dir.is_some()
    }

    /// The chosen benchmarks of `paths`, or with none, of the suite.
    pub fn open(&self, paths: &[PathBuf]) -> Result<Suite> {
        for name in paths.iter().filter(|path| !path.exists()).filter_map(|path| path.to_str()) {
            let is_suite = Suite::open(name, None, &[]).is_ok();
            ensure!(
                !is_suite,
                "{name}: no such file; for the bundled suite, write `--suite {name}`"
            );
        }
        if !paths.is_empty() {
            return Suite::from_paths(paths, &self.benchmark);
        }
        Suite::open(self.suite.as_deref().unwrap_or(""), self.trace_dir.as_deref(), &self.benchmark)
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum L2 {
    /// Empty at each launch, as Nsight Compute measures
    Cold,
    /// Kept from one launch of a program to the next
    Keep,
}

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "GPU")]
pub struct Gpu {
    /// A preset (see `cachesim configs`), a .toml, a gpgpusim.config or a six-key .conf [default: h100;
    /// fermi-16k for --model reuse]
    #[arg(long, value_name = "NAME|FILE")]
    pub config: Option<String>,
    /// Override a field, as in l1.size=64KiB; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// What L2 holds when a launch starts
    #[arg(long, value_enum, default_value = "cold", ignore_case = true)]
    l2: L2,
    /// The seed of the placement of blocks and memory, of random rules, and of latency jitter
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
    /// Which warp issues next: preset, round-robin, oldest, one-warp, random, or a plug-in's rule
    #[arg(long, value_name = "RULE")]
    scheduler: Option<String>,
    /// What if this site, by number or as FILE:LINE, skipped L1; repeatable
    #[arg(long, value_name = "SITE")]
    bypass_site: Vec<String>,
    /// What if this buffer skipped L1; repeatable
    #[arg(long, value_name = "NAME")]
    bypass_buffer: Vec<String>,
    /// Replay as many launches side by side as fit in this; more is faster on many cores [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = crate::sweep::parse_size, help_heading = "Options")]
    memory: Option<u64>,
}

impl Gpu {
    pub fn resolve(&self, model: Model) -> Result<Config> {
        let mut overrides = self.set.clone();
        overrides.extend(self.seed.map(|seed| format!("seed={seed}")));
        let scheduler = self.scheduler.as_ref().filter(|rule| !rule.eq_ignore_ascii_case("preset"));
        overrides.extend(scheduler.map(|rule| format!("gpu.scheduler={rule}")));
        for (key, names) in
            [("l1.bypass_sites", &self.bypass_site), ("l1.bypass_buffers", &self.bypass_buffer)]
        {
            if !names.is_empty() {
                // A JSON array of strings is a TOML one too.
                overrides.push(format!("{key}={}", serde_json::to_string(names)?));
            }
        }
        Ok(load_config(self.config.as_deref().unwrap_or(model.default_preset()), &overrides)?)
    }

    /// The flags that set a run apart from one of all kernels on the stock GPU.
    fn flags(&self, kernels: Option<&str>) -> Vec<String> {
        let flags = [
            ("--set", self.set.clone()),
            ("--l2", Vec::from_iter((self.l2 == L2::Keep).then(|| "keep".into()))),
            ("--seed", self.seed.iter().map(u64::to_string).collect()),
            ("--scheduler", Vec::from_iter(self.scheduler.clone())),
            ("--bypass-site", self.bypass_site.clone()),
            ("--bypass-buffer", self.bypass_buffer.clone()),
            ("--kernel", Vec::from_iter(kernels.map(String::from))),
        ];
        flags
            .iter()
            .flat_map(|(flag, values)| values.iter().map(move |it| format!("{flag} {it}")))
            .collect()
    }

    /// A plain replay on `config`, which is what [`resolve`](Self::resolve) gave, with a progress bar.
    pub fn run(&self, suite: Suite, config: Config, kernels: Option<&str>) -> Run<'static> {
        let file = self.config.as_ref().filter(|name| names_file(Path::new(""), name));
        Run::new(suite, config)
            .flags(self.flags(kernels))
            .when(self.l2 == L2::Keep, Run::keep_l2)
            .given(kernels, Run::kernels)
            .given(file, Run::protect)
            .given(self.memory, Run::memory)
            .given(super::progress::bar(), Run::progress)
    }
}

/// Applying flags to a builder.
pub trait Flags: Sized {
    fn when(self, is_given: bool, apply: fn(Self) -> Self) -> Self {
        if is_given { apply(self) } else { self }
    }

    fn given<T>(self, value: Option<T>, apply: fn(Self, T) -> Self) -> Self {
        match value {
            Some(value) => apply(self, value),
            None => self,
        }
    }
}

impl Flags for Run<'_> {}

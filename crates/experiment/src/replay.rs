//! Replaying benchmarks with either model.

use std::str::FromStr;
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use cachesim_model::{Config, Observer, Simulator, Tally};
use cachesim_trace::AtomicFile;

use crate::logs::Logs;
use crate::{Benchmark, Figures, Job, LaunchResult, Options, Results, notes, visit_launches};

/// The cache models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// SMs, L1, L2 and DRAM.
    #[default]
    Hierarchy,
    /// The reuse-distance model of Nugteren et al.
    Reuse,
}

impl Model {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hierarchy => "hierarchy",
            Self::Reuse => "reuse",
        }
    }

    /// The preset that it runs with where none is named.
    pub fn default_preset(self) -> &'static str {
        match self {
            Self::Hierarchy => "h100",
            Self::Reuse => "fermi-16k",
        }
    }
}

impl FromStr for Model {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = [Self::Hierarchy, Self::Reuse]
            .into_iter()
            .find(|model| model.name().eq_ignore_ascii_case(name));
        found.ok_or("the models are hierarchy and reuse")
    }
}

/// A launch's result, its caveats, and the what-if names that applied to it.
type Replayed = (LaunchResult, Vec<String>, Vec<String>);

/// Replays benchmarks. A launch that cannot be read is listed in the results and hides no other.
pub fn replay(benchmarks: &[Benchmark], config: &Config, options: &Options) -> Result<Results> {
    let logs = Logs::create(options)?.map(Mutex::new);
    let visited = visit_launches(benchmarks, config, options, |job, simulator| {
        let mut replayed =
            (describe(job, config), notes::of_launch(job, config, options.model), Vec::new());
        match options.model {
            Model::Hierarchy => hierarchy(job, simulator, options, logs.as_ref(), &mut replayed)?,
            Model::Reuse => reuse(job, config, options, &mut replayed)?,
        }
        Ok(replayed)
    })?;
    let applies =
        |name: &String| visited.launches.iter().any(|(_, (.., bypassed))| bypassed.contains(name));
    if let Some(name) =
        config.l1.bypass_sites.iter().chain(&config.l1.bypass_buffers).find(|name| !applies(name))
    {
        ensure!(
            options.model == Model::Hierarchy,
            "only the hierarchy model lets `{name}` bypass L1"
        );
        if visited.failures.is_empty() {
            bail!(
                "no site or buffer `{name}` is there to bypass L1; `--by site` and `--by buffer` list them"
            );
        }
    }
    if let Some(logs) = logs.filter(|_| visited.failures.is_empty()) {
        logs.into_inner().expect("no replay panicked").finish()?;
    }
    let caveats = visited.launches.iter().map(|(id, (_, caveats, _))| (id, &caveats[..]));
    Ok(Results {
        config: config.clone(),
        model: options.model,
        keeps_l2: options.keeps_l2,
        is_classified: options.classifies,
        notes: notes::gather(benchmarks, caveats, &visited.failures),
        launches: visited.launches.into_iter().map(|(_, (result, ..))| result).collect(),
        failures: visited.failures,
    })
}

fn describe(job: &Job, config: &Config) -> LaunchResult {
    let info = job.launch.info();
    let traced_nanoseconds = info.measured_nanoseconds.unwrap_or(0);
    LaunchResult {
        id: job.id.clone(),
        grid: info.grid,
        block: info.block,
        device: info.device.clone(),
        occupancy: config.occupancy(info),
        figures: Figures { threads: info.threads, traced_nanoseconds, ..Figures::default() },
        measured: None,
        profile: None,
        reuse_sites: Vec::new(),
    }
}

fn hierarchy(
    job: &Job,
    simulator: &mut Simulator,
    options: &Options,
    logs: Option<&Mutex<Logs>>,
    replayed: &mut Replayed,
) -> Result<()> {
    let (result, _, bypassed) = replayed;
    let mut tally = Tally::default();
    let outcome = if let Some(logs) = logs {
        let mut logs = logs.lock().expect("no replay panicked");
        logs.begin_launch(job.id);
        simulator.observe(job.launch, &mut vec![&mut tally as &mut dyn Observer, &mut *logs])?
    } else if options.classifies {
        simulator.observe(job.launch, &mut tally)?
    } else {
        simulator.replay(job.launch)?
    };
    tally.counters = outcome.counters;
    (result.figures.tally, result.figures.cycles, *bypassed) =
        (tally, outcome.cycles, outcome.bypassed);
    Ok(())
}

fn reuse(
    job: &Job,
    config: &Config,
    options: &Options,
    (result, caveats, _): &mut Replayed,
) -> Result<()> {
    let file = job.handle.path.as_deref().filter(|path| path.exists());
    let outcome = cachesim_reuse::simulate(job.launch, job.origin(), config);
    let outcome =
        outcome.map_err(|error| file.iter().fold(error, |error, path| error.in_file(path)))?;
    // A file of several launches has no one `.prof` or `.out`.
    let launches = &job.benchmark.trace.launches;
    let around = &launches[job.position.saturating_sub(1)..launches.len().min(job.position + 2)];
    let is_alone = || around.iter().filter(|other| other.path == job.handle.path).count() == 1;
    let own_file = file.filter(|_| is_alone());
    result.profile =
        own_file.map(|path| cachesim_formats::trc::measured(path)).transpose()?.flatten();
    if options.writes_out {
        let Some(path) = own_file else {
            bail!(
                "{}: an .out file goes beside a trace file that holds one launch",
                job.id.benchmark
            )
        };
        let mut out = AtomicFile::create(&cachesim_formats::trc::out_path(path))?;
        outcome.write_out(result.profile, &mut out)?;
        out.commit()?;
    }
    if options.keeps_sites {
        let sites = outcome.sites.into_iter().zip(job.launch.sites().iter()).enumerate();
        let used = sites.filter(|(_, (counts, _))| counts.accesses > 0);
        result.reuse_sites =
            used.map(|(index, (counts, site))| (index, site.clone(), counts)).collect();
    }
    (result.occupancy.l1, result.figures.reuse) = (outcome.cache, outcome.total);
    caveats.extend(outcome.caveats);
    Ok(())
}

//! One replay of a suite, with everything that watches it.

use std::io::Write;
use std::path::PathBuf;

use cachesim_analysis::{CurveProbe, Detail, Explainer, Glance};
use cachesim_experiment::{
    MAX_SEEDS, Measurements, Options, is_worth_sampling, replay_with_probes,
};
use cachesim_output::{Content, OutputFile};

use crate::{
    CacheLevel, Config, Error, Feature, Model, Note, Probe, Progress, Report, Result, Sampling,
    Suite, View, outputs,
};

/// Where hardware counters come from.
enum Counters {
    File(PathBuf),
    Suite,
}

/// A replay that is being set up. However much is asked of it, the suite is replayed once.
/// Only findings add replays, of single launches without their faults.
#[must_use = "nothing is replayed until `execute`"]
pub struct Run<'a> {
    suite: Suite,
    config: Config,
    options: Options,
    /// What the explanation keeps; empty where there is to be none.
    details: Vec<Detail>,
    /// Whether an explanation's faults are replayed away, which makes findings of them.
    appraises: bool,
    glances: bool,
    curves: Option<(CacheLevel, u64)>,
    optimum_sizes: Option<Vec<u64>>,
    counters: Option<Counters>,
    page: Option<PathBuf>,
    source_dir: Option<PathBuf>,
    protected: Vec<PathBuf>,
    /// Where the caller will write reports.
    outputs: Vec<PathBuf>,
    probes: Vec<&'a dyn Probe>,
    flags: Vec<String>,
}

impl<'a> Run<'a> {
    /// A replay of every launch by the hierarchy model, each from cold caches.
    pub fn new(suite: Suite, config: Config) -> Self {
        Self {
            suite,
            config,
            options: Options::default(),
            details: Vec::new(),
            appraises: true,
            glances: false,
            curves: None,
            optimum_sizes: None,
            counters: None,
            page: None,
            source_dir: None,
            protected: Vec::new(),
            outputs: Vec::new(),
            probes: Vec::new(),
            flags: Vec::new(),
        }
    }

    /// Chooses the model.
    pub fn model(mut self, model: Model) -> Self {
        self.options.model = model;
        self
    }

    /// Lets L2 keep its lines from one launch of a benchmark to the next.
    pub fn keep_l2(mut self) -> Self {
        self.options.keeps_l2 = true;
        self
    }

    /// Reports only the kernels whose names match a glob.
    pub fn kernels(mut self, glob: impl Into<String>) -> Self {
        self.options.kernel = Some(glob.into());
        self
    }

    /// Replays with so many seeds, the configuration's and those after it, and keeps each figure's
    /// range. There can be at most 100.
    pub fn seeds(mut self, count: u32) -> Self {
        self.options.seeds = count;
        self
    }

    /// Replays only the first blocks of each large launch, and scales their figures.
    pub fn sample(mut self, sampling: Sampling) -> Self {
        self.options.sampling = Some(sampling);
        self
    }

    /// Whether it will take long, and [`sample`](Self::sample) would save most of that.
    pub fn is_worth_sampling(&self) -> bool {
        self.options.sampling.is_none()
            && self.options.model == Model::Hierarchy
            && self.rules_out_sampling().is_none()
            && is_worth_sampling(&self.suite.benchmarks, &self.config, &self.options)
    }

    /// What it was asked for that needs whole launches.
    fn rules_out_sampling(&self) -> Option<&'static str> {
        let Options { keeps_l2, request_log, dram_trace, .. } = &self.options;
        let needs = [
            (*keeps_l2, "a kept L2"),
            (request_log.is_some() || dram_trace.is_some(), "a log"),
            (self.curves.is_some(), "a curve"),
        ];
        needs.into_iter().find_map(|(is_asked, what)| is_asked.then_some(what))
    }

    /// Splits each level's misses by cause.
    pub fn classify(mut self) -> Self {
        self.options.classifies = true;
        self
    }

    /// Keeps each kernel's findings, and its costs by site and buffer.
    pub fn findings(self) -> Self {
        self.with_detail(Detail::Kernels)
    }

    /// Keeps what [`findings`](Self::findings) does, and those costs for each launch too. CSV and JSON
    /// by site or buffer need that.
    pub fn sites(self) -> Self {
        self.with_detail(Detail::Launches)
    }

    /// Looks for findings in the heaviest kernels, for the tables of benchmarks, kernels and launches.
    /// That adds up to a third to the time of a long run, and at most a few seconds to a short one.
    pub fn glance(mut self) -> Self {
        self.glances = true;
        self
    }

    /// Spares the evidence and the replays that findings need, for a report that has no place for them.
    pub(crate) fn without_findings(mut self) -> Self {
        self.appraises = false;
        self
    }

    /// Keeps what [`Report::page`] needs.
    pub fn pictures(self) -> Self {
        self.with_detail(Detail::Pictures)
    }

    fn with_detail(mut self, detail: Detail) -> Self {
        self.options.keeps_sites = true;
        self.details.push(detail);
        self
    }

    /// Writes the HTML page to a file.
    pub fn page(mut self, path: impl Into<PathBuf>) -> Self {
        self.page = Some(path.into());
        self.pictures()
    }

    /// Keeps each kernel's miss ratio at every size of a cache, up to `max_bytes`.
    pub fn curves(mut self, level: CacheLevel, max_bytes: u64) -> Self {
        self.curves = Some((level, max_bytes));
        self
    }

    /// Has [`curves`](Self::curves) keep Belady's optimum too: at `sizes` in bytes, or with none at
    /// eight to each doubling. Its memory grows with a launch's accesses.
    pub fn optimum(mut self, sizes: &[u64]) -> Self {
        self.optimum_sizes = Some(sizes.into());
        self
    }

    /// Sets the hardware counters in a file beside the model's figures.
    pub fn counters(mut self, path: impl Into<PathBuf>) -> Self {
        self.counters = Some(Counters::File(path.into()));
        self
    }

    /// Does so with the suite's own counters, on any GPU and in every format. Without this, only
    /// tables and pages show them, and only on the GPU that they were measured on.
    pub fn suite_counters(mut self) -> Self {
        self.counters = Some(Counters::Suite);
        self
    }

    /// Logs every request to a CSV file.
    pub fn request_log(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.request_log = Some(path.into());
        self
    }

    /// Writes the stream that reaches DRAM to a file, for Ramulator 2.
    pub fn dram_trace(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.dram_trace = Some(path.into());
        self
    }

    /// Has the reuse model write its original's `.out` file beside each trace.
    pub fn out_files(mut self) -> Self {
        self.options.writes_out = true;
        self
    }

    /// Reads from a folder the source files whose text the traces lack.
    pub fn source_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.source_dir = Some(folder.into());
        self
    }

    /// Lets a probe of your own watch the replay.
    pub fn probe(mut self, probe: &'a dyn Probe) -> Self {
        self.probes.push(probe);
        self
    }

    /// Names one more input, such as the configuration's file, that no output may replace.
    pub fn protect(mut self, input: impl Into<PathBuf>) -> Self {
        self.protected.push(input.into());
        self
    }

    /// Names a file that a report will go to, so that it is checked with the other outputs.
    pub(crate) fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.outputs.push(path.into());
        self
    }

    /// Replays only as many launches side by side as fit in this much memory; by default 256 MiB.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.options.memory = Some(bytes);
        self
    }

    /// Tells a listener how far the replay has come.
    pub fn progress(mut self, listener: Progress) -> Self {
        self.options.progress = Some(listener);
        self
    }

    /// Has headings name the command's flags that changed the GPU or picked kernels.
    pub(crate) fn flags(self, flags: Vec<String>) -> Self {
        Self { flags, ..self }
    }

    /// Replays the suite. A launch that cannot be read is listed among the results' failures, and
    /// hides no other. Whatever can be checked beforehand is.
    pub fn execute(self) -> Result<Report> {
        self.check_model()?;
        if let Some(what) = self.options.sampling.and(self.rules_out_sampling()) {
            return Err(Error::Input(format!(
                "{what} needs whole launches, and cannot be sampled"
            )));
        }
        if self.options.seeds > MAX_SEEDS {
            return Err(Error::Input(format!("a run takes at most {MAX_SEEDS} seeds")));
        }
        let counters_file = match &self.counters {
            Some(Counters::File(path)) => Some(path.clone()),
            _ => None,
        };
        self.check_outputs(self.suite.files().into_iter().chain(counters_file))?;
        let page = self.page.as_deref().map(OutputFile::create).transpose()?;
        let measurements = self.measurements()?;

        let Self { suite, config, options, details, .. } = &self;
        let explainer = (options.model == Model::Hierarchy && !details.is_empty())
            .then(|| Explainer::new(&suite.benchmarks, config, options, details))
            .transpose()?
            .map(|probe| if self.appraises { probe } else { probe.without_findings() });
        let curves =
            self.curves.map(|(level, bytes)| CurveProbe::new(config, level, bytes)).transpose()?;
        let curves = curves.map(|probe| match &self.optimum_sizes {
            Some(sizes) => probe.with_optimum(sizes, options.keeps_l2),
            None => probe,
        });
        let mut probes = self.probes.clone();
        probes.extend(explainer.as_ref().map(|probe| probe as &dyn Probe));
        probes.extend(curves.as_ref().map(|probe| probe as &dyn Probe));
        let mut results = replay_with_probes(&suite.benchmarks, config, options, &probes)?;
        results.flags = self.flags.clone();
        results.note_unfilled_caches();

        if let Some(measurements) = &measurements
            && results.compare_with(measurements) == 0
            && !results.launches.is_empty()
        {
            return Err(Error::CountersUnmatched(results.notes));
        }
        let mut explanation = explainer.map(|probe| probe.finish(&suite.benchmarks, &results));
        if let Some(explanation) = explanation.as_mut().filter(|_| self.appraises) {
            explanation.appraise(&suite.benchmarks, &results, options)?;
        }
        let glances = self.glances && explanation.is_none() && options.model == Model::Hierarchy;
        // The figures stand without the glance, so its failure must not cost them.
        let glance = glances.then(|| Glance::of(&suite.benchmarks, &results, options));
        let mut glance = glance.transpose().unwrap_or_else(|error| {
            results.notes.push(Note::about_run(format!("Findings were not sought: {error:#}.")));
            None
        });
        results.notes.extend(glance.iter().flat_map(|glance| glance.notes.clone()));
        let explained = explanation.as_mut().or(glance.as_mut().map(|it| &mut it.explanation));
        if let (Some(explanation), Some(folder)) = (explained, &self.source_dir) {
            for file in explanation.read_sources(folder)? {
                results
                    .notes
                    .push(Note::about_run(format!("{file} is not in {}.", folder.display())));
            }
            self.check_outputs(explanation.sources.paths.iter().cloned())?;
        }
        let curves = curves.map(|probe| probe.finish(&mut results));
        let report = Report {
            suite: self.suite,
            results,
            explanation,
            glance,
            curves,
            view: View::default(),
            details: self.details,
            is_compared: measurements.is_some(),
        };
        if let Some(mut file) = page.filter(|_| !report.results.launches.is_empty()) {
            file.write_all(report.page()?.as_bytes())?;
            file.commit()?;
        }
        Ok(report)
    }

    fn check_model(&self) -> Result<()> {
        let asked = [
            (Feature::MissClasses, self.options.classifies),
            (Feature::Counters, self.counters.is_some()),
            (Feature::RequestLog, self.options.request_log.is_some()),
            (Feature::DramTrace, self.options.dram_trace.is_some()),
            (Feature::Pictures, self.details.contains(&Detail::Pictures)),
            (Feature::Curves, self.curves.is_some()),
            (Feature::Probes, !self.probes.is_empty()),
            (Feature::Seeds, self.options.seeds > 1),
            (Feature::Sampling, self.options.sampling.is_some()),
            (Feature::OutFiles, self.options.writes_out),
        ];
        let mut asked =
            asked.into_iter().filter_map(|(feature, is_asked)| is_asked.then_some(feature));
        match asked.find(|feature| feature.model() != self.options.model) {
            Some(feature) => Err(Error::NeedsModel(feature)),
            None => Ok(()),
        }
    }

    fn check_outputs(&self, inputs: impl Iterator<Item = PathBuf>) -> Result<()> {
        let own = [&self.page, &self.options.request_log, &self.options.dram_trace];
        let paths = own.into_iter().flatten().chain(&self.outputs).map(PathBuf::as_path);
        let inputs = inputs.chain(self.protected.iter().cloned());
        outputs::check(paths.collect(), Content::Report, inputs.collect())
    }

    fn measurements(&self) -> Result<Option<Measurements>> {
        match (&self.counters, &self.suite.measurements) {
            (None, _) => Ok(None),
            (Some(Counters::File(path)), _) => Ok(Some(Measurements::load(path)?)),
            (Some(Counters::Suite), Some(own)) => Ok(Some(own.clone())),
            (Some(Counters::Suite), None) => {
                Err(Error::Input("the suite carries no counters".into()))
            }
        }
    }
}

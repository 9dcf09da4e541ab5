//! Before against after: two replays or saved results, compared by kernel and by line. More
//! than two are ranked by time.

mod page;

use std::io::Write;
use std::path::{Path, PathBuf};

use cachesim_analysis::{Comparison, Ranking, Snapshot};
use cachesim_experiment::columns::{self, Need, SumOfCounts};
use cachesim_experiment::{KernelFilter, TYPICAL_TIME_ERROR};
use cachesim_model::internal::is_preset;
use cachesim_report::{Document, Table};

use self::page::Kept;
use crate::text::Outcome;
use crate::{Error, Format, Level, Result, Run, text};

/// What a word on the command line of `diff` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// A trace, to replay.
    Trace,
    /// Results that were saved as JSON.
    Saved,
    /// A GPU, to replay other traces on.
    Config,
}

impl Operand {
    /// Tells by a name's ending. `has_traces` is whether traces are given besides.
    pub fn of(name: &str, has_traces: bool) -> Self {
        let path = Path::new(name);
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "json" => Self::Saved,
            "toml" | "config" | "conf" => Self::Config,
            _ if !path.exists() && is_preset(name) => Self::Config,
            // A misspelt preset then gets the error of one.
            _ if has_traces && !path.is_file() => Self::Config,
            _ => Self::Trace,
        }
    }
}

/// Before, after, or one of several variants.
pub struct Side<'a> {
    name: String,
    /// What the heading of a table says of it, after its name.
    remarks: Vec<String>,
    source: Source<'a>,
}

enum Source<'a> {
    Saved(PathBuf),
    Replay(Box<Run<'a>>),
}

impl<'a> Side<'a> {
    /// Results that were saved as JSON. They have lines if they were saved by site.
    pub fn saved(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), remarks: Vec::new(), source: Source::Saved(path) }
    }

    /// A replay, under a name. The diff adds to the run what its metrics need.
    pub fn replay(name: impl Into<String>, run: Run<'a>) -> Self {
        Self { name: name.into(), remarks: Vec::new(), source: Source::Replay(run.into()) }
    }

    /// Adds to the heading what sets this side apart, such as an overridden field.
    #[must_use]
    pub fn remark(mut self, text: impl Into<String>) -> Self {
        self.remarks.push(text.into());
        self
    }

    fn heading(&self) -> String {
        [std::slice::from_ref(&self.name), &self.remarks].concat().join(", ")
    }
}

/// The rows of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiffLevel {
    /// One for each kernel.
    Kernel,
    /// One for what each line does to each buffer.
    Line,
}

/// How two sides are compared.
///
/// ```
/// use cachesim::{Diff, Run, Side, Suite, load_config};
///
/// let suite = Suite::open("micro", None, &["tile-fits".into()])?;
/// let side = |size: &str| {
///     let config = load_config("h100", &[format!("l1.size={size}")])?;
///     Ok::<_, cachesim::Error>(Side::replay(size, Run::new(suite.clone(), config)))
/// };
/// let mut diff = Diff::default();
/// diff.metrics.push("estimated_cycles".into());
/// diff.threshold = Some(5.0);
/// assert_eq!(diff.compare(side("128KiB")?, side("32KiB")?)?.regressions.len(), 1);
/// # Ok::<(), cachesim::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// The columns to compare; with none, the traffic at each level and any bank conflicts.
    /// `time` stands for `estimated_ns`, and with `limiter` any other limiter is a regression.
    pub metrics: Vec<String>,
    /// The old and new names of kernels that cannot be paired otherwise.
    pub renames: Vec<(String, String)>,
    /// The percentage by which a metric may rise before that is a regression.
    pub threshold: Option<f64>,
    /// The rows; with `None` both kinds, and in CSV those of kernels.
    pub level: Option<DiffLevel>,
    /// A glob that picks kernels on both sides.
    pub kernel: Option<String>,
    /// The benchmarks to take from saved results; with none, all.
    pub benchmarks: Vec<String>,
    /// The most kernels, and lines, that tables show; with `None`, as many as suit a screen.
    pub top: Option<usize>,
    /// Whether to keep each replay with its findings, as [`DiffReport::page`] needs.
    pub keeps_replays: bool,
}

/// What a [`Diff`] found.
#[derive(Clone, Debug)]
pub struct DiffReport {
    /// A sentence for each metric that rose past the threshold.
    pub regressions: Vec<String>,
    /// What makes the sides unlike, and what may be wrong in them. CSV has no place for these.
    pub notes: Vec<String>,
    diff: Diff,
    names: [String; 2],
    snapshots: [Snapshot; 2],
    kept: [Kept; 2],
}

/// What [`Diff::rank`] found.
#[derive(Clone, Debug)]
pub struct RankingReport {
    /// A sentence for each metric that is past the threshold, against the first side.
    pub regressions: Vec<String>,
    /// What may be wrong in the sides. CSV has no place for these.
    pub notes: Vec<String>,
    diff: Diff,
    snapshots: Vec<Snapshot>,
    kept: Vec<Kept>,
}

impl Diff {
    /// Reads or replays each side, one after the other, and ranks them by the time of all their kernels.
    pub fn rank<'a>(&self, sides: impl IntoIterator<Item = Side<'a>>) -> Result<RankingReport> {
        let diff = Self { level: Some(DiffLevel::Kernel), ..self.clone() };
        let take =
            |side: Side| diff.take(Side { name: side.heading(), remarks: Vec::new(), ..side });
        let (snapshots, kept): (Vec<_>, _) = sides.into_iter().map(take).collect::<Result<_>>()?;
        let ranking = Ranking::new(&Vec::from_iter(&snapshots), &self.metrics)?;
        let regressions = self.threshold.map_or(Vec::new(), |percent| ranking.regressions(percent));
        Ok(RankingReport { regressions, notes: ranking.notes(), diff, snapshots, kept })
    }

    /// Reads or replays each side, one after the other, and compares them.
    pub fn compare(&self, before: Side, after: Side) -> Result<DiffReport> {
        let names = [before.name.clone(), after.name.clone()];
        let (before, after) = (self.take(before)?, self.take(after)?);
        let (snapshots, kept) = ([before.0, after.0], [before.1, after.1]);
        let comparison = Comparison::new(snapshots.each_ref(), &self.metrics, &self.renames)?;
        let mut notes = comparison.notes();
        match self.level {
            _ if comparison.has_lines() => {}
            Some(DiffLevel::Line) => {
                return Err(Error::Input(
                    "lines need results that were saved with --by site or --by line".into(),
                ));
            }
            Some(DiffLevel::Kernel) => {}
            None => notes
                .push("Lines are compared only where results were saved with --by site.".into()),
        }
        let regressions =
            self.threshold.map_or(Vec::new(), |percent| comparison.regressions(percent));
        Ok(DiffReport { regressions, notes, diff: self.clone(), names, snapshots, kept })
    }

    /// Whether lines are both wanted and known.
    pub(crate) fn shows_lines(&self, comparison: &Comparison) -> bool {
        comparison.has_lines() && self.level != Some(DiffLevel::Kernel)
    }

    /// Reads or replays a side.
    fn take(&self, side: Side) -> Result<(Snapshot, Kept)> {
        let heading = side.heading();
        let mut run = match side.source {
            Source::Replay(run) => *run,
            Source::Saved(path) => {
                let mut snapshot = Snapshot::read(&path)?;
                snapshot.select(&self.benchmarks, &KernelFilter::new(self.kernel.as_deref())?)?;
                return Ok((snapshot, Kept { heading, replay: None }));
            }
        };
        let columns = self.metrics.iter().filter_map(|name| columns::named(&name.to_lowercase()));
        let mut needs_sites = self.level != Some(DiffLevel::Kernel);
        for column in columns {
            if column.need == Some(Need::MissClasses) {
                run = run.classify();
            }
            let is_sum = SumOfCounts::OF_PARTS.iter().any(|sum| sum.name == column.name);
            needs_sites |= column.levels == [Level::Site, Level::Buffer] && !is_sum;
        }
        if self.keeps_replays {
            run = run.findings();
        } else if needs_sites {
            run = run.findings().without_findings();
        }
        if let Some(glob) = &self.kernel {
            run = run.kernels(glob);
        }
        let report = run.execute()?;
        if !report.results.failures.is_empty() {
            return Err(Error::Failed(report.results.failures));
        }
        let snapshot = Snapshot::of(&side.name, &report.results, report.explanation.as_ref())?;
        Ok((snapshot, Kept { heading, replay: self.keeps_replays.then_some(report) }))
    }
}

impl DiffReport {
    /// The paired kernels and lines.
    pub fn comparison(&self) -> Comparison<'_> {
        Comparison::new(self.snapshots.each_ref(), &self.diff.metrics, &self.diff.renames)
            .expect("these sides were compared before")
    }

    /// Writes it.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let (comparison, level, no_rows) = (self.comparison(), self.diff.level, Table::default());
        let has_lines = self.diff.shows_lines(&comparison);
        Ok(match format {
            Format::Table => {
                let Self { diff, regressions, notes, kept, .. } = self;
                let headings = kept.each_ref().map(|side| side.heading.as_str());
                text::write_comparison(
                    &comparison,
                    headings,
                    &Outcome { diff, regressions, notes },
                    out,
                )
            }
            Format::Json => Document::default()
                .with("a", &self.names[0])
                .with("b", &self.names[1])
                .with("threshold", self.diff.threshold)
                .with("regressions", &self.regressions)
                .with("notes", &self.notes)
                .with("conclusion", comparison.conclusion())
                .with("typical_time_error", TYPICAL_TIME_ERROR)
                .with("total", &comparison.total_table().to_json()[0])
                .with_rows("kernels", comparison.kernel_rows())
                .with_rows(
                    "lines",
                    if has_lines { comparison.line_rows() } else { no_rows.to_rows() },
                )
                .write(out),
            _ if level == Some(DiffLevel::Line) => comparison.line_rows().write(format, out),
            _ => comparison.kernel_rows().write(format, out),
        }?)
    }
}

impl RankingReport {
    /// The variants, in order.
    pub fn ranking(&self) -> Ranking<'_> {
        Ranking::new(&Vec::from_iter(&self.snapshots), &self.diff.metrics)
            .expect("these sides were ranked before")
    }

    /// Writes it.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        let (Self { diff, regressions, notes, .. }, ranking) = (self, self.ranking());
        Ok(match format {
            Format::Table => {
                text::write_ranking(&ranking, &Outcome { diff, regressions, notes }, out)
            }
            Format::Json => Document::default()
                .with("threshold", diff.threshold)
                .with("regressions", regressions)
                .with("notes", notes)
                .with("conclusion", ranking.conclusion())
                .with("typical_time_error", TYPICAL_TIME_ERROR)
                .with("variants", ranking.table().to_json())
                .write(out),
            _ => ranking.table().write(format, out),
        }?)
    }
}

//! What a run gives, and its forms as text, CSV, JSON and a page. Nothing here replays anything.

use std::borrow::Cow;
use std::io::Write;

use cachesim_analysis::{Detail, Glance};
use cachesim_experiment::l2_mode;
use cachesim_report::Document;

use crate::{
    Curves, Error, Explanation, Feature, Format, Level, Model, Note, Result, Results, Severity,
    Suite, View, text,
};

/// All that one [`crate::Run`] found.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was replayed.
    pub suite: Suite,
    /// Each launch's figures, the launches that failed, and the notes.
    pub results: Results,
    /// Costs by site and buffer, and findings, where the hierarchy model was asked for them.
    pub explanation: Option<Explanation>,
    /// Miss-ratio curves, where they were asked for.
    pub curves: Option<Curves>,
    /// How its tables are shown.
    pub view: View,
    pub(crate) glance: Option<Glance>,
    pub(crate) details: Vec<Detail>,
    /// Whether the run named its own hardware counters.
    pub(crate) is_compared: bool,
}

/// The sizes at which curves are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CurveSizes {
    /// Eight to each doubling, the knees and the GPU's own size. A table has fewer.
    #[default]
    Usual,
    /// Those, and in CSV and JSON every size at which the misses change.
    Every,
    /// Only these, in bytes.
    Only(Vec<u64>),
}

impl Report {
    /// What casts doubt on the figures. CSV has no place for these, so show them beside it.
    pub fn warnings(&self) -> Vec<Note> {
        let notes = self.results.gpu_notes().into_iter().chain(self.results.notes.iter().cloned());
        let notes: Vec<_> = notes.filter(|note| note.severity >= Severity::Caveat).collect();
        text::by_benchmark(&notes).cloned().collect()
    }

    /// Writes a row for each of `level`. With `None` that is each launch, or in a table the finest
    /// level that fits a screen.
    pub fn write(&self, level: Option<Level>, format: Format, out: &mut dyn Write) -> Result<()> {
        let is_table = format == Format::Table;
        let explanation = match (level, self.results.model) {
            (Some(Level::Buffer), Model::Reuse) => return Err(Error::NeedsModel(Feature::Buffers)),
            (Some(Level::Line | Level::Site), Model::Reuse) if self.details.is_empty() => {
                return Err(Error::NotKept("sites"));
            }
            (Some(Level::Line | Level::Site | Level::Buffer), Model::Hierarchy) => {
                let is_enough = is_table || self.details.contains(&Detail::Launches);
                Some(
                    self.explanation
                        .as_ref()
                        .filter(|_| is_enough)
                        .ok_or(Error::NotKept("sites"))?,
                )
            }
            _ => None,
        };
        if is_table {
            return Ok(text::write_run(self, &self.with_suite_counters(), level, out)?);
        }
        let (results, level) = (&self.results, level.unwrap_or(Level::Launch));
        Ok(match (format, explanation) {
            (Format::Json, Some(explanation)) => explanation.document(results, level).write(out),
            (Format::Json, None) => {
                results.document(level, results.exact_rows(level, true)).write(out)
            }
            (_, Some(explanation)) => explanation.rows(results, level).write(format, out),
            (_, None) => results.exact_rows(level, false).write(format, out),
        }?)
    }

    /// Writes the curves. It fails if any launch did, since they would be wrong without it.
    pub fn write_curves(
        &self,
        sizes: &CurveSizes,
        format: Format,
        out: &mut dyn Write,
    ) -> Result<()> {
        let (results, curves) =
            (&self.results, self.curves.as_ref().ok_or(Error::NotKept("curves"))?);
        if !results.failures.is_empty() {
            return Err(Error::Failed(results.failures.clone()));
        }
        let only = match sizes {
            CurveSizes::Only(sizes) => &sizes[..],
            CurveSizes::Usual | CurveSizes::Every => &[],
        };
        let points = curves.rows(only, *sizes == CurveSizes::Every);
        Ok(match format {
            Format::Table => text::write_curves(results, curves, only, out),
            Format::Json => Document::default()
                .with("level", curves.level.name().to_lowercase())
                .with("max_size_bytes", curves.max_bytes)
                .with("l2", l2_mode(results.keeps_l2))
                .with("config", &results.config)
                .with("gpu_notes", Vec::from_iter(results.gpu_notes().iter().map(Note::to_json)))
                .with("notes", &curves.notes)
                .with_rows("knees", curves.knee_rows())
                .with_rows("points", points)
                .write(out),
            _ => points.write(format, out),
        }?)
    }

    /// The self-contained HTML page.
    pub fn page(&self) -> Result<String> {
        let explanation =
            self.explanation.as_ref().filter(|_| self.details.contains(&Detail::Pictures));
        let explanation = explanation.ok_or(Error::NotKept("pictures"))?;
        Ok(cachesim_html::report(&self.suite, &self.with_suite_counters(), explanation))
    }

    /// The results with the suite's own counters, where those are of this very GPU. Only people get
    /// them unasked, since they would put blanks in the CSV that scripts expect.
    fn with_suite_counters(&self) -> Cow<'_, Results> {
        let Results { config, model, keeps_l2, .. } = &self.results;
        let is_same_gpu = config.name.eq_ignore_ascii_case(&self.suite.measured_on)
            && !config.validation.is_empty()
            && !keeps_l2;
        let mut results = Cow::Borrowed(&self.results);
        if let Some(counters) = &self.suite.measurements
            && is_same_gpu
            && *model == Model::Hierarchy
            && !self.is_compared
        {
            results.to_mut().compare_with(counters);
        }
        results
    }
}

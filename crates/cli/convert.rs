//! Writing a trace in another format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cachesim_formats::trc::{self, Dialect, Losses};
use cachesim_output::{Content, OutputFile};
use cachesim_trace::{Launch, Origin, Trace, gct};
use rayon::prelude::*;

use crate::{Error, Progress, Result, outputs};

/// The format that a trace is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// `.gct`, with a zstd level from 1 to 19 or else the usual one.
    Gct(Option<i32>),
    /// `.trc`, in a dialect or else that of a five-column input, and four columns for any other. Such a
    /// file holds one launch, so several go to `NAME_00.trc`, `NAME_01.trc` and so on.
    Trc(Option<Dialect>),
}

/// A conversion that is being set up.
#[derive(Clone)]
#[non_exhaustive]
pub struct Conversion {
    /// A trace file of any format, a command list or a folder.
    pub input: PathBuf,
    /// The file to write.
    pub output: PathBuf,
    /// Its format.
    pub target: Target,
    /// Whether the input is a `.gct` that is cut short or damaged, whose finished launches are wanted.
    pub salvages: bool,
    /// Who hears of progress.
    pub progress: Option<Progress>,
}

/// What a conversion did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Converted {
    /// The files that it wrote, in order.
    pub files: Vec<PathBuf>,
    /// Numbered files of an earlier, longer conversion to the same name would pass for more launches
    /// of this one. They were moved to this new folder.
    pub left_over: Option<PathBuf>,
    /// What the input says may be wrong with it.
    pub caveats: BTreeSet<String>,
    /// What the input has and the output cannot keep.
    pub losses: BTreeSet<&'static str>,
}

impl Conversion {
    /// A conversion of a whole, undamaged input.
    pub fn new(input: impl Into<PathBuf>, output: impl Into<PathBuf>, target: Target) -> Self {
        Self { input: input.into(), output: output.into(), target, salvages: false, progress: None }
    }

    /// Writes the output.
    pub fn execute(&self) -> Result<Converted> {
        let open = if self.salvages { gct::salvage } else { cachesim_formats::open };
        let trace = open(&self.input)?;
        let (files, left_over) = self.files(trace.launches.len())?;
        let paths = files.iter().chain(&left_over).map(PathBuf::as_path).collect();
        let inputs = cachesim_formats::files_of(&self.input, &trace);
        outputs::check(paths, Content::Trace, Vec::from_iter(inputs))?;

        let mut losses = Losses::new();
        let caveats = match self.target {
            Target::Gct(level) => {
                let mut writer = gct::Writer::create(&self.output, &trace.run)?;
                if let Some(level) = level {
                    writer.set_compression_level(level);
                }
                let caveats =
                    self.each_launch(&trace, |_, launch| Ok(writer.write_launch(launch)?))?;
                writer.finish()?;
                caveats
            }
            Target::Trc(dialect) => self.each_launch(&trace, |index, launch| {
                losses.extend(write_trc(launch, trace.run.origin, dialect, &files[index])?);
                Ok(())
            })?,
        };
        Ok(Converted { files, left_over: self.set_aside(&left_over)?, caveats, losses })
    }

    /// The files that so many launches go to, and those of an earlier conversion that they leave over.
    fn files(&self, launches: usize) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let numbered = |number: usize| {
            let mut name = self.output.file_stem().unwrap_or_default().to_owned();
            name.push(format!("_{number:02}.trc"));
            self.output.with_file_name(name)
        };
        let earlier = |from: usize| (from..).map(numbered).take_while(|path| path.is_file());
        Ok(match (self.target, launches) {
            (Target::Gct(_), _) => (vec![self.output.clone()], Vec::new()),
            (Target::Trc(_), 0) => {
                return Err(Error::Input("the trace has no launches to write".into()));
            }
            (Target::Trc(_), 1) => (vec![self.output.clone()], earlier(0).collect()),
            (Target::Trc(_), _) => {
                let single = Some(self.output.clone()).filter(|path| path.is_file());
                ((0..launches).map(numbered).collect(), earlier(launches).chain(single).collect())
            }
        })
    }

    fn set_aside(&self, files: &[PathBuf]) -> Result<Option<PathBuf>> {
        if files.is_empty() {
            return Ok(None);
        }
        let mut prefix = self.output.file_stem().unwrap_or_default().to_owned();
        prefix.push(".left-over.");
        let parent = self.output.parent().unwrap_or(Path::new(""));
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?.keep();
        for file in files {
            std::fs::rename(file, folder.join(file.file_name().unwrap_or_default()))?;
        }
        Ok(Some(folder))
    }

    /// Loads launches side by side, and hands them over in order. Gives the caveats.
    fn each_launch(
        &self,
        trace: &Trace,
        mut write: impl FnMut(usize, &Launch) -> Result<()>,
    ) -> Result<BTreeSet<String>> {
        let (mut caveats, mut written) = (BTreeSet::from_iter(trace.run.caveats.clone()), 0);
        for handles in trace.launches.chunks(rayon::current_num_threads()) {
            let launches: Vec<_> = handles.par_iter().map(|handle| handle.load()).collect();
            for launch in launches {
                let launch = launch?;
                write(written, &launch)?;
                caveats.extend(launch.info().caveats.iter().cloned());
                written += 1;
                if let Some(progress) = &self.progress {
                    progress(written as u64, trace.launches.len() as u64);
                }
            }
        }
        Ok(caveats)
    }
}

fn write_trc(
    launch: &Launch,
    origin: Origin,
    dialect: Option<Dialect>,
    path: &Path,
) -> Result<Losses> {
    let origin = launch.info().origin.unwrap_or(origin);
    let own =
        if origin == Origin::TrcFiveColumn { Dialect::FiveColumn } else { Dialect::FourColumn };
    let dialect = dialect.unwrap_or(own);
    let mut file = OutputFile::create(path)?;
    let mut losses = trc::write(launch, dialect, &mut file)?;
    file.commit()?;
    losses.extend(match origin {
        Origin::TrcFiveColumn if dialect != own => &["pcs", "blocking flags"][..],
        Origin::TrcFourColumn | Origin::TrcFiveColumn => &[],
        _ => &["kernel names", "buffers", "source lines", "which lanes issued together"],
    });
    Ok(losses)
}

//! Where a command's results go, and in which format.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use cachesim_output::{Content, OutputFile};
use cachesim_report::Screen;

use super::messages::misuse;
use crate::{Format, Result, outputs};

#[derive(clap::Args)]
#[group(skip)]
pub struct Output {
    /// table, csv or json [default: table, or as the file's name ends]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    /// Write the results to a file, and not to standard output
    #[arg(short = 'o', long = "output", value_name = "FILE", help_heading = "Output")]
    pub path: Option<PathBuf>,
}

/// The value of `--top`.
pub fn parse_top(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(count @ 1..) => Ok(count),
        _ if text.eq_ignore_ascii_case("all") => Ok(usize::MAX),
        _ => Err("give a number from 1 up, or `all`"),
    }
}

/// Whether a file's name has this ending, in any letter case.
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Standard output, or a file that has been opened.
pub struct Destination(Option<OutputFile>);

impl Output {
    pub fn format(&self) -> Format {
        let by_name = || self.path.as_ref()?.extension()?.to_str()?.parse().ok();
        self.format.or_else(by_name).unwrap_or_default()
    }

    /// Refuses a file that is a trace or one of `inputs`. A [`crate::Run`] does that itself.
    pub fn check(&self, inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let path = Vec::from_iter(self.path.as_deref());
        outputs::check(path, Content::Report, Vec::from_iter(inputs))
    }

    /// Opens the file before the work, so that a bad path fails at once. Nothing is replaced yet.
    pub fn open(&self) -> Result<Destination> {
        if self.format.is_none() && self.path.as_ref().is_some_and(|it| has_ending(it, "html")) {
            misuse("-o writes a table, CSV or JSON; for a page, use --html");
        }
        Ok(Destination(self.path.as_deref().map(OutputFile::create).transpose()?))
    }
}

impl Destination {
    /// Lets `write` fill it.
    pub fn fill(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let Some(mut file) = self.0 else {
            let mut out = BufWriter::new(io::stdout().lock());
            write(&mut out)?;
            return Ok(out.flush()?);
        };
        Screen::of_file().make_current();
        write(&mut file)?;
        Ok(file.commit()?)
    }
}

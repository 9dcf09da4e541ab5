//! The parts of the main command that explain results: sites, buffers and the HTML page.

use std::io::Write;

use anyhow::Result;
use cachesim_experiment::{Level, Options, Results, Suite};
use cachesim_report::Format;
use cachesim_trace::AtomicFile;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub struct Args {
    /// Also write a self-contained page with pictures and findings
    #[arg(long, value_name = "FILE")]
    pub html: Option<std::path::PathBuf>,
}

/// Writes the hierarchy model's rows by site or buffer.
pub fn write_parts(
    _: &Args,
    _: &Suite,
    _: &Options,
    _: &Results,
    _: Level,
    _: Format,
    _: &mut dyn Write,
) -> Result<()> {
    anyhow::bail!("not built yet")
}

/// Writes the HTML page.
pub fn write_page(_: &Args, _: &Suite, _: &Options, _: &Results, _: AtomicFile) -> Result<()> {
    anyhow::bail!("not built yet")
}

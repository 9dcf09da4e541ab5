//! Which files an output may replace.

use std::path::{Path, PathBuf};

use cachesim_output::Content;

use crate::Result;

/// Refuses outputs that would replace one of `inputs`, each other, or a file with other `content`.
pub(crate) fn check(outputs: Vec<&Path>, content: Content, inputs: Vec<PathBuf>) -> Result<()> {
    let outputs = outputs.into_iter().map(|path| (path, content));
    Ok(cachesim_output::check(outputs, inputs, cachesim_formats::is_trace)?)
}

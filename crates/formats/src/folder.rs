//! A folder as one trace.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cachesim_trace::{Error, Result, Trace};
use hashbrown::HashSet;

use crate::copies::leave_out_copies;
use crate::join::join;
use crate::limits::MAX_LINE_BYTES;
use crate::parallel;
use crate::recognise::{self, Format};
use crate::source::{Source, extension, file_name, plain_name, unreadable};

/// What a folder holds.
struct Survey {
    traces: Vec<(Format, PathBuf)>,
    /// For each long text that could not be searched to its end, a sentence that says so.
    caveats: Vec<String>,
}

/// The files that make up a folder's trace, in natural order: `kernel-2` before `kernel-10`.
///
/// A command list stands for the whole folder. Of a file and its compressed copy, or a raw
/// file and its grouped form, only one is given. Subfolders, hidden files and files that are not
/// traces are passed over, so the result may be empty.
pub fn trace_files(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(survey(folder)?.traces.into_iter().map(|(_, path)| path).collect())
}

/// Every file that was read, or will be, for the trace that was opened from `path`.
pub fn files_of(path: &Path, trace: &Trace) -> BTreeSet<PathBuf> {
    // A command list is among these, though no launch names it.
    let listed =
        if path.is_dir() { trace_files(path).unwrap_or_default() } else { vec![path.into()] };
    let of_launches = trace.launches.iter().filter_map(|launch| launch.path.as_deref());
    let of_launches: BTreeSet<&PathBuf> = of_launches.collect();
    of_launches.into_iter().cloned().chain(listed).collect()
}

pub fn open(folder: &Path) -> Result<Trace> {
    let Survey { traces, mut caveats } = survey(folder)?;
    if traces.is_empty() {
        caveats.insert(0, "the folder holds no trace files".into());
        return Err(Error::new(caveats.join(". ")));
    }
    let (formats, paths): (Vec<_>, Vec<_>) = traces.into_iter().unzip();
    let opened = parallel::map(paths.len(), |index| recognise::open(&paths[index]));
    let mut files: Vec<_> = paths.into_iter().zip(opened).collect();
    caveats.extend(leave_out_copies(&formats, &mut files));
    let mut trace = join(files);
    Arc::make_mut(&mut trace.run).caveats.extend(caveats);
    Ok(trace)
}

fn survey(folder: &Path) -> Result<Survey> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| unreadable(error).in_file(folder))?;
    let is_left_over =
        |name: String| name.starts_with('.') || name.ends_with(".partial") || name.ends_with('~');
    paths.retain(|path| !is_left_over(file_name(path)) && (path.is_file() || !path.exists()));
    paths.sort_by(|a, b| natord::compare(&file_name(a), &file_name(b)).then_with(|| a.cmp(b)));

    let formats = parallel::map(paths.len(), |index| format_in_folder(&paths[index]));
    let (mut traces, mut caveats) = (Vec::new(), Vec::new());
    for (path, format) in paths.into_iter().zip(formats) {
        match format {
            Ok(format) => traces.extend(format.map(|format| (format, path))),
            Err(error) => caveats.push(format!("{} was passed over: {error}.", file_name(&path))),
        }
    }
    keep_best_forms(&mut traces);
    if traces.iter().any(|(format, _)| *format == Format::CommandList) {
        caveats.clear();
    }
    Ok(Survey { traces, caveats })
}

/// A file's format, `None` if it is no trace, or why a text that may be a log could not be searched.
fn format_in_folder(path: &Path) -> Result<Option<Format>> {
    if let Some(format) = Format::by_name(path) {
        return Ok(Some(format));
    }
    let Ok(source) = Source::new(path) else { return Ok(None) };
    let start = |bytes: usize| {
        let mut start = Vec::new();
        source.text().ok()?.take(bytes as u64).read_to_end(&mut start).ok().map(|_| start)
    };
    // A program's data can be large, and is no log. Other traces show themselves at once.
    let is_text = start(512).is_some_and(|start| !start.contains(&0));
    match Format::by_content(&source, is_text) {
        Err(_)
            if !is_text
                || start(MAX_LINE_BYTES).is_some_and(|text| text.len() < MAX_LINE_BYTES) =>
        {
            Ok(None)
        }
        format => format,
    }
}

/// Keeps one of each file's forms, and only the command lists if there are any.
fn keep_best_forms(files: &mut Vec<(Format, PathBuf)>) {
    // A list under its usual name also outranks copies such as `kernelslist.g.bak`.
    let rank = |(format, path): &(Format, PathBuf)| match format {
        Format::CommandList => 1 + u8::from(Format::by_name(path).is_some()),
        _ => 0,
    };
    let best = files.iter().map(rank).max();
    files.retain(|file| Some(rank(file)) == best);
    let names: HashSet<PathBuf> = files.iter().map(|(_, path)| plain_name(path).into()).collect();
    let mut taken = HashSet::new();
    files.retain(|(_, path)| {
        let name = plain_name(path);
        let better_forms = match &*extension(path) {
            "trace" => vec![name.with_extension("traceg"), name.with_extension("tracez")],
            "traceg" => vec![name.with_extension("tracez")],
            "g" => vec![],
            // The grouped list of the first context drops the context from its name.
            _ if name.to_string_lossy().starts_with("kernelslist_ctx") => {
                vec![name.with_added_extension("g"), "kernelslist.g".into()]
            }
            _ => vec![name.with_added_extension("g")],
        };
        !better_forms.iter().any(|form| names.contains(form)) && taken.insert(name.to_owned())
    });
}

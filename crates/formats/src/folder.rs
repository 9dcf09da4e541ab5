//! A folder as one trace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cachesim_trace::{Error, Result, Run, Trace};
use hashbrown::HashSet;
use rayon::prelude::*;

use crate::recognise::{self, Format};
use crate::source::{Source, extension, failed_launch, plain_name, unreadable};

/// How much of a file with no telling name is searched for `mem_trace` lines.
const SEARCHED_BYTES: u64 = 1 << 20;

/// The files that make up a folder's trace, in natural order: `kernel-2` before `kernel-10`.
///
/// A command list stands for the whole folder. Of a file and its compressed copy, or a raw
/// file and its grouped form, only one is given. Subfolders, hidden files and files that are not
/// traces are passed over, so the result may be empty.
pub fn trace_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| unreadable(error).in_file(folder))?;
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_left_over =
        |name: String| name.starts_with('.') || name.ends_with(".partial") || name.ends_with('~');
    paths.retain(|path| !is_left_over(name(path)) && (path.is_file() || !path.exists()));
    paths.sort_by(|a, b| natord::compare(&name(a), &name(b)).then_with(|| a.cmp(b)));

    let format = |path: &Path| {
        let by_content = || Format::by_content(&Source::new(path).ok()?, SEARCHED_BYTES).ok()?;
        Format::by_name(path).or_else(by_content)
    };
    let mut files: Vec<_> = paths.into_par_iter().filter_map(|p| Some((format(&p)?, p))).collect();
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
    Ok(files.into_iter().map(|(_, path)| path).collect())
}

pub fn open(folder: &Path) -> Result<Trace> {
    let files = trace_files(folder)?;
    if files.is_empty() {
        return Err(Error::new("the folder holds no trace files"));
    }
    Ok(join(files.into_par_iter().map(|path| (path.clone(), recognise::open(&path))).collect()))
}

/// One trace from several files. The first describes the run, and the others add to that.
pub fn join(files: Vec<(PathBuf, Result<Trace>)>) -> Trace {
    let (mut run, mut launches) = (None::<Run>, Vec::new());
    for (path, opened) in files {
        match opened {
            Ok(trace) => {
                let run = run.get_or_insert_with(|| Run::clone(&trace.run));
                add_missing(&mut run.sources, &trace.run.sources);
                add_missing(&mut run.caveats, &trace.run.caveats);
                launches.extend(trace.launches);
            }
            Err(error) => launches.push(failed_launch(&path, error)),
        }
    }
    Trace { run: Arc::new(run.unwrap_or_default()), launches }
}

fn add_missing<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
}

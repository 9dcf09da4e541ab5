//! Sharing the launches of many benchmarks among threads.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use cachesim_model::internal::{host_bytes, nearest};
use cachesim_model::{Config, Simulator};
use cachesim_trace::{Launch, LaunchHandle, Origin};
use globset::{Glob, GlobMatcher};
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::{Benchmark, Failure, LaunchId, Meter, Model, Progress};

const DEFAULT_MEMORY: u64 = 256 << 20;
/// What the program takes besides its simulators.
const OWN_MEMORY: u64 = 32 << 20;

thread_local! {
    /// The simulator of this thread's last serial replay. A sweep makes thousands of short ones.
    static SPARE: Cell<Option<Simulator>> = const { Cell::new(None) };
}

/// How launches are replayed.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which model.
    pub model: Model,
    /// Whether L2 keeps its lines between the launches of a benchmark.
    pub keeps_l2: bool,
    /// Whether misses are classified.
    pub classifies: bool,
    /// A glob that picks kernels by name.
    pub kernel: Option<String>,
    /// Whether to stay on the calling thread, for a caller that keeps the others busy.
    #[doc(hidden)]
    pub is_serial: bool,
    /// The bytes of memory that limit how many launches are replayed side by side; 256 MiB with `None`.
    pub memory: Option<u64>,
    /// Where to log every request.
    pub request_log: Option<PathBuf>,
    /// Where to write the stream that reaches DRAM.
    pub dram_trace: Option<PathBuf>,
    /// Whether the reuse model writes an `.out` file beside each trace.
    pub writes_out: bool,
    /// Whether the reuse model keeps each site's counts.
    pub keeps_sites: bool,
    /// Who hears of progress.
    pub progress: Option<Progress>,
}

/// One loaded launch.
#[non_exhaustive]
pub struct Job<'a> {
    /// Its names.
    pub id: &'a LaunchId,
    /// Its benchmark.
    pub benchmark: &'a Benchmark,
    /// Its handle there.
    pub handle: &'a LaunchHandle,
    /// Its place among the benchmark's launches.
    pub(crate) position: usize,
    /// The launch.
    pub launch: &'a Launch,
}

impl Job<'_> {
    /// How it was first recorded.
    pub fn origin(&self) -> Origin {
        self.launch.info().origin.unwrap_or(self.benchmark.trace.run.origin)
    }
}

/// What came of visiting launches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Visited<T> {
    /// Those that worked, in trace order.
    pub launches: Vec<(LaunchId, T)>,
    /// Those that did not.
    pub failures: Vec<Failure>,
}

struct Entry<'a> {
    id: LaunchId,
    benchmark: &'a Benchmark,
    handle: &'a LaunchHandle,
    position: usize,
    /// One that is not wanted is replayed only for what it leaves in L2.
    is_wanted: bool,
}

/// Calls `visit` for each chosen launch, on all threads, with a simulator that is ready for it.
///
/// Where L2 is kept, a benchmark's launches go to one simulator in order, and `visit` must replay
/// each exactly once. Where a log is written, everything goes in order.
pub fn visit_launches<T: Send>(
    benchmarks: &[Benchmark],
    config: &Config,
    options: &Options,
    visit: impl Fn(&Job, &mut Simulator) -> Result<T> + Sync,
) -> Result<Visited<T>> {
    let keeps_l2 = options.keeps_l2 && options.model == Model::Hierarchy;
    let filter =
        options.kernel.as_deref().map(Glob::new).transpose()?.map(|glob| glob.compile_matcher());
    let entries = list(benchmarks, filter.as_ref(), keeps_l2);
    if let Some(glob) =
        options.kernel.as_ref().filter(|_| entries.iter().all(|entry| !entry.is_wanted))
    {
        let kernels = benchmarks
            .iter()
            .flat_map(|benchmark| &benchmark.trace.launches)
            .map(|handle| &handle.kernel);
        let closest = nearest(glob, kernels).cloned().unwrap_or_default();
        anyhow::bail!("no kernel matches `{glob}`; the nearest is `{closest}`");
    }
    let tasks = entries.chunk_by(|a, b| keeps_l2 && std::ptr::eq(a.benchmark, b.benchmark));
    let meter = Meter::new(weight(&entries), options.progress.clone());
    let threads = if options.is_serial { 1 } else { rayon::current_num_threads() };
    let mut outcomes = Vec::new();
    for Round { tasks, workers } in rounds(tasks.collect(), threads, config, options) {
        let (next, left) = (AtomicUsize::new(0), tasks.iter().map(|task| weight(task)).sum());
        let left = AtomicU64::new(left);
        let work = |_| -> Result<Vec<(&Entry, Result<T>)>> {
            let mut simulator = match SPARE.take() {
                Some(mut spare) => spare.reconfigure(config).map(|()| spare)?,
                None => Simulator::new(config)?,
            };
            let mut outcomes = Vec::new();
            simulator.classify(options.classifies);
            while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
                simulator.keep_l2(keeps_l2);
                // All threads help within a launch once it is more than they have left besides.
                let is_large = 2 * weight(task) * workers as u64 >= left.load(Relaxed);
                simulator.limit_threads(if is_large { threads } else { threads / workers });
                for entry in *task {
                    let report = meter.part(entry.handle.bytes + 1);
                    simulator.report_progress(report.clone());
                    let outcome = run(entry, &mut simulator, &visit).transpose();
                    outcomes.extend(outcome.map(|outcome| (entry, outcome)));
                    report(1.0);
                }
                left.fetch_sub(weight(task), Relaxed);
            }
            SPARE.set(Some(simulator).filter(|_| options.is_serial));
            Ok(outcomes)
        };
        let shares: Vec<_> =
            (0..workers).into_par_iter().with_max_len(1).map(work).collect::<Result<_>>()?;
        outcomes.extend(shares.into_iter().flatten());
    }
    outcomes.sort_by_key(|(entry, _)| std::ptr::from_ref(*entry));

    let mut visited =
        Visited { launches: Vec::with_capacity(outcomes.len()), failures: Vec::new() };
    for (Entry { id, .. }, outcome) in outcomes {
        match outcome {
            Ok(value) => visited.launches.push((id.clone(), value)),
            Err(error) => visited
                .failures
                .push(Failure { benchmark: id.benchmark.clone(), cause: format!("{error:#}") }),
        }
    }
    Ok(visited)
}

fn weight(task: &[Entry]) -> u64 {
    task.iter().map(|entry| entry.handle.bytes + 1).sum()
}

/// Tasks, each a run of launches for one simulator, and how many of them go side by side.
struct Round<'a> {
    tasks: Vec<&'a [Entry<'a>]>,
    workers: usize,
}

/// The longest tasks go first. Fewer of them fit in memory, and the spare threads help within them.
fn rounds<'a>(
    mut tasks: Vec<&'a [Entry<'a>]>,
    threads: usize,
    config: &Config,
    options: &Options,
) -> Vec<Round<'a>> {
    if threads == 1 || options.request_log.is_some() || options.dram_trace.is_some() {
        return vec![Round { tasks, workers: 1 }];
    }
    let memory = options.memory.unwrap_or(DEFAULT_MEMORY).saturating_sub(OWN_MEMORY);
    let fitting = |task: &[Entry]| {
        let longest = task.iter().map(|entry| entry.handle.bytes).max().unwrap_or(0);
        (memory / host_bytes(config, longest)).clamp(1, threads as u64) as usize
    };
    tasks.sort_by_cached_key(|task| (fitting(task), std::cmp::Reverse(weight(task))));
    let round = |tasks: &[&'a [Entry<'a>]]| Round {
        tasks: tasks.to_vec(),
        workers: fitting(tasks[0]).min(tasks.len()),
    };
    tasks.chunk_by(|a, b| fitting(a) == fitting(b)).map(round).collect()
}

fn list<'a>(
    benchmarks: &'a [Benchmark],
    filter: Option<&GlobMatcher>,
    keeps_l2: bool,
) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for benchmark in benchmarks {
        let (suite, name): (Arc<str>, Arc<str>) =
            (benchmark.suite.as_str().into(), benchmark.name.as_str().into());
        let mut kernels = HashMap::<&str, (Arc<str>, u64)>::new();
        let start = entries.len();
        for (position, handle) in benchmark.trace.launches.iter().enumerate() {
            let (kernel, next) =
                kernels.entry(&handle.kernel).or_insert_with(|| (handle.kernel.as_str().into(), 0));
            let launch = handle.number.unwrap_or(0).max(*next);
            *next = launch.saturating_add(1);
            // A launch with no name could not be read, and its error must not be filtered away.
            let is_wanted =
                kernel.is_empty() || filter.is_none_or(|filter| filter.is_match(&handle.kernel));
            if is_wanted || keeps_l2 {
                let id = LaunchId {
                    suite: suite.clone(),
                    benchmark: name.clone(),
                    kernel: kernel.clone(),
                    launch,
                };
                entries.push(Entry { id, benchmark, handle, position, is_wanted });
            }
        }
        entries.truncate(
            start
                + entries[start..]
                    .iter()
                    .rposition(|entry| entry.is_wanted)
                    .map_or(0, |last| last + 1),
        );
    }
    entries
}

fn run<T>(
    entry: &Entry,
    simulator: &mut Simulator,
    visit: impl Fn(&Job, &mut Simulator) -> Result<T>,
) -> Result<Option<T>> {
    let (Entry { id, benchmark, handle, .. }, launch) = (entry, &entry.handle.load()?);
    if entry.is_wanted {
        return visit(&Job { id, benchmark, handle, position: entry.position, launch }, simulator)
            .map(Some);
    }
    // Being observed keeps the classifier's record of L2 up to date.
    simulator.observe(launch, &mut Vec::new())?;
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Suite;

    #[test]
    fn memory_limits_how_many_launches_go_side_by_side() {
        let mut suite = Suite::open("rodinia", None, &["gaussian".into()]).unwrap();
        suite.benchmarks[0].trace.launches[..2]
            .iter_mut()
            .for_each(|handle| handle.bytes = 1 << 30);
        let (entries, config) =
            (list(&suite.benchmarks, None, false), Config::preset("h100", &[]).unwrap());
        let plan = |memory| {
            let rounds = rounds(
                entries.chunks(1).collect(),
                16,
                &config,
                &Options { memory, ..Options::default() },
            );
            rounds.iter().map(|round| (round.tasks.len(), round.workers)).collect::<Vec<_>>()
        };
        assert_eq!(plan(None), [(2, 1), (entries.len() - 2, 3)]);
        assert_eq!(plan(Some(0)), [(entries.len(), 1)]);
        assert_eq!(plan(Some(16 << 30)), [(entries.len(), 16)]);
    }
}

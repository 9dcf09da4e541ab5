//! Writing the trace of a program's run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use cachesim_layer::protocol::{self, Inputs, Message};
use cachesim_record::Clang;
use cachesim_trace::{Run, gct};

use crate::host::Host;
use crate::layout::Layout;
use crate::tracer::Tracer;
use crate::{Outcome, Selection};

/// How to capture a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capture {
    /// The `.gct` file to write.
    pub output: PathBuf,
    /// Gives a command whose process calls [`crate::serve_as_worker`].
    pub worker: fn() -> Command,
    /// The launches to trace.
    pub selection: Selection,
    /// Whether the trace holds the kernels' source.
    pub keep_source: bool,
    /// How long the tracing of one launch may take, compiling included.
    pub launch_timeout: Duration,
    /// The zstd level, where the format's default is not wanted.
    pub compression_level: Option<i32>,
}

/// What a capture did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Captured {
    /// How the program's run went. If it has a [`why_no_launch`](Outcome::why_no_launch), no file
    /// was written.
    pub outcome: Outcome,
    /// How many launches the trace holds.
    pub launches: u64,
    /// Whatever was not traced or may be wrong, with compilers' messages in full.
    pub warnings: Vec<String>,
}

impl Capture {
    /// A capture of every launch, with source.
    pub fn new(output: PathBuf, worker: fn() -> Command) -> Self {
        Self {
            output,
            worker,
            selection: Selection::default(),
            keep_source: true,
            launch_timeout: Duration::from_secs(600),
            compression_level: None,
        }
    }

    /// Runs the program to its end, with this process's input and output.
    pub fn run(&self, program: Command) -> Result<Captured> {
        let clang = Clang::find()?;
        let mut run = Run::default();
        let words = std::iter::once(program.get_program()).chain(program.get_args());
        run.command_line = words.map(|word| word.to_string_lossy().into_owned()).collect();
        run.compiler = clang.version().to_owned();
        run.compiler_flags = clang.flags();

        let host = Host::new()?;
        let mut writer = gct::Writer::create(&self.output, &run)?;
        if let Some(level) = self.compression_level {
            writer.set_compression_level(level);
        }
        let mut recording = Recording {
            keep_source: self.keep_source,
            tracer: Tracer::new(self, &host),
            layout: Layout::default(),
            writer,
            run,
            launches: 0,
            untraced: BTreeMap::new(),
            doubts: Vec::new(),
        };
        // After an error in writing, the program still runs to its end.
        let mut written = Ok(());
        let outcome = host.run(program, Some(self.selection.clone()), |process, message| {
            if written.is_ok() {
                written = recording.hear(process, message);
            }
        })?;
        match written {
            Ok(()) => recording.finish(outcome),
            Err(error) if recording.launches == 0 => Err(error),
            Err(error) => {
                // Dropping the writer would remove the partial file, and its finished launches.
                std::mem::forget(recording.writer);
                let partial = format!("{}.*.partial", self.output.display());
                let advice =
                    format!("`cachesim convert --salvage` recovers launches from {partial}");
                Err(error.context(advice))
            }
        }
    }
}

struct Recording<'a> {
    keep_source: bool,
    tracer: Tracer<'a>,
    layout: Layout,
    writer: gct::Writer,
    run: Run,
    launches: u64,
    /// By kernel and reason: how many launches were not traced.
    untraced: BTreeMap<(String, String), u64>,
    /// The caveats of the launches that were.
    doubts: Vec<String>,
}

impl Recording<'_> {
    fn hear(&mut self, process: usize, message: Message) -> Result<()> {
        match message {
            Message::Created(buffer) => _ = self.layout.place(process, buffer.id, buffer.bytes),
            Message::Released(id) => {
                if let Some(base) = self.layout.release(process, id) {
                    self.tracer.release(base);
                }
            }
            Message::Transfer(transfer) => {
                transfer.written.iter().for_each(|it| self.layout.note_host_copy(process, it));
            }
            Message::Launch(launch) => self.launch(process, launch)?,
            Message::Enqueueing(_) | Message::Refused(_) | Message::Caveat(_) => {}
        }
        Ok(())
    }

    fn launch(&mut self, process: usize, mut launch: protocol::Launch) -> Result<()> {
        if let Inputs::Known(snapshot) = &mut launch.inputs {
            self.layout.relocate(process, snapshot);
        }
        let (kernel, number, times) = (launch.kernel.clone(), launch.number, launch.times.clone());
        let queue = self.layout.queue(process, launch.queue.id);
        let trace = match self.tracer.trace(launch) {
            Ok(trace) => trace,
            Err(reason) => {
                *self.untraced.entry((kernel, reason)).or_default() += 1;
                // Stored at once, for the case that this process is killed.
                self.run.caveats = self.untraced_sentences(gist).collect();
                return Ok(self.writer.update_run(&self.run)?);
            }
        };
        self.learn(&trace.run)?;
        for handle in &trace.launches {
            let mut recorded = handle.load()?;
            let info = recorded.info_mut();
            (info.number, info.queue) = (Some(number), queue);
            info.measured_nanoseconds =
                times.as_ref().map(|it| it.ended.saturating_sub(it.started));
            info.host_copies = self.layout.take_host_copies();
            for caveat in &mut info.caveats {
                // Reports gather the caveats of a whole program.
                *caveat = format!("Kernel {kernel}: {caveat}");
                if !self.doubts.contains(caveat) {
                    self.doubts.push(caveat.clone());
                }
            }
            self.writer.write_launch(&recorded)?;
            self.launches += 1;
        }
        Ok(())
    }

    /// Takes in the driver and the sources that came with a launch.
    fn learn(&mut self, run: &Run) -> Result<()> {
        if !self.run.driver.contains(&run.driver) {
            let separator = if self.run.driver.is_empty() { "" } else { "; " };
            self.run.driver += &format!("{separator}{}", run.driver);
        }
        for source in run.sources.iter().filter(|_| self.keep_source) {
            if !self.run.sources.contains(source) {
                self.run.sources.push(source.clone());
            }
        }
        Ok(self.writer.update_run(&self.run)?)
    }

    fn untraced_sentences(&self, word: fn(&str) -> String) -> impl Iterator<Item = String> {
        self.untraced.iter().map(move |((kernel, reason), count)| {
            let launches = if *count == 1 { "launch" } else { "launches" };
            let reason = word(reason.trim_end().trim_end_matches('.'));
            format!("Kernel {kernel} was not traced in {count} {launches}: {reason}.")
        })
    }

    fn finish(mut self, outcome: Outcome) -> Result<Captured> {
        let mut warnings: Vec<_> = self.untraced_sentences(str::to_owned).collect();
        warnings.extend(self.doubts.into_iter().chain(outcome.caveats.clone()));
        if outcome.selected > 0 {
            self.run.caveats.extend(outcome.caveats.clone());
            let (selected, all) = (outcome.selected, outcome.launches.values().sum::<u64>());
            if selected < all {
                let caveat = format!(
                    "Only {selected} of the program's {all} launches were selected for tracing."
                );
                self.run.caveats.push(caveat);
            }
            self.writer.update_run(&self.run)?;
            self.writer.finish()?;
        }
        Ok(Captured { outcome, launches: self.launches, warnings })
    }
}

/// A reason in one line. A compiler's further lines quote the source, which may be meant to stay out.
fn gist(reason: &str) -> String {
    let mut lines = reason.lines();
    let first = lines.next().unwrap_or_default();
    match lines.find(|line| line.contains("error: ")) {
        Some(error) => format!("{first} {error}"),
        None => first.to_owned(),
    }
}

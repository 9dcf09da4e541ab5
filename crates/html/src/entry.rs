//! What is known of each kernel, in the page's order: the longest first.

use std::cmp::Reverse;
use std::collections::HashMap;

use cachesim_analysis::{Explanation, Kernel};
use cachesim_experiment::{Level, Note, Results, Row};
use cachesim_report::{Cell, printable};
use maud::{Markup, html};

/// The most kernels that get a row and a conclusion. With the next, this bounds the page's size.
const MAX_KERNELS: usize = 1000;
/// So many of the longest kernels get their figures too, as do all that have pictures.
const DETAILED_KERNELS: usize = 50;

type KernelKey<'a> = (&'a str, &'a str);

/// One kernel.
pub(crate) struct Entry<'a> {
    pub kernel: &'a Kernel,
    pub row: Row<'a>,
    /// Its short name.
    pub label: String,
    /// The same, after its benchmark's where the run has several.
    pub name: String,
    /// Its share of its benchmark's time.
    pub share: Cell,
    /// The notes that hold for any of its launches.
    pub notes: Vec<&'a Note>,
    pub is_detailed: bool,
    /// Its place in the trace, which a link can rely on when the page is made again.
    index: usize,
}

/// The kernels of a run.
pub(crate) struct Entries<'a> {
    pub shown: Vec<Entry<'a>>,
    pub benchmarks: usize,
    positions: HashMap<KernelKey<'a>, usize>,
}

impl<'a> Entries<'a> {
    pub fn of(results: &'a Results, explanation: &'a Explanation) -> Self {
        let mut cycles = HashMap::<&str, u64>::new();
        for launch in &results.launches {
            *cycles.entry(&launch.id.benchmark).or_default() += launch.figures.cycles;
        }
        let explained: HashMap<_, _> =
            explanation.kernels.iter().map(|kernel| (kernel.id.kernel_key(), kernel)).collect();
        let rows = results.rows(Level::Kernel).enumerate();
        let rows = rows.filter_map(|(index, row)| {
            Some((index, *explained.get(&row.launches[0].id.kernel_key())?, row))
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|(_, _, row)| Reverse(row.figures.cycles));
        rows.truncate(MAX_KERNELS);

        let labels = results.labels();
        let entry = |(rank, (index, kernel, row)): (usize, (usize, &'a Kernel, Row<'a>))| {
            let (benchmark, label) = (&*kernel.id.benchmark, labels.of(&kernel.id.kernel));
            Entry {
                kernel,
                label: label.into(),
                name: if cycles.len() > 1 { format!("{benchmark}/{label}") } else { label.into() },
                share: Cell::share(row.figures.cycles, cycles[benchmark]),
                row,
                notes: Vec::new(),
                is_detailed: rank < DETAILED_KERNELS || kernel.pictures.is_some(),
                index,
            }
        };
        let shown: Vec<_> = rows.into_iter().enumerate().map(entry).collect();
        let positions = shown.iter().map(|entry| entry.kernel.id.kernel_key()).zip(0..).collect();
        let mut entries = Self { shown, benchmarks: cycles.len(), positions };
        for note in &results.notes {
            for position in entries.positions_of(note) {
                entries.shown[position].notes.push(note);
            }
        }
        entries
    }

    /// The kernel of this benchmark and name, if it is shown.
    pub fn find(&self, key: KernelKey<'a>) -> Option<&Entry<'a>> {
        self.positions.get(&key).map(|&position| &self.shown[position])
    }

    /// Where in `shown` the kernels are that a note holds for.
    pub fn positions_of(&self, note: &Note) -> Vec<usize> {
        if note.launches.is_empty() {
            let is_named =
                |&it: &usize| note.benchmarks.contains(&self.shown[it].kernel.id.benchmark);
            return (0..self.shown.len()).filter(is_named).collect();
        }
        let launches = note.launches.iter();
        let mut positions: Vec<usize> =
            launches.filter_map(|id| self.positions.get(&id.kernel_key()).copied()).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

/// Links to the first `limit` of some kernels, and how many more there are.
pub(crate) fn links(entries: &[&Entry], limit: usize) -> Markup {
    html! {
        @for (index, entry) in entries.iter().take(limit).enumerate() {
            @if index > 0 { ", " }
            (entry.link(&entry.name))
        }
        @if entries.len() > limit { " and " (entries.len() - limit) " more" }
    }
}

impl Entry<'_> {
    /// The id of its section.
    pub fn anchor(&self) -> String {
        format!("kernel-{}", self.index)
    }

    /// The id of a part of its section.
    pub fn part(&self, name: &str) -> String {
        format!("{}-{name}", self.anchor())
    }

    /// A link to its section.
    pub fn link(&self, text: &str) -> Markup {
        html! { a href={ "#" (self.anchor()) } { (printable(text)) } }
    }
}

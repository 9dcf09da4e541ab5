//! Costs by site or buffer as rows: exact ones for each launch, and ranked ones for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cachesim_experiment::{LaunchResult, Level, Results, count_cells};
use cachesim_report::{Cell, Table, printable, shorten};
use serde_json::{Value, json};

use super::parts::{Costs, UNNAMED};
use super::{Cost, Explanation, Kernel, Place};

/// The longest source line in a table for people, and in one for programs.
const SOURCE_CHARACTERS: (usize, usize) = (60, 400);
/// The most findings of one cause that a terminal spells out for a kernel.
const MAX_ALIKE: usize = 3;
const SITE_COLUMNS: [&str; 9] =
    ["site", "kind", "file", "line", "pc", "space", "access_bytes", "buffer", "source"];
const TEXT_WIDTH: usize = 100;

/// A site's cost over all buffers, and the buffer that it touches most.
struct SiteRow<'a> {
    place: &'a Place,
    buffer: (u64, &'a str),
    cost: Cost,
}

fn by_site(costs: &Costs) -> Vec<SiteRow<'_>> {
    let mut rows = BTreeMap::new();
    for ((place, buffer), cost) in costs {
        let new = || SiteRow { place, buffer: (0, ""), cost: Cost::default() };
        let row = rows.entry((place.site, place)).or_insert_with(new);
        row.buffer = row.buffer.max((cost.requests, buffer));
        row.cost += cost;
    }
    rows.into_values().collect()
}

fn by_buffer(costs: &Costs) -> BTreeMap<&str, Cost> {
    let mut rows = BTreeMap::<&str, Cost>::new();
    costs.iter().for_each(|((_, buffer), cost)| *rows.entry(buffer).or_default() += cost);
    rows
}

impl Explanation {
    /// A row for each launch of `results` and each of its sites, or with [`Level::Buffer`] each of its
    /// buffers. It needs [`crate::Detail::Launches`].
    pub fn table(&self, results: &Results, level: Level) -> Table {
        let row = |launch: &LaunchResult, names: Vec<(&str, Cell)>, cost: &Cost| {
            let own = names.into_iter().chain(cost.exact()).map(|(name, cell)| (name.into(), cell));
            [
                launch.identity_cells(),
                own.collect(),
                count_cells(&cost.tally, results.is_classified),
            ]
            .concat()
        };
        let Some(first) = results.launches.first() else { return Table::default() };
        // A trace with no accesses has no rows, and still has columns.
        let names = if level == Level::Buffer { &["buffer"][..] } else { &SITE_COLUMNS };
        let named = |cells: Vec<Cell>| names.iter().copied().zip(cells).collect();
        let heading = row(first, named(vec![Cell::Empty; names.len()]), &Cost::default());
        let mut table = Table::new(heading.into_iter().map(|(name, _)| name));
        for launch in &results.launches {
            let Some(costs) = self.launches.get(&launch.id) else { continue };
            if level == Level::Buffer {
                for (name, cost) in by_buffer(costs) {
                    table.push_named(row(launch, named(vec![name.into()]), &cost));
                }
                continue;
            }
            for SiteRow { place, buffer: (_, buffer), cost } in by_site(costs) {
                let source = self.sources.line(&launch.id.benchmark, place);
                let cells = vec![
                    u64::from(place.site).into(),
                    place.kind.into(),
                    place.file.as_str().into(),
                    u64::from(place.line).into(),
                    place.pc.unwrap_or(0).into(),
                    place.space.into(),
                    u64::from(place.bytes).into(),
                    buffer.into(),
                    shorten(source, SOURCE_CHARACTERS.1).into(),
                ];
                table.push_named(row(launch, named(cells), &cost));
            }
        }
        table
    }

    /// The JSON document of [`table`](Self::table), with the findings.
    pub fn to_json(&self, results: &Results, level: Level) -> Value {
        let findings = self.kernels.iter().flat_map(|Kernel { id, findings, .. }| {
            findings.iter().map(move |finding| {
                json!({
                    "suite": id.suite,
                    "benchmark": id.benchmark,
                    "kernel": id.kernel,
                    "finding": finding.cause.name(),
                    "level": finding.level.map(|level| level.name().to_lowercase()),
                    "site": finding.place.site,
                    "kind": finding.place.kind,
                    "file": finding.place.file,
                    "line": finding.place.line,
                    "pc": finding.place.pc.unwrap_or(0),
                    "buffer": finding.buffer,
                    "wasted_sectors": finding.wasted_sectors,
                    "stride_bytes": finding.stride_bytes,
                    "needed_bytes": finding.needed_bytes,
                    "text": finding.text,
                })
            })
        });
        let mut document = results.document(level, &self.table(results, level));
        document["findings"] = findings.collect();
        document
    }

    /// A kernel's sites, or with [`Level::Buffer`] its buffers, for people: over all its launches,
    /// with the most traffic first. With `has_total`, a last row sums them.
    #[doc(hidden)]
    pub fn ranking(&self, kernel: &Kernel, level: Level, has_total: bool) -> Table {
        let mut rows: Vec<(Vec<_>, Cost, &str)> = Vec::new();
        if level == Level::Buffer {
            let buffers = by_buffer(&kernel.costs).into_iter();
            rows.extend(buffers.map(|(name, cost)| (vec![("\nBuffer", name.into())], cost, "")));
        } else {
            let sites = by_site(&kernel.costs);
            let has_buffers = sites.iter().any(|row| row.buffer.1 != UNNAMED);
            let has_places = sites.iter().any(|row| row.place.line > 0 || row.place.pc.is_some());
            for SiteRow { place, buffer: (_, buffer), cost } in sites {
                let mut names = vec![("\nSite", u64::from(place.site).into())];
                let name = place.name();
                let name = name.rsplit('/').next().unwrap_or_default();
                names.extend(has_places.then(|| ("\nPlace", name.into())));
                names.push(("\nKind", place.action().into()));
                names.extend(has_buffers.then(|| ("\nBuffer", buffer.into())));
                rows.push((names, cost, self.sources.line(&kernel.id.benchmark, place)));
            }
        }
        rows.sort_by_key(|(_, cost, _)| Reverse((cost.traffic(), cost.sectors())));
        if let Some((names, ..)) = rows.first().filter(|_| has_total) {
            let mut names: Vec<_> =
                names.iter().map(|&(heading, _)| (heading, "".into())).collect();
            names[0].1 = "All".into();
            rows.push((names, kernel.total.clone(), ""));
        }
        let has_source = rows.iter().any(|(.., source)| !source.is_empty());
        let mut table = Table::default();
        for (names, cost, source) in rows {
            let source =
                has_source.then(|| ("\nSource", shorten(source, SOURCE_CHARACTERS.0).into()));
            table.push_named(names.into_iter().chain(cost.summary()).chain(source));
        }
        table
    }
}

impl Kernel {
    /// Its findings as paragraphs that are safe to print.
    #[doc(hidden)]
    pub fn findings_text(&self) -> String {
        let layout =
            textwrap::Options::new(TEXT_WIDTH).initial_indent("  ").subsequent_indent("  ");
        let mut lines =
            vec![if self.findings.is_empty() { "No findings." } else { "Findings:" }.to_owned()];
        for alike in self.findings.chunk_by(|a, b| a.cause == b.cause) {
            let title = alike[0].cause.title();
            for finding in alike.iter().take(MAX_ALIKE) {
                lines.push(format!("- {title} at {}", printable(&finding.place.name())));
                lines.push(textwrap::fill(&printable(&finding.text), &layout));
            }
            if let Some(rest @ [_, ..]) = alike.get(MAX_ALIKE..) {
                let mut places: Vec<_> = rest.iter().map(|finding| finding.place.name()).collect();
                places.dedup();
                lines.push(format!("- {title}, {} more", rest.len()));
                lines.push(textwrap::fill(&printable(&places.join(", ")), &layout));
            }
        }
        lines.join("\n")
    }
}

//! The two sources of a kernel, line against line, with what each line costs.

use std::cmp::Reverse;

use cachesim_analysis::{Cost, Line};
use cachesim_report::{Cell, printable};
use maud::{Markup, html};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::kernel::Side;
use crate::excerpt::{SourceLine, excerpt, is_on_line};
use crate::terms::key;
use crate::words::{left_out, meter, percent};

/// Lines shown around one that accesses memory. An edit of an index is often some way above it.
const CONTEXT: usize = 12;
/// The most lines with a cost that are shown of each side: those with the most traffic.
const MAX_COSTLY_LINES: usize = 60;

/// One line of one side.
struct Listed {
    /// The file's name, where this is the first line of it.
    file: Option<String>,
    source: SourceLine,
    cost: Option<Cost>,
    has_finding: bool,
}

/// The lines to show of a side, and how many of its costly lines have any text.
fn list(side: &Side) -> (Vec<Listed>, usize) {
    let Some((entry, (_, explanation))) = side.entry.zip(side.variant.replay) else {
        return (Vec::new(), 0);
    };
    let kernel = entry.kernel;
    let text = |line: &Line| explanation.sources.file(&kernel.id.benchmark, &line.place.file);
    let mut lines = kernel.lines();
    lines.retain(|line| line.place.line > 0 && text(line).is_some());
    let count = lines.len();
    lines.sort_by_key(|Line { cost, .. }| Reverse((cost.traffic(), cost.shared_wavefronts())));
    lines.truncate(MAX_COSTLY_LINES);
    lines.sort_by(|a, b| a.place.cmp(&b.place));

    let mut listed = Vec::new();
    for lines in lines.chunk_by(|a, b| a.place.file == b.place.file) {
        let (file, numbers) = (&lines[0].place.file, lines.iter().map(|line| line.place.line));
        let sources = excerpt(text(&lines[0]).unwrap_or_default(), numbers, CONTEXT);
        listed.extend(sources.into_iter().enumerate().map(|(index, source)| {
            let line = lines.iter().find(|line| line.place.line == source.number);
            Listed {
                file: (index == 0).then(|| file.clone()),
                cost: line.map(|line| line.cost.clone()),
                has_finding: kernel.findings.iter().any(|it| is_on_line(it, file, source.number)),
                source,
            }
        }));
    }
    (listed, count)
}

/// Splits two lists into stretches in which `key` agrees, or does not.
fn stretches(
    sides: [&[Listed]; 2],
    key: fn(&Listed) -> &str,
) -> impl Iterator<Item = ([&[Listed]; 2], bool)> {
    let [old, new] = sides.map(|lines| Vec::from_iter(lines.iter().map(key)));
    capture_diff_slices(Algorithm::Patience, &old, &new).into_iter().map(move |edit| {
        let (tag, old, new) = edit.as_tag_tuple();
        ([&sides[0][old], &sides[1][new]], tag == DiffTag::Equal)
    })
}

/// What a line does to global memory.
fn accesses(line: &Listed) -> &str {
    let Some(Cost { tally, .. }) = &line.cost else { return "no access" };
    match (tally.counters.load_requests > 0, tally.counters.store_requests > 0) {
        (true, true) => "loads and stores",
        (true, false) => "loads",
        (false, true) => "stores",
        (false, false) => "other accesses",
    }
}

/// Rows of a line of each side, and whether the two differ. Indentation does not count. Within an
/// edit, a load stands level with a load and a store with a store.
fn align(sides: [&[Listed]; 2]) -> Vec<([Option<&Listed>; 2], bool)> {
    // A text that is missing altogether is no edit.
    let are_comparable = sides.iter().all(|lines| !lines.is_empty());
    let mut rows = Vec::new();
    for (stretch, is_equal) in stretches(sides, |line| line.source.text.trim()) {
        for ([old, new], _) in stretches(stretch, if is_equal { |_| "" } else { accesses }) {
            let row = |row| ([old.get(row), new.get(row)], are_comparable && !is_equal);
            rows.extend((0..old.len().max(new.len())).map(row));
        }
    }
    rows
}

pub(super) fn sources(sides: &[Side; 2]) -> Markup {
    let [(before, old_count), (after, new_count)] = sides.each_ref().map(list);
    if before.is_empty() && after.is_empty() {
        return html! { p.faint { "There is no source to show. " code { "--source-dir" } " can supply it." } };
    }
    let costs = || before.iter().chain(&after).filter_map(|line| line.cost.as_ref());
    let most = costs().map(Cost::traffic).max().unwrap_or(0);
    let has_shared = costs().any(|cost| cost.shared_requests() > 0);
    html! {
        h3 { "Source" }
        table.pair {
            colgroup { col.number; col; col.number; col; }
            thead { tr { @for side in sides { th.text colspan="2" { (side.title()) } } } }
            @for (lines, differs) in align([&before, &after]) {
                tr { @for (line, edit) in lines.into_iter().zip(["removed", "added"]) { (cells(line, differs.then_some(edit), most)) } }
            }
        }
        (left_out(old_count.max(new_count), MAX_COSTLY_LINES, "Those lines cost least."))
        p.faint { "Lines that differ are tinted. A line with a finding has a bold number and a bar beside it." }
        (key(["Traffic", "Sectors/request"].into_iter().chain(has_shared.then_some("Wavefronts/request")).chain(["Ideal"])))
    }
}

/// `most` is the traffic that fills a bar.
fn cells(line: Option<&Listed>, edit: Option<&str>, most: u64) -> Markup {
    let Some(Listed { file, source, cost, has_finding }) = line else {
        return html! { td.absent colspan="2" {} };
    };
    let lead = file.as_deref().or(source.follows_gap.then_some("⋮"));
    html! {
        td.number.flagged[*has_finding] data-edit=[edit] { @if lead.is_some() { br; } (source.number) }
        td.text data-edit=[edit] {
            @if let Some(lead) = lead { div.file { (printable(lead)) } }
            div { (source.text) }
            @if let Some(cost) = cost { (figures(cost, most)) }
        }
    }
}

fn figures(cost: &Cost, most: u64) -> Markup {
    let (shared, wavefronts) = (cost.shared_requests(), cost.shared_wavefronts());
    let (others, conflicts) = (cost.requests - shared, cost.tally.counters.shared_bank_conflicts);
    html! {
        @if cost.sectors() > 0 {
            div.cost {
                (meter(percent(cost.traffic(), most))) strong { (Cell::Bytes(cost.traffic())) } " traffic; "
                (Cell::ratio(cost.sectors(), others)) " sectors/request, ideal " (Cell::ratio(cost.ideal_sectors, others))
            }
        }
        @if shared > 0 {
            div.cost {
                "Shared: " (Cell::ratio(wavefronts, shared)) " wavefronts/request, ideal "
                (Cell::ratio(wavefronts - conflicts, shared))
            }
        }
    }
}

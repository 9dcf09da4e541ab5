//! One kernel before and after: its time, what bounds it, and what is left to fix.

use cachesim_experiment::Estimate;
use cachesim_report::{Cell, count_of, printable};
use maud::{Markup, html};

use super::sources::sources;
use super::{DiffVariant, Section};
use crate::bounds::{occupancy_limit, shares};
use crate::entry::Entry;
use crate::words::{fix_title, left_out, meter, percent, prose};

const MAX_FIXES: usize = 3;
const MAX_NOTES: usize = 4;

/// What one variant has of a kernel.
pub(super) struct Side<'a> {
    pub letter: &'static str,
    pub variant: &'a DiffVariant<'a>,
    pub has_kernel: bool,
    /// Saved results have none.
    pub entry: Option<&'a Entry<'a>>,
}

impl<'a> Side<'a> {
    fn estimate(&self) -> Option<Estimate<'a>> {
        Some(self.entry?.row.estimate(&self.variant.replay?.0.config))
    }

    /// Its time, and 0 where that is not known.
    pub fn nanoseconds(&self) -> u64 {
        self.estimate().map_or(0, Estimate::nanoseconds)
    }

    /// Its letter and name.
    pub fn title(&self) -> Markup {
        html! { span.letter { (self.letter) } (printable(self.variant.heading)) }
    }
}

pub(super) fn section(Section { id, name, sides }: &Section) -> Markup {
    let longest = sides[0].nanoseconds().max(sides[1].nanoseconds());
    html! {
        section.kernel id=(id) {
            h2 { a href={ "#" (id) } { (printable(name)) } }
            div.sides {
                @for side in sides { div.side { h3 { (side.title()) } (conclusion(side, longest)) } }
            }
            (sources(sides))
            h3 { "What bounds it" }
            div.sides {
                @for side in sides {
                    figure {
                        @if let Some((entry, (results, _))) = side.entry.zip(side.variant.replay) {
                            (shares(entry, &results.config))
                        }
                    }
                }
            }
        }
    }
}

/// `longest` is the time that fills the bar.
fn conclusion(side: &Side, longest: u64) -> Markup {
    let Some((Entry { kernel, notes, .. }, estimate)) = side.entry.zip(side.estimate()) else {
        return html! {
            p {
                @if !side.has_kernel {
                    "It has no such kernel."
                } @else if side.variant.replay.is_none() {
                    "These are saved results, which hold only the figures in the tables above."
                } @else {
                    "Too many of its kernels take longer. " code { "--kernel" } " picks this one."
                }
            }
        };
    };
    let time = estimate.nanoseconds();
    html! {
        p { strong.lead { (Cell::Nanoseconds(time)) } " by estimate, in " (count_of(kernel.launches, "launch")) }
        (meter(percent(time, longest)))
        p { (estimate.sentence()) }
        p.faint {
            "Occupancy is " (format!("{:.0}%", 100.0 * estimate.occupancy())) ", and its limit is "
            (occupancy_limit(estimate)) "."
        }
        @if let Some(caveat) = estimate.caveat() { p.doubt { (caveat) } }
        @for fix in kernel.fixes().take(MAX_FIXES) {
            p { (fix_title(&fix)) ": " span.gain { (fix.gain()) } " if fixed" }
        }
        (left_out(kernel.fixes().count(), MAX_FIXES, "The page of its own run has them."))
        @if kernel.findings.is_empty() { p { "Nothing is worth fixing." } }
        @for note in notes.iter().take(MAX_NOTES) { p.warning { (prose(&note.text)) } }
    }
}

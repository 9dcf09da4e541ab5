//! What became of each line that L1 looked up, so that the tags of another L1 can be asked the same.

use super::cache::L1;
use super::claim::locate;
use super::request::{Claim, LineRequest};
use crate::cache::LinePart;
use crate::plan::Plan;

/// One line of one instruction.
#[derive(Clone, Copy)]
struct Entry {
    line: u64,
    site: u32,
    claim: Claim,
}

/// The lookups of the present launch, for as long as there is room for all of them.
#[derive(Default)]
pub(in crate::sm) struct Journal {
    entries: Vec<Entry>,
    /// It is given up when it has so many entries.
    room: usize,
}

impl Journal {
    pub fn reset(&mut self, room: usize) {
        self.entries.clear();
        self.room = room;
    }

    #[inline(always)]
    pub fn is_kept(&self) -> bool {
        self.entries.len() < self.room
    }

    /// Adds the lines of an instruction. The first so many `hits` were served without a claim.
    #[inline(never)]
    pub fn add(&mut self, site: u32, requests: &[LineRequest], hits: usize) {
        self.entries.extend(requests.iter().enumerate().map(|(index, request)| {
            let claim = if index < hits { Claim::Found } else { request.claim };
            Entry { line: request.part().line, site, claim }
        }));
    }
}

/// What one SM's launch asked of L1's tags.
pub(crate) struct History {
    sm: u32,
    lookups: Lookups,
}

enum Lookups {
    /// No line ever left, so it is enough to know the lines.
    Lines(Vec<u64>),
    All(Vec<Entry>),
}

impl History {
    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + match &self.lookups {
                Lookups::Lines(lines) => size_of_val(&lines[..]),
                Lookups::All(entries) => size_of_val(&entries[..]),
            }
    }

    /// How many lines the plan's L1 would evict, if each lookup would come out the same there.
    pub fn evictions_with(&self, plan: &Plan, scratch: &mut L1) -> Option<u64> {
        scratch.reset_tags(self.sm, plan);
        scratch.evictions = 0;
        let is_alike = plan.general().run_in_sm(
            scratch,
            &mut (),
            #[inline(always)]
            |plan, l1, ()| match &self.lookups {
                Lookups::Lines(lines) => {
                    for &line in lines {
                        let mut request = locate(LinePart { line, granules: 0 }, plan);
                        l1.claim_for_plain_load(&mut request, plan);
                        if l1.evictions > 0 {
                            return false;
                        }
                    }
                    true
                }
                Lookups::All(entries) => {
                    for &Entry { line, site, claim } in entries {
                        let role = plan.sites[site as usize].role;
                        let action = role.action().expect("only accesses have lines");
                        let mut request = locate(LinePart { line, granules: 0 }, plan);
                        l1.claim(&mut request, action, site, plan);
                        if request.claim != claim {
                            return false;
                        }
                    }
                    true
                }
            },
        );
        is_alike.then_some(scratch.evictions)
    }
}

impl L1 {
    /// Whether its lookups tell all that it did in the launch that has just ended.
    pub fn has_history(&self) -> bool {
        !self.has_flushed && (self.has_kept_every_line() || self.journal.is_kept())
    }

    /// Only where it [has one](Self::has_history).
    pub fn history(&self) -> History {
        let lookups = match self.has_kept_every_line() {
            true => Lookups::Lines(self.tags.lines()),
            false => Lookups::All(self.journal.entries.clone()),
        };
        History { sm: self.port.sm, lookups }
    }

    fn has_kept_every_line(&self) -> bool {
        self.evictions == 0 && !self.has_dropped_lines
    }
}

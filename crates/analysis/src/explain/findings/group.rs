//! The part of a kernel that a finding is about, and the arithmetic that every rule shares.

use std::collections::BTreeMap;

use crate::explain::cost::Pattern;
use crate::explain::parts::{Costs, Part, SHARED, UNNAMED};
use crate::{Cause, Cost, Finding, Place};

/// Fewer wasted sectors or wavefronts than this are never a finding.
pub(super) const LEAST_WASTE: u64 = 8;

/// The accesses of one kind that one line makes to one buffer. Unrolling splits those into several
/// sites.
pub(in crate::explain) struct Group<'a> {
    /// Its first site.
    pub place: &'a Place,
    pub buffer: &'a str,
    pub cost: Cost,
    pub sites: Vec<&'a Place>,
}

pub(super) fn groups(costs: &Costs, is_wanted: fn(&Place) -> bool) -> Vec<Group<'_>> {
    let mut groups = BTreeMap::new();
    for (part, cost) in costs.iter().filter(|(part, _)| is_wanted(&part.place)) {
        let Part { place, buffer } = &**part;
        let new = || Group { place, buffer, cost: Cost::default(), sites: Vec::new() };
        let group = groups.entry((place.statement(), buffer)).or_insert_with(new);
        group.cost += cost;
        group.sites.push(place);
    }
    groups.into_values().collect()
}

/// Whether `part` is at least so many percent of `whole`.
pub(in crate::explain) fn reaches(part: u64, percent: u64, whole: u64) -> bool {
    u128::from(part) * 100 >= u128::from(percent) * u128::from(whole)
}

/// The key with more than half of `total`.
pub(in crate::explain) fn majority<K: Copy>(counts: &BTreeMap<K, u64>, total: u64) -> Option<K> {
    counts.iter().find(|&(_, &count)| 2 * count > total).map(|(&key, _)| key)
}

/// The groups that `waste` names a number of sectors or wavefronts for, worst first, if together
/// they waste `percent` of `whole`. Those with less than a tenth of the worst are left out.
pub(in crate::explain) fn culprits<'a>(
    groups: &'a [Group<'a>],
    percent: u64,
    whole: u64,
    waste: impl Fn(&Group) -> Option<u64>,
) -> Vec<(&'a Group<'a>, u64)> {
    let mut found: Vec<_> =
        groups.iter().filter_map(|group| Some((group, waste(group)?))).collect();
    found.sort_by_cached_key(|&(_, wasted)| std::cmp::Reverse(wasted));
    let (all, worst) =
        found.iter().fold((0, 0), |(all, worst), next| (all + next.1, next.1.max(worst)));
    let matters = all >= LEAST_WASTE && reaches(all, percent, whole);
    found.retain(|&(_, wasted)| matters && reaches(wasted, 10, worst));
    found
}

impl Group<'_> {
    pub fn finding(&self, cause: Cause, wasted_sectors: u64, text: String) -> Finding {
        Finding {
            cause,
            place: self.place.clone(),
            buffer: self.buffer.to_owned(),
            level: None,
            wasted_sectors,
            stride_bytes: self.pattern().map(|pattern| pattern.stride),
            needed_bytes: None,
            text,
            wasted_wavefronts: 0,
            degree: None,
            padding_bytes: None,
            row_bytes: None,
            fix: 0,
            speedup: 1.0,
            benchmark_speedup: 1.0,
            saved_cycles: 0,
            sites: self.sites.iter().copied().cloned().collect(),
        }
    }

    pub fn pattern(&self) -> Option<Pattern> {
        majority(&self.cost.evidence.patterns, self.cost.evidence.scattered_sectors)
    }

    /// Such as "load of `a`".
    pub fn subject(&self) -> String {
        match (self.place.kind, self.buffer) {
            (_, UNNAMED | SHARED) => self.place.action(),
            ("load", buffer) => format!("load of `{buffer}`"),
            ("store", buffer) => format!("store to `{buffer}`"),
            (kind, buffer) => format!("{kind} on `{buffer}`"),
        }
    }
}

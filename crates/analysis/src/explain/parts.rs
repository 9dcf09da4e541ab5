//! A launch's costs, by site and buffer together.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cachesim_trace::{Buffer, Kind, Launch, Site, Space};
use hashbrown::HashMap;

use super::Cost;

/// Stands for the addresses outside every named buffer.
pub(crate) const UNNAMED: &str = "(unnamed)";
/// Stands for the threads' own stacks.
const STACK: &str = "(stack)";

/// A site, as far as reports tell sites apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Place {
    /// Its source file, or empty.
    pub file: String,
    /// Its source line, or 0.
    pub line: u32,
    /// Its program counter, where the trace has one.
    pub pc: Option<u64>,
    /// Its number in its launch.
    pub site: u32,
    /// `load`, `store` or `atomic`.
    pub kind: &'static str,
    /// `global`, `constant` or `local`.
    pub space: &'static str,
    /// Bytes per lane.
    pub bytes: u32,
}

impl Place {
    fn new(number: u32, site: &Site) -> Self {
        let space = match site.space {
            Space::Constant => "constant",
            Space::Local => "local",
            _ => "global",
        };
        let Site { line, pc, bytes, .. } = *site;
        Self {
            file: site.file.clone(),
            line,
            pc,
            site: number,
            kind: site.kind.name(),
            space,
            bytes,
        }
    }

    /// Its file and line, or else its pc, or else its number.
    pub fn name(&self) -> String {
        match self.pc {
            _ if self.line > 0 && self.file.is_empty() => format!("line {}", self.line),
            _ if self.line > 0 => format!("{}:{}", self.file, self.line),
            Some(pc) => format!("pc {pc:#06x}"),
            None => format!("site {}", self.site),
        }
    }

    /// Its kind, with its space unless that is global.
    pub(crate) fn action(&self) -> String {
        if self.is_global() { self.kind.into() } else { format!("{} {}", self.space, self.kind) }
    }

    pub(crate) fn is_global(&self) -> bool {
        self.space == "global"
    }

    pub(crate) fn is_load(&self) -> bool {
        self.kind == Kind::Load.name()
    }
}

/// Costs by site and by the name of a buffer.
pub(crate) type Costs = BTreeMap<(Place, String), Cost>;

/// Numbers the pairs of site and buffer that occur in a launch.
pub(crate) struct Parts<'a> {
    launch: &'a Launch,
    /// In order of address.
    pub buffers: Vec<&'a Buffer>,
    /// By site, the addresses that its last part covers.
    recent: Vec<Option<(RangeInclusive<u64>, usize)>>,
    numbers: HashMap<(u32, Option<usize>), usize>,
    pub costs: Vec<Cost>,
}

impl<'a> Parts<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        let mut buffers: Vec<_> =
            launch.info().buffers.iter().filter(|buffer| buffer.bytes > 0).collect();
        buffers.sort_by_key(|buffer| buffer.base);
        let recent = vec![None; launch.sites().len()];
        Self { launch, buffers, recent, numbers: HashMap::new(), costs: Vec::new() }
    }

    /// The index in `costs` of a site's accesses to an address.
    #[inline]
    pub fn find(&mut self, site: u32, address: u64) -> usize {
        match &self.recent[site as usize] {
            Some((addresses, part)) if addresses.contains(&address) => *part,
            _ => self.look_up(site, address),
        }
    }

    fn look_up(&mut self, site: u32, address: u64) -> usize {
        let (buffer, addresses) = self.locate(address);
        let part = *self.numbers.entry((site, buffer)).or_insert_with(|| {
            self.costs.push(Cost::default());
            self.costs.len() - 1
        });
        self.recent[site as usize] = Some((addresses, part));
        part
    }

    /// The buffer that holds an address, and its addresses or those of the gap. A buffer is taken to
    /// fill its last kibibyte where no other starts there, since a fetch may reach past its end.
    pub fn locate(&self, address: u64) -> (Option<usize>, RangeInclusive<u64>) {
        let after = self.buffers.partition_point(|buffer| buffer.base <= address);
        let limit = self.buffers.get(after).map_or(u64::MAX, |next| next.base - 1);
        let Some(index) = after.checked_sub(1) else { return (None, 0..=limit) };
        let Buffer { base, bytes, .. } = *self.buffers[index];
        let last = (base.saturating_add(bytes - 1) | 1023).min(limit);
        if address <= last { (Some(index), base..=last) } else { (None, last + 1..=limit) }
    }

    pub fn into_costs(self) -> Costs {
        let mut costs = Costs::new();
        for ((number, buffer), part) in self.numbers {
            let site = &self.launch.sites()[number as usize];
            let name = match buffer {
                Some(buffer) => &self.buffers[buffer].name,
                None if site.space == Space::Local => STACK,
                None => UNNAMED,
            };
            *costs.entry((Place::new(number, site), name.to_owned())).or_default() +=
                &self.costs[part];
        }
        costs
    }
}

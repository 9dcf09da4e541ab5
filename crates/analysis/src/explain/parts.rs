//! A launch's costs, by site and buffer together.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use cachesim_experiment::columns::Usage;
use cachesim_model::Tally;
use cachesim_trace::{Buffer, Launch, SharedArray, Space};
use hashbrown::HashMap;

use super::Cost;
use crate::Place;

/// Stands for the addresses outside every named buffer.
pub(crate) const UNNAMED: &str = "(unnamed)";
/// Stands for the threads' own stacks.
const STACK: &str = "(stack)";
/// Stands for the shared memory outside every named array.
pub(crate) const SHARED: &str = "(shared)";
/// The bits of a shared address that are the offset within one block's memory.
const SHARED_OFFSET: u64 = (1 << 24) - 1;

/// One site's accesses to one buffer.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub place: Place,
    pub buffer: String,
}

/// Costs by part. Both sides are pointers, since even a map of one entry has room for eleven.
pub(crate) type Costs = BTreeMap<Arc<Part>, Box<Cost>>;

/// What rows need of a part's cost in one launch.
#[derive(Clone, Debug)]
pub(crate) struct PartCounts {
    part: Arc<Part>,
    tally: Tally,
    usage: Usage,
}

impl PartCounts {
    #[expect(clippy::borrowed_box, reason = "it takes an item of `Costs`")]
    pub fn of((part, cost): (&Arc<Part>, &Box<Cost>)) -> Self {
        Self { part: part.clone(), tally: cost.tally.clone(), usage: cost.usage() }
    }

    pub fn to_entry(&self) -> (Arc<Part>, Box<Cost>) {
        (self.part.clone(), Box::new(Cost::new(self.tally.clone(), self.usage)))
    }
}

/// Numbers the pairs of site and buffer that occur in a launch.
pub(crate) struct Parts<'a> {
    launch: &'a Launch,
    /// In order of address.
    pub buffers: Vec<&'a Buffer>,
    /// By site, the addresses that its last part covers.
    recent: Vec<Option<(RangeInclusive<u64>, usize)>>,
    /// By site and by buffer or shared array, the index in `costs`. Shared sites follow the others.
    numbers: HashMap<(u32, Option<usize>), usize>,
    pub costs: Vec<Cost>,
}

impl<'a> Parts<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        let mut buffers: Vec<_> =
            launch.info().buffers.iter().filter(|buffer| buffer.bytes > 0).collect();
        buffers.sort_by_cached_key(|buffer| buffer.base);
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
        let (buffer, addresses) = match self.launch.sites()[site as usize].space {
            Space::Local => (None, 0..=u64::MAX),
            Space::Global | Space::Constant | Space::Shared | Space::ClusterShared => {
                self.locate(address)
            }
        };
        let part = self.number(site, buffer);
        self.recent[site as usize] = Some((addresses, part));
        part
    }

    /// The index in `costs` of a shared site's accesses to an address, and the array that holds it.
    pub fn find_shared(&mut self, site: u32, address: u64) -> (usize, Option<usize>) {
        let holds = |array: &SharedArray| {
            (address & SHARED_OFFSET).checked_sub(array.offset).is_some_and(|it| it < array.bytes)
        };
        let array = self.launch.info().shared_arrays.iter().position(holds);
        (self.number(self.launch.sites().len() as u32 + site, array), array)
    }

    fn number(&mut self, site: u32, buffer: Option<usize>) -> usize {
        *self.numbers.entry((site, buffer)).or_insert_with(|| {
            self.costs.push(Cost::default());
            self.costs.len() - 1
        })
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
            let site = match (number as usize).checked_sub(self.launch.sites().len()) {
                Some(shared) => &self.launch.shared_sites()[shared],
                None => &self.launch.sites()[number as usize],
            };
            let arrays = &self.launch.info().shared_arrays;
            let name = match site.space {
                Space::Global | Space::Constant => {
                    buffer.map_or(UNNAMED, |it| &self.buffers[it].name)
                }
                Space::Local => STACK,
                Space::Shared | Space::ClusterShared => {
                    buffer.map_or(SHARED, |it| &arrays[it].name)
                }
            };
            let key = Part { place: Place::new(number, site), buffer: name.to_owned() };
            **costs.entry(Arc::new(key)).or_default() += &self.costs[part];
        }
        discount_narrow_loads(&mut costs);
        costs
    }
}

/// The model follows whole words, but no more of a buffer can have been used than was asked for.
fn discount_narrow_loads(costs: &mut Costs) {
    let mut buffers = HashMap::<String, (u128, u128)>::new();
    for (part, cost) in costs.iter().filter(|(part, _)| part.place.is_load()) {
        let (requested, used) = buffers.entry_ref(&part.buffer).or_default();
        *requested += u128::from(cost.requested_bytes);
        *used += u128::from(cost.used_bytes);
    }
    for (part, cost) in costs.iter_mut().filter(|(part, _)| part.place.is_load()) {
        let (requested, used) = buffers[&part.buffer];
        if used > requested {
            cost.used_bytes = (u128::from(cost.used_bytes) * requested / used) as u64;
        }
    }
}

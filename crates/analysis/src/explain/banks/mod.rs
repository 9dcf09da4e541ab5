//! What requests to shared memory cost at the banks, by site and array, and what padding would do.
//!
//! The cost follows from the addresses alone, so it is read from the trace and not from the replay.
//! Blocks mostly repeat one another's shared addresses, so each distinct request is costed once.

mod finding;
mod padding;

use std::collections::BTreeMap;

use cachesim_model::internal::{BankCost, Banks};
use cachesim_model::{Config, Counters, SharedAccess, SharedKind};
use cachesim_trace::{Instruction, Kind, Launch, Result, Site, WarpCursor};
use hashbrown::HashMap;

pub(super) use self::finding::bank_conflicts;
use self::padding::{Padding, Trial};
use super::parts::Parts;
use super::scale::Scale;
use super::shapes::distinct_addresses;

/// The most distinct requests that are held at once. Paddings are tried on the first so many.
const MAX_DISTINCT: usize = 16_384;

/// What the finding is made from.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct BankEvidence {
    /// Conflicts by the bytes from one lane to the next, where most lanes agree on that.
    strides: BTreeMap<u64, u64>,
    /// What each padding of the array did to this part.
    trials: BTreeMap<Padding, Trial>,
}

impl BankEvidence {
    pub(super) fn scale(&mut self, scale: Scale) {
        let passes = self.trials.values_mut().flat_map(|it| [&mut it.plain, &mut it.padded]);
        scale.apply(passes.flat_map(|it| [&mut it.wavefronts, &mut it.conflicts]));
        scale.apply(self.strides.values_mut());
    }

    pub fn add(&mut self, more: &Self) {
        more.strides
            .iter()
            .for_each(|(&stride, it)| *self.strides.entry(stride).or_default() += it);
        more.trials
            .iter()
            .for_each(|(&padding, it)| self.trials.entry(padding).or_default().add(it));
    }
}

/// A request, and how many times it was made.
struct Request<'a> {
    site: &'a Site,
    /// The index of its part's cost.
    part: usize,
    /// The index of the array that its first lane addresses.
    array: Option<usize>,
    mask: u64,
    /// By lane.
    addresses: Vec<u64>,
    cost: BankCost,
    /// For an atomic, the lanes whose word a lower lane updates too.
    repeated_lanes: u64,
    count: u64,
}

impl Request<'_> {
    /// The distance from one lane to the next that more than half of them have. Neighbours with one
    /// address count as one lane.
    fn stride(&self) -> Option<u64> {
        let active = (0..self.addresses.len()).filter(|lane| self.mask >> lane & 1 != 0);
        let mut addresses: Vec<u64> = active.map(|lane| self.addresses[lane]).collect();
        addresses.dedup();
        let mut steps: Vec<u64> = addresses.windows(2).map(|it| it[0].abs_diff(it[1])).collect();
        steps.sort_unstable();
        let median = *steps.get(steps.len() / 2)?;
        (2 * steps.iter().filter(|&&step| step == median).count() > steps.len()).then_some(median)
    }
}

struct Survey<'a> {
    launch: &'a Launch,
    banks: Banks,
    warp_size: usize,
    requests: Vec<Request<'a>>,
    /// The place in `requests` of each site, mask and set of addresses.
    positions: HashMap<Vec<u64>, usize>,
    key: Vec<u64>,
    tries_paddings: bool,
}

/// Reads a launch's shared accesses, and adds their costs to `parts`.
pub(super) fn survey(
    launch: &Launch,
    config: &Config,
    seeks_faults: bool,
    parts: &mut Parts,
) -> Result<()> {
    if launch.shared_sites().is_empty() {
        return Ok(());
    }
    let warp_size = config.gpu.warp_size;
    let mut survey = Survey {
        launch,
        banks: Banks::new(config),
        warp_size: warp_size as usize,
        requests: Vec::new(),
        positions: HashMap::new(),
        key: Vec::new(),
        tries_paddings: seeks_faults,
    };
    let (mut cursor, mut instruction) = (WarpCursor::default(), Instruction::default());
    for block in launch.blocks() {
        for warp in 0..launch.warps_per_block(warp_size) {
            cursor.start_shared(&block, warp, warp_size)?;
            while cursor.next(&mut instruction)? {
                survey.add(&instruction, parts);
            }
        }
    }
    survey.charge(parts);
    Ok(())
}

impl Survey<'_> {
    fn add(&mut self, instruction: &Instruction, parts: &mut Parts) {
        let Some(&first) = instruction.span_starts().first() else { return };
        self.key.clear();
        self.key.extend([instruction.site.into(), instruction.stride() as u64]);
        self.key.extend(instruction.spans().flat_map(|span| [span.lanes, span.first]));
        if let Some(&position) = self.positions.get(&self.key) {
            self.requests[position].count += 1;
            return;
        }
        if self.requests.len() == MAX_DISTINCT {
            self.charge(parts);
        }
        let (site, mask) =
            (&self.launch.shared_sites()[instruction.site as usize], instruction.mask);
        let mut addresses = vec![0; self.warp_size];
        instruction.addresses().for_each(|(lane, address)| addresses[lane as usize] = address);
        let cost = self.banks.cost(SharedKind::of(site), site.bytes, mask, &addresses);
        let (part, array) = parts.find_shared(instruction.site, first);
        self.positions.insert(self.key.clone(), self.requests.len());
        let repeated_lanes = match site.kind {
            Kind::Atomic => u64::from(mask.count_ones()) - distinct_addresses(instruction),
            _ => 0,
        };
        let request =
            Request { site, part, array, mask, addresses, cost, repeated_lanes, count: 1 };
        self.requests.push(request);
    }

    /// Adds the requests in hand to their parts, and forgets them.
    fn charge(&mut self, parts: &mut Parts) {
        for request in &self.requests {
            let mut access = SharedAccess::default();
            access.kind = SharedKind::of(request.site);
            access.lanes = request.mask.count_ones();
            access.wavefronts = request.cost.wavefronts;
            access.conflicts = request.cost.conflicts;
            let cost = &mut parts.costs[request.part];
            cost.requests += request.count;
            if request.site.kind == Kind::Atomic {
                cost.evidence.thread_atomics += request.count * u64::from(access.lanes);
                cost.evidence.repeated_atomics += request.count * request.repeated_lanes;
            }
            let mut once = Counters::default();
            once.add_shared(&access);
            cost.tally.counters += &Counters::combine([&once], |[count]| count * request.count);
            if let Some(stride) = request.stride().filter(|_| access.conflicts > 0) {
                let conflicts = request.count * u64::from(access.conflicts);
                *cost.evidence.banks_mut().strides.entry(stride).or_default() += conflicts;
            }
        }
        if std::mem::take(&mut self.tries_paddings) {
            self.requests.sort_by_key(|request| request.array);
            for requests in self.requests.chunk_by(|a, b| a.array == b.array) {
                let array = requests[0].array.map(|index| &self.launch.info().shared_arrays[index]);
                padding::try_paddings(requests, array, &self.banks, &mut parts.costs);
            }
        }
        self.requests.clear();
        self.positions.clear();
    }
}

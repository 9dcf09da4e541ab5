//! Where a launch's buffers lie in the instrumented kernel's one memory, and in the trace.

use std::ops::Range;

use cachesim_instrument::{Instrumented, LOCAL_BASE, MEMORY_BASE};
use cachesim_trace::Buffer;

use crate::{Argument, Request};

/// The zeros between buffers, which take the accesses that only just miss one.
const GAP_BYTES: usize = 16 << 10;
/// Enough for a sub-buffer on any device.
const ALIGNMENT: usize = 4096;
/// The trace address of the program's own variables, below any that an allocator gives.
const VARIABLES_BASE: u64 = 1 << 31;

/// A range of the kernel's addresses, and what turns them into the trace's.
#[derive(Clone, Copy)]
pub struct Region {
    start: u64,
    bytes: u64,
    shift: u64,
}

impl Region {
    fn new(place: &Range<usize>, base: u64) -> Self {
        let start = MEMORY_BASE + place.start as u64;
        Self { start, bytes: place.len() as u64, shift: base.wrapping_sub(start) }
    }

    /// A group's local memory, whose addresses in the trace start from 0.
    #[inline]
    pub fn local(bytes: u64) -> Self {
        Self { start: LOCAL_BASE, bytes, shift: LOCAL_BASE.wrapping_neg() }
    }

    #[inline]
    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    #[inline]
    pub fn translate(&self, address: u64) -> u64 {
        address.wrapping_add(self.shift)
    }
}

pub struct AddressMap {
    /// The offsets of each of the request's memories. Those of images are empty.
    pub places: Vec<Range<usize>>,
    pub bytes: usize,
    /// The program's variables, then the buffers.
    regions: Vec<Region>,
}

impl AddressMap {
    pub fn new(instrumented: &Instrumented, request: &Request) -> Self {
        let mut end = instrumented.initial_memory.len();
        let mut regions = vec![Region::new(&(0..end), VARIABLES_BASE)];
        let mut places = Vec::new();
        for (index, memory) in request.memory.iter().enumerate() {
            if arguments_in(request, index).next().is_none() {
                places.push(0..0);
                continue;
            }
            let start = (end + GAP_BYTES).next_multiple_of(ALIGNMENT);
            end = start + memory.bytes.len();
            regions.push(Region::new(&(start..end), memory.base));
            places.push(start..end);
        }
        Self { places, bytes: end + GAP_BYTES, regions }
    }

    /// The region that holds an address, or else the nearest. A null pointer stays as it is.
    pub fn region(&self, address: u64) -> Region {
        let reaches = |region: &Region| region.start - GAP_BYTES as u64 / 2 <= address;
        match self.regions.partition_point(reaches).checked_sub(1) {
            Some(index) => self.regions[index],
            None => Region { start: 0, bytes: 0, shift: 0 },
        }
    }

    /// The trace's buffers. One that several arguments point into has all their names.
    pub fn buffers(&self, instrumented: &Instrumented, request: &Request) -> Vec<Buffer> {
        let variables = instrumented.variables.iter().map(|variable| Buffer {
            base: self.regions[0].translate(variable.base),
            ..variable.clone()
        });
        let buffers = request.memory.iter().enumerate().filter_map(|(index, memory)| {
            let names =
                arguments_in(request, index).map(|at| instrumented.parameters[at].name.as_str());
            let name = names.collect::<Vec<_>>().join("+");
            let bytes = memory.bytes.len() as u64;
            (!name.is_empty()).then_some(Buffer { name, base: memory.base, bytes })
        });
        buffers.chain(variables).collect()
    }
}

/// The indices of the arguments that point into one of the request's memories.
pub fn arguments_in(request: &Request, index: usize) -> impl Iterator<Item = usize> {
    request.arguments.iter().enumerate().filter_map(move |(at, argument)| {
        matches!(argument, Argument::Buffer { memory, .. } if *memory == index).then_some(at)
    })
}

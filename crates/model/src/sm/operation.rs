//! What a warp does in one turn, and the next few such operations, which wait with it.

use cachesim_trace::Space;

use super::atomics::Contended;
use super::size::Size;
use crate::cache::LinePart;
use crate::host::lines::Lines;
use crate::observe::access::SharedAccess;
use crate::plan::Role;
use crate::time::Cost;

/// A coalesced instruction, or a batch of shared requests.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub operands: Operands,
    /// The instructions that come before it, until they have been booked.
    pub(super) cost: Cost,
    pub site: u32,
    pub(super) size: Size,
    /// How many loads its address depends on, one after another.
    pub depth: u16,
    /// How many lanes are active.
    pub lanes: u8,
    pub role: Role,
    pub space: Space,
    /// Whether the warp then waits for all that it has asked for.
    pub waits: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operands {
    None,
    Lines(Lines),
    /// A part of [`RareLists::constant_addresses`].
    Constants {
        first: u32,
        count: u32,
    },
    /// Requests to shared memory, which wait for one another for `delay` cycles. For an observer, they
    /// are in [`RareLists::shared_accesses`] from `first` on.
    Shared {
        first: u32,
        count: u16,
        delay: u32,
    },
}

impl Operation {
    /// An operation that no site of the global stream stands behind.
    #[inline(always)]
    pub fn bare(role: Role) -> Self {
        Self {
            operands: Operands::None,
            cost: Cost::default(),
            site: 0,
            size: Size::default(),
            depth: 0,
            lanes: 0,
            role,
            space: Space::Global,
            waits: false,
        }
    }
}

/// Operations that have been read ahead. An atomic is always the last.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Operations {
    pub all: Vec<Operation>,
    /// The one that the warp is at.
    pub position: usize,
    /// The lines of those that need a list.
    pub listed_lines: Vec<LinePart>,
    pub(super) rare: Box<RareLists>,
}

/// What few operations have. It is kept apart so that warps stay small.
#[derive(Default)]
pub(super) struct RareLists {
    pub constant_addresses: Vec<u64>,
    /// They lack their time, SM and warp.
    pub shared_accesses: Vec<SharedAccess>,
    /// Those of the atomic.
    pub contended_lines: Vec<Contended>,
}

impl Operations {
    #[inline(always)]
    pub(super) fn clear(&mut self, has_rare_lists: bool) {
        self.all.clear();
        self.listed_lines.clear();
        self.position = 0;
        if has_rare_lists {
            self.rare.constant_addresses.clear();
            self.rare.shared_accesses.clear();
        }
    }
}

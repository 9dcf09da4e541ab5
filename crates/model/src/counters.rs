//! The counts of a replay. `docs/output.md` defines them as columns.

use cachesim_trace::Space;

use crate::{Access, Action, Lookup, MissClass, Transfer};

macro_rules! counts {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $field:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$meaning])* pub $field: u64,)*
        }

        impl $name {
            /// Each count under its field's name.
            pub fn named(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
                [$((stringify!($field), self.$field),)*].into_iter()
            }
        }

        impl std::ops::AddAssign<&Self> for $name {
            fn add_assign(&mut self, other: &Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}

counts! {
    /// What a launch, or a part of it, did at each level. Sectors are 32 bytes.
    Counters {
        /// Global loads by single threads.
        thread_loads,
        /// Global stores by single threads.
        thread_stores,
        /// Global load instructions by warps.
        load_requests,
        /// Global store instructions by warps.
        store_requests,
        /// Distinct sectors of each global load request.
        l1_load_sectors,
        /// Those that were in L1 or on their way to it.
        l1_load_hits,
        /// Distinct sectors of each global store request.
        l1_store_sectors,
        /// Those that were in L1.
        l1_store_hits,
        /// Sectors that SMs read from L2, after merging.
        l2_read_sectors,
        /// Those that were in the SM's own partition or on their way to it.
        l2_read_hits,
        /// Sectors that SMs wrote to L2.
        l2_write_sectors,
        /// Sectors read from DRAM.
        dram_read_sectors,
        /// Sectors written to DRAM.
        dram_write_sectors,
        /// Atomics by single threads.
        thread_atomics,
        /// Atomic instructions by warps.
        atomic_requests,
        /// Distinct sectors of each of them.
        atomic_sectors,
        /// Constant loads by single threads.
        thread_constant_loads,
        /// Constant load instructions by warps.
        constant_requests,
        /// Loads from their own stack by single threads.
        thread_local_loads,
        /// Stores to their own stack by single threads.
        thread_local_stores,
        /// Distinct sectors of each load from the stack.
        local_load_sectors,
        /// Those that were in L1 or on their way to it.
        local_load_hits,
        /// Distinct sectors of each store to the stack.
        local_store_sectors,
        /// Sectors of reads that joined an equal read on its way to L2.
        l2_merged_sectors,
        /// Sectors that one L2 partition read from or wrote to another.
        l2_fabric_sectors,
    }
}

counts! {
    /// Why one level's read sectors missed. All but the last add up to its sectors less its hits.
    MissClasses {
        /// The cache had not held the line before.
        compulsory_misses,
        /// The line was present, but not the sector.
        sector_misses,
        /// A fully associative LRU cache of the same size would not have held the line either.
        capacity_misses,
        /// That cache would have held it.
        conflict_misses,
        /// The access skipped the cache.
        bypass_misses,
        /// Hits on data that had not arrived yet.
        in_flight_hits,
    }
}

impl Counters {
    /// Counts what [`crate::Observer::l1`] is told.
    #[inline(always)]
    pub fn add_l1(&mut self, access: &Access) {
        self.add_issued(access.action, access.space, access.lanes, access.sectors, access.hits);
    }

    #[inline(always)]
    pub(crate) fn add_issued(
        &mut self,
        action: Action,
        space: Space,
        lanes: u32,
        sectors: u32,
        hits: u32,
    ) {
        let (requests, lanes) = (u64::from(lanes != 0), u64::from(lanes));
        let (sectors, hits) = (u64::from(sectors), u64::from(hits));
        match (action, space) {
            (Action::WriteBack, _) => {}
            (Action::Atomic, _) => {
                self.thread_atomics += lanes;
                self.atomic_requests += requests;
                self.atomic_sectors += sectors;
            }
            (Action::Read, Space::Constant) => {
                self.thread_constant_loads += lanes;
                self.constant_requests += requests;
            }
            (Action::Read, Space::Local) => {
                self.thread_local_loads += lanes;
                self.local_load_sectors += sectors;
                self.local_load_hits += hits;
            }
            (Action::Write, Space::Local) => {
                self.thread_local_stores += lanes;
                self.local_store_sectors += sectors;
            }
            (Action::Read, _) => {
                self.thread_loads += lanes;
                self.load_requests += requests;
                self.l1_load_sectors += sectors;
                self.l1_load_hits += hits;
            }
            (Action::Write, _) => {
                self.thread_stores += lanes;
                self.store_requests += requests;
                self.l1_store_sectors += sectors;
                self.l1_store_hits += hits;
            }
        }
    }

    /// Counts what [`crate::Observer::l2`] is told.
    #[inline(always)]
    pub fn add_l2(&mut self, access: &Access) {
        let sectors = u64::from(access.sectors);
        match access.action {
            _ if access.crossed => self.l2_fabric_sectors += sectors,
            Action::Read if access.lookup == Lookup::Merged => self.l2_merged_sectors += sectors,
            Action::Read => {
                self.l2_read_sectors += sectors;
                self.l2_read_hits += u64::from(access.hits);
            }
            Action::Write | Action::WriteBack => self.l2_write_sectors += sectors,
            Action::Atomic => {}
        }
    }

    /// Counts what [`crate::Observer::dram`] is told.
    #[inline(always)]
    pub fn add_dram(&mut self, transfer: &Transfer) {
        let total = if transfer.is_write {
            &mut self.dram_write_sectors
        } else {
            &mut self.dram_read_sectors
        };
        *total += u64::from(transfer.sector_mask.count_ones());
    }
}

impl MissClasses {
    /// Counts an access, if it is one of the reads that its level's hit rate is about.
    pub fn add(&mut self, access: &Access) {
        if !access.is_counted_read() {
            return;
        }
        self.in_flight_hits += u64::from(access.in_flight);
        *match access.class {
            None => return,
            Some(MissClass::Compulsory) => &mut self.compulsory_misses,
            Some(MissClass::Sector) => &mut self.sector_misses,
            Some(MissClass::Capacity) => &mut self.capacity_misses,
            Some(MissClass::Conflict) => &mut self.conflict_misses,
            Some(MissClass::Bypass) => &mut self.bypass_misses,
        } += u64::from(access.sectors - access.hits);
    }
}

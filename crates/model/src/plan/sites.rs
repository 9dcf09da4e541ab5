//! A launch's sites, as the replay needs them.

use cachesim_trace::{Kind, Launch, LaunchInfo, Site, Space};

use super::hints::{Keep, l2_prefetch_bytes};
use super::updates::Update;
use crate::config::{Config, WritePolicy};
use crate::observe::access::Action;
use crate::random::mix;
use crate::time::Cost;

/// What an operation is to the SM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A load whose every line simply hits in L1 or takes a slot there.
    PlainLoad,
    /// Any other load: one that may skip L1, or that hints bear on.
    Load,
    Store,
    Atomic,
    /// A load of constant memory.
    Constant,
    /// A batch of requests to shared memory.
    Shared,
    InvalidateL1,
    Barrier,
    /// It stands for nothing that the warp does.
    Skip,
    /// It follows a warp's last instruction.
    End,
}

impl Role {
    /// What it asks of L1, if it has lines to take there.
    #[inline(always)]
    pub fn action(self) -> Option<Action> {
        match self {
            Self::PlainLoad | Self::Load => Some(Action::Read),
            Self::Store => Some(Action::Write),
            Self::Atomic => Some(Action::Atomic),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is_load(self) -> bool {
        matches!(self, Self::PlainLoad | Self::Load)
    }
}

/// A site that is not in shared memory. The fields with no comment are those of [`Site`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct SitePlan {
    pub role: Role,
    pub space: Space,
    pub bytes: u32,
    /// Whether the site or the config has it skip L1.
    pub bypasses_l1: bool,
    /// What it does to L1, if it is a store.
    pub write_policy: WritePolicy,
    /// Whether it takes a line of L1 when it misses.
    pub allocates: bool,
    pub keep: Keep,
    pub update: Update,
    /// The aligned span that L2 fetches around what it reads, or 0.
    pub l2_prefetch_bytes: u16,
    /// Whether it cannot be in flight together with the loads around it.
    pub stands_alone: bool,
    /// Whether it has a loop around it.
    pub in_loop: bool,
    pub blocking: bool,
    /// How many iterations of its loop go out together.
    pub iterations: u16,
    pub lets_loads_pass: bool,
    pub basic_block: u32,
    /// The highest is for stores that let loads pass, which so go last.
    pub depth: u16,
    /// The other instructions that come before it; none where the trace counts each warp's.
    pub cost: Cost,
}

fn role(site: &Site) -> Role {
    let load = match site.space {
        Space::Global | Space::Local => Role::Load,
        Space::Constant => Role::Constant,
        Space::Shared | Space::ClusterShared => unreachable!("a launch lists shared sites apart"),
    };
    match site.kind {
        Kind::Load => load,
        Kind::Store => Role::Store,
        Kind::Atomic => Role::Atomic,
        Kind::Barrier => Role::Barrier,
        Kind::InvalidateL1 => Role::InvalidateL1,
        _ => Role::Skip,
    }
}

impl SitePlan {
    /// With `has_priorities`, some site of the launch has its lines evicted first or last.
    pub(super) fn new(
        config: &Config,
        launch: &LaunchInfo,
        index: usize,
        site: &Site,
        has_priorities: bool,
    ) -> Self {
        let (l1, role) = (&config.l1, role(site));
        let (is_load, is_local) = (role.is_load(), site.space == Space::Local);
        let keep = Keep::of(site).unwrap_or(Keep::Normally);
        let bypasses_l1 = site.bypasses_l1
            || site.kind == Kind::Atomic
            || !l1.enabled
            || !(l1.caches_global || is_local)
            || l1.bypass_sites.iter().any(|name| names_site(name, index, site));
        let is_plain = keep == Keep::Normally && !has_priorities && l1.bypass_buffers.is_empty();
        let stays_in_l1 = l1.local_write_back && is_local;
        let write_policy = if stays_in_l1 { WritePolicy::Back } else { l1.cache.write_policy };
        let store_allocates = l1.cache.write_allocate && write_policy != WritePolicy::Evict;
        let lets_loads_pass = role == Role::Store && site.lets_loads_pass;
        let slots =
            if launch.instructions.total() > 0 { 0 } else { site.instructions.min(1 << 16) };
        Self {
            role: if is_load && is_plain && !bypasses_l1 { Role::PlainLoad } else { role },
            space: site.space,
            bytes: site.bytes,
            bypasses_l1,
            write_policy,
            allocates: keep != Keep::Never && (is_load || store_allocates),
            keep,
            update: Update::of(site, launch),
            l2_prefetch_bytes: l2_prefetch_bytes(site).unwrap_or(0),
            stands_alone: !(is_load || matches!(role, Role::Constant | Role::Skip)),
            in_loop: !site.loops.is_empty(),
            blocking: site.blocking,
            iterations: match (site.overlaps_iterations, site.is_unrolled_twice) {
                (false, _) => 1,
                (true, false) => config.gpu.unroll as u16,
                (true, true) => config.gpu.unroll.pow(2) as u16,
            },
            lets_loads_pass,
            basic_block: site.basic_block,
            depth: if lets_loads_pass {
                u16::MAX
            } else {
                site.depth.min(u32::from(u16::MAX) - 1) as u16
            },
            cost: Cost { slots, delay: slots * config.gpu.cycles_per_instruction },
        }
    }
}

/// Each site's program counter. Where the trace has none, the kernels' code is as if laid out apart,
/// with 16 bytes for each site.
pub(super) fn program_counters(launch: &Launch) -> Vec<u64> {
    let kernel = launch.info().kernel.bytes().fold(1, |hash, byte| mix(hash ^ u64::from(byte)));
    let pc = |(site, index): (&Site, u64)| site.pc.unwrap_or((kernel << 32) | (16 * index));
    launch.sites().iter().zip(0..).map(pc).collect()
}

/// Whether an entry of `l1.bypass_sites` means this site.
fn names_site(name: &str, index: usize, site: &Site) -> bool {
    match name.rsplit_once(':') {
        Some((file, line)) => {
            line.parse() == Ok(site.line) && std::path::Path::new(&site.file).ends_with(file)
        }
        None => name.parse() == Ok(index),
    }
}

/// The entries of `l1.bypass_sites` and `l1.bypass_buffers` that a launch has a site or buffer for.
pub(crate) fn bypassed_names(config: &Config, launch: &Launch) -> Vec<String> {
    let has_site = |name: &&String| {
        launch.sites().iter().enumerate().any(|(index, site)| names_site(name, index, site))
    };
    let has_buffer =
        |name: &&String| launch.info().buffers.iter().any(|buffer| buffer.name == **name);
    let sites = config.l1.bypass_sites.iter().filter(has_site);
    sites.chain(config.l1.bypass_buffers.iter().filter(has_buffer)).cloned().collect()
}

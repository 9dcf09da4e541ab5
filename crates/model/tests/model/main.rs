//! The hierarchy model against arithmetic and a naive cache, and its configurations.

mod arithmetic;
mod configs;
mod reference;
mod scheduling;

use cachesim_model::{Config, Counters, Simulator};
use cachesim_trace::{Dimensions, Kind, Launch, LaunchBuilder, LaunchInfo, Site, WarpEncoder};

/// The sites of every test launch.
const LOAD: u32 = 0;
const STORE: u32 = 1;
const ATOMIC: u32 = 2;
const BARRIER: u32 = 3;
const WIDE_LOAD: u32 = 4;

/// A site and the addresses of the first lanes.
type Step = (u32, Vec<u64>);

/// A launch from each block's warps' steps. Loads and atomics block.
fn launch(blocks: &[Vec<Vec<Step>>]) -> Launch {
    let mut builder = LaunchBuilder::default();
    for (index, warps) in (0..).zip(blocks) {
        let encode = |steps: &Vec<Step>| {
            let mut warp = WarpEncoder::default();
            for (number, (site, addresses)) in (0..).zip(steps) {
                match *site {
                    BARRIER => warp.push_marker(BARRIER, number, u32::MAX),
                    _ => warp.push(*site, number, u32::MAX >> (32 - addresses.len()), addresses),
                }
            }
            warp
        };
        builder.push_block(index, &mut warps.iter().map(encode).collect::<Vec<_>>()).unwrap();
    }
    let kinds = [
        (Kind::Load, 4),
        (Kind::Store, 4),
        (Kind::Atomic, 4),
        (Kind::Barrier, 0),
        (Kind::Load, 16),
    ];
    let sites = kinds.map(|(kind, bytes)| {
        let mut site = Site::new(kind, bytes);
        site.blocking = true;
        site
    });
    let mut info = LaunchInfo::default();
    info.grid = Dimensions([blocks.len() as u32, 1, 1]);
    info.block = Dimensions([32 * blocks[0].len() as u32, 1, 1]);
    builder.finish(info, sites).unwrap()
}

fn one_warp(steps: impl IntoIterator<Item = Step>) -> Launch {
    launch(&[vec![steps.into_iter().collect()]])
}

/// An access to the 32 words of one 128-byte line.
fn whole_line(site: u32, line: u64) -> Step {
    (site, (0..32).map(|word| line * 128 + word * 4).collect())
}

/// The generic GPU, with overrides parted by spaces.
fn generic(overrides: &str) -> Simulator {
    Simulator::new(
        &Config::preset("generic", &overrides.split_whitespace().collect::<Vec<_>>()).unwrap(),
    )
    .unwrap()
}

fn count(overrides: &str, launch: &Launch) -> Counters {
    generic(overrides).replay(launch).unwrap().counters
}

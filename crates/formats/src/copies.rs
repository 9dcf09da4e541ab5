//! Finding the launches that a folder holds twice, since one of its files was converted from others.

use std::path::{Path, PathBuf};

use cachesim_trace::{Kind, Launch, LaunchHandle, Origin, Result, Space, Trace, WarpCursor};
use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::parallel;
use crate::recognise::Format;
use crate::source::file_name;
use crate::walk::each_instruction;

/// What every conversion keeps of a launch: its block, and which thread loads from which global
/// address. A launch with no loads is known by its stores.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Signature {
    block: [u32; 3],
    accesses: u64,
}

/// Of two equal launches, the one that ranks first is the original.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Nothing converts to the formats of other tracers.
    Tracer,
    Gct,
    /// It holds the least, and may have come from any of those.
    Trc,
    GctFromTrc,
}

/// The launches of one signature that rank first.
#[derive(Clone, Copy)]
struct Originals {
    rank: Rank,
    format: Format,
    count: usize,
}

/// Removes converted copies from the files, and gives a sentence for each file that had some.
pub fn leave_out_copies(formats: &[Format], files: &mut [(PathBuf, Result<Trace>)]) -> Vec<String> {
    let mut caveats = leave_out_other_formats(formats, files);
    let gcts = files.iter_mut().zip(formats).filter(|(_, format)| **format == Format::Gct);
    let gcts = gcts.filter_map(|((path, trace), _)| Some((&**path, trace.as_mut().ok()?)));
    caveats.extend(leave_out_joined_gct(gcts.filter(|(_, it)| !it.launches.is_empty()).collect()));
    caveats
}

fn passed_over(path: &Path) -> String {
    format!("{} was passed over: it is a converted copy of what lies beside it.", file_name(path))
}

/// Converting a folder of `.gct` files gives one with the launches of all the others, in order.
fn leave_out_joined_gct(mut gcts: Vec<(&Path, &mut Trace)>) -> Option<String> {
    let longest = (0..gcts.len()).max_by_key(|&index| gcts[index].1.launches.len())?;
    let (path, joined) = gcts.remove(longest);
    let others = || gcts.iter().flat_map(|(_, trace)| &trace.launches);
    let is_same = |(a, b): (&LaunchHandle, &LaunchHandle)| {
        let (Ok(a), Ok(b)) = (a.load(), b.load()) else { return false };
        a.info() == b.info() && signature(&a) == signature(&b)
    };
    if others().count() != joined.launches.len() || !others().zip(&joined.launches).all(is_same) {
        return None;
    }
    let size = |path: &Path| path.metadata().map(|file| file.len()).ok();
    match &gcts[..] {
        [(_, other)] if other.run != joined.run => None,
        // A plain copy may be meant to run a program twice.
        [(other, _)] if size(other) == size(path) => Some(format!(
            "{} holds the same launches as {}, and both were counted.",
            file_name(path),
            file_name(other)
        )),
        _ => {
            joined.launches.clear();
            Some(passed_over(path))
        }
    }
}

/// Removes the launches that a file of another format holds too. Equal launches in one format are
/// taken for a program's own repeats.
fn leave_out_other_formats(
    formats: &[Format],
    files: &mut [(PathBuf, Result<Trace>)],
) -> Vec<String> {
    let can_be_copy = |format: &Format| matches!(format, Format::Gct | Format::Trc);
    if !formats.iter().any(can_be_copy) || formats.iter().all(|format| *format == formats[0]) {
        return Vec::new();
    }
    let identities = parallel::map(files.len(), |file| {
        let Ok(Trace { run, launches }) = &files[file].1 else { return Vec::new() };
        parallel::map(launches.len(), |index| identify(&launches[index], formats[file], run.origin))
    });

    let mut originals = HashMap::new();
    for (identities, &format) in identities.iter().zip(formats) {
        for &(signature, rank) in identities.iter().flatten() {
            let first = Originals { rank, format, count: 0 };
            let best = originals.entry(signature).or_insert(first);
            if rank < best.rank {
                *best = first;
            }
            best.count += usize::from(rank == best.rank);
        }
    }

    let mut caveats = Vec::new();
    for (((path, trace), identities), format) in files.iter_mut().zip(&identities).zip(formats) {
        let Ok(trace) = trace else { continue };
        // One conversion copies each original once.
        let mut copied = HashMap::<Signature, usize>::new();
        let mut is_copy = identities.iter().map(|identity| {
            identity.is_some_and(|(signature, rank)| {
                let best = originals[&signature];
                let copies = copied.entry(signature).or_default();
                *copies += 1;
                rank > best.rank && *format != best.format && *copies <= best.count
            })
        });
        trace.launches.retain(|_| is_copy.next() != Some(true));
        let (left, all) = (trace.launches.len(), identities.len());
        if left == 0 && all > 0 {
            caveats.push(passed_over(path));
        } else if left < all {
            caveats.push(format!(
                "{} of the {all} launches in {} were passed over: they are converted copies of traces beside it.",
                all - left, file_name(path)
            ));
        }
    }
    caveats
}

/// `None` for a launch that has no global access, or that fails, as it will again when replayed.
fn identify(handle: &LaunchHandle, format: Format, origin: Origin) -> Option<(Signature, Rank)> {
    let launch = handle.load().ok()?;
    let rank = match (format, launch.info().origin.unwrap_or(origin)) {
        (Format::Gct, Origin::TrcFourColumn | Origin::TrcFiveColumn) => Rank::GctFromTrc,
        (Format::Gct, _) => Rank::Gct,
        (Format::Trc, _) => Rank::Trc,
        (Format::AccelSim | Format::CommandList | Format::MemTrace, _) => Rank::Tracer,
    };
    Some((signature(&launch)?, rank))
}

fn signature(launch: &Launch) -> Option<Signature> {
    let (mut loads, mut stores) = (None::<u64>, None::<u64>);
    each_instruction(launch, WarpCursor::start, |first_thread, instruction| {
        let site = &launch.sites()[instruction.site as usize];
        let sum = match site.kind {
            Kind::Load if site.space == Space::Global => &mut loads,
            Kind::Store if site.space == Space::Global => &mut stores,
            _ => return,
        };
        // A sum, since conversion may change which lanes go together.
        for (lane, address) in instruction.addresses() {
            let words = [first_thread.wrapping_add(lane.into()), address, site.bytes.into()];
            let access = xxh3_64(words.map(u64::to_le_bytes).as_flattened());
            *sum = Some(sum.unwrap_or(0).wrapping_add(access));
        }
    })
    .ok()?;
    Some(Signature { block: launch.info().block.0, accesses: loads.or(stores)? })
}

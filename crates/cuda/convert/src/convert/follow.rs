//! The second pass: following each warp through the code, to add what the API does not report.
//!
//! The way between two records gives the instructions executed, the spills, and the registers that
//! were needed. If a load has yet to fill one of those, the warp would wait, which marks its latest
//! load.

use std::rc::Rc;

use cachesim_formats::nvbit::{LaunchAssembler, Operation, Registers, SiteList, Timing};
use cachesim_formats::regroup::Row;
use cachesim_trace::produce::UNFOLLOWED_BRANCHES;
use cachesim_trace::{Kind, Launch, LaunchInfo, Result, Site, Space};
use hashbrown::{HashMap, HashSet};

use super::point::{Point, Role, site_of};
use super::sort::{Sorted, WARP_BITS};
use crate::sass::{Flow, Function, INSTRUCTION_BYTES, Instruction, Paths, Way};

/// A caveat is due if other ways could have added this share of the instructions counted.
const MOST_SLACK: f64 = 0.1;

/// What is remembered of a warp between its rows.
#[derive(Default)]
struct Warp {
    key: Option<u128>,
    /// Lanes with the instruction of their latest record, oldest first. Diverged lanes take turns.
    trail: Vec<(u32, usize)>,
    /// Its latest point and lanes.
    previous: Option<(usize, u32)>,
    outstanding: Registers,
    latest_load: u32,
    /// Instructions since its latest global site.
    executed: u64,
}

struct Follower<'a> {
    code: &'a [Instruction],
    paths: Option<Paths<'a>>,
    points: &'a [Point],
    /// Where the frame of spills is taken to begin: just below the rest of the stack.
    spill_base: u64,
    assembler: LaunchAssembler,
    sites: SiteList,
    timings: Vec<Timing>,
    /// The places in `sites` of points, and of instructions that are not reported.
    point_places: Vec<Option<u32>>,
    unreported_places: HashMap<usize, u32>,
    warp: Warp,
    /// The instructions on all ways so far, and how many more there could have been.
    length: u64,
    slack: u64,
}

pub fn assemble(
    sorted: Sorted,
    function: Option<&Function>,
    mut info: LaunchInfo,
    records_shared: bool,
) -> Result<Launch> {
    let code = function.map_or(&[][..], |function| &function.instructions);
    let recorded: HashSet<usize> = sorted.points.iter().filter_map(|point| point.index).collect();
    let flow = function.map(|it| Flow::new(it, records_shared, |index| recorded.contains(&index)));
    let spills = flow.iter().flat_map(|flow| flow.spill_offsets.iter().zip(code));
    let frame_bytes = spills.filter_map(|(&offset, it)| Some(offset? + it.bytes())).max();
    let mut follower = Follower {
        code,
        paths: flow.map(Paths::new),
        points: &sorted.points,
        spill_base: sorted.stack_floor.saturating_sub(frame_bytes.unwrap_or(0).into()) / 16 * 16,
        assembler: LaunchAssembler::default(),
        sites: SiteList::default(),
        timings: Vec::new(),
        point_places: vec![None; sorted.points.len()],
        unreported_places: HashMap::new(),
        warp: Warp::default(),
        length: 0,
        slack: 0,
    };
    sorted.rows.drain(|warp, row| follower.add(warp, row))?;

    let Follower { assembler, mut sites, timings, length, slack, .. } = follower;
    sites.iter_mut().zip(timings).for_each(|(site, timing)| timing.describe(site));
    if slack as f64 > MOST_SLACK * length as f64 {
        info.caveats.push(UNFOLLOWED_BRANCHES.into());
    }
    info.buffers = sorted.buffers;
    assembler.finish(info, sites)
}

impl Follower<'_> {
    #[inline]
    fn add(&mut self, warp: u128, row: Row) -> Result<()> {
        if self.warp.key != Some(warp) {
            self.warp = Warp { key: Some(warp), ..Warp::default() };
            self.assembler.select((warp >> WARP_BITS) as u64, warp as u32 % (1 << WARP_BITS))?;
        }
        let number = row.site as usize;
        let point = &self.points[number];
        if !self.continues(point, row.mask) {
            match point.index {
                Some(index) => self.walk_to(index, row.mask)?,
                None => self.guess_way_to(point),
            }
            self.warp.previous = Some((number, row.mask));
        }
        let Some(site) = &point.site else { return Ok(()) };
        let place = match self.point_places[number] {
            Some(place) => place,
            None => self.add_site(site.clone())?,
        };
        self.point_places[number] = Some(place);
        let fills = point.index.map_or_else(|| guessed_fills(site), |index| self.code[index].fills);
        self.access(Row { site: place, ..row }, site.space, fills)
    }

    /// Whether a row is more of the instruction before. A generic access has one for each space.
    #[inline]
    fn continues(&self, point: &Point, mask: u32) -> bool {
        let is_other_space = |(number, lanes): (usize, u32)| {
            let previous = &self.points[number].key;
            previous.offset == point.key.offset
                && previous.kind != point.key.kind
                && lanes & mask == 0
        };
        point.key.role == Role::Rest || self.warp.previous.is_some_and(is_other_space)
    }

    #[inline]
    fn walk_to(&mut self, index: usize, mask: u32) -> Result<()> {
        let Some(way) = self.way_to(index, mask) else { return Ok(()) };
        self.length += way.length;
        self.slack += way.slack;
        // A predicate on the recorded instruction does not hold for those before it.
        let before = self.warp.trail.last().filter(|_| self.code[index].is_guarded);
        let lanes = mask | before.map_or(0, |&(lanes, _)| lanes);
        for (count, leg) in (1..).zip(&way.legs) {
            self.pass(leg.counts.total(), &leg.needs);
            self.assembler.count(&leg.counts);
            if count < way.legs.len() {
                self.add_unreported(leg.last, lanes)?;
            }
        }
        self.warp.trail.retain(|(lanes, _)| lanes & !mask != 0);
        self.warp.trail.push((mask, index));
        // Older entries are of lanes that have long been idle.
        if self.warp.trail.len() > 32 {
            self.warp.trail.remove(0);
        }
        Ok(())
    }

    /// From the warp's latest record or from these lanes' own, whichever is the shorter way.
    #[inline]
    fn way_to(&mut self, index: usize, mask: u32) -> Option<Rc<Way>> {
        let (paths, trail) = (self.paths.as_mut()?, &self.warp.trail);
        let latest = trail.last().map(|&(_, from)| from);
        let own = trail.iter().rfind(|(lanes, _)| lanes & mask != 0).map(|&(_, from)| from);
        let mut way = paths.between(latest, index);
        if own != latest {
            way = way.into_iter().chain(paths.between(own, index)).min_by_key(|way| way.length);
        }
        way.or_else(|| Some(paths.leap(index)))
    }

    /// Without the code, a warp is taken to wait after each run of loads.
    fn guess_way_to(&mut self, point: &Point) {
        let from = self.warp.previous.map_or(0, |(number, _)| self.points[number].key.offset);
        let ahead = point.key.offset.saturating_sub(from) / INSTRUCTION_BYTES;
        let is_load = |site: &Site| site.kind == Kind::Load && !site.space.is_shared();
        let goes_on = ahead > 0 && point.site.as_ref().is_some_and(is_load);
        let needs = if goes_on { Registers::default() } else { self.warp.outstanding };
        // A long jump is more likely over code than through it.
        self.pass(ahead.clamp(1, 256).into(), &needs);
    }

    #[inline]
    fn pass(&mut self, instructions: u64, needs: &Registers) {
        self.warp.executed += instructions;
        if self.warp.outstanding.overlaps(needs) {
            self.timings[self.warp.latest_load as usize].waits += 1;
            self.warp.outstanding = Registers::default();
        }
    }

    /// Adds a spill, a refill or an emptying of L1.
    fn add_unreported(&mut self, index: usize, mask: u32) -> Result<()> {
        let instruction = &self.code[index];
        let (kind, space, bytes) = match instruction.opcode.operation {
            Operation::Access(kind, _) => (kind, Space::Local, instruction.bytes()),
            _ => (Kind::InvalidateL1, Space::Global, 0),
        };
        let place = match self.unreported_places.get(&index) {
            Some(&place) => place,
            None => {
                let mut site = site_of(instruction, kind, space, bytes);
                site.pc = Some(index as u64 * u64::from(INSTRUCTION_BYTES));
                let place = self.add_site(site)?;
                *self.unreported_places.entry(index).or_insert(place)
            }
        };
        let offset = instruction.frame_offset;
        let lanes = offset.map_or(0, |_| mask.count_ones() as usize);
        let addresses = [self.spill_base + u64::from(offset.unwrap_or(0)); 32];
        let row = Row { site: place, mask, addresses: &addresses[..lanes] };
        self.access(row, space, instruction.fills)
    }

    fn add_site(&mut self, site: Site) -> Result<u32> {
        self.timings.push(Timing::default());
        self.sites.push(site)
    }

    #[inline]
    fn access(&mut self, row: Row, space: Space, fills: Registers) -> Result<()> {
        let timing = &mut self.timings[row.site as usize];
        timing.executions += 1;
        if !space.is_shared() {
            timing.others += std::mem::take(&mut self.warp.executed).saturating_sub(1);
            if fills != Registers::default() {
                self.warp.outstanding.extend(&fills);
                self.warp.latest_load = row.site;
            }
        }
        self.assembler.push(row, &self.sites)
    }
}

/// Stands for the registers of a load whose instruction is not known.
fn guessed_fills(site: &Site) -> Registers {
    let mut fills = Registers::default();
    if site.kind == Kind::Load {
        fills.insert(Registers::ASYNC_COPIES);
    }
    fills
}

//! Both variants as the rules state them, tick by tick and lane by lane, with plain lists. The fast
//! model must agree on kernels that the recorded results do not cover: mixed sizes, ragged lanes,
//! missing blocks and scarce MSHRs.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::cases::{Access, Kernel};

/// Infinity is `u32::MAX`.
type Histogram = BTreeMap<u32, u64>;

#[derive(Clone, Copy, Debug)]
struct Setup {
    is_five_column: bool,
    cores: usize,
    sets: u64,
    ways: u32,
    mshrs: usize,
    latency: u64,
}

#[derive(Clone, Copy)]
struct Load {
    access: Access,
    is_live: bool,
    is_blocking: bool,
}

type Warp = Vec<VecDeque<Load>>;

fn coalesce(threads: &[Vec<Access>], is_five_column: bool) -> Warp {
    let load = |(k, &access): (usize, &Access)| Load {
        access,
        is_live: !is_five_column || access.address != 0,
        is_blocking: k % 3 == 2,
    };
    let mut warp: Warp =
        threads.iter().map(|lane| lane.iter().enumerate().map(load).collect()).collect();
    for lane in 0..warp.len() {
        for k in 0..warp[lane].len() {
            let own = warp[lane][k];
            let group = match own.access.bytes {
                8 => 16,
                16 => 8,
                _ => 32,
            };
            let matches = |other: &Load| {
                other.access.address / 128 == own.access.address / 128
                    && (other.is_live || !is_five_column)
            };
            let found =
                (lane / group * group..lane).find(|&other| warp[other].get(k).is_some_and(matches));
            if let Some(other) = found.filter(|_| own.is_live) {
                warp[lane][k].is_live = false;
                warp[other][k].is_live |= warp[other][k].access.address != own.access.address;
            }
        }
    }
    warp
}

#[derive(Default)]
struct Core {
    lists: HashMap<u64, Vec<u64>>,
    clock: u64,
    /// Whether it is of a miss, its line, and its tick.
    deliveries: Vec<(bool, u64, u64)>,
    busy: HashSet<u32>,
    countdowns: Vec<u64>,
    ready: VecDeque<usize>,
    sleeping: BTreeMap<usize, u64>,
}

impl Core {
    fn list(&mut self, line: u64, setup: Setup) -> &mut Vec<u64> {
        let high: u64 =
            [6, 7, 8, 10, 12].iter().zip(0..).map(|(bit, to)| (line >> bit & 1) << to).sum();
        self.lists.entry((((line % 32) ^ high) + 32 * (line >> 5 & 1)) % setup.sets).or_default()
    }

    fn touch(&mut self, line: u64, setup: Setup) {
        let list = self.list(line, setup);
        list.retain(|&other| other != line);
        list.insert(0, line);
    }

    fn flush(&mut self, setup: Setup) {
        let mut due: Vec<_> =
            self.deliveries.extract_if(.., |delivery| delivery.2 == self.clock).collect();
        due.sort_by_key(|delivery| delivery.0);
        for (is_miss, line, _) in due {
            self.touch(line, setup);
            if is_miss {
                self.busy.remove(&(line as u32));
            }
        }
    }

    fn end_tick(&mut self) {
        self.ready
            .extend(self.sleeping.extract_if(.., |_, due| *due == self.clock).map(|woken| woken.0));
        self.clock += 1;
    }

    fn wait_for_mshrs(&mut self, warp: &Warp, setup: Setup) {
        let live = warp.iter().filter(|lane| lane.front().is_some_and(|load| load.is_live)).count();
        loop {
            self.countdowns =
                self.countdowns.iter().map(|left| left - 1).filter(|&left| left > 0).collect();
            if self.countdowns.len() + live <= setup.mshrs || self.countdowns.is_empty() {
                return;
            }
            self.end_tick();
        }
    }

    /// The wait, or nothing where the warp retires.
    fn turn(&mut self, warp: &mut Warp, setup: Setup, histogram: &mut Histogram) -> Option<u64> {
        let is_full = !setup.is_five_column && self.busy.len() >= setup.mshrs;
        let parts = warp[0].front().map_or(1, |load| (load.access.bytes as usize / 4).clamp(1, 32));
        let (mut wait, mut idle) = (0, 0);
        for part in 0..parts {
            for (number, lane) in
                warp.iter_mut().enumerate().skip(part * (32 / parts)).take(32 / parts)
            {
                let Some(load) = lane.pop_front() else {
                    idle += 1;
                    continue;
                };
                idle += usize::from(setup.is_five_column && lane.is_empty());
                if !load.is_live {
                    continue;
                }
                let line = load.access.address / 128;
                let place = self.list(line, setup).iter().position(|&other| other == line);
                let distance = place.map_or(u32::MAX, |place| place as u32);
                let is_miss = distance >= setup.ways;
                if is_miss && is_full && number == 0 {
                    lane.push_front(load);
                    break;
                }
                *histogram.entry(distance).or_default() += 1;
                let latency = if is_miss { setup.latency } else { 0 };
                if setup.is_five_column {
                    self.touch(line, setup);
                    self.countdowns.extend((latency > 0).then_some(latency));
                    wait = wait.max(if load.is_blocking { latency } else { 0 });
                } else {
                    self.deliveries.push((is_miss, line, self.clock + latency));
                    self.busy.extend(is_miss.then_some(line as u32));
                    wait = wait.max(latency);
                }
            }
            self.flush(setup);
        }
        (idle < warp.len()).then_some(wait)
    }

    fn run(&mut self, mut warps: Vec<Warp>, setup: Setup, histogram: &mut Histogram) {
        self.ready.extend(0..warps.len());
        while !self.ready.is_empty() || !self.sleeping.is_empty() {
            if let Some(number) = self.ready.pop_front() {
                if setup.is_five_column {
                    self.wait_for_mshrs(&warps[number], setup);
                }
                match self.turn(&mut warps[number], setup, histogram) {
                    Some(0) => self.ready.push_back(number),
                    Some(wait) => drop(self.sleeping.insert(number, self.clock + wait)),
                    None => {}
                }
            }
            self.flush(setup);
            self.end_tick();
        }
    }
}

fn run(kernel: &Kernel, setup: Setup) -> Histogram {
    let mut threads = kernel.threads.clone();
    threads.iter_mut().for_each(|thread| thread.retain(|access| !access.is_store));
    threads
        .truncate(threads.iter().rposition(|thread| !thread.is_empty()).map_or(0, |last| last + 1));
    let (size, mut histogram) = (kernel.block_threads(), Histogram::new());
    for number in 0..setup.cores {
        let mut core = Core::default();
        let blocks: Vec<_> = threads.chunks(size).skip(number).step_by(setup.cores).collect();
        for batch in blocks.chunks((1536 / size).clamp(1, 8)) {
            let warps = batch.iter().flat_map(|block| block.chunks(32));
            core.run(
                warps.map(|warp| coalesce(warp, setup.is_five_column)).collect(),
                setup,
                &mut histogram,
            );
        }
    }
    histogram
}

fn kernels(is_five_column: bool) -> impl Strategy<Value = Kernel> {
    let sizes = prop::sample::subsequence(vec![1, 4, 8, 12, 16, 32, 132], 1..=3);
    let block = prop::sample::select(vec![1, 7, 32, 48, 96, 600, 1600]);
    (block, 1..2000_u64, sizes, 1..60_u64, 0..4_u64, any::<u64>()).prop_perturb(
        move |(block, threads, sizes, lines, raggedness, gaps), mut random| {
            let mut below = |limit: u64| random.next_u64() % limit;
            crate::cases::kernel([block, 1, 1], threads.min(90 * block as u64), |thread| {
                let is_absent =
                    raggedness == 3 && gaps >> (thread / block as u64 / 9 % 64) & 1 != 0;
                let length = if is_absent && thread > 0 {
                    0
                } else {
                    6 - below(1 + 2 * raggedness) * thread.min(1)
                };
                let access = |_| {
                    let address = 128 * (1 + below(lines) * (1 + gaps % 3 * 66))
                        + 16 * below(2)
                        + ((below(20) / 19) << 39);
                    let bytes = sizes[below(sizes.len() as u64) as usize];
                    match raggedness > 0 && below(6) == 0 {
                        true if is_five_column => crate::cases::load(0, 0),
                        is_store => Access { is_store, address, bytes },
                    }
                };
                (0..length).map(access).collect::<Vec<_>>()
            })
        },
    )
}

fn setups(is_five_column: bool) -> impl Strategy<Value = Setup> {
    let latency = prop::sample::select(vec![0, 1, 9, 100]);
    let mshrs = prop::sample::select(vec![1, 8, 32, 64]);
    (1..4_usize, 1..6_u64, 1..5_u32, mshrs, latency).prop_map(
        move |(cores, sets, ways, mshrs, latency)| Setup {
            is_five_column,
            cores,
            sets,
            ways,
            mshrs,
            latency,
        },
    )
}

fn compare(kernel: &Kernel, setup: Setup) -> cachesim_reuse::Counts {
    let Setup { cores, sets, ways, mshrs, latency, .. } = setup;
    let size = 128 * sets * u64::from(ways);
    let settings = format!(
        "reuse.cores={cores} l1.size={size} l1.ways={ways} l1.mshrs={mshrs} reuse.latency={latency}"
    );
    let total = crate::simulate(&crate::load(&kernel.text(setup.is_five_column)), &settings).total;
    let bins =
        total.histogram.bins().map(|(distance, count)| (distance.unwrap_or(u32::MAX), count));
    assert_eq!(bins.collect::<Histogram>(), run(kernel, setup));
    total
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn four_columns_follow_the_rules(kernel in kernels(false), setup in setups(false)) {
        let total = compare(&kernel, setup);
        let misses = |setup: Setup| run(&kernel, setup).range(setup.ways..).map(|bin| bin.1).sum::<u64>();
        let ways = setup.ways * setup.sets as u32;
        assert_eq!(total.misses_if_fully_associative, misses(Setup { sets: 1, ways, ..setup }));
        assert_eq!(total.misses_if_no_latency, misses(Setup { latency: 0, ..setup }));
        assert_eq!(total.misses_if_unlimited_mshrs, misses(Setup { mshrs: usize::MAX, ..setup }));
    }

    #[test]
    fn five_columns_follow_the_rules(kernel in kernels(true), setup in setups(true)) {
        compare(&kernel, setup);
    }
}

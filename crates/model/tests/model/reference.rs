//! One blocking warp makes timing irrelevant, so a list per set must give the same counts.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

#[derive(Clone, Debug)]
struct Shape {
    sets: u64,
    ways: usize,
    line: u64,
    sector: u64,
    policy: &'static str,
    indexing: &'static str,
}

impl Shape {
    fn overrides(&self, level: &str) -> String {
        let Self { sets, ways, line, sector, policy, indexing } = self;
        let fields = format!(
            "sets={sets} ways={ways} line={line} sector={sector} policy={policy} indexing={indexing}"
        );
        fields.split(' ').map(|field| format!("{level}.{field} ")).collect()
    }
}

fn shape() -> impl Strategy<Value = Shape> {
    let (policies, indexings) = (
        prop::sample::select(&["lru", "fifo", "mru", "lfu"][..]),
        prop::sample::select(&["modulo", "fermi"][..]),
    );
    (1_u64..7, 1_usize..20, 5_u32..9, any::<bool>(), policies, indexings).prop_map(
        |(sets, ways, shift, is_sectored, policy, indexing)| Shape {
            sets,
            ways,
            line: 1 << shift,
            sector: if is_sectored { 32 } else { 1 << shift },
            policy,
            indexing,
        },
    )
}

struct Held {
    line: u64,
    sectors: BTreeSet<u64>,
    filled: u64,
    used: u64,
    uses: u64,
}

struct Naive {
    shape: Shape,
    sets: BTreeMap<u64, Vec<Held>>,
    clock: u64,
    sectors: u64,
    hits: u64,
}

impl Naive {
    fn new(shape: Shape) -> Self {
        Self { shape, sets: BTreeMap::new(), clock: 0, sectors: 0, hits: 0 }
    }

    /// Reads 32-byte sectors, line by line in the order given, and gives what each line fetches.
    fn read(&mut self, sectors: &[u64]) -> Vec<Vec<u64>> {
        let per_line = self.shape.line / 32;
        let mut lines: Vec<(u64, BTreeSet<u64>)> = Vec::new();
        for &sector in sectors {
            match lines.iter_mut().find(|(line, _)| *line == sector / per_line) {
                Some((_, wanted)) => drop(wanted.insert(sector)),
                None => lines.push((sector / per_line, [sector].into())),
            }
        }
        lines.into_iter().map(|(line, wanted)| self.read_line(line, &wanted)).collect()
    }

    fn read_line(&mut self, line: u64, wanted: &BTreeSet<u64>) -> Vec<u64> {
        let Shape { sets, ways, sector, policy, indexing, .. } = self.shape;
        let hash: u64 =
            (0..).zip([6, 7, 8, 10, 12]).map(|(place, bit)| (line >> bit & 1) << place).sum();
        let set = self
            .sets
            .entry(if indexing == "fermi" { line ^ hash } else { line } % sets)
            .or_default();
        self.clock += 1;
        let way = set.iter().position(|held| held.line == line).unwrap_or_else(|| {
            let new = Held { line, sectors: BTreeSet::new(), filled: self.clock, used: 0, uses: 0 };
            if set.len() < ways {
                set.push(new);
                return set.len() - 1;
            }
            let worth = |way: &usize| match policy {
                "lru" => set[*way].used,
                "fifo" => set[*way].filled,
                "mru" => u64::MAX - set[*way].used,
                _ => set[*way].uses,
            };
            let victim = (0..ways).min_by_key(worth).unwrap();
            set[victim] = new;
            victim
        });
        let held = &mut set[way];
        (held.used, held.uses) = (self.clock, held.uses + 1);
        self.sectors += wanted.len() as u64;
        self.hits += wanted.intersection(&held.sectors).count() as u64;
        let unit = sector / 32;
        let fetched: BTreeSet<u64> = wanted
            .difference(&held.sectors)
            .flat_map(|missing| missing / unit * unit..(missing / unit + 1) * unit)
            .collect();
        held.sectors.extend(&fetched);
        fetched.into_iter().collect()
    }
}

fn load() -> impl Strategy<Value = Step> {
    let scattered = prop::collection::vec(0_u64..12_000, 1..=32);
    let strided = (0_u64..3000, 0_u64..80, 1_u64..=32).prop_map(|(base, stride, lanes)| {
        (0..lanes).map(|lane| 4 * (base + lane * stride)).collect()
    });
    // Lines this far apart differ only above their tags.
    let far_apart = prop::collection::vec((0_u64..3, 0_u64..2000), 1..=32)
        .prop_map(|lanes| lanes.iter().map(|(region, offset)| region << 44 | offset).collect());
    let addresses = prop_oneof![10 => scattered, 10 => strided, 1 => far_apart];
    (prop::sample::select(&[LOAD, WIDE_LOAD][..]), addresses)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn both_levels_count_as_a_naive_cache_does(l1 in shape(), l2 in shape(), loads in prop::collection::vec(load(), 1..60)) {
        let counters = count(&format!("l2.slices=1 {}{}", l1.overrides("l1"), l2.overrides("l2")), &one_warp(loads.clone()));
        let (mut l1, mut l2, mut dram) = (Naive::new(l1), Naive::new(l2), 0);
        for (site, addresses) in loads {
            let last = if site == WIDE_LOAD { 15 } else { 3 };
            let sectors: Vec<u64> = addresses.iter().flat_map(|address| [address / 32, (address + last) / 32]).collect();
            for fetched in l1.read(&sectors) {
                dram += l2.read(&fetched).concat().len() as u64;
            }
        }
        assert_eq!((counters.l1_load_sectors, counters.l1_load_hits), (l1.sectors, l1.hits));
        assert_eq!((counters.l2_read_sectors, counters.l2_read_hits, counters.dram_read_sectors), (l2.sectors, l2.hits, dram));
    }
}

//! Where the order of accesses is fixed, a naive GPU must give the same counts.

use cachesim_model::internal::without_l1_shape;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::naive::{Design, Gpu, Shape};
use crate::*;

const INDEXINGS: &[&str] = &["modulo", "xor", "fermi", "hashed"];

prop_compose! {
    fn shape()(
        sets in 1_u64..7,
        ways in prop_oneof![4 => 1_usize..6, 1 => 6_usize..40],
        line_shift in 5_u32..9,
        sector_shift in 5_u32..9,
        policy in select(&["lru", "fifo", "mru", "lfu", "clock", "hopper"][..]),
        indexing in select(INDEXINGS),
        write_policy in select(&["through", "back", "evict"][..]),
        write_allocate in prop::bool::weighted(0.7),
    ) -> Shape {
        let (line, sector) = (1 << line_shift, 1 << sector_shift.min(line_shift));
        Shape { sets, ways, line, sector, policy, indexing, write_policy, write_allocate, pools: None }
    }
}

prop_compose! {
    /// An L1 with more tags than data lines.
    fn pooled_shape()(
        shape in shape(),
        ways in 1_usize..6,
        policy in select(&["lru", "hopper"][..]),
        pools in select(&[1_u64, 2, 4][..]),
        (sets, filled_sets) in (1_u64..6).prop_flat_map(|sets| (Just(sets), 1..=sets)),
    ) -> Shape {
        let (sets, pools) = (sets * pools, Some((pools, filled_sets as usize * ways)));
        Shape { sets, ways, pools, policy, ..shape }
    }
}

prop_compose! {
    fn design()(
        l1 in prop_oneof![shape(), pooled_shape()],
        l2 in shape(),
        clusters in 1_u64..3,
        partitions in 1_u64..4,
        slices in 1_u64..4,
        slice_indexing in select(INDEXINGS),
        dirty_quarters in prop_oneof![Just(4), 0_u64..4],
        partial_miss_empties in any::<bool>(),
    ) -> Design {
        Design {
            l1, l2, sms: 4, clusters, partitions, slices, slice_indexing, merge_limit: 1, dirty_quarters,
            partial_miss_empties,
        }
    }
}

fn overrides(design: &Design) -> String {
    let level = |level: &str, shape: &Shape| -> String {
        let Shape {
            sets,
            ways,
            line,
            sector,
            policy,
            indexing,
            write_policy,
            write_allocate,
            pools,
        } = shape;
        let capacity = match *pools {
            None => format!("sets={sets}"),
            Some((pools, lines)) => {
                let (size, tags) = (pools * lines as u64 * line, sets * *ways as u64);
                format!("size={size} tags={tags} pools={pools}")
            }
        };
        let fields = format!(
            "{capacity} ways={ways} line={line} sector={sector} policy={policy} \
             indexing={indexing} write_policy={write_policy} write_allocate={write_allocate}"
        );
        fields.split(' ').map(|field| format!("{level}.{field} ")).collect()
    };
    let Design { l1, l2, sms, clusters, partitions, slices, slice_indexing, merge_limit, .. } =
        design;
    format!(
        "{}{} gpu.sms={sms} gpu.clusters={clusters} l2.partitions={partitions} l2.slices={} \
         l2.slice_indexing={slice_indexing} l2.interleave=32 l2.merge_limit={merge_limit} \
         l2.dirty_share={} l1.partial_miss_empties={}",
        level("l1", l1),
        level("l2", l2),
        slices * partitions,
        design.dirty_quarters as f64 / 4.0,
        design.partial_miss_empties,
    )
}

fn step(sites: &'static [u32]) -> impl Strategy<Value = Step> {
    let scattered = prop::collection::vec(0_u64..12_000, 1..=16);
    let strided = (0_u64..3000, prop_oneof![Just(1), 0_u64..80], 1_u64..=32).prop_map(
        |(base, stride, lanes)| (0..lanes).map(|lane| 4 * (base + lane * stride)).collect(),
    );
    // Lines this far apart differ only above their tags.
    let far_apart = prop::collection::vec((0_u64..3, 0_u64..2000), 1..=32)
        .prop_map(|lanes| lanes.iter().map(|(region, offset)| region << 44 | offset).collect());
    (select(sites), prop_oneof![10 => scattered, 10 => strided, 1 => far_apart])
}

/// Copies the counts that the naive GPU does not keep, which do not depend on any cache.
fn with_requests(mut naive: Counters, model: &Counters) -> Counters {
    naive.thread_loads = model.thread_loads;
    naive.thread_stores = model.thread_stores;
    naive.thread_atomics = model.thread_atomics;
    naive.load_requests = model.load_requests;
    naive.store_requests = model.store_requests;
    naive.atomic_requests = model.atomic_requests;
    naive
}

const EVERY_KIND: &[u32] = &[LOAD, LOAD, WIDE_LOAD, STORE, STORE, ATOMIC];

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each SM has one warp, which starts long after the one before it has ended.
    #[test]
    fn sms_that_take_turns_count_as_a_naive_gpu_does(
        design in design(),
        warps in prop::collection::vec(prop::collection::vec(step(EVERY_KIND), 1..14), 4),
    ) {
        let gpu = "gpu.dispatch_interval=10000 l2.latency=32 dram.latency=10 l2.crossing_latency=5";
        let blocks: Vec<_> = warps.iter().map(|steps| vec![steps.clone()]).collect();
        let model = count(&format!("{} {gpu}", overrides(&design)), &launch(&blocks));
        let mut naive = Gpu::new(&design);
        for (sm, steps) in (0..).zip(&warps) {
            for (site, addresses) in steps {
                naive.execute(sm, *site, addresses);
            }
        }
        assert_eq!(with_requests(naive.finish(), &model), model);
    }

    /// Each SM makes one load. All are in flight together, and the merge table has room for them.
    #[test]
    fn simultaneous_reads_merge_as_in_a_naive_gpu(
        design in design(),
        merge_limit in 2_u32..5,
        loads in [step(&[LOAD]), step(&[WIDE_LOAD])],
        choices in prop::collection::vec(0_usize..2, 8),
    ) {
        // A small pool would hold some reads back.
        let l1 = Shape { pools: None, ..design.l1.clone() };
        let design = Design { l1, sms: 8, merge_limit, ..design };
        let gpu = "gpu.dispatch_interval=1000 l2.latency=100000 l2.merge_entries=16384";
        let loads = loads.map(|(site, addresses)| (site, addresses.into_iter().take(4).collect()));
        let blocks: Vec<_> = choices.iter().map(|&load| vec![vec![Step::clone(&loads[load])]]).collect();
        let model = count(&format!("{} {gpu}", overrides(&design)), &launch(&blocks));
        let mut naive = Gpu::new(&design);
        for (sm, &load) in (0..).zip(&choices) {
            naive.execute(sm, loads[load].0, &loads[load].1);
        }
        assert_eq!(with_requests(naive.finish(), &model), model);
    }

    /// The first L1 is so large that it never evicts.
    #[test]
    fn another_l1_gives_the_same_exactly_if_it_has_room_for_the_same_lines(
        design in design(),
        warps in prop::collection::vec(
            prop::collection::vec(step(&[LOAD, LOAD, LOAD, WIDE_LOAD, STORE]), 1..4), 1..7),
    ) {
        let launch = launch(&warps.into_iter().map(|steps| vec![steps]).collect::<Vec<_>>());
        let l1 = Shape { sets: 2, ways: 200, pools: None, policy: "lru", ..design.l1 };
        let mut other = generic(&overrides(&design));
        let mut roomy = generic(&overrides(&Design { l1, ..design }));
        assert_eq!(without_l1_shape(roomy.config()).unwrap(), without_l1_shape(other.config()).unwrap());
        if let (first, Some(l1_use)) = roomy.replay_for_l1_use(&launch).unwrap() {
            let has_room = other.evictions_if_alike(&launch, &l1_use) == Some(0);
            let mut second = other.replay(&launch).unwrap();
            second.occupancy = first.occupancy;
            assert_eq!(has_room, second.counters.l1_evictions == 0);
            assert_eq!(has_room, second == first);
        }
    }

    /// Few lines come up again, so that most evictions change nothing.
    #[test]
    fn an_l1_whose_lookups_come_out_the_same_gives_the_same_but_for_its_evictions(
        design in design(),
        shape in prop_oneof![shape(), pooled_shape()],
        warps in prop::collection::vec(
            prop::collection::vec((select(&[LOAD, LOAD, STORE, ATOMIC][..]), 0_u64..60), 1..12), 1..3),
    ) {
        let words = |steps: Vec<_>| steps.into_iter().map(|(site, line)| one_word(site, line)).collect();
        let launch = launch(&[warps.into_iter().map(words).collect()]);
        let Shape { sets, ways, pools, policy, indexing, .. } = shape;
        let l1 = Shape { sets, ways, pools, policy, indexing, ..design.l1 };
        let mut one = generic(&overrides(&design));
        let mut other = generic(&overrides(&Design { l1, ..design }));
        if let (mut first, Some(l1_use)) = one.replay_for_l1_use(&launch).unwrap() {
            assert_eq!(one.evictions_if_alike(&launch, &l1_use), Some(first.counters.l1_evictions));
            if let Some(evictions) = other.evictions_if_alike(&launch, &l1_use) {
                let second = other.replay(&launch).unwrap();
                (first.occupancy, first.counters.l1_evictions) = (second.occupancy, evictions);
                assert_eq!(first, second);
            }
        }
    }
}

#[test]
fn a_plugin_may_act_on_the_shape_of_l1() {
    for choice in ["l1.policy=ship", "l2.prefetcher=stride", "gpu.scheduler=two-level"] {
        assert!(without_l1_shape(generic(choice).config()).is_none(), "{choice}");
    }
}

//! The H100's L1, which has more tags than data lines, against recorded loads of the hardware.

use std::io::read_to_string;

use flate2::read::GzDecoder;

use crate::*;

/// Each row has the lines that one thread loaded, and whether each load missed.
const SEQUENCES: &[u8] = include_bytes!("../fixtures/h100-sequences.csv.gz");

fn h100(overrides: &str) -> Simulator {
    let overrides: Vec<_> = overrides.split_whitespace().collect();
    Simulator::new(&Config::preset("h100", &overrides).unwrap()).unwrap()
}

fn loads(lines: impl IntoIterator<Item = u64>) -> Launch {
    one_warp(lines.into_iter().map(|line| one_word(LOAD, line)))
}

/// The hits of the second of two passes over some lines.
fn hits_again(overrides: &str, lines: impl Iterator<Item = u64> + Clone) -> u64 {
    h100(overrides).replay(&loads(lines.clone().chain(lines))).unwrap().counters.l1_load_hits
}

/// A recorded sequence, replayed.
struct Replayed {
    name: String,
    /// Of the miss rate, in points.
    error: f64,
    wrong_loads: usize,
}

fn replay_sequences(carveout: &str) -> Vec<Replayed> {
    let mut simulator = h100(&format!("l1.carveouts={carveout}KiB"));
    let replay = |row: &str| {
        let [name, kibibytes, lines, missed] = row.split(',').collect::<Vec<_>>()[..] else {
            panic!("a row has four fields");
        };
        (kibibytes == carveout).then_some(())?;
        let (launch, mut log) =
            (loads(lines.split(' ').map(|line| line.parse().unwrap())), Log::default());
        simulator.observe(&launch, &mut log).unwrap();
        assert_eq!(log.l1.len(), missed.len());
        let excess =
            |(access, flag): (&Access, char)| i32::from(access.hits == 0) - i32::from(flag == '1');
        let excesses = log.l1.iter().zip(missed.chars()).map(excess);
        Some(Replayed {
            name: name.into(),
            error: 100.0 * f64::from(excesses.clone().sum::<i32>()) / missed.len() as f64,
            wrong_loads: excesses.filter(|&excess| excess != 0).count(),
        })
    };
    read_to_string(GzDecoder::new(SEQUENCES)).unwrap().lines().filter_map(replay).collect()
}

#[test]
fn single_loads_hit_and_miss_as_on_an_h100() {
    for (carveout, most) in [("32", 0.2), ("100", 0.5), ("164", 1.5)] {
        let sequences = replay_sequences(carveout);
        let mean = sequences.iter().map(|it| it.error.abs()).sum::<f64>() / sequences.len() as f64;
        let worst =
            sequences.iter().max_by(|a, b| a.error.abs().total_cmp(&b.error.abs())).unwrap();
        println!("{carveout} KiB: {mean:.2} points, and {:+.1} on {}", worst.error, worst.name);
        assert!(sequences.len() == 21 && mean < most);
        // At 164 KiB, lines that the launch before had left still took up room.
        let fits = |it: &&Replayed| it.name.contains("-0.") || it.name.starts_with("stride");
        let exact = sequences.iter().filter(fits).filter(|it| it.wrong_loads == 0).count();
        assert!(exact == 5 || carveout == "164", "{exact} at {carveout} KiB");
    }
}

#[test]
fn no_more_loads_are_in_flight_than_the_pools_have_lines() {
    let scattered = one_warp([(LOAD, (0..32).map(|line| line * 128).collect())]);
    let last_lookup = |overrides| {
        let mut log = Log::default();
        h100(overrides).observe(&scattered, &mut log).unwrap();
        log.l1[31].time - log.l1[0].time
    };
    assert!(last_lookup("l1.size=4KiB") < 32);
    assert!(last_lookup("l1.size=2KiB") > 283);
}

#[test]
fn a_launch_that_waits_for_its_pools_stands_for_no_other_size() {
    // Four warps read the four sectors of the same 30 lines, and so do four more of 30 others.
    let load =
        |warp: u64| (0..30).map(|line| (warp / 4 * 30 + line) * 128 + warp % 4 * 32).collect();
    let launch = launch(&[(0..8).map(|warp| vec![(LOAD, load(warp))]).collect()]);
    let (mut small, mut large) = (h100("l1.size=8KiB l1.join_cycles=0"), h100("l1.join_cycles=0"));
    let (waiting, none) = small.replay_for_l1_use(&launch).unwrap();
    let (free, held) = large.replay_for_l1_use(&launch).unwrap();
    assert!(waiting.counters.l1_evictions == 0 && waiting.cycles > free.cycles);
    assert!(none.is_none() && small.evictions_if_alike(&launch, &held.unwrap()).is_none());
}

#[test]
fn a_fixed_size_holds_just_so_many_dense_lines() {
    for kibibytes in [4, 64, 100, 256, 700, 1024] {
        let (size, lines) = (format!("l1.size={kibibytes}KiB"), 8 * kibibytes);
        assert_eq!(hits_again(&size, 0..lines), lines, "{size}");
        assert!(hits_again(&size, 0..lines + 4) <= lines, "{size}");
    }
}

#[test]
fn ways_sets_policy_and_indexing_give_a_plain_cache() {
    let size = "l1.size=16KiB";
    // Under true LRU, a cycle that overflows every set never hits.
    assert!(hits_again(size, 0..160) > 0);
    for plain in ["l1.policy=lru", "l1.policy=fifo", "l1.ways=4", "l1.sets=1", "l1.indexing=xor"] {
        assert_eq!(hits_again(&format!("{size} {plain}"), 0..160), 0, "{plain}");
        assert_eq!(hits_again(&format!("{size} {plain}"), 0..128), 128, "{plain}");
    }
    // Eight lines of one set.
    let strided = (0..8).map(|line| line * 128);
    for (ways, hits) in [(1, 0), (4, 0), (8, 8)] {
        let cache = format!("{size} l1.indexing=modulo l1.ways={ways}");
        assert_eq!(hits_again(&cache, strided.clone()), hits);
    }
}

#[test]
fn a_printed_h100_reads_back_with_its_pools() {
    let config = Config::preset("h100", &[]).unwrap();
    let read = cachesim_model::Settings::parse("h100", &toml::to_string(&config).unwrap()).unwrap();
    assert_eq!(read.resolve().unwrap().l1, config.l1);
}

#[test]
fn seeds_move_buffers_against_each_other() {
    // Six buffers of 32 KiB, a page apart.
    let lines = (0..6).flat_map(|buffer| (0..256).map(move |line| buffer * 3 * 16_384 + line));
    let hits: Vec<_> =
        (1..=8).map(|seed| hits_again(&format!("seed={seed}"), lines.clone())).collect();
    assert!(hits.iter().any(|&other| other != hits[0]), "{hits:?}");
}

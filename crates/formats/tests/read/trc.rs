//! `.trc` in both dialects.

use std::fmt::Write;

use cachesim_formats::trc::{self, Dialect};
use cachesim_trace::{Kind, Launch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{FIVE, FOUR, listing, on_threads, read};

#[test]
fn four_columns_line_up_by_load() {
    let launch = read(FOUR);
    let info = launch.info();
    assert_eq!((info.block.0, info.grid.0, info.threads), ([2, 2, 1], [2, 1, 1], 6));
    let expected = [
        "0.0 load 4 0:1000 1:1004 2:1008 3:0",
        // Lane 0's store is in the way of its second load. Lane 1's waits until the end.
        "0.0 store 4 0:2000",
        "0.0 load 4 0:1100",
        "0.0 load 16 1:1080",
        "0.0 store 4 1:2004",
        "1.0 load 8 1:7f0000000000",
        "1.0 load 8 1:7f0000000008",
    ];
    assert_eq!(listing(&launch), expected);
    assert!(launch.sites().iter().all(|site| site.blocking == (site.kind == Kind::Load)));
}

#[test]
fn stores_after_a_ragged_loop_go_out_together() {
    let launch = read("blocksize: 2 1 1\n0 0 16 4\n0 1 64 4\n1 0 20 4\n1 0 24 4\n1 1 68 4\n");
    assert_eq!(
        listing(&launch),
        ["0.0 load 4 0:10 1:14", "0.0 load 4 1:18", "0.0 store 4 0:40 1:44"]
    );
}

#[test]
fn five_columns_keep_masked_lanes_pcs_and_blocking() {
    let launch = read(FIVE);
    let expected = [
        "0.0 masked 4",
        "0.0 load 4 0:1000 1:1004",
        "0.0 masked 2",
        "0.0 load 8 0:2000 2:2010",
        "1.0 load 4 0:1000 1:1100 2:1200",
    ];
    assert_eq!(listing(&launch), expected);
    let loads = launch.sites().iter().filter(|site| site.kind == Kind::Load);
    let loads: Vec<_> = loads.map(|site| (site.pc.unwrap(), site.blocking)).collect();
    assert_eq!(loads, [(10, false), (14, true)]);
}

#[test]
fn address_0_is_masked_whatever_its_size_or_its_neighbours() {
    let records: String =
        (0..32).map(|lane| format!("{} {} 4 1 0\n", lane + 32, lane % 2 * 8)).collect();
    assert_eq!(listing(&read(format!("blocksize: 32 1 1\n{records}")))[0], "1.0 masked 55555555");
}

#[test]
fn addresses_that_are_all_0_bring_a_warning() {
    for records in ["0 0 0 4\n1 0 0 4", "0 0 0 1 1"] {
        let launch = read(format!("blocksize: 32 1 1\n{records}"));
        assert!(launch.info().caveats[0].starts_with("Every address is 0"));
    }
    assert!(read(FOUR).info().caveats.is_empty());
}

#[test]
fn writing_and_reading_changes_nothing() {
    for (text, dialect) in [(FOUR, Dialect::FourColumn), (FIVE, Dialect::FiveColumn)] {
        let (launch, mut written) = (read(text), Vec::new());
        assert!(trc::write(&launch, dialect, &mut written).unwrap().is_empty());
        let again = read(written);
        assert_eq!(
            (listing(&again), again.sites(), again.info()),
            (listing(&launch), launch.sites(), launch.info())
        );
    }
}

#[test]
fn a_long_file_reads_the_same_on_any_number_of_threads() {
    let mut text = String::from("blocksize: 96 1 1\n");
    for record in 0..200_000_u64 {
        writeln!(text, "{} {} {} 4", record % 40_000, record / 80_000 % 2, record * record)
            .unwrap();
    }
    let launch = on_threads(4, || read(&text));
    assert_eq!(listing(&launch), listing(&on_threads(1, || read(&text))));
    let last = launch.blocks().last().unwrap().threads().unwrap();
    assert_eq!(last[39_999 % 96][4].address, 199_999 * 199_999);

    text.insert(text.len() - 3, 'x');
    text += "0 y 0 4\n";
    assert_eq!(
        on_threads(4, || crate::try_read("input", &text)).unwrap_err().line(),
        Some(200_001)
    );
}

#[test]
fn measurements_come_from_the_prof_file() {
    let folder = tempfile::tempdir().unwrap();
    let (trace, prof) = (folder.path().join("a_00.trc.gz"), folder.path().join("a_00.prof"));
    assert_eq!(trc::out_path(&trace), folder.path().join("a_00.out"));
    assert_eq!(trc::measured(&trace), Ok(None));
    for (text, counts) in
        [("7 9", Some((7, 9))), ("\u{feff}70\r\n90\r\n", Some((70, 90))), ("\n", None)]
    {
        std::fs::write(&prof, text).unwrap();
        assert_eq!(trc::measured(&trace), Ok(counts));
    }
    for text in ["7", "7 9 11", "7 many"] {
        std::fs::write(&prof, text).unwrap();
        assert!(trc::measured(&trace).unwrap_err().to_string().contains("a_00.prof"));
    }
}

/// Whether it is a store, its address and its size.
type Access = (bool, u64, u32);

fn per_thread(launch: &Launch) -> Vec<Vec<Access>> {
    let mut all = Vec::new();
    for block in launch.blocks() {
        all.resize(block.index().unwrap() as usize * launch.block_threads() as usize, Vec::new());
        let plain = |access: &cachesim_trace::Access| {
            let site = &launch.sites()[access.site as usize];
            (site.kind == Kind::Store, access.address, site.bytes)
        };
        all.extend(
            block.threads().unwrap().iter().map(|thread| thread.iter().map(plain).collect()),
        );
    }
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn each_thread_gets_its_own_records_in_any_order(
        block in prop::sample::select(vec![1, 3, 32, 40]),
        threads in 1..120_usize,
        shifts in (0..64_u32, 1..8_u32),
        mut records in prop::collection::vec((any::<usize>(), 0..8_u32, any::<u64>()), 1..600),
    ) {
        records.iter_mut().for_each(|record| record.0 %= threads);
        let access = |&(_, kind, address): &(usize, u32, u64)| {
            (kind < 2, address >> (shifts.0 + kind % shifts.1).min(63), 4 << (kind / 7))
        };
        let text = |records: &[(usize, u32, u64)]| {
            let line = |record| {
                let (is_store, address, bytes) = access(record);
                format!("{} {} {address} {bytes}\n", record.0, u8::from(is_store))
            };
            format!("blocksize: {block} 1 1\n{}", records.iter().map(line).collect::<String>())
        };
        let launch = read(text(&records));
        let found = per_thread(&launch);
        let mut expected = vec![Vec::new(); found.len()];
        records.iter().for_each(|record| expected[record.0].push(access(record)));
        prop_assert_eq!(found, expected);

        records.sort_by_key(|record| std::cmp::Reverse(record.0));
        prop_assert_eq!(listing(&read(text(&records))), listing(&launch));
    }
}

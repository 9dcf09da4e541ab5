//! Every count and histogram that the published programs gave for the synthetic kernels.

use std::collections::HashMap;

use cachesim_reuse::Outcome;

use crate::{cases, load, simulate};

type Row = HashMap<String, String>;

/// Runs each row of a table as published, and then corrected.
fn each_row(table: &str, rows: usize, check: impl Fn(&Row, Outcome, Outcome)) {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let all: Vec<Row> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(all.len(), rows);
    for rows in all.chunk_by(|a, b| a["trace"] == b["trace"]) {
        let launch = load(&match rows[0]["trace"].strip_prefix("five_") {
            Some(name) => cases::named(name).padded().text(true),
            None => cases::named(&rows[0]["trace"]).text(false),
        });
        for row in rows {
            let settings = format!(
                "l1.line={} l1.size={} l1.ways={} l1.mshrs={} reuse.latency={} reuse.latency_deviation={}",
                row["line_size"],
                row["cache_bytes"],
                row["ways"],
                row["mshrs"],
                row["latency"],
                row["stddev"]
            );
            let published = simulate(&launch, &format!("{settings} reuse.as_published=true"));
            let bin = |(distance, count): (Option<u32>, u64)| {
                format!(
                    "{}:{count}",
                    distance.map_or("inf".into(), |distance| distance.to_string())
                )
            };
            let histogram: Vec<_> = published.total.histogram.bins().map(bin).collect();
            assert_eq!(histogram.join(" "), row["histogram"], "{row:?}");
            check(row, published, simulate(&launch, &settings));
        }
    }
}

fn expect(row: &Row, counts: &[(&str, u64)]) {
    for (column, count) in counts {
        assert_eq!(count.to_string(), row[*column], "{column} of {row:?}");
    }
}

/// The corrected model counts one more bin as misses, and its classes add up.
fn expect_corrected(row: &Row, published: &Outcome, corrected: &Outcome) {
    assert_eq!(corrected.total.histogram, published.total.histogram);
    let at_ways = published.total.histogram.bins().find(|bin| bin.0 == Some(published.cache.ways));
    assert_eq!(corrected.total.misses, published.total.misses + at_ways.map_or(0, |bin| bin.1));
    for counts in corrected.sites.iter().chain([&corrected.total]) {
        let classes = counts.compulsory_misses
            + counts.capacity_misses
            + counts.associativity_misses
            + counts.latency_misses
            + counts.mshr_misses;
        assert_eq!(classes, counts.misses, "{row:?}");
        assert_eq!(counts.hits + counts.misses, counts.accesses);
    }
}

#[test]
fn four_column_results_are_reproduced() {
    each_row(include_str!("published_four_column.csv"), 96, |row, published, corrected| {
        let total = &published.total;
        let counts = [
            ("accesses", total.accesses),
            ("hits", total.hits),
            ("misses", total.misses),
            ("compulsory", total.compulsory_misses),
            ("capacity", total.capacity_misses),
            ("associativity", total.associativity_misses),
            ("latency_misses", total.latency_misses),
            ("mshr_misses", total.mshr_misses),
            ("tot_associativity", total.misses_if_fully_associative),
            ("tot_latency", total.misses_if_no_latency),
            ("tot_mshr", total.misses_if_unlimited_mshrs),
        ];
        expect(row, &counts);
        let mut out = Vec::new();
        published.write_out(None, &mut out).unwrap();
        let out = String::from_utf8(out).unwrap();
        assert_eq!(
            out.lines().last().unwrap(),
            format!("modelled_miss_rate: {}", row["miss_rate"])
        );
        expect_corrected(row, &published, &corrected);
    });
}

#[test]
fn five_column_results_are_reproduced() {
    each_row(include_str!("published_five_column.csv"), 9, |row, published, corrected| {
        let total = &published.total;
        let counts = [
            ("accesses", total.accesses),
            ("hits", total.hits),
            ("compulsory", total.compulsory_misses),
            ("other_misses", total.capacity_misses),
        ];
        expect(row, &counts);
        expect_corrected(row, &published, &corrected);
    });
}

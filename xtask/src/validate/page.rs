//! The figures and plots of `docs/accuracy.md`, and the errors that the presets state.

use std::fmt::Write;

use anyhow::Result;
use cachesim_html::plot::{Axis, Plot, Series};

use super::errors::{Compared, Errors, Pair};
use crate::figures::{self, mean_size, median_size};

const WORST_PER_SET: usize = 5;

type Sets<'a> = [(&'a str, &'a [Compared])];

pub fn write(unseen: &[Compared], fitted: &[Compared], rodinia: &[Compared]) -> Result<()> {
    let sets = [("Unseen", unseen), ("Fitted", fitted), ("Rodinia (fitted)", rodinia)];
    plot(&sets, "L1 load hit rate", "docs/images/accuracy-l1.svg", |case| case.l1)?;
    plot(&sets, "L2 read hit rate", "docs/images/accuracy-l2.svg", |case| case.l2)?;
    let (hard, others) = halves(unseen);
    let details = [("Unseen, hard half", &hard[..]), ("Unseen, other half", &others)];
    let fitted_hard = [("Fitted, those named `hard-`", &halves(fitted).0[..])];
    let rows = [&sets[..1], &details, &sets[1..2], &fitted_hard, &sets[2..]].concat();
    figures::replace("docs/accuracy.md", "summary", &summary(&rows)?)?;
    figures::replace("docs/accuracy.md", "worst", &worst(&sets)?)?;
    let pair = |[l1, l2]: [f64; 2]| format!("{l1:.1} and {l2:.1}");
    let [l1, l2] = mean_errors(fitted);
    let validation = format!(
        "hit rates were on average {l1:.1} points off in L1 and {l2:.1} in L2 on {} fitted launches of \
         an H100, or {} near or past a capacity; on {} unseen ones of an H200, {}, or {} near or past one \
         (docs/accuracy.md)",
        fitted.len(),
        pair(mean_errors(fitted_hard[0].1)),
        unseen.len(),
        pair(mean_errors(unseen)),
        pair(mean_errors(&hard)),
    );
    ["h100", "h200"]
        .iter()
        .try_for_each(|gpu| figures::set_in_preset(gpu, "validation", &validation))
}

/// The cases that are near or past a capacity, and the others.
fn halves(cases: &[Compared]) -> (Vec<Compared>, Vec<Compared>) {
    cases.iter().cloned().partition(|case| case.name.starts_with("hard-"))
}

/// Those of the hit rates in L1 and L2.
fn mean_errors(cases: &[Compared]) -> [f64; 2] {
    let errors = || cases.iter().map(Compared::errors);
    [mean_size(errors().filter_map(|it| it.l1)), mean_size(errors().filter_map(|it| it.l2))]
}

fn plot(sets: &Sets, title: &str, path: &str, pair: fn(&Compared) -> Pair) -> Result<()> {
    let mut plot = Plot::new(title, Axis::percent("Measured (%)"), Axis::percent("Modelled (%)"));
    for &(name, cases) in sets.iter().rev() {
        let dots = cases.iter().filter_map(|case| {
            pair(case).map(|(measured, modelled)| (measured, modelled, case.name.clone()))
        });
        plot = plot.with(Series::dots(name, dots));
    }
    Ok(std::fs::write(path, plot.with_diagonal().sized(420, 420).svg())?)
}

fn summary(sets: &Sets) -> Result<String> {
    let mut table = String::from(
        "| Set | Launches | L1 hit rate, mean (points) | L2 hit rate, mean (points) | DRAM reads, median | DRAM reads, mean | Time, median |\n\
         |---|--:|--:|--:|--:|--:|--:|\n",
    );
    for &(name, cases) in sets {
        let errors = || cases.iter().map(Compared::errors);
        let dram = || errors().filter_map(|it| it.dram);
        let dram = match dram().count() {
            0 => "none so large | -".to_owned(),
            count => format!("{:.2}% of {count} | {:.1}%", median_size(dram()), mean_size(dram())),
        };
        let ([l1, l2], time) = (mean_errors(cases), median_size(errors().filter_map(|it| it.time)));
        writeln!(table, "| {name} | {} | {l1:.2} | {l2:.2} | {dram} | {time:.0}% |", cases.len())?;
    }
    Ok(table)
}

fn worst(sets: &Sets) -> Result<String> {
    let mut table = String::from(
        "| Set | Launch | L1 (points) | L2 (points) | DRAM reads (%) |\n|---|---|--:|--:|--:|\n",
    );
    for &(set, cases) in sets {
        let mut all: Vec<Errors> = cases.iter().map(Compared::errors).collect();
        let size = |errors: &Errors| {
            [errors.l1, errors.l2].into_iter().flatten().map(f64::abs).sum::<f64>()
        };
        all.sort_by(|a, b| size(b).total_cmp(&size(a)));
        for Errors { name, l1, l2, dram, .. } in all.iter().take(WORST_PER_SET) {
            let [l1, l2, dram] = [l1, l2, dram]
                .map(|error| error.map_or("-".into(), |error| format!("{error:+.1}")));
            writeln!(table, "| {set} | {name} | {l1} | {l2} | {dram} |")?;
        }
    }
    Ok(table)
}

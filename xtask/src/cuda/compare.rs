//! Setting the recorded traces' counts beside the hardware's. Those that the model decides are left
//! out, since they could not be made again without a GPU.

use std::fmt::Write;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{COUNTERS, Setting, cases, rows, text_size};
use crate::table::{Row, parse_rows};
use crate::{figures, shell};

const TRAFFIC: [&str; 8] = [
    "load_requests",
    "l1_load_sectors",
    "store_requests",
    "l1_store_sectors",
    "atomic_requests",
    "atomic_sectors",
    "local_load_sectors",
    "local_store_sectors",
];
const SHARED: [&str; 5] = [
    "shared_load_requests",
    "shared_store_requests",
    "shared_atomic_requests",
    "ldmatrix_requests",
    "stmatrix_requests",
];
const TOLERANCE: f64 = 0.01;
const LEAST_AGREEING: usize = 43;

/// A case's launches, replayed and measured.
struct Case<'a> {
    name: &'a str,
    replayed: Vec<Row>,
    measured: Vec<&'a Row>,
}

impl Case<'_> {
    /// Each launch's replayed and measured value.
    fn values(&self, column: &str) -> impl Iterator<Item = (f64, f64)> {
        let value = move |row: &Row| row[column].parse().unwrap_or(0.0);
        self.replayed
            .iter()
            .zip(&self.measured)
            .map(move |(ours, theirs)| (value(ours), value(theirs)))
    }

    /// Its name with the first column that is off, if one is.
    fn disagreement(&self, columns: &[&str]) -> Option<String> {
        columns.iter().find_map(|column| {
            let (ours, theirs) =
                self.values(column).find(|(a, b)| (a - b).abs() > TOLERANCE * b)?;
            Some(format!("`{}` (`{column}` {ours} for {theirs})", self.name))
        })
    }

    fn percent_errors(&self, column: &str) -> Vec<f64> {
        self.values(column).map(|(ours, theirs)| 100.0 * (ours / theirs - 1.0).abs()).collect()
    }
}

pub fn run(setting: &Setting) -> Result<()> {
    let (ours, torch) = (rows(COUNTERS[0])?, rows(COUNTERS[1])?);
    let (ours, torch) = (replay(setting, &ours)?, replay(setting, &torch)?);
    let mut text = String::from(
        "| Within 1% of the hardware | Our cases | PyTorch's | The others |\n|---|--:|--:|---|\n",
    );
    let groups = [
        ("Global, atomic and stack requests and sectors", &TRAFFIC[..]),
        ("Shared-memory requests", &SHARED),
    ];
    let off = |cases: &[Case], columns| -> Vec<_> {
        cases.iter().filter_map(|it| it.disagreement(columns)).collect()
    };
    for (title, columns) in groups {
        let share = |cases: &[Case]| {
            format!("{} of {}", cases.len() - off(cases, columns).len(), cases.len())
        };
        let others = [off(&ours, columns), off(&torch, columns)].concat().join(", ");
        writeln!(text, "| {title} | {} | {} | {others} |", share(&ours), share(&torch))?;
    }
    let agreeing = ours.len() - off(&ours, &TRAFFIC).len();

    let all: Vec<_> = ours.into_iter().chain(torch).collect();
    text += "\n| Error over all launches | Median | Mean | Worst |\n|---|--:|--:|---|\n";
    text +=
        &errors("Warp instructions, in percent", &all, |it| it.percent_errors("warp_instructions"));

    let traces: Vec<_> = all.iter().map(|case| setting.trace(case.name)).collect();
    text += "\n| Traces | `.gct` | As Accel-Sim text | Ratio |\n|---|--:|--:|--:|\n";
    text += &text_size::row("All those cases", &traces)?;
    text += &text_size::row("The training step", &[setting.trace("training")])?;
    figures::replace("docs/cuda.md", "comparison", &text)?;
    ensure!(agreeing >= LEAST_AGREEING, "only {agreeing} cases agree in requests and sectors");
    Ok(())
}

fn replay<'a>(setting: &Setting, counters: &'a [Row]) -> Result<Vec<Case<'a>>> {
    let case = |name| {
        let mut command = Command::new(&setting.binary);
        command
            .arg(setting.trace(name))
            .args(["--config", "h100", "--l2", "cold", "--format", "csv"]);
        let replayed = parse_rows(&shell::read(&mut command)?)?;
        let measured: Vec<_> = counters.iter().filter(|row| row["program"] == name).collect();
        ensure!(replayed.len() == measured.len(), "{name} has {} launches", replayed.len());
        Ok(Case { name, replayed, measured })
    };
    cases(counters).into_iter().map(case).collect()
}

/// A table's row on one kind of error.
fn errors(title: &str, cases: &[Case], of: impl Fn(&Case) -> Vec<f64>) -> String {
    let named = cases.iter().flat_map(|case| of(case).into_iter().map(|error| (error, case.name)));
    let mut errors: Vec<_> = named.collect();
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mean = errors.iter().map(|(error, _)| error).sum::<f64>() / errors.len() as f64;
    let ((median, _), (worst, name)) = (errors[errors.len() / 2], errors[errors.len() - 1]);
    format!("| {title} | {median:.1} | {mean:.1} | {worst:.1} (`{name}`) |\n")
}

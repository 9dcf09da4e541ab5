//! `report.html`: for each varied key and benchmark, plots of hit rates and DRAM traffic.

use std::io::Write;

use anyhow::Result;
use askama::Template;
use cachesim_report::Cell;

use crate::part::Totals;
use crate::{Merged, Plan};

/// The edges of a plot's area, in the template's `viewBox`.
const LEFT: f64 = 76.0;
const RIGHT: f64 = 280.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 132.0;
/// About how many characters of labels fit under it, and the most in one label.
const AXIS_CHARACTERS: usize = 40;
const LABEL_CHARACTERS: usize = 12;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    plan: &'a Plan,
    merged: &'a Merged,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    key: &'a str,
    /// By benchmark.
    figures: Vec<(&'a str, Vec<Plot>)>,
}

struct Plot {
    title: &'static str,
    /// Each tick's position and label.
    x_ticks: Vec<(f64, String)>,
    y_ticks: Vec<(f64, String)>,
    is_joined: bool,
    series: Vec<Series>,
}

struct Series {
    /// Also its class in the style sheet.
    name: &'static str,
    marks: Vec<Mark>,
}

/// The mean of a figure at one value of a key, and its extremes over the other keys.
struct Mark {
    x: f64,
    mean: f64,
    least: f64,
    most: f64,
    text: String,
}

/// The values of one key, each with the points that have it.
struct Axis<'a> {
    groups: Vec<(&'a str, Vec<usize>)>,
    is_numeric: bool,
}

type Figure = (&'static str, fn(&Totals) -> Cell);

impl Plan {
    pub(crate) fn write_page(
        &self,
        totals: &[Vec<Option<Totals>>],
        merged: &Merged,
        file: &mut impl Write,
    ) -> Result<()> {
        let hit_rates: [Figure; 2] = [("L1", Totals::l1_hit_rate), ("L2", Totals::l2_hit_rate)];
        let traffic: [Figure; 1] = [("DRAM", |totals| totals.dram_bytes()[2].clone())];
        let sections = self.keys.iter().enumerate().map(|(index, key)| {
            let axis = self.axis(index);
            let figures = self.benchmarks.iter().enumerate().map(|(index, benchmark)| {
                let totals = |point: usize| totals[point][index];
                let plots = [
                    axis.plot("Hit rate", &hit_rates, totals, |_| 100.0, Cell::Percent),
                    axis.plot("DRAM read and written", &traffic, totals, round_up, |it| {
                        Cell::Bytes(it as u64)
                    }),
                ];
                (benchmark.name.as_str(), plots.into_iter().flatten().collect())
            });
            Section { key, figures: figures.collect() }
        });
        Ok(Page { plan: self, merged, sections: sections.collect() }.write_into(file)?)
    }

    /// Numbers are put in order. Anything else stays in the study's.
    fn axis(&self, key: usize) -> Axis<'_> {
        let value = |point: usize| &self.points[point].values[key];
        let mut groups = Vec::<(&str, Vec<usize>)>::new();
        for (index, point) in self.points.iter().enumerate() {
            match groups.iter_mut().find(|(_, points)| value(points[0]) == value(index)) {
                Some((_, points)) => points.push(index),
                None => groups.push((&point.labels[key], vec![index])),
            }
        }
        let number = |(_, points): &(&str, Vec<usize>)| value(points[0]).as_f64();
        let is_numeric = groups.iter().all(|group| number(group).is_some());
        if is_numeric {
            groups.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
        }
        Axis { groups, is_numeric }
    }
}

impl Axis<'_> {
    /// `None` where there is nothing to draw. `top` gives the scale's end from the largest value.
    fn plot(
        &self,
        title: &'static str,
        figures: &[Figure],
        totals: impl Fn(usize) -> Option<Totals>,
        top: fn(f64) -> f64,
        show: fn(f64) -> Cell,
    ) -> Option<Plot> {
        let values = |(_, figure): &Figure, points: &[usize]| -> Vec<f64> {
            points.iter().filter_map(|&point| figure(&totals(point)?).number()).collect()
        };
        let all = figures
            .iter()
            .flat_map(|it| self.groups.iter().flat_map(|(_, points)| values(it, points)));
        let top = top(all.reduce(f64::max)?);
        let x = |index: usize| {
            (LEFT + (RIGHT - LEFT) * (index as f64 + 0.5) / self.groups.len() as f64).round()
        };
        let y = |value: f64| (10.0 * (BOTTOM - (BOTTOM - TOP) * value / top)).round() / 10.0;
        let series = figures.iter().map(|figure| {
            let marks = self.groups.iter().enumerate().filter_map(|(index, (label, points))| {
                let values = values(figure, points);
                let least = values.iter().copied().reduce(f64::min)?;
                let most = values.iter().copied().reduce(f64::max)?;
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                let mut text = format!("{} at {label}: {}", figure.0, show(mean));
                if least < most {
                    text += &format!(" ({} to {})", show(least), show(most));
                }
                Some(Mark { x: x(index), mean: y(mean), least: y(least), most: y(most), text })
            });
            Series { name: figure.0, marks: marks.collect() }
        });
        let labels = self.groups.iter().map(|(label, _)| shorten(label));
        let widest = labels.clone().map(|label| label.chars().count() + 1).max()?;
        let stride = (widest * self.groups.len()).div_ceil(AXIS_CHARACTERS);
        Some(Plot {
            title,
            x_ticks: labels
                .enumerate()
                .step_by(stride)
                .map(|(index, label)| (x(index), label))
                .collect(),
            y_ticks: [0.0, top / 2.0, top].map(|value| (y(value), show(value).to_string())).into(),
            is_joined: self.is_numeric,
            series: series.collect(),
        })
    }
}

/// The next size that halves into round numbers: 2 or 3 times a power of two.
fn round_up(bytes: f64) -> f64 {
    let power = (bytes as u64).max(64).next_power_of_two() as f64;
    if bytes <= 0.75 * power { 0.75 * power } else { power }
}

/// File names differ at their ends, so that is what stays.
fn shorten(label: &str) -> String {
    match label.char_indices().rev().nth(LABEL_CHARACTERS) {
        Some((cut, last)) => format!("…{}", &label[cut + last.len_utf8()..]),
        None => label.to_owned(),
    }
}

//! `report.html`: for each varied key and benchmark, plots of hit rates and DRAM traffic.

use cachesim_html::plot::{Axis, Plot, Series};
use cachesim_report::{Cell, printable};
use maud::{PreEscaped, html};

use crate::part::Totals;
use crate::{Merged, Plan};

type Figure = (&'static str, fn(&Totals) -> Cell);

const HIT_RATES: [Figure; 2] = [("L1", Totals::l1_hit_rate), ("L2", Totals::l2_hit_rate)];
const TRAFFIC: [Figure; 2] = [("Read", Totals::dram_read), ("Written", Totals::dram_written)];

/// The values of one key, each with the points that have it.
struct Groups<'a> {
    key: &'a str,
    values: Vec<(&'a str, Vec<usize>)>,
    is_numeric: bool,
}

impl Plan {
    /// `totals` is by point and benchmark.
    pub(crate) fn page(&self, totals: &[Vec<Option<Totals>>], merged: &Merged) -> String {
        let body = html! {
            p {
                "Points: " (self.points.len()) ". Benchmarks: " (self.benchmarks.len()) ". "
                a href="results.csv" { "results.csv" } " has every launch, and "
                a href="sweep.json" { "sweep.json" } " every setting."
            }
            nav {
                @for (index, key) in self.keys.iter().enumerate() { a href={ "#key-" (index) } { (key) } " " }
                a href="#points" { "Points" }
            }
            @for failure in &merged.failures { p.warning { "Failed, and missing below: " (printable(failure)) } }
            ul { @for note in &merged.notes { li { (printable(note)) } } }
            @for (index, groups) in (0..self.keys.len()).map(|key| self.groups(key)).enumerate() {
                h2 id={ "key-" (index) } { "By " (groups.key) }
                p.faint {
                    "Values are evenly spaced. Point at a mark for its figure."
                    @if self.keys.len() > 1 {
                        " Each figure is the mean over the other keys, with its extremes where they matter."
                    }
                }
                @for (index, benchmark) in self.benchmarks.iter().enumerate() {
                    @let totals = |point: usize| totals[point][index];
                    @let title = |what| format!("{}: {what}", benchmark.name);
                    div.row {
                        (groups.plot(&title("hit rates"), Axis::percent("Hit rate (%)"), HIT_RATES, totals))
                        (groups.plot(&title("DRAM traffic"), Axis::offsets("Bytes"), TRAFFIC, totals))
                    }
                }
            }
            h2 #points { "Points, summed over the benchmarks" }
            (PreEscaped(cachesim_html::table(&merged.summary)))
        };
        cachesim_html::document(&format!("Sweep of {}", self.keys.join(", ")), &body.into_string())
    }

    /// Numbers are put in order. Anything else stays in the study's.
    fn groups(&self, key: usize) -> Groups<'_> {
        let value = |point: usize| &self.points[point].values[key];
        let mut values = Vec::<(&str, Vec<usize>)>::new();
        for (index, point) in self.points.iter().enumerate() {
            match values.iter_mut().find(|(_, points)| value(points[0]) == value(index)) {
                Some((_, points)) => points.push(index),
                None => values.push((&point.labels[key], vec![index])),
            }
        }
        let number = |(_, points): &(&str, Vec<usize>)| value(points[0]).as_f64();
        let is_numeric = values.iter().all(|group| number(group).is_some());
        if is_numeric {
            values.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
        }
        Groups { key: &self.keys[key], values, is_numeric }
    }
}

impl Groups<'_> {
    /// Empty where there is nothing to draw, as for DRAM under the reuse model.
    fn plot(
        &self,
        title: &str,
        y: Axis,
        figures: [Figure; 2],
        totals: impl Fn(usize) -> Option<Totals>,
    ) -> PreEscaped<String> {
        let (mut of_means, mut of_extremes) = (Vec::new(), Vec::new());
        for (name, figure) in figures {
            let (mut means, mut extremes) = (Vec::new(), Vec::new());
            for (x, (_, points)) in self.values.iter().enumerate() {
                let numbers = points.iter().filter_map(|&point| figure(&totals(point)?).number());
                let mut numbers: Vec<_> = numbers.collect();
                numbers.sort_by(f64::total_cmp);
                let (Some(&least), Some(&most)) = (numbers.first(), numbers.last()) else {
                    continue;
                };
                means.push((x as f64, numbers.iter().sum::<f64>() / numbers.len() as f64));
                // Closer than this, they would only hide the mean's mark.
                if most - least > 0.02 * most {
                    extremes.push((x as f64, least, format!("{name}, least")));
                    extremes.push((x as f64, most, format!("{name}, most")));
                }
            }
            if !extremes.is_empty() {
                of_extremes.push(Series::dots(&format!("{name}, extremes"), extremes));
            }
            match means.is_empty() {
                true => {}
                false if self.is_numeric => of_means.push(Series::line(name, means)),
                false => of_means
                    .push(Series::dots(name, means.into_iter().map(|(x, y)| (x, y, name.into())))),
            }
        }
        if of_means.is_empty() {
            return PreEscaped::default();
        }
        let x = Axis::categories(self.key, self.values.iter().map(|&(label, _)| label));
        let plot = Plot::new(title, x, y).sized(540, 240);
        PreEscaped(of_means.into_iter().chain(of_extremes).fold(plot, Plot::with).svg())
    }
}

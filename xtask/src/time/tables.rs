//! The errors of time, the picks, and their tables.

use anyhow::{Result, ensure};
use cachesim_experiment::TYPICAL_TIME_ERROR;

use crate::figures::median_size;

/// A pick is good if it takes at most this much longer than the best variant.
const GOOD_PICK: f64 = 1.1;
const GOOD_PICKS: f64 = 7.0 / 8.0;
const WORST_FACTOR: f64 = 2.0;

/// A variant's times, in nanoseconds.
pub struct Timed {
    pub name: String,
    pub measured: f64,
    pub estimated: f64,
}

pub struct TimedFamily {
    pub name: String,
    pub variants: Vec<Timed>,
}

impl Timed {
    fn ratio(&self) -> f64 {
        self.estimated / self.measured
    }

    fn factor(&self) -> f64 {
        self.ratio().max(1.0 / self.ratio())
    }
}

impl TimedFamily {
    fn least(&self, time: fn(&Timed) -> f64) -> &Timed {
        let least = self.variants.iter().min_by(|a, b| time(a).total_cmp(&time(b)));
        least.expect("a family has variants")
    }

    /// What the variant with the least estimate really takes, over what the best takes.
    fn loss(&self) -> f64 {
        self.least(|it| it.estimated).measured / self.least(|it| it.measured).measured
    }
}

pub struct Summary {
    title: String,
    families: usize,
    good_picks: usize,
    worst_loss: f64,
    launches: usize,
    median_error: f64,
    /// The launches that are off by more than [`WORST_FACTOR`].
    far_off: usize,
    /// The launch that is off by the largest factor, and its estimate over its time.
    worst: (String, f64),
}

impl Summary {
    pub fn of(title: String, families: &[TimedFamily]) -> Self {
        let launches =
            || families.iter().flat_map(|it| it.variants.iter().map(move |one| (it, one)));
        let worst = launches().max_by(|a, b| a.1.factor().total_cmp(&b.1.factor()));
        let (family, worst) = worst.expect("a set has launches");
        Self {
            title,
            families: families.len(),
            good_picks: families.iter().filter(|family| family.loss() <= GOOD_PICK).count(),
            worst_loss: families.iter().map(TimedFamily::loss).fold(1.0, f64::max),
            launches: launches().count(),
            median_error: median_size(launches().map(|(_, it)| it.ratio() - 1.0)),
            far_off: launches().filter(|(_, it)| it.factor() > WORST_FACTOR).count(),
            worst: (format!("`{}` {}", family.name, worst.name), worst.ratio()),
        }
    }

    /// A line for the README.
    pub fn headline(&self) -> String {
        let Self { families, good_picks, median_error, .. } = self;
        format!(
            "- **Time:** on {families} families of variants that were set aside, the pick was within \
             10% of an H100's best in {good_picks}, and times were {:.0}% off at the median \
             (docs/accuracy.md).\n",
            100.0 * median_error
        )
    }

    /// Fails where the picks, the median or the worst launch fall short of what reports assume.
    pub fn check(&self) -> Result<()> {
        let Self { title, families, good_picks, median_error, worst: (worst, ratio), .. } = self;
        let has_picks = *good_picks as f64 >= GOOD_PICKS * *families as f64;
        ensure!(has_picks, "{title}: only {good_picks} of {families} picks are good");
        ensure!(
            *median_error <= TYPICAL_TIME_ERROR,
            "{title}: the median error is {median_error:.3}"
        );
        ensure!(self.far_off == 0, "{title}: {worst} is estimated at {ratio:.2} of its time");
        Ok(())
    }
}

pub fn summaries(summaries: &[Summary]) -> String {
    let mut table = String::from(
        "| Set | Picks within 10% of the best | Worst pick | Launches | Median error | Over 2 times off | Worst launch, estimated ÷ measured |\n\
         |---|--:|--:|--:|--:|--:|---|\n",
    );
    for summary in summaries {
        let Summary { title, families, good_picks, launches, far_off, .. } = summary;
        let (loss, median) = (100.0 * (summary.worst_loss - 1.0), 100.0 * summary.median_error);
        let (worst, ratio) = &summary.worst;
        table += &format!(
            "| {title} | {good_picks} of {families} | +{loss:.0}% | {launches} | {median:.1}% | {far_off} | {worst}, {ratio:.2} |\n"
        );
    }
    table
}

/// Speed-ups are over each family's first variant, and the highest of each column is bold.
pub fn speedups(families: &[TimedFamily]) -> String {
    let mut table = String::from(
        "| Family | Variant | Measured (µs) | Estimated (µs) | Measured speed-up | Predicted speed-up |\n\
         |---|---|--:|--:|--:|--:|\n",
    );
    for family in families {
        let mut title = format!("`{}`", family.name);
        for variant in &family.variants {
            let speedup = |time: fn(&Timed) -> f64| {
                let mark = if time(variant) == time(family.least(time)) { "**" } else { "" };
                format!("{mark}{:.2}{mark}", time(&family.variants[0]) / time(variant))
            };
            table += &format!(
                "| {} | {} | {:.1} | {:.1} | {} | {} |\n",
                std::mem::take(&mut title),
                variant.name,
                variant.measured / 1e3,
                variant.estimated / 1e3,
                speedup(|it| it.measured),
                speedup(|it| it.estimated),
            );
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    fn family(times: &[(f64, f64)]) -> TimedFamily {
        let timed = |&(measured, estimated)| Timed { name: "variant".into(), measured, estimated };
        TimedFamily { name: "family.cl".into(), variants: times.iter().map(timed).collect() }
    }

    #[test]
    fn a_pick_is_judged_by_its_measured_time() {
        let close = family(&[(100.0, 104.0), (109.0, 100.0), (300.0, 300.0)]);
        let wrong = family(&[(100.0, 110.0), (120.0, 108.0), (300.0, 300.0)]);
        Summary::of("Close".into(), std::slice::from_ref(&close)).check().unwrap();
        let both = Summary::of("Both".into(), &[close, wrong]);
        assert_eq!((both.good_picks, both.worst_loss), (1, 1.2));
        assert!(both.check().is_err());
    }

    #[test]
    fn one_launch_at_under_half_of_its_time_fails_a_set() {
        let set = Summary::of("Set".into(), &[family(&[(10.0, 10.0), (20.0, 20.0), (99.0, 49.0)])]);
        assert_eq!((set.median_error, set.far_off), (0.0, 1));
        assert!(set.check().is_err());
    }
}

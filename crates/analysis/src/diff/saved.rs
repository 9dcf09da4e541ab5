//! Reading results that were saved as JSON, a row at a time.

use std::collections::BTreeSet;
use std::fmt;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cachesim_experiment::columns::SumOfCounts;
use cachesim_experiment::{Gaps, Model, Severity, open_text};
use cachesim_model::Limiter;
use cachesim_report::SCHEMA;
use hashbrown::{HashMap, HashSet};
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::{Value, json};

use super::counts::{Counts, Metric};
use super::snapshot::{Kernel, Snapshot, Statement};

const NOT_RESULTS: &str = "not results that `cachesim --format json` saved";

#[derive(Deserialize)]
struct Document {
    schema: u64,
    #[serde(default)]
    model: String,
    #[serde(default)]
    by: String,
    #[serde(default)]
    config: Value,
    #[serde(default)]
    l2: Value,
    gpu_notes: Option<Vec<Note>>,
    #[serde(default)]
    notes: Vec<Note>,
    #[serde(default)]
    errors: Vec<Failure>,
    launches: Kernels,
    /// Rows by kernel, beside rows by site or buffer.
    #[serde(default)]
    totals: Kernels,
}

#[derive(Deserialize)]
struct Note {
    text: String,
    #[serde(default)]
    severity: String,
}

#[derive(Deserialize)]
struct Failure {
    cause: String,
}

/// An array of rows, summed by kernel as it is read.
#[derive(Default)]
struct Kernels {
    kernels: Vec<Kernel>,
    positions: HashMap<(String, String), usize>,
    /// Each kernel's position, with each launch of it that has had a row.
    launches: HashSet<(usize, Option<u64>)>,
    metrics: BTreeSet<Metric>,
    /// What is wrong with the first row that cannot be read.
    fault: Option<String>,
}

impl<'de> Deserialize<'de> for Kernels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Kernels {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        let metrics: HashMap<&str, Metric> = Metric::all().map(|it| (it.name(), it)).collect();
        let mut number = 0;
        while let Some(row) = rows.next_element::<Value>()? {
            number += 1;
            if let Err(error) = self.add(&row, &metrics) {
                self.fault.get_or_insert(format!("row {number} {error}"));
            }
        }
        Ok(self)
    }
}

impl Kernels {
    fn add(&mut self, row: &Value, metrics: &HashMap<&str, Metric>) -> Result<()> {
        let fields = row.as_object().context("is not an object")?.iter();
        let values =
            fields.filter_map(|(name, value)| Some((*metrics.get(&**name)?, value.as_u64()?)));
        let mut values: Vec<_> = values.collect();
        if row.get("accesses").is_some() {
            row["misses"].as_u64().context("has no count `misses`")?;
        } else {
            for sum in SumOfCounts::OF_PARTS.iter().filter(|sum| row.get(sum.name).is_none()) {
                let value = sum.of_row(|name| row[name].as_u64());
                values.push((
                    metrics[sum.name],
                    value.map_err(|name| anyhow!("has no count `{name}`"))?,
                ));
            }
        }
        if row.get("launches").is_none() {
            values.push((metrics["launches"], 1));
        }

        let text = |name: &str| row[name].as_str().unwrap_or_default().to_owned();
        let position =
            *self.positions.entry((text("benchmark"), text("kernel"))).or_insert_with(|| {
                let (benchmark, name) = (text("benchmark"), text("kernel"));
                self.kernels.push(Kernel { benchmark, name, ..Kernel::default() });
                self.kernels.len() - 1
            });
        let kernel = &mut self.kernels[position];
        // Releases before that column recorded nothing of what it names.
        let lacking = row["not_recorded"].as_str().unwrap_or("shared stack instructions");
        kernel.gaps = kernel.gaps | Gaps::from_words(lacking);
        let is_new_launch = self.launches.insert((position, row["launch"].as_u64()));
        if let Some(limiter) = row["limiter"].as_str().and_then(Limiter::named) {
            // The sentence of one launch does not hold for several.
            let is_first = kernel.bounds.limiter().is_none();
            kernel.reason = row["limiter_reason"].as_str().filter(|_| is_first).map(String::from);
            kernel.bounds.add(limiter, row["estimated_cycles"].as_u64().unwrap_or(0));
        }
        let mut of_part = Counts::default();
        for (metric, value) in values {
            self.metrics.insert(metric);
            if metric.is_of_parts() {
                of_part.add(metric, value);
            } else if is_new_launch {
                kernel.counts.add(metric, value);
            }
        }
        kernel.launches = kernel.counts.get(metrics["launches"]);
        match row.get("site") {
            Some(_) => kernel.add_site(Statement::read(|name| row[name].clone()), &of_part),
            None => kernel.counts.add_all(&of_part),
        }
        Ok(())
    }

    /// Takes from rows by kernel what only whole launches have, and the kernels with no accesses.
    fn complete(&mut self, totals: Self) {
        self.metrics.extend(totals.metrics);
        for mut total in totals.kernels {
            match self.positions.get(&(total.benchmark.clone(), total.name.clone())) {
                Some(&position) => {
                    let kernel = &mut self.kernels[position];
                    kernel.counts.retain(Metric::is_of_parts);
                    total.counts.retain(|metric| !metric.is_of_parts());
                    kernel.counts.add_all(&total.counts);
                    kernel.launches = total.launches;
                    (kernel.bounds, kernel.reason) = (total.bounds, total.reason);
                }
                None => self.kernels.push(total),
            }
        }
    }
}

impl Snapshot {
    /// Reads what `--format json` prints, at any level; only rows by line or site have lines. `name` stands
    /// for it in reports.
    pub fn new(name: &str, document: &Value) -> Result<Self> {
        let document = Document::deserialize(document);
        document.map_err(|_| anyhow!("{name}: {NOT_RESULTS}"))?.into_snapshot(name)
    }

    /// The same from a file, whose rows are never all in memory.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = BufReader::new(open_text(path).with_context(|| name.clone())?);
        let document: Document =
            serde_json::from_reader(text).map_err(|error| match error.classify() {
                Category::Data => anyhow!("{name}: {NOT_RESULTS}: {error}"),
                Category::Syntax | Category::Eof => anyhow!("{name} is not JSON: {error}"),
                Category::Io => anyhow!("{name}: {error}"),
            })?;
        document.into_snapshot(&name)
    }
}

impl Document {
    fn into_snapshot(mut self, name: &str) -> Result<Snapshot> {
        ensure!(self.schema <= SCHEMA, "{name}: schema {} is from a later release", self.schema);
        if let Some(Failure { cause }) = self.errors.first() {
            bail!("{name}: some launches could not be replayed: {cause}");
        }
        if let Some(fault) = self.launches.fault.as_ref().or(self.totals.fault.as_ref()) {
            bail!("{name}: {fault}");
        }
        self.launches.complete(self.totals);
        ensure!(!self.launches.kernels.is_empty(), "{name}: there are no results to compare");
        let mut notes = Vec::new();
        match self.gpu_notes {
            Some(about) => {
                let doubts =
                    about.into_iter().filter(|it| it.severity != Severity::Information.name());
                notes.extend(doubts.map(|note| note.text));
            }
            None if self.config["validation"] == "" => {
                notes.push(
                    "Unvalidated: its configuration has not been checked against hardware.".into(),
                );
            }
            None => {}
        }
        notes.extend(self.notes.into_iter().map(|note| note.text));
        let snapshot = Snapshot {
            name: name.to_owned(),
            is_hierarchy: self.model != Model::Reuse.name(),
            has_lines: matches!(&*self.by, "line" | "site"),
            metrics: self.launches.metrics,
            gpu: json!({"config": self.config, "l2": self.l2}),
            notes,
            kernels: self.launches.kernels,
        };
        Ok(snapshot.with_times_from_cycles())
    }
}

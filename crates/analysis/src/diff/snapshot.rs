//! One side of a comparison: counts by kernel and line, from a JSON document of results.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use cachesim_model::SECTOR_BYTES;
use hashbrown::{HashMap, HashSet};
use serde_json::Value;

/// The latest schema of results that can be read.
const SCHEMA: u64 = 1;
/// Columns of numbers that are not counts.
const NOT_COUNTS: [&str; 9] = [
    "launch",
    "site",
    "line",
    "pc",
    "access_bytes",
    "threads",
    "blocks_per_sm",
    "carveout_bytes",
    "l1_bytes",
];
/// Columns that only rows by site have, as a factor and a sum of those that all rows have.
const DERIVED: [(&str, u64, &[&str]); 3] = [
    (
        "sectors",
        1,
        &[
            "l1_load_sectors",
            "l1_store_sectors",
            "atomic_sectors",
            "local_load_sectors",
            "local_store_sectors",
        ],
    ),
    ("l2_bytes", SECTOR_BYTES, &["l2_read_sectors", "l2_write_sectors", "atomic_sectors"]),
    ("dram_bytes", SECTOR_BYTES, &["dram_read_sectors", "dram_write_sectors"]),
];

/// Counts by the name of their column.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts(pub BTreeMap<String, u64>);

impl Counts {
    fn read(row: &Value, is_hierarchy: bool) -> Result<Self> {
        let mut counts = Self::default();
        for (name, value) in row.as_object().context("is not an object")? {
            if let Some(count) = value.as_u64().filter(|_| !NOT_COUNTS.contains(&name.as_str())) {
                counts.0.insert(name.clone(), count);
            }
        }
        let count =
            |name: &&str| row[name].as_u64().with_context(|| format!("has no count `{name}`"));
        if !is_hierarchy {
            return count(&"accesses").and(count(&"misses")).map(|_| counts);
        }
        for (name, factor, terms) in DERIVED {
            let terms = terms.iter().map(count).collect::<Result<Vec<_>>>()?;
            let sum = terms.into_iter().fold(0, u64::saturating_add);
            counts.0.insert(name.into(), sum.saturating_mul(factor));
        }
        Ok(counts)
    }

    pub fn add(&mut self, more: &Self) {
        for (name, &count) in &more.0 {
            match self.0.get_mut(name) {
                Some(total) => *total = total.saturating_add(count),
                None => _ = self.0.insert(name.clone(), count),
            }
        }
    }

    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }
}

/// The accesses of one kind that one line makes to one buffer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Statement {
    pub file: String,
    pub line: u64,
    /// Both 0 where there is a line.
    pub pc: u64,
    pub site: u64,
    pub kind: String,
    pub buffer: String,
    pub source: String,
}

impl Statement {
    fn read(row: &Value) -> Self {
        let (line, pc) = (row["line"].as_u64().unwrap_or(0), row["pc"].as_u64().unwrap_or(0));
        Self {
            file: text(row, "file"),
            line,
            pc: if line == 0 { pc } else { 0 },
            site: row["site"].as_u64().filter(|_| line == 0 && pc == 0).unwrap_or(0),
            kind: text(row, "kind"),
            buffer: text(row, "buffer"),
            source: text(row, "source"),
        }
    }

    pub fn place(&self) -> String {
        match self {
            Self { line: 1.., .. } => format!("{}:{}", self.file, self.line),
            Self { pc: 1.., .. } => format!("pc {:#06x}", self.pc),
            _ => format!("site {}", self.site),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Kernel {
    pub benchmark: String,
    pub name: String,
    pub launches: u64,
    pub counts: Counts,
    pub statements: BTreeMap<Statement, Counts>,
}

/// Results, ready to be compared.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) name: String,
    pub(super) is_hierarchy: bool,
    pub(super) has_lines: bool,
    /// The config, and whether L2 was kept.
    pub(super) gpu: Value,
    pub(super) notes: Vec<String>,
    pub(super) kernels: Vec<Kernel>,
}

fn text(row: &Value, column: &str) -> String {
    row[column].as_str().unwrap_or_default().to_owned()
}

impl Snapshot {
    /// Reads what `--format json` prints, at any level; only rows by site have lines. `name` stands
    /// for it in reports.
    pub fn new(name: &str, document: &Value) -> Result<Self> {
        let (Some(schema), Some(rows)) =
            (document["schema"].as_u64(), document["launches"].as_array())
        else {
            bail!("{name}: not results that `cachesim --format json` saved");
        };
        ensure!(schema <= SCHEMA, "{name}: schema {schema} is from a later release");
        if let Some(cause) = document["errors"][0]["cause"].as_str() {
            bail!("{name}: some launches could not be replayed: {cause}");
        }
        ensure!(!rows.is_empty(), "{name}: there are no results to compare");
        let (is_hierarchy, has_lines) = (document["model"] != "reuse", document["by"] == "site");
        let (mut kernels, mut positions, mut launches) =
            (Vec::new(), HashMap::new(), HashSet::new());
        for (number, row) in (1..).zip(rows) {
            let counts =
                Counts::read(row, is_hierarchy).with_context(|| format!("{name}: row {number}"))?;
            let key = (text(row, "benchmark"), text(row, "kernel"));
            let position = *positions.entry(key).or_insert_with_key(|(benchmark, name)| {
                kernels.push(Kernel {
                    benchmark: benchmark.clone(),
                    name: name.clone(),
                    ..Kernel::default()
                });
                kernels.len() - 1
            });
            let kernel = &mut kernels[position];
            if launches.insert((position, row["launch"].as_u64())) {
                kernel.launches =
                    kernel.launches.saturating_add(row["launches"].as_u64().unwrap_or(1));
            }
            kernel.counts.add(&counts);
            if has_lines {
                kernel.statements.entry(Statement::read(row)).or_default().add(&counts);
            }
        }
        let notes =
            document["notes"].as_array().into_iter().flatten().map(|note| text(note, "text"));
        Ok(Self {
            name: name.to_owned(),
            is_hierarchy,
            has_lines,
            gpu: serde_json::json!({"config": document["config"], "l2": document["l2"]}),
            notes: notes.collect(),
            kernels,
        })
    }
}

//! Reading counter files: a row per launch (ours, and `ncu --csv --page raw`) or a row per metric
//! (`ncu --csv`).

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;
use hashbrown::HashMap;

use super::{Entry, METRICS, Measured, bare_name};

/// Where the columns are.
struct Header {
    names: Vec<String>,
    kernel: usize,
}

impl Header {
    fn read(record: &StringRecord) -> Option<Self> {
        let names: Vec<String> = record.iter().map(str::to_lowercase).collect();
        let kernel = names.iter().position(|name| name == "kernel" || name == "kernel name")?;
        (names.len() > 1).then_some(Self { names, kernel })
    }

    fn field<'a>(&self, record: &'a StringRecord, names: &[&str]) -> Option<&'a str> {
        record.get(self.names.iter().position(|name| names.contains(&name.as_str()))?)
    }
}

fn records(text: &str, delimiter: u8) -> csv::StringRecordsIntoIter<&[u8]> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(delimiter);
    reader.from_reader(text.as_bytes()).into_records()
}

/// The header may follow a title, or the profiler's and the program's own output.
fn find_header(text: &str) -> Option<(usize, usize, u8, Header)> {
    let mut offset = 0;
    for (lines_before, line) in text.split_inclusive('\n').enumerate() {
        offset += line.len();
        for delimiter in
            [b',', b';', b'\t'].into_iter().filter(|_| line.to_lowercase().contains("kernel"))
        {
            if let Some(header) =
                records(line, delimiter).next().and_then(|record| Header::read(&record.ok()?))
            {
                return Some((lines_before + 1, offset, delimiter, header));
            }
        }
    }
    None
}

pub(super) fn entries(name: &str, text: &str) -> Result<Vec<Entry>> {
    let (header_line, offset, delimiter, header) = find_header(text)
        .ok_or_else(|| anyhow!("{name}: no header line has a column `kernel` or `Kernel Name`"))?;
    let mut reader =
        Reader { header, entries: Vec::new(), launches: HashMap::new(), last_id: None };
    for record in records(&text[offset..], delimiter) {
        let record = record.with_context(|| name.to_owned())?;
        let line = header_line as u64 + record.position().map_or(0, csv::Position::line);
        reader.add(&record).with_context(|| format!("{name}:{line}"))?;
    }
    if reader.entries.iter().all(|entry| entry.counters == Measured::default()) {
        let metrics = METRICS.map(|(_, metric)| metric).join(",");
        bail!(
            "{name}: it has none of the counters that can be compared; collect them with ncu --csv --metrics {metrics}"
        );
    }
    Ok(reader.entries)
}

struct Reader {
    header: Header,
    entries: Vec<Entry>,
    /// How many launches each kernel of each program has had.
    launches: HashMap<(String, String), u64>,
    last_id: Option<String>,
}

impl Reader {
    fn add(&mut self, record: &StringRecord) -> Result<()> {
        let header = &self.header;
        let (id, metric) = (header.field(record, &["id"]), header.field(record, &["metric name"]));
        let kernel = record.get(header.kernel).unwrap_or_default();
        let is_chatter = record.iter().skip(1).all(str::is_empty) || record[0].starts_with('#');
        // The row of units has no ID.
        if is_chatter || id == Some("") || Header::read(record).is_some() {
            return Ok(());
        }
        let needed = header.names.iter().position(|name| name == "metric value");
        let needed =
            needed.or(header.names.iter().rposition(|name| !name.is_empty())).unwrap_or(0) + 1;
        ensure!(record.len() >= needed, "the row has {} of {needed} fields", record.len());
        ensure!(
            record.iter().skip(header.names.len()).all(str::is_empty),
            "the row has more fields than the header"
        );
        ensure!(!kernel.is_empty(), "the row names no kernel");

        if metric.is_none() || id != self.last_id.as_deref() {
            let (program, kernel) = (
                header.field(record, &["program", "benchmark"]).unwrap_or_default().to_owned(),
                bare_name(kernel),
            );
            let next = self.launches.entry((program.clone(), kernel.clone())).or_default();
            let given = header.field(record, &["launch"]).map(count).transpose()?.flatten();
            let launch = given.unwrap_or(*next);
            *next = launch.saturating_add(1);
            let extents = [["grid", "grid size"], ["block", "block size"]]
                .map(|names| header.field(record, &names).and_then(product));
            let threads =
                extents[0].zip(extents[1]).map(|(grid, block)| grid.saturating_mul(block));
            self.entries.push(Entry {
                program,
                kernel,
                launch,
                threads,
                counters: Measured::default(),
            });
            self.last_id = id.map(str::to_owned);
        }
        let Some(entry) = self.entries.last_mut() else {
            bail!("a row per metric needs an ID column")
        };
        for (slot, (column, name)) in entry.counters.0.iter_mut().zip(METRICS) {
            let value = match metric {
                Some(metric) => header
                    .field(record, &["metric value"])
                    .filter(|_| metric.eq_ignore_ascii_case(name)),
                None => header.field(record, &[column, name]),
            };
            if let Some(value) = value {
                *slot = count(value).context(column)?;
            }
        }
        Ok(())
    }
}

/// The product of the extents in `4x2x1` or `(4, 2, 1)`.
fn product(extents: &str) -> Option<u64> {
    let numbers =
        extents.split(|next: char| !next.is_ascii_digit()).filter(|digits| !digits.is_empty());
    numbers
        .map(|digits| digits.parse::<u64>().ok())
        .reduce(|product, next| product?.checked_mul(next?))?
}

/// A whole number, which Nsight Compute groups in threes by the user's locale. Counts have no
/// fractions, so a mark before three digits can only be grouping.
fn count(text: &str) -> Result<Option<u64>> {
    if text.is_empty()
        || ["n/a", "nan", "na"].iter().any(|absent| text.eq_ignore_ascii_case(absent))
    {
        return Ok(None);
    }
    let mut groups: Vec<&str> =
        text.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}']).collect();
    if groups.len() > 1
        && groups
            .last()
            .is_some_and(|last| last.len() != 3 && last.bytes().all(|digit| digit == b'0'))
    {
        groups.pop();
    }
    let is_grouped = groups.len() == 1
        || (groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3));
    let number = groups.concat().parse().ok().filter(|_| is_grouped);
    number.map(Some).ok_or_else(|| anyhow!("`{text}` is not a whole count"))
}

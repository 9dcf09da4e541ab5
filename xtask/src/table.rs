//! Reading CSV.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

/// A row by column name.
pub type Row = HashMap<String, String>;

pub fn parse_rows(text: &str) -> Result<Vec<Row>> {
    parse(text)
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    Ok(csv::Reader::from_reader(text.as_bytes()).deserialize().collect::<Result<_, _>>()?)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows = || parse(&std::fs::read_to_string(path)?);
    rows().with_context(|| path.display().to_string())
}

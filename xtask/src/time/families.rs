//! Lists of families and their variants.

use std::path::Path;

use anyhow::{Context, Result};

use crate::validate::cases::Case;

/// The lines that follow a `[source file]`.
pub struct Family {
    pub name: String,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    /// Its name has the family's before it, as its trace and its times are called.
    pub case: Case,
}

pub fn read(list: &Path) -> Result<Vec<Family>> {
    let text = std::fs::read_to_string(list).with_context(|| list.display().to_string())?;
    let mut families: Vec<Family> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            families.push(Family { name: name.into(), variants: Vec::new() });
        } else if !line.is_empty() && !line.starts_with('#') {
            let place = || format!("{}:{number}", list.display());
            let family = families.last_mut().context("no source file").with_context(place)?;
            let variant = Variant::new(line, &list.with_file_name(&family.name));
            family.variants.push(variant.with_context(place)?);
        }
    }
    Ok(families)
}

impl Variant {
    fn new(line: &str, source: &Path) -> Result<Self> {
        let mut case = Case::new(line, source)?;
        let name = case.name;
        case.name = format!("{}-{name}", source.file_stem().unwrap_or_default().display());
        Ok(Self { name, case })
    }
}

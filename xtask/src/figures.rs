//! Putting measured figures into the docs and the presets.

use anyhow::{Context, Result};

/// Prints `text`, and puts it between `<!-- NAME -->` and `<!-- /NAME -->` in a page.
pub fn replace(page: &str, name: &str, text: &str) -> Result<()> {
    println!("{text}");
    let (old, open, close) =
        (std::fs::read_to_string(page)?, format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
    let parts =
        old.split_once(&open).and_then(|(before, rest)| Some((before, rest.split_once(&close)?.1)));
    let (before, after) = parts.with_context(|| format!("{page} has no place for {name}"))?;
    Ok(std::fs::write(page, [before, &open, text, &close, after].concat())?)
}

/// Prints `text`, and makes it the value of a preset's field, whose line the preset must have.
pub fn set_in_preset(preset: &str, field: &str, text: &str) -> Result<()> {
    println!("{preset}: {text}");
    let (path, start) = (format!("configs/{preset}.toml"), format!("{field} = "));
    let old = std::fs::read_to_string(&path)?;
    let line = old.lines().find(|line| line.starts_with(&start));
    let line = line.with_context(|| format!("{path} has no line for {field}"))?;
    let new = old.replacen(&format!("\n{line}\n"), &format!("\n{start}{text:?}\n"), 1);
    Ok(std::fs::write(path, new)?)
}

/// The mean of the values' sizes.
pub fn mean_size(values: impl IntoIterator<Item = f64>) -> f64 {
    let sizes: Vec<f64> = values.into_iter().map(f64::abs).collect();
    sizes.iter().sum::<f64>() / sizes.len() as f64
}

/// The median of the values' sizes. There must be some.
pub fn median_size(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sizes: Vec<f64> = values.into_iter().map(f64::abs).collect();
    sizes.sort_by(f64::total_cmp);
    (sizes[(sizes.len() - 1) / 2] + sizes[sizes.len() / 2]) / 2.0
}

//! Putting measured figures into the docs.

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

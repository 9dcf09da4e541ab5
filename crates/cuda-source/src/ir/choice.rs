//! Finding the kernel that the user means.

use cachesim_record::{Error, Result};

use super::names::{innermost, name, signature};
use super::text::{bare, first_global};
use crate::compile::{Compiled, SELECTOR, list};

/// The symbols of a module's kernels. Clang marks them in their definition, or else in a list.
fn kernels(ir: &str) -> Vec<&str> {
    let marks_kernel = |line: &&str| {
        (line.starts_with("define ") && line.contains(" ptx_kernel "))
            || (line.starts_with('!') && line.contains(", !\"kernel\", i32 1"))
    };
    let mut symbols: Vec<_> = ir.lines().filter(marks_kernel).filter_map(first_global).collect();
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}

/// The symbol of the kernel that `wanted` names: as C++ would read it, or else as its signature, its
/// symbol, or its bare name where only one kernel has that.
pub fn choose<'a>(compiled: &'a Compiled, wanted: &str) -> Result<&'a str> {
    let kernels = kernels(&compiled.ir);
    let selector = compiled.ir.lines().find_map(|line| line.strip_prefix(&format!("@{SELECTOR} ")));
    if let Some(symbol) = selector.and_then(first_global).filter(|it| kernels.contains(it)) {
        return Ok(symbol);
    }
    let is_wanted = |text: &str| text.replace(' ', "") == wanted.replace(' ', "");
    let matching = |symbol: &&str| {
        let name = name(symbol);
        let template = name.split('<').next().unwrap_or_default();
        [bare(symbol), &signature(symbol), &name, template, &innermost(&name)]
            .into_iter()
            .any(is_wanted)
    };
    let candidates: Vec<_> = kernels.iter().copied().filter(matching).collect();
    match candidates[..] {
        [symbol] => Ok(symbol),
        [] => Err(not_found(compiled, wanted, &kernels)),
        _ => {
            let signatures: Vec<_> = candidates.into_iter().map(signature).collect();
            Err(Error::Request(format!(
                "several kernels have that name: {}",
                signatures.join("; ")
            )))
        }
    }
}

fn not_found(compiled: &Compiled, wanted: &str, kernels: &[&str]) -> Error {
    let (omissions, wanted) = (&compiled.omissions, innermost(wanted));
    if let Some(dropped) = omissions.dropped.iter().find(|dropped| dropped.name == wanted) {
        return Error::Compile(omissions.explain(&dropped.error));
    }
    let names: Vec<_> = kernels.iter().copied().map(name).collect();
    let known = list(&names).unwrap_or("no other".into());
    let reason = match compiled.selector_error.as_deref() {
        Some(error) if error.contains("overloaded function") => {
            " (a template needs arguments that fit it, as in 'sgemm<32>')".into()
        }
        Some(error) => format!(" ({error})"),
        None => String::new(),
    };
    Error::Request(
        omissions.explain(&format!("the file has no such kernel{reason}; it has {known}")),
    )
}

//! Rebuilds the crate when a bundled suite, which it embeds, changes.

fn main() {
    println!("cargo::rerun-if-changed=../../traces");
}

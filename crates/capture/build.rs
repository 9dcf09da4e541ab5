//! Compiles the OpenCL layer and the library for CUDA programs into the shared libraries that this
//! crate embeds.

use std::env;
use std::path::Path;
use std::process::Command;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"))
}

fn main() {
    compile("layer", &variable("DEP_CACHESIM_LAYER_SOURCES"), 1);
    // Kernels wait for this one, which handles every word that they record.
    compile("inject", &variable("DEP_CACHESIM_CUDA_INJECT_SOURCES"), 2);
}

fn compile(name: &str, sources: &str, opt_level: u8) {
    println!("cargo::rerun-if-changed={sources}");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .args(["--crate-type=cdylib", &format!("--crate-name=cachesim_{name}"), "--edition=2024"])
        .args(["--cfg=shared_library", "--target", &variable("TARGET")])
        .arg(format!("-Copt-level={opt_level}"))
        // Several units would be optimised a second time, when they are joined.
        .args(["-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=symbols"])
        // A loader closes a driver that has no platforms, and the hooks must outlive that. The
        // library's own calls must not bind to the loader's functions of the same name.
        .arg("-Clink-arg=-Wl,-z,nodelete,-Bsymbolic")
        .arg(Path::new(sources).join("lib.rs"))
        .arg("-o")
        .arg(Path::new(&variable("OUT_DIR")).join(format!("{name}.so")));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().expect("cannot start rustc").success(), "{name}.so did not compile");
}

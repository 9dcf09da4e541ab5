//! The model against the published programs' recorded results, and against a literal restatement.

mod cases;
mod literal;
mod published;
mod rules;

use cachesim_model::Config;
use cachesim_reuse::Outcome;
use cachesim_trace::{Launch, Origin};

/// A `.trc` text as a launch.
fn load(text: &str) -> (Launch, Origin) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let trace = cachesim_formats::open(file.path()).unwrap();
    (trace.launches[0].load().unwrap(), trace.run.origin)
}

/// Runs `fermi-16k` with no jitter and then these settings, which spaces separate.
fn simulate((launch, origin): &(Launch, Origin), settings: &str) -> Outcome {
    let settings: Vec<_> =
        ["reuse.latency_deviation=0"].into_iter().chain(settings.split_whitespace()).collect();
    cachesim_reuse::simulate(launch, *origin, &Config::preset("fermi-16k", &settings).unwrap())
        .unwrap()
}

//! The project's chores: `cargo xtask --help` lists them.

mod dist;
mod fuzz;
mod shell;
mod slurm;
mod test;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Install what the tests need, then run them all
    Test(test::Args),
    /// Run a sweep on a one-node Slurm and compare it with a local one
    Slurm(slurm::Args),
    /// Fuzz the parsers
    Fuzz(fuzz::Args),
    /// Build the release archive
    Dist(dist::Args),
}

fn main() -> anyhow::Result<()> {
    std::env::set_current_dir(shell::root())?;
    match Chore::parse() {
        Chore::Test(args) => test::run(args),
        Chore::Slurm(args) => slurm::run(args),
        Chore::Fuzz(args) => fuzz::run(args),
        Chore::Dist(args) => dist::run(args),
    }
}

//! `cargo xtask performance`: the figures of `docs/performance.md`.

#[path = "../../../benches/generate.rs"]
mod generate;
mod ratios;
mod scale;

use std::fmt::Write as _;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use cachesim_trace::{Run, gct};
use wait4::Wait4;

use crate::table::parse_rows;
use crate::{figures, shell};

const PAGE: &str = "docs/performance.md";

#[derive(clap::Args)]
pub struct Args {
    /// A folder with an Accel-Sim trace, to time against md5sum
    #[arg(long, value_name = "DIR")]
    accelsim: Option<PathBuf>,
    /// Only these tables: speed, ratios, growth, scale or threads [default: all]
    #[arg(long, value_name = "TABLE")]
    only: Vec<String>,
    /// The cachesim to run, rather than building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu_seconds: f64,
    seconds: f64,
    mebibytes: u64,
}

/// The least of several runs, since noise only ever adds.
pub fn cost(command: &mut Command, runs: usize) -> Result<Cost> {
    let mut least = Cost { cpu_seconds: f64::MAX, seconds: f64::MAX, mebibytes: 0 };
    for _ in 0..runs {
        let start = Instant::now();
        let used = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        ensure!(used.status.success(), "{command:?} failed");
        least.seconds = least.seconds.min(start.elapsed().as_secs_f64());
        least.cpu_seconds =
            least.cpu_seconds.min((used.rusage.utime + used.rusage.stime).as_secs_f64());
        least.mebibytes = used.rusage.maxrss >> 20;
    }
    Ok(least)
}

struct Bench {
    binary: PathBuf,
    folder: tempfile::TempDir,
}

pub fn run(args: Args) -> Result<()> {
    let binary = shell::binary(args.binary)?;
    std::fs::create_dir_all(shell::target())?;
    let bench = Bench { binary, folder: tempfile::tempdir_in(shell::target())? };
    let tables: [(_, &dyn Fn() -> Result<String>); 5] = [
        ("speed", &|| bench.speed(args.accelsim.as_deref())),
        ("ratios", &|| bench.ratios()),
        ("growth", &|| bench.growth()),
        ("scale", &|| bench.scale()),
        ("threads", &|| bench.threads()),
    ];
    for (name, table) in tables {
        if args.only.is_empty() || args.only.iter().any(|only| only == name) {
            figures::replace(PAGE, name, &table()?)?;
        }
    }
    Ok(())
}

impl Bench {
    fn cachesim(&self, inputs: &[impl AsRef<Path>], flags: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(inputs.iter().map(AsRef::as_ref)).args(flags.split_whitespace());
        // A table would also look for findings.
        command.arg("--format=csv");
        command
    }

    fn text(
        &self,
        name: &str,
        blocks: u64,
        generator: fn(u64, &mut dyn Write) -> std::io::Result<()>,
    ) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        let mut file = BufWriter::new(std::fs::File::create(&path)?);
        generator(blocks, &mut file)?;
        file.flush()?;
        Ok(path)
    }

    fn gct(&self, launch: &cachesim_trace::Launch) -> Result<PathBuf> {
        let path = self.folder.path().join("generated.gct");
        let mut writer = gct::Writer::create(&path, &Run::default())?;
        writer.write_launch(launch)?;
        writer.finish()?;
        Ok(path)
    }

    fn speed(&self, accelsim: Option<&Path>) -> Result<String> {
        let mut table =
            String::from("| Run | CPU time | Result | Peak memory |\n|---|--:|--:|--:|\n");
        let mut row = |name: &str, cost: Cost, result: String| {
            writeln!(
                table,
                "| {name} | {:.3} s | {result} | {} MiB |",
                cost.cpu_seconds, cost.mebibytes
            )
        };
        let (matmul, gather) = (
            self.text("matmul.trc", 64, generate::matmul_trc)?,
            self.text("gather.trc", 128, generate::gather_trc)?,
        );
        let reuse = "--model reuse --set reuse.latency_deviation=0";
        let mut against_md5 = vec![
            ("Matrix product `.trc`, `h100`", &*matmul, ""),
            ("Matrix product `.trc`, reuse model", &matmul, reuse),
            ("Gather `.trc`, reuse model", &gather, reuse),
        ];
        against_md5.extend(
            accelsim.map(|folder| ("Accel-Sim trace, `rtx3070`", folder, "--config rtx3070")),
        );
        for (name, path, flags) in against_md5 {
            let files = if path.is_dir() {
                path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?
            } else {
                vec![path.to_owned()]
            };
            let (ours, md5) = (
                cost(self.cachesim(&[path], flags).arg("-j1"), 7)?,
                cost(Command::new("md5sum").args(files), 7)?,
            );
            row(name, ours, format!("{:.2} x `md5sum`", ours.cpu_seconds / md5.cpu_seconds))?;
        }
        let basic = crate::validate::basic_traces()?;
        for (name, inputs) in [
            ("The basic workloads, `h100`", basic),
            ("`--suite rodinia`", vec!["--suite=rodinia".into()]),
        ] {
            let csv = shell::read(self.cachesim(&inputs, "").stderr(Stdio::null()))?;
            let mut sectors = 0;
            for launch in parse_rows(&csv)? {
                sectors += launch["l1_load_sectors"].parse::<u64>()?
                    + launch["l1_store_sectors"].parse::<u64>()?;
            }
            let ours = cost(&mut self.cachesim(&inputs, "-j1"), 1)?;
            row(
                name,
                ours,
                format!(
                    "{:.1} million sectors per CPU second",
                    sectors as f64 / ours.cpu_seconds / 1e6
                ),
            )?;
        }
        let suite = cost(&mut self.cachesim(&["--suite=rodinia"], "-j2"), 3)?;
        row("`--suite rodinia -j 2`", suite, format!("{:.2} s by the clock", suite.seconds))?;
        let headline = format!(
            "- **Speed:** the Rodinia suite takes {:.1} s on two cores (docs/performance.md).\n",
            suite.seconds
        );
        figures::replace("README.md", "speed", &headline)?;
        Ok(table)
    }

    fn growth(&self) -> Result<String> {
        let mut table = String::from(
            "| Format | Accesses | File | CPU time | Per access | Peak memory |\n|---|--:|--:|--:|--:|--:|\n",
        );
        let billion = 1_000_000_000_u64.div_ceil(generate::MATMUL_BLOCK_ACCESSES);
        let sizes = [
            (".trc", 64),
            (".trc", 640),
            (".traceg", 64),
            (".traceg", 640),
            (".gct", 64),
            (".gct", 640),
            (".gct", billion),
        ];
        for (format, blocks) in sizes {
            let path = match format {
                ".trc" => self.text("long.trc", blocks, generate::matmul_trc)?,
                ".traceg" => self.text("long.traceg", blocks, generate::matmul_accelsim)?,
                _ => self.gct(&generate::matmul_launch(blocks)?)?,
            };
            let Cost { cpu_seconds, mebibytes, .. } = cost(&mut self.cachesim(&[&path], "-j1"), 3)?;
            let (millions, megabytes) = (
                (blocks * generate::MATMUL_BLOCK_ACCESSES) as f64 / 1e6,
                path.metadata()?.len() as f64 / 1e6,
            );
            let each = cpu_seconds * 1e3 / millions;
            writeln!(
                table,
                "| `{format}` | {millions:.0} million | {megabytes:.2} MB | {cpu_seconds:.2} s | {each:.1} ns | {mebibytes} MiB |"
            )?;
            std::fs::remove_file(path)?;
        }
        Ok(table)
    }

    fn threads(&self) -> Result<String> {
        let cores = std::thread::available_parallelism()?.get();
        let counts: Vec<usize> = (1..=cores.ilog2()).map(|power| 1 << power).collect();
        let headings: String = counts.iter().map(|count| format!(" {count} threads |")).collect();
        let mut table = format!(
            "| One launch | 1 thread |{headings}\n|---|--:|{}\n",
            "--:|".repeat(counts.len())
        );
        for (name, launch) in [
            ("Matrix product", generate::matmul_launch(16384)?),
            ("Gather", generate::gather_launch(8192)?),
        ] {
            let path = self.gct(&launch)?;
            let seconds = |threads: usize| -> Result<f64> {
                Ok(cost(&mut self.cachesim(&[&path], &format!("-j{threads}")), 2)?.seconds)
            };
            let alone = seconds(1)?;
            let (mut own, mut limit) = (String::new(), String::new());
            for &count in &counts {
                write!(own, " {:.1} x |", alone / seconds(count)?)?;
                write!(
                    limit,
                    " {:.1} x |",
                    alone * count as f64 / self.side_by_side(&path, count)?
                )?;
            }
            writeln!(table, "| {name} | {alone:.2} s |{own}\n| As separate runs | |{limit}")?;
        }
        Ok(table)
    }

    /// The seconds that so many one-thread runs take together, which shows what the machine can give.
    fn side_by_side(&self, path: &Path, count: usize) -> Result<f64> {
        let start = Instant::now();
        std::thread::scope(|scope| {
            let run = || cost(&mut self.cachesim(&[path], "-j1"), 1);
            let runs: Vec<_> = (0..count).map(|_| scope.spawn(run)).collect();
            runs.into_iter()
                .try_for_each(|run| run.join().expect("timing does not panic").map(drop))
        })?;
        Ok(start.elapsed().as_secs_f64())
    }
}

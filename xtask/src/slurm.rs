//! `cargo xtask slurm`: a sweep on a real one-node Slurm, which must equal a local one.
//!
//! The daemons run as the present user, on loopback, with all their files in a temporary folder.

use std::fs;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::shell;

const STUDY: &str = r#"
suite = "rodinia"
[vary]
"l1.size" = "16KiB..128KiB"
"l1.ways" = "2..8"
"l1.policy" = ["lru", "fifo"]
"#;
/// A name that a careless script or log pattern would trip over.
const FOLDER: &str = "it's $(a) 100%j sweep";

#[derive(clap::Args)]
pub struct Args {
    /// The cachesim to test, in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let packages = [("/usr/sbin/slurmctld", "slurm-wlm"), ("/usr/sbin/munged", "munge")];
    let missing = packages.iter().filter(|(file, _)| !Path::new(file).exists());
    shell::install(&missing.map(|&(_, package)| package).collect::<Vec<_>>())?;
    let binary = shell::binary(args.binary)?;
    let cluster = Cluster::start()?;
    let work = cluster.folder.path();
    fs::write(work.join("a study.toml"), STUDY)?;
    let sweep = |folder: &str, more: &[&str]| {
        shell::read(
            cluster.command(&binary).args(["sweep", "a study.toml", "-o", folder]).args(more),
        )
    };
    let submit = || sweep(FOLDER, &["--slurm", "--tasks", "2", "--", "--time=30", "--comment=a b"]);
    let results = work.join(FOLDER).join("results.csv");
    let parts = || fs::read_dir(work.join(FOLDER).join("parts")).map_or(0, Iterator::count);

    print!("{}", submit()?);
    let mut task = String::new();
    wait_for("a task to save a part", || {
        task = cluster
            .queue(&["--states=RUNNING", "--format=%i"])?
            .lines()
            .next()
            .unwrap_or("")
            .into();
        Ok(!task.is_empty() && parts() > 4)
    })?;
    ensure!(cluster.queue(&["--format=%k"])?.lines().all(|it| it == "a b"), "an option was lost");
    shell::run(cluster.command("scancel").args(["--signal=KILL", "--full", &task]))?;
    wait_for("the jobs to end", || Ok(cluster.queue(&[])?.is_empty()))?;
    ensure!(!results.exists(), "a sweep with a killed task has a results.csv");
    let logs = read_files(&work.join(FOLDER).join("slurm"));
    ensure!(logs.contains("not finished"), "the merge does not say what is missing:\n{logs}");
    println!("killed task {task}: the merge refused an incomplete sweep");

    print!("{}", submit()?);
    wait_for("the jobs to end", || Ok(cluster.queue(&[])?.is_empty()))?;
    sweep("local", &[])?;
    let on_slurm =
        fs::read(results).with_context(|| read_files(&work.join(FOLDER).join("slurm")))?;
    ensure!(on_slurm == fs::read(work.join("local/results.csv"))?, "the two results.csv differ");
    println!("Slurm and a local run gave the same {} bytes of results.csv", on_slurm.len());
    Ok(())
}

fn wait_for(what: &str, mut happened: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !happened()? {
        if start.elapsed() > Duration::from_secs(900) {
            bail!("gave up waiting for {what}");
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    Ok(())
}

/// The text of a folder's logs.
fn read_files(folder: &Path) -> String {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let logs = paths.filter(|path| path.extension().is_some_and(|it| it == "log"));
    logs.filter_map(|path| fs::read_to_string(path).ok()).collect()
}

struct Cluster {
    daemons: Vec<Child>,
    folder: TempDir,
}

impl Cluster {
    fn start() -> Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir()?;
        let mut cluster = Self { daemons: Vec::new(), folder };
        let top = cluster.folder.path().display().to_string();
        fs::write(cluster.folder.path().join("slurm.conf"), configuration(&top)?)?;
        shell::run(Command::new("/usr/sbin/mungekey").arg(format!("--keyfile={top}/munge.key")))?;
        let files = ["key-file", "socket", "pid-file", "seed-file"]
            .map(|option| format!("--{option}={top}/munge.{}", option.trim_end_matches("-file")));
        // Without --force, munged wants a socket that every user can reach.
        cluster.spawn("munged", &["--foreground", "--force"], &files)?;
        wait_for("munge", || cluster.check(Path::new(&top).join("munge.socket").exists()))?;
        cluster.spawn("slurmctld", &["-D", "-i"], &[])?;
        cluster.spawn("slurmd", &["-D", "-N", "node"], &[])?;
        wait_for("the node", || {
            let state = cluster.command("sinfo").args(["--noheader", "--format=%T"]).output()?;
            cluster.check(state.stdout.starts_with(b"idle\n"))
        })?;
        Ok(cluster)
    }

    fn spawn(&mut self, daemon: &str, flags: &[&str], files: &[String]) -> Result<()> {
        let log = fs::File::create(self.folder.path().join(format!("{daemon}.log")))?;
        let mut command = self.command(Path::new("/usr/sbin").join(daemon));
        command.args(flags).args(files).stdout(Stdio::null()).stderr(log);
        self.daemons.push(command.spawn().with_context(|| format!("cannot start {daemon}"))?);
        Ok(())
    }

    /// Passes `ready` on, unless a daemon has ended.
    fn check(&mut self, ready: bool) -> Result<bool> {
        for daemon in &mut self.daemons {
            ensure!(
                daemon.try_wait()?.is_none(),
                "a daemon ended:\n{}",
                read_files(self.folder.path())
            );
        }
        Ok(ready)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command.current_dir(self.folder.path());
        command
    }

    fn queue(&self, options: &[&str]) -> Result<String> {
        shell::read(self.command("squeue").arg("--noheader").args(options))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if matches!(self.check(true), Ok(true)) && self.daemons.len() == 3 {
            self.command("scancel").arg("--partition=all").status().ok();
            wait_for("the jobs to end", || Ok(self.queue(&[])?.is_empty())).ok();
        }
        for daemon in self.daemons.iter_mut().rev() {
            Command::new("sh").args(["-c", &format!("kill {}", daemon.id())]).output().ok();
            daemon.wait().ok();
        }
    }
}

fn configuration(top: &str) -> Result<String> {
    // Told not to listen everywhere, the daemons listen where the machine's name resolves to.
    let name = shell::read(Command::new("uname").arg("-n"))?;
    let address = (name.trim(), 0).to_socket_addrs()?.find(SocketAddr::is_ipv4);
    let address = address.filter(|address| address.ip().is_loopback());
    let address = address.context("this machine's name must resolve to a loopback address")?;
    let listeners = [TcpListener::bind(address)?, TcpListener::bind(address)?];
    let address = address.ip();
    let (controller, node) = (listeners[0].local_addr()?.port(), listeners[1].local_addr()?.port());
    let user = shell::read(Command::new("id").arg("-un"))?;
    let user = user.trim();
    Ok(format!(
        "ClusterName=cachesim
SlurmctldHost=localhost({address})
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={top}/munge.socket
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/spool
SlurmctldPidFile={top}/slurmctld.pid
SlurmdPidFile={top}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1
NodeName=node NodeHostname=localhost NodeAddr={address} CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
"
    ))
}

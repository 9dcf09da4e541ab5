//! The log of every request, and the stream that reaches DRAM.

use std::io::{self, Write};

use anyhow::{Context, Result};
use cachesim_model::{Access, Action, Lookup, Observer, Transfer};
use cachesim_report::{Format, Table};
use cachesim_trace::{AtomicFile, Space};

use crate::{LaunchId, Options};

const HEADER: &str = "benchmark,kernel,launch,time,sm,warp,site,kind,line_address,sectors,l1,l2,dram_read_sectors,dram_write_sectors";

pub(crate) struct Logs {
    requests: Option<AtomicFile>,
    dram: Option<AtomicFile>,
    /// The start of each row of the current launch.
    names: String,
    /// The request whose effects further down are being gathered.
    open: Option<Request>,
    failure: io::Result<()>,
}

struct Request {
    l1: Access,
    l2: &'static str,
    dram: [u32; 2],
}

impl Logs {
    pub fn create(options: &Options) -> Result<Option<Self>> {
        let mut requests = options.request_log.as_deref().map(AtomicFile::create).transpose()?;
        let dram = options.dram_trace.as_deref().map(AtomicFile::create).transpose()?;
        requests.iter_mut().try_for_each(|file| writeln!(file, "{HEADER}"))?;
        let is_wanted = requests.is_some() || dram.is_some();
        Ok(is_wanted.then(|| Self {
            requests,
            dram,
            names: String::new(),
            open: None,
            failure: Ok(()),
        }))
    }

    pub fn begin_launch(&mut self, id: &LaunchId) {
        self.close_request();
        // A table's header is the one way that names are quoted for CSV.
        let mut names = Vec::new();
        self.note(Table::new([&*id.benchmark, &*id.kernel]).write(Format::Csv, &mut names));
        self.names = format!("{},{}", String::from_utf8_lossy(&names).trim_end(), id.launch);
    }

    pub fn finish(mut self) -> Result<()> {
        self.close_request();
        self.failure.context("cannot write the log")?;
        Ok(self.requests.into_iter().chain(self.dram).try_for_each(AtomicFile::commit)?)
    }

    fn note(&mut self, result: io::Result<()>) {
        if self.failure.is_ok() {
            self.failure = result;
        }
    }

    fn close_request(&mut self) {
        let (Some(Request { l1, l2, dram: [reads, writes] }), Some(file)) =
            (self.open.take(), &mut self.requests)
        else {
            return;
        };
        let Access { time, sm, warp, site, address, sectors, .. } = l1;
        let (names, kind, l1) = (&self.names, kind(&l1), outcome(&l1));
        let written = writeln!(
            file,
            "{names},{time},{sm},{warp},{site},{kind},{address:#x},{sectors},{l1},{l2},{reads},{writes}"
        );
        self.note(written);
    }
}

fn kind(access: &Access) -> &'static str {
    match (access.action, access.space) {
        (Action::Read, Space::Constant) => "constant_load",
        (Action::Read, Space::Local) => "local_load",
        (Action::Write, Space::Local) => "local_store",
        (Action::Read, _) => "load",
        (Action::Write, _) => "store",
        (Action::Atomic, _) => "atomic",
        _ => "write_back",
    }
}

fn outcome(access: &Access) -> &'static str {
    match access.lookup {
        Lookup::Hit if access.in_flight > 0 => "in_flight",
        Lookup::Hit => "hit",
        Lookup::SectorMiss => "sector_miss",
        Lookup::Miss => "miss",
        Lookup::Merged => "merged",
        _ => "bypass",
    }
}

impl Observer for Logs {
    fn l1(&mut self, access: &Access) {
        self.close_request();
        self.open = Some(Request { l1: *access, l2: "none", dram: [0; 2] });
    }

    fn l2(&mut self, access: &Access) {
        if let Some(request) =
            self.open.as_mut().filter(|request| !access.crossed && !request.l2.ends_with("miss"))
        {
            request.l2 = outcome(access);
        }
    }

    fn dram(&mut self, transfer: &Transfer) {
        if let Some(request) = &mut self.open {
            request.dram[usize::from(transfer.is_write)] += transfer.sector_mask.count_ones();
        }
        if let Some(file) = &mut self.dram {
            let command = if transfer.is_write { "ST" } else { "LD" };
            let written = transfer
                .sector_addresses()
                .try_for_each(|address| writeln!(file, "{command} {address:#x}"));
            self.note(written);
        }
    }
}

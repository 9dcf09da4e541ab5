//! Follows a kernel file's events, checks that they fit together, and builds the launch.

use cachesim_trace::{Error, Launch, Result, Site};
use hashbrown::HashMap;

use super::header::{Body, Header};
use super::scanner::{Event, LineScanner};
use super::translate::{Translator, Warp};
use crate::assemble::Assembler;
use crate::limits::block_index;
use crate::regroup::{Regrouper, Row};
use crate::source::Source;
use crate::text::scan;

/// A warp is known by its block's index, shifted by this, and its index in the block.
const WARP_BITS: u32 = 11;

pub fn load(source: &Source, header: &Header) -> Result<Launch> {
    let mut loader = Loader::new(header, header.body == Body::Raw);
    let mut outcome = loader.read(source);
    if loader.sink.is_out_of_order {
        loader = Loader::new(header, true);
        outcome = loader.read(source);
    }
    outcome.and_then(|()| loader.finish())
}

/// Where rows go: straight into the launch while blocks come in order, or else through a sort.
#[derive(Default)]
struct Sink {
    assembler: Assembler,
    sorted: Option<Regrouper<u64>>,
    is_out_of_order: bool,
    warp: u64,
}

impl Sink {
    /// Starts on a warp, which puts its block in the launch even if it accesses nothing.
    fn start(&mut self, warp: u64) -> Result<()> {
        self.warp = warp;
        if self.sorted.is_some() {
            return self.push(Row { site: 0, mask: 0, addresses: &[] }, &[]);
        }
        self.is_out_of_order = !self.assembler.accepts(warp >> WARP_BITS);
        if self.is_out_of_order {
            return Err(Error::new("the blocks are out of order"));
        }
        select(&mut self.assembler, warp)
    }

    #[inline]
    fn push(&mut self, row: Row, sites: &[Site]) -> Result<()> {
        match &mut self.sorted {
            Some(rows) => rows.push(self.warp, row),
            None => self.assembler.push(row, sites),
        }
    }
}

fn select(assembler: &mut Assembler, warp: u64) -> Result<()> {
    assembler.select(warp >> WARP_BITS, warp as u32 % (1 << WARP_BITS))
}

struct Loader<'a> {
    header: &'a Header,
    translator: Translator,
    sink: Sink,
    past_header: bool,
    /// Grouped files: the line of the open `#BEGIN_TB`, and that block's index once it is named.
    block_line: Option<u64>,
    block: Option<u64>,
    /// Grouped files: the present warp, and how many instructions it has yet to show, if it said.
    warp: Option<Warp>,
    remaining: Option<u64>,
    /// Raw files: the warps that have not exited.
    running: HashMap<u64, Warp>,
}

impl<'a> Loader<'a> {
    fn new(header: &'a Header, sorts: bool) -> Self {
        Self {
            header,
            translator: Translator::new(header),
            sink: Sink { sorted: sorts.then(Regrouper::default), ..Sink::default() },
            past_header: false,
            block_line: None,
            block: None,
            warp: None,
            remaining: None,
            running: HashMap::new(),
        }
    }

    fn read(&mut self, source: &Source) -> Result<()> {
        let layout = self.header.layout;
        scan(
            self.header.lines(source)?,
            || LineScanner::new(layout),
            |s, line| self.take(s, line),
        )?;
        if let Some(line) = self.block_line {
            return Err(
                Error::new("the file is truncated: this block has no `#END_TB`").at_line(line)
            );
        }
        let mut running: Vec<_> = self.running.drain().collect();
        running.sort_unstable_by_key(|&(key, _)| key);
        for (key, mut warp) in running {
            self.sink.warp = key;
            self.translator.end_warp(&mut warp, &mut |row, sites| self.sink.push(row, sites))?;
        }
        Ok(())
    }

    fn take(&mut self, scanner: &mut LineScanner, first_line: u64) -> Result<()> {
        let mut rest = &scanner.addresses[..];
        for &(event, line) in &scanner.events {
            let line = first_line + u64::from(line);
            let at_line = |error: Error| error.at_line(line);
            let Event::Instruction { decoded, mask, addresses: count } = event else {
                self.structure(event, line).map_err(at_line)?;
                continue;
            };
            let addresses;
            (addresses, rest) = rest.split_at(count as usize);
            let (decoded, key) = (&mut scanner.decoded[decoded as usize], self.sink.warp);
            let is_raw = self.header.layout.names_warp;
            let warp = match (&mut self.warp, &mut self.remaining) {
                _ if is_raw => self.running.get_mut(&key).expect("a place comes first"),
                (_, Some(0)) => {
                    Err(at_line(Error::new("the warp has more lines than its `insts`")))?
                }
                (Some(warp), remaining) => {
                    *remaining = remaining.map(|remaining| remaining - 1);
                    warp
                }
                (None, _) => Err(at_line(Error::new("no `warp =` comes before the instruction")))?,
            };
            let emit = &mut |row: Row, sites: &[Site]| self.sink.push(row, sites);
            self.translator.execute(warp, decoded, (mask, addresses), emit).map_err(at_line)?;
            if is_raw && mask != 0 && warp.running == 0 {
                self.running.remove(&key);
            }
        }
        Ok(())
    }

    fn structure(&mut self, event: Event, line: u64) -> Result<()> {
        let refuse = |cause: &str| Err(Error::new(cause));
        let was_past_header = self.past_header;
        self.past_header |= !matches!(event, Event::Header);
        match event {
            Event::Header if was_past_header => {
                return refuse("a header line follows the instructions; a file holds one launch");
            }
            Event::Header | Event::Instruction { .. } => {}
            Event::Place(block, warp) => {
                self.sink.warp = self.key(block_index(self.header.info.grid, block)?, warp)?;
                if !self.running.contains_key(&self.sink.warp) {
                    self.running.insert(self.sink.warp, Warp::default());
                    self.sink.start(self.sink.warp)?;
                }
            }
            _ if self.header.body == Body::Raw => return refuse("a raw trace has no such line"),
            Event::BeginBlock if self.block_line.is_some() => {
                return refuse("the block before this one has no `#END_TB`");
            }
            Event::BeginBlock => self.block_line = Some(line),
            _ if self.block_line.is_none() => {
                return refuse("no `#BEGIN_TB` comes before the line");
            }
            Event::Block(block) => self.block = Some(block_index(self.header.info.grid, block)?),
            Event::Warp(warp) => {
                let Some(block) = self.block else {
                    return refuse("no `thread block =` comes before the warp");
                };
                self.end_warp()?;
                self.sink.start(self.key(block, warp)?)?;
                self.warp = Some(Warp::default());
            }
            Event::Length(length) => self.remaining = Some(length),
            Event::EndBlock => {
                self.end_warp()?;
                (self.block_line, self.block) = (None, None);
            }
        }
        Ok(())
    }

    fn key(&self, block: u64, warp: u32) -> Result<u64> {
        let size = self.header.info.block;
        if u64::from(warp) * 32 >= size.count() {
            return Err(Error::new(format_args!("a block of {size} has no warp {warp}")));
        }
        Ok(block << WARP_BITS | u64::from(warp))
    }

    fn end_warp(&mut self) -> Result<()> {
        if let Some(missing @ 1..) = self.remaining.take() {
            let cause = format!("the warp before this line lacks {missing} of its `insts` lines");
            return Err(Error::new(cause));
        }
        let Some(mut warp) = self.warp.take() else { return Ok(()) };
        self.translator.end_warp(&mut warp, &mut |row, sites| self.sink.push(row, sites))
    }

    fn finish(self) -> Result<Launch> {
        let Sink { mut assembler, sorted, .. } = self.sink;
        if let Some(rows) = sorted {
            rows.drain(|warp, row| {
                select(&mut assembler, warp as u64)?;
                assembler.push(row, self.translator.sites())
            })?;
        }
        assembler.end_block()?;
        let mut info = self.header.info.clone();
        // Every block executes something, if only its exit.
        let (found, all) = (assembler.blocks, info.grid.count());
        if found == 0 {
            return Err(Error::new("the file is truncated: no instructions follow its header"));
        } else if found < all {
            let caveat = format!(
                "The file has {found} of the grid's {all} blocks: it is a sample, or cut short."
            );
            info.caveats.push(caveat);
        }
        let sites = self.translator.finish(&mut info.caveats);
        assembler.finish(info, sites)
    }
}

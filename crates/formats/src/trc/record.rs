//! One line of a `.trc` file, in full generality.

use std::ops::Range;

use cachesim_trace::{Error, Kind, Result, Site};

use super::{Dialect, MAX_THREADS};
use crate::limits::checked_size;
use crate::text::{Fields, is_comment, quoted};

/// What a record says apart from its thread and address. Records that agree on it share a site.
/// Loads sort first, since a store takes the step of the load before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteKey {
    pub is_store: bool,
    pc: u64,
    /// 0 for a masked lane.
    bytes: u32,
    blocking: bool,
}

impl SiteKey {
    pub fn is_masked(self) -> bool {
        self.bytes == 0
    }

    pub fn site(self, dialect: Dialect) -> Site {
        let kind = match self {
            _ if self.is_masked() => Kind::Masked,
            _ if self.is_store => Kind::Store,
            _ => Kind::Load,
        };
        let mut site = Site::new(kind, self.bytes);
        site.pc = (dialect == Dialect::FiveColumn).then_some(self.pc);
        site.blocking = self.blocking;
        site
    }
}

pub struct Record {
    pub thread: u32,
    pub address: u64,
    pub key: SiteKey,
    /// Where in the line the thread and the address stand.
    pub places: [Range<usize>; 2],
}

impl Dialect {
    /// The dialect of a first record.
    pub(super) fn of(line: &[u8]) -> Result<Self> {
        let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        match words.take_while(|word| !is_comment(word)).count() {
            4 => Ok(Self::FourColumn),
            5 => Ok(Self::FiveColumn),
            columns => Err(Error::new(format_args!(
                "the line is {}: a record has 4 or 5 columns, separated by spaces, and {} has {columns}",
                if columns < 4 { "short" } else { "long" },
                quoted(line)
            ))),
        }
    }
}

pub fn parse(line: &[u8], dialect: Dialect) -> Result<Record> {
    let mut fields = Fields(line);
    let placed = |fields: &mut Fields, what| {
        let start = line.len() - fields.rest().len();
        fields.number(what).map(|value| (value, start..line.len() - fields.0.len()))
    };
    let (thread, thread_place) = placed(&mut fields, "thread id")?;
    if thread >= MAX_THREADS.into() {
        let last = MAX_THREADS - 1;
        return Err(Error::new(format_args!("the thread id {thread} is past the limit of {last}")));
    }
    let mut key = SiteKey::default();
    let (address, address_place);
    match dialect {
        Dialect::FourColumn => {
            key.is_store = is_store(fields.decimal("direction")?)?;
            (address, address_place) = placed(&mut fields, "address")?;
            key.bytes = checked_size(fields.number("access size")?)?;
            key.blocking = !key.is_store;
        }
        Dialect::FiveColumn => {
            (address, address_place) = placed(&mut fields, "address")?;
            match (address, fields.number("access size")?) {
                (0, 0) => {}
                (0, bytes) => drop(checked_size(bytes)?),
                (_, bytes) => key.bytes = checked_size(bytes)?,
            }
            key.pc = fields.number("pc")?;
            key.blocking = fields.decimal::<u64>("blocking flag")? != 0;
        }
    }
    if !is_comment(fields.rest()) {
        let extra = quoted(fields.0.trim_ascii_end());
        return Err(Error::new(format_args!("{extra} is more than the first record's columns")));
    }
    Ok(Record { thread: thread as u32, address, key, places: [thread_place, address_place] })
}

fn is_store(direction: u64) -> Result<bool> {
    if direction > 1 {
        let cause = format!("the direction is {direction}, not 0 (load) or 1 (store)");
        return Err(Error::new(cause));
    }
    Ok(direction == 1)
}

//! The fields of an instruction line from its registers on.

use cachesim_trace::{Error, Result, SECTOR_BYTES, Space};

use crate::limits::checked_size;
use crate::nvbit::{Opcode, Operation, Registers};
use crate::text::{Fields, quoted};

/// How many spaces there are.
pub const SPACES: usize = Space::ClusterShared as usize + 1;

/// What is the same each time that an instruction is executed.
#[derive(Clone, Debug)]
pub struct Decoded {
    pub pc: u64,
    pub source_line: u32,
    pub opcode: Opcode,
    /// Per lane; 0 where the line has no addresses.
    pub bytes: u32,
    /// The registers that it reads or overwrites, and so must wait for.
    pub needs: Registers,
    /// Those that it would fill from memory.
    pub fills: Registers,
    /// Its site in each space that it has reached, as a place in the launch's list.
    pub sites: [Option<u32>; SPACES],
}

impl Decoded {
    /// Takes the fields from the count of destinations to the width.
    pub fn parse(fields: &mut Fields, pc: u64, source_line: u32) -> Result<Self> {
        let destinations = registers(fields, "number of destination registers")?;
        let name = fields.word("opcode")?;
        if !name[0].is_ascii_alphabetic() {
            return Err(Error::new(format_args!("expected an opcode but found {}", quoted(name))));
        }
        let opcode = Opcode::new(name);
        let sources = registers(fields, "number of source registers")?;
        // Some tracers put a flag before the width of these, which never have addresses.
        let width: u64 = fields.decimal("width")?;
        let bytes = match opcode.operation {
            _ if width == 0 || opcode.mnemonic.contains("GMMA") => 0,
            Operation::Access(..) | Operation::AsyncCopy => {
                opcode.bytes().unwrap_or(checked_size(width)?)
            }
            _ => 4,
        };

        let (mut needs, mut fills) = (Registers::default(), Registers::default());
        sources.iter().chain(&destinations).for_each(|&register| needs.insert(register));
        destinations.iter().for_each(|&first| fills.insert_value(first, bytes));
        match opcode.operation {
            Operation::AsyncCopy => fills.insert(Registers::ASYNC_COPIES),
            Operation::AsyncWait => needs.insert(Registers::ASYNC_COPIES),
            _ => {}
        }
        Ok(Self { pc, source_line, opcode, bytes, needs, fills, sites: [None; SPACES] })
    }
}

/// A count and that many names. Predicates and uniform registers take no data from L1.
fn registers(fields: &mut Fields, what: &str) -> Result<Vec<u32>> {
    let mut numbers = Vec::new();
    for _ in 0..fields.decimal::<u8>(what)? {
        if let [b'R' | b'r', digits @ ..] = fields.word("register")? {
            let number = Fields(digits).decimal::<u8>("register").ok().map(u32::from);
            numbers.extend(number.filter(|&number| number != Registers::ASYNC_COPIES));
        }
    }
    Ok(numbers)
}

/// Appends an address for each active lane. What follows them on the line does not concern us.
#[inline(always)]
pub fn lane_addresses(fields: &mut Fields, mask: u32, addresses: &mut Vec<u64>) -> Result<()> {
    let count = mask.count_ones();
    match fields.decimal::<u64>("address mode")? {
        0 => {
            for _ in 0..count {
                addresses.push(fields.hexadecimal("address")?);
            }
        }
        1 => {
            let base: u64 = fields.hexadecimal("base address")?;
            let stride = fields.signed("stride")? as u64;
            let address = |lane: u32| base.wrapping_add(stride.wrapping_mul(lane.into()));
            addresses.extend((0..count).map(address));
        }
        2 => {
            let mut address: u64 = fields.hexadecimal("base address")?;
            addresses.push(address);
            for _ in 1..count {
                address = address.wrapping_add_signed(fields.signed("address difference")?);
                addresses.push(address);
            }
        }
        mode => return Err(Error::new(format_args!("the address mode is {mode}, not 0, 1 or 2"))),
    }
    Ok(())
}

/// Appends the sectors that a bulk transfer touches. Its line lists elements, not lanes.
pub fn bulk_sectors(fields: &mut Fields, sectors: &mut Vec<u64>) -> Result<()> {
    fields.hexadecimal::<u64>("barrier address")?;
    if fields.decimal::<u64>("multicast flag")? != 0 {
        fields.hexadecimal::<u64>("block mask")?;
    }
    let bytes = u64::from(fields.decimal::<u32>("byte count")?);
    let bytes_out_of_bounds = u64::from(fields.decimal::<u32>("out-of-bounds byte count")?);
    let mode: u64 = fields.decimal("address mode")?;
    let mut address: u64 = match mode {
        3 => 0,
        4 => fields.hexadecimal("base address")?,
        _ => return Err(Error::new(format_args!("the address mode is {mode}, not 3 or 4"))),
    };
    let count = u64::from(fields.decimal::<u32>("element count")?);
    let Some(element_bytes) = bytes.checked_div(count) else { return Ok(()) };
    let element_bytes = u64::from(checked_size(element_bytes.max(1))?);
    // The count includes the elements that are out of bounds, and the list does not.
    let start = sectors.len();
    for element in 0..count.saturating_sub(bytes_out_of_bounds / element_bytes) {
        if mode == 3 {
            address = fields.hexadecimal("address")?;
        } else if element > 0 {
            address = address.wrapping_add_signed(fields.signed("address difference")?);
        }
        let last = address.saturating_add(element_bytes - 1);
        for sector in (address / SECTOR_BYTES..=last / SECTOR_BYTES).map(|s| s * SECTOR_BYTES) {
            if sectors[start..].last() != Some(&sector) {
                sectors.push(sector);
            }
        }
    }
    Ok(())
}

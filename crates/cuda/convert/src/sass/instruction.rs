//! One line of SASS, such as `@!P0 LDG.E.64 R2, desc[UR4][R6.64+0x100] ;`.

use cachesim_formats::nvbit::{Opcode, Operation, Registers, Window};
use cachesim_trace::{Kind, MAX_ACCESS_BYTES};

use super::Place;

/// A spill lies at most this far into its frame. It is the most stack that a thread can have.
const MOST_FRAME_BYTES: u32 = 512 << 10;

#[derive(Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub place: Place,
    /// Whether a predicate decides which lanes execute it.
    pub is_guarded: bool,
    /// Whether the next instruction can follow it.
    pub falls_through: bool,
    /// The instructions that it can jump to.
    pub targets: Vec<usize>,
    /// The registers that it reads or overwrites, and so must wait for.
    pub needs: Registers,
    /// Those that it fills from memory.
    pub fills: Registers,
    /// If it is a load or store at a fixed place in the stack frame, as spills are: where.
    pub frame_offset: Option<u32>,
    /// Whether the disassembler says that it spills a register, or refills one.
    pub is_marked_as_spill: bool,
    /// Whether it asks for data ahead of time.
    pub is_prefetch: bool,
}

impl Instruction {
    /// Gives the labels that it can jump to as well.
    pub fn parse(text: &str, place: Place) -> (Self, Vec<&str>) {
        let (guard, text) = match text.trim().strip_prefix('@') {
            Some(guarded) => guarded.split_once(' ').unwrap_or_default(),
            None => ("PT", text),
        };
        let text = text.trim().trim_end_matches(';');
        let (name, operands) = text.split_once(' ').unwrap_or((text, ""));
        let opcode = Opcode::new(name.as_bytes());
        let is_guarded = guard != "PT";
        let has_condition = operands.split('`').next().is_some_and(|before| before.contains(','));
        let (can_jump, falls_through) = match opcode.mnemonic.as_str() {
            "BRA" | "JMP" => (true, is_guarded || has_condition),
            "BRX" | "BRXU" | "JMX" | "JMXU" => (true, is_guarded),
            "CALL" => (true, true),
            "EXIT" | "RET" => (false, is_guarded || has_condition),
            _ => (false, true),
        };
        let labels = if can_jump { labels(operands) } else { Vec::new() };
        let is_local = matches!(opcode.operation, Operation::Access(_, Window::Local));
        let (needs, fills) = dependences(&opcode, name, operands);
        let instruction = Self {
            is_prefetch: opcode.operation == Operation::Bulk(None)
                || (opcode.mnemonic == "CCTL" && name.contains(".PF")),
            frame_offset: frame_offset(operands).filter(|_| is_local),
            is_marked_as_spill: operands.contains("SpillRefill"),
            targets: Vec::new(),
            opcode,
            place,
            is_guarded,
            falls_through,
            needs,
            fills,
        };
        (instruction, labels)
    }

    /// Whether it writes a tile by TMA, which the API does not report.
    pub fn is_tensor_store(&self) -> bool {
        matches!(&*self.opcode.mnemonic, "UTMASTG" | "UTMAREDG")
    }

    /// Per lane, if it is a load or a store.
    pub fn bytes(&self) -> u32 {
        lane_bytes(&self.opcode)
    }
}

fn lane_bytes(opcode: &Opcode) -> u32 {
    opcode.bytes().unwrap_or(4).min(MAX_ACCESS_BYTES)
}

/// The one in `` `(.L_x_3) ``, or those that an indirect branch lists in a comment.
fn labels(operands: &str) -> Vec<&str> {
    let after = |mark| operands.split_once(mark).map(|(_, rest)| rest);
    let list = after("BRANCH_TARGETS").or_else(|| after("`("));
    let list = list.and_then(|rest| rest.split([')', '"']).next());
    list.into_iter().flat_map(|list| list.split(',')).map(str::trim).collect()
}

/// The constant in an address such as `[R1+0x38]`. `R1` is the stack pointer.
fn frame_offset(operands: &str) -> Option<u32> {
    let rest = operands.split_once("[R1")?.1.split(']').next()?;
    let digits = if rest.is_empty() { "0" } else { rest.strip_prefix("+0x")? };
    u32::from_str_radix(digits, 16).ok().filter(|&offset| offset < MOST_FRAME_BYTES)
}

/// The registers that some operands name. A wide operand is named by its first.
fn registers(operands: &str) -> impl Iterator<Item = u32> {
    let words = operands.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let numbers = words.filter_map(|word| word.strip_prefix('R')?.parse::<u32>().ok());
    numbers.filter(|&number| number < Registers::ASYNC_COPIES)
}

fn dependences(opcode: &Opcode, name: &str, operands: &str) -> (Registers, Registers) {
    let (mut needs, mut fills) = (Registers::default(), Registers::default());
    registers(operands).for_each(|register| needs.insert(register));
    match opcode.operation {
        Operation::Access(Kind::Load | Kind::Atomic, _) => {
            // Destinations stand before the address.
            for first in registers(operands.split('[').next().unwrap_or_default()) {
                fills.insert_value(first, lane_bytes(opcode));
            }
        }
        Operation::AsyncCopy | Operation::Bulk(Some(Kind::Load)) => {
            fills.insert(Registers::ASYNC_COPIES);
        }
        Operation::AsyncWait => needs.insert(Registers::ASYNC_COPIES),
        // Bulk loads are awaited at a barrier in shared memory.
        _ if name.starts_with("SYNCS.PHASECHK") => needs.insert(Registers::ASYNC_COPIES),
        _ => {}
    }
    (needs, fills)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Instruction, Vec<&str>) {
        Instruction::parse(text, Place::default())
    }

    #[test]
    fn a_wide_load_is_needed_by_a_reader_of_any_of_its_registers() {
        let (load, _) = parse("LDG.E.128 R4, desc[UR8][R2.64+0x10] ;");
        let waits = |text| parse(text).0.needs.overlaps(&load.fills);
        assert!(waits("FADD R0, -|R7|.reuse, R1 ;") && waits("@P0 STS [R0], R4 ;"));
        assert!(!waits("IADD3 R2, R3, UR4, R8 ;") && !waits("S2R R0, SR_TID.X ;"));
    }

    #[test]
    fn branches_know_their_ways() {
        let ways = |text| {
            let (instruction, labels) = parse(text);
            (instruction.falls_through, labels)
        };
        assert_eq!(ways("BRA `(.L_x_0);"), (false, vec![".L_x_0"]));
        assert_eq!(ways("@!P0 BRA `(.L_x_0) ;"), (true, vec![".L_x_0"]));
        assert_eq!(ways("BRA.DIV UR7, `(.L_x_2) ;"), (true, vec![".L_x_2"]));
        assert_eq!(ways("BSSY B0, `(.L_x_1) ;"), (true, vec![]));
        let indirect = r#"BRX R4 -0x90 (*"BRANCH_TARGETS .L_x_1,.L_x_2"*);"#;
        assert_eq!(ways(indirect), (false, vec![".L_x_1", ".L_x_2"]));
    }
}

//! What a SASS opcode does to the caches.

use std::collections::BTreeMap;

use cachesim_trace::{Kind, Site, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Access(Kind, Window),
    /// `LDGSTS`: a global load into shared memory. The tracer gives each operand a line.
    AsyncCopy,
    /// Waits for those copies.
    AsyncWait,
    /// A transfer by the tensor memory accelerator, which goes to L2. A prefetch has no kind.
    Bulk(Option<Kind>),
    Barrier,
    Exit,
    /// Shared or constant memory: known, and not seen by L1.
    OnChip,
    /// Texture and surface accesses, which the tracers record without usable addresses.
    Texture,
    /// Arithmetic or control, or else a memory instruction that we do not know.
    Other,
}

/// Which memory an instruction's addresses refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Global,
    Local,
    /// Whichever the address falls in.
    Generic,
}

#[derive(Clone, Debug)]
pub struct Opcode {
    /// In upper case, without modifiers.
    pub mnemonic: String,
    pub operation: Operation,
    /// Per lane, where a modifier says.
    pub bytes: Option<u32>,
    bypasses_l1: bool,
}

impl Opcode {
    pub fn new(text: &[u8]) -> Self {
        use {
            Kind::{Atomic, Load, Store},
            Operation::*,
            Window::*,
        };
        let text = text[..text.len().min(128)].to_ascii_uppercase().escape_ascii().to_string();
        let mut parts = text.split('.');
        let mnemonic = parts.next().unwrap_or_default();
        let has = |modifier| parts.clone().any(|part| part == modifier);
        let operation = match mnemonic {
            "LDG" => Access(Load, Global),
            "STG" => Access(Store, Global),
            "LDL" => Access(Load, Local),
            "STL" => Access(Store, Local),
            "LD" => Access(Load, Generic),
            "ST" => Access(Store, Generic),
            "ATOMG" | "REDG" | "RED" => Access(Atomic, Global),
            "ATOM" => Access(Atomic, Generic),
            "LDGSTS" => AsyncCopy,
            "DEPBAR" => AsyncWait,
            "UTMALDG" => Bulk(Some(Load)),
            // The modifiers name the destination, then the source.
            "UBLKCP" if text.contains(".S.G") => Bulk(Some(Load)),
            "UBLKCP" | "UBLKRED" if text.contains(".S.S") => OnChip,
            "UTMASTG" | "UTMAREDG" | "UBLKRED" | "UBLKCP" => Bulk(Some(Store)),
            "UTMAPF" | "UBLKPF" => Bulk(None),
            "BAR" if !has("ARV") => Barrier,
            "EXIT" => Exit,
            "LDS" | "STS" | "LDSM" | "STSM" | "ATOMS" | "STAS" | "REDAS" | "LDSLK" | "STSCUL"
            | "SYNCS" | "ARRIVES" | "LDC" | "ULDC" | "LDCU" => OnChip,
            "TEX" | "TEXS" | "TLD" | "TLDS" | "TLD4" | "TLD4S" | "TXD" | "SULD" | "SUST"
            | "SUATOM" | "SURED" => Texture,
            _ => Other,
        };
        Self {
            mnemonic: mnemonic.into(),
            operation,
            bytes: parts.clone().find_map(size),
            bypasses_l1: matches!(operation, Bulk(_))
                || ["BYPASS", "CG", "CV"].into_iter().any(has)
                || (has("STRONG") && (has("GPU") || has("SYS"))),
        }
    }

    pub fn site(&self, kind: Kind, space: Space, bytes: u32) -> Site {
        let mut site = Site::new(kind, bytes);
        (site.space, site.bypasses_l1) = (space, self.bypasses_l1);
        site
    }
}

/// The bytes that a modifier such as `64`, `S8`, `F64` or `BF16X2` stands for.
fn size(modifier: &str) -> Option<u32> {
    let number = ["U", "S", "F", "BF", "B"].iter().find_map(|type_| modifier.strip_prefix(type_));
    let number = number.unwrap_or(modifier);
    let (bits, count) = number.split_once('X').unwrap_or((number, "1"));
    let bits = u32::from(bits.parse::<u16>().ok()?) * u32::from(count.parse::<u8>().ok()?);
    [8, 16, 32, 64, 128, 256].contains(&bits).then_some(bits / 8)
}

/// Counts the memory instructions that were left out, by mnemonic.
#[derive(Default)]
pub struct Skipped(BTreeMap<String, u64>);

impl Skipped {
    const MOST_NAMED: usize = 16;

    #[cold]
    pub fn count(&mut self, opcode: &Opcode) {
        let is_named = self.0.len() < Self::MOST_NAMED || self.0.contains_key(&opcode.mnemonic);
        *self
            .0
            .entry(if is_named { opcode.mnemonic.clone() } else { "others".into() })
            .or_default() += 1;
    }

    pub fn caveat(&self) -> Option<String> {
        let counts: Vec<_> =
            self.0.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        (!counts.is_empty()).then(|| {
            format!(
                "Unknown or unmodelled memory instructions were left out: {}.",
                counts.join(", ")
            )
        })
    }
}

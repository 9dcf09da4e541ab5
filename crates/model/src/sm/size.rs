//! How large an access to L1 is.

use crate::cache::LinePart;
use crate::plan::Specialised;

/// The sectors of an operation, and its cycles at the data banks.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(2))]
pub(super) struct Size {
    pub bank_cycles: u32,
    pub sectors: u16,
}

impl Size {
    /// The banks hand over only so many bytes in a cycle, whatever their addresses.
    #[inline(always)]
    pub fn handing_over(self, bytes: u32, plan: &Specialised) -> Self {
        let cycles = bytes.div_ceil(4 * plan.structure.banks.max(32));
        Self { bank_cycles: cycles.max(self.bank_cycles), ..self }
    }
}

/// The granules of every line are dealt out to the banks in turn, and a bank serves one a cycle.
/// Sharing an operation's granules evenly among the banks that it uses is exact for any one stride.
#[inline(always)]
pub(super) fn measure(parts: &[LinePart], plan: &Specialised) -> Size {
    let (groups, banks) = (plan.structure.l1.shape.sectors, plan.structure.banks);
    if let [part] = parts
        && banks >= u32::BITS
    {
        return Size { sectors: groups.count(part.granules) as u16, bank_cycles: 1 };
    }
    let (mut sectors, mut granules, mut used_banks) = (0, 0, 0);
    for part in parts {
        sectors += groups.count(part.granules);
        granules += part.granules.count_ones();
        used_banks |= part.granules;
    }
    let mut width = u32::BITS;
    while width > banks {
        width /= 2;
        used_banks = (used_banks | used_banks >> width) & ((1 << width) - 1);
    }
    Size { sectors: sectors as u16, bank_cycles: granules.div_ceil(used_banks.count_ones()) }
}

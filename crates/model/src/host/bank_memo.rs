//! Remembering what regular patterns of lanes cost at the banks. Moving every lane by a whole number
//! of words only renames the banks.

use cachesim_trace::Instruction;

use super::pattern::Pattern;

const INDEX_BITS: u32 = 9;

/// A direct-mapped table from patterns to their costs, for one GPU's banks.
#[derive(Default)]
pub(crate) struct BankMemo<Cost>(Vec<(Pattern, Cost)>);

impl<Cost: Copy + Default> BankMemo<Cost> {
    /// What `work_out` gives for this request. `class` must tell apart requests that cost differently
    /// on the same addresses.
    #[inline(always)]
    pub fn cost(
        &mut self,
        instruction: &Instruction,
        class: u16,
        word_bytes: u64,
        work_out: impl FnOnce() -> Cost,
    ) -> Cost {
        let Some(pattern) = Pattern::new(instruction, class, word_bytes) else { return work_out() };
        if self.0.is_empty() {
            self.0.resize(1 << INDEX_BITS, Default::default());
        }
        let entry = &mut self.0[(pattern.hash() >> (64 - INDEX_BITS)) as usize];
        if entry.0 != pattern {
            *entry = (pattern, work_out());
        }
        entry.1
    }
}

//! One executed warp instruction.

/// One execution of a site by a warp. A [`crate::WarpCursor`] fills it in, so one value serves a
/// whole replay.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// Its index in the launch's sites, or in its shared sites if it came from the shared stream.
    pub site: u32,
    /// Its place in program order. Neighbouring warps' instructions with the same step and site
    /// are one instruction of a wider warp.
    pub step: u64,
    /// The active lanes; never 0.
    pub mask: u64,
    pub(crate) stride: i64,
    /// The lanes that begin a span; 0 where there are no addresses.
    pub(crate) breaks: u64,
    /// The first address of each span.
    pub(crate) starts: [u64; 64],
}

/// Active lanes whose addresses rise by the instruction's stride from each lane number to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The lanes; never 0.
    pub lanes: u64,
    /// The address of the lowest of them.
    pub first: u64,
}

impl Default for Instruction {
    fn default() -> Self {
        Self { site: 0, step: 0, mask: 0, stride: 0, breaks: 0, starts: [0; 64] }
    }
}

impl Instruction {
    /// Each active lane with its address, lowest lane first. Empty for a barrier.
    #[inline]
    pub fn addresses(&self) -> impl Iterator<Item = (u32, u64)> + '_ {
        let (mut lanes, mut span, mut origin) =
            (if self.breaks == 0 { 0 } else { self.mask }, 0, 0);
        std::iter::from_fn(move || {
            let lane = (lanes != 0).then(|| lanes.trailing_zeros())?;
            lanes &= lanes - 1;
            let offset = (self.stride as u64).wrapping_mul(lane.into());
            if self.breaks >> lane & 1 != 0 {
                origin = self.starts[span % 64].wrapping_sub(offset);
                span += 1;
            }
            Some((lane, origin.wrapping_add(offset)))
        })
    }

    /// The same addresses as spans, lowest lanes first: a regular access is one or two.
    #[inline]
    pub fn spans(&self) -> impl Iterator<Item = Span> + '_ {
        let (mut lanes, mut breaks) = (self.mask, self.breaks);
        self.span_starts().iter().map(move |&first| {
            breaks &= breaks.wrapping_sub(1);
            let below_next = (breaks & breaks.wrapping_neg()).wrapping_sub(1);
            let span = Span { lanes: lanes & below_next, first };
            lanes &= !below_next;
            span
        })
    }

    /// The first address of each span. With as many as active lanes, these are all the addresses.
    #[inline]
    pub fn span_starts(&self) -> &[u64] {
        &self.starts[..self.breaks.count_ones() as usize]
    }

    /// The lanes that begin a span.
    #[doc(hidden)]
    #[inline]
    pub fn span_lanes(&self) -> u64 {
        self.breaks
    }

    /// Moves an access to [`crate::Space::Local`] to the stacks of the place where its block is
    /// resident, in a launch that has [`stack_bytes`](crate::LaunchInfo::stack_bytes).
    ///
    /// The GPU has a stack for each 32-lane warp that can be resident, and the block's warps take
    /// those from number `first_stack` on. Blocks that follow one another in a place reuse them.
    #[inline]
    pub fn place_stacks(&mut self, first_stack: u64, stack_bytes: u32) {
        for start in &mut self.starts[..self.breaks.count_ones() as usize] {
            *start = crate::produce::resident_stack_address(*start, first_stack, stack_bytes);
        }
    }

    /// Bytes from one lane to the next within a span.
    #[inline]
    pub fn stride(&self) -> i64 {
        self.stride
    }
}

/// The set lanes of a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

//! Where each lane of a warp stands, and the parts in which a turn visits the lanes.

use cachesim_trace::lanes;

use crate::batch::{Load, Row, Warp};

/// How many loads each lane of a warp has consumed. Lanes fall out of step when a part of the warp
/// is held back or passed over, so there is a count for each run of lanes that has stayed together.
#[derive(Clone)]
#[repr(C)]
pub struct Progress {
    /// Lane 0's load, while it holds back the whole warp.
    pub held: Option<Load>,
    /// The lanes that begin a run.
    starts: u32,
    /// Only those lanes' entries count.
    positions: [usize; 32],
}

impl Default for Progress {
    fn default() -> Self {
        Self { held: None, starts: 1, positions: [0; 32] }
    }
}

impl Progress {
    /// The row of lane 0's next load.
    #[inline]
    pub fn leading(&self) -> usize {
        self.positions[0]
    }

    /// Whether the next turn takes all of the leading row at once, as nearly every turn does.
    #[inline(always)]
    pub fn is_one_part(&self, leading: Row) -> bool {
        self.starts == 1 && leading.leading_bytes < 8
    }

    /// Takes such a row, and gives its live loads.
    #[inline(always)]
    pub fn consume_whole<'a>(&mut self, warp: &'a Warp, leading: Row) -> &'a [Load] {
        self.positions[0] += 1;
        &warp.loads[leading.first..][..leading.count as usize]
    }

    /// The lanes of each part of the next turn. Lane 0's load decides: a part takes 4 bytes a lane.
    #[inline]
    pub fn parts(&mut self, warp: &Warp) -> impl Iterator<Item = u32> + use<> {
        let count = (warp.row(self.leading()).leading_bytes / 4).clamp(1, 32);
        let width = if count == 1 { 32 } else { 32 / count };
        for start in (1..=count).map(|part| part * width).filter(|&start| start < 32) {
            let run_start = (self.starts & u32::MAX >> (31 - start)).ilog2();
            self.positions[start as usize] = self.positions[run_start as usize];
            self.starts |= 1 << start;
        }
        (0..count).map(move |part| u32::MAX >> (32 - width) << (part * width))
    }

    /// Each run among the lanes of a part, with its next row.
    #[inline]
    pub fn runs(&self, part: u32) -> impl Iterator<Item = (u32, usize)> {
        let mut starts = self.starts & part;
        std::iter::from_fn(move || {
            let start = (starts != 0).then(|| starts.trailing_zeros())?;
            starts &= starts - 1;
            let below_next = (starts & starts.wrapping_neg()).wrapping_sub(1);
            Some((part & below_next & u32::MAX << start, self.positions[start as usize]))
        })
    }

    /// Each of the part's lanes consumes a load, and `visit` gets the live ones in lane order.
    /// False if all those lanes were idle.
    #[inline(always)]
    pub fn consume(&mut self, warp: &Warp, part: u32, mut visit: impl FnMut(&[Load])) -> bool {
        let mut consumed = 0;
        for (run, position) in self.runs(part) {
            let row = warp.row(position);
            consumed |= row.present & run;
            visit(warp.live_loads(row, run));
        }
        lanes(self.starts & part).for_each(|start| self.positions[start] += 1);
        consumed != 0
    }
}

//! Reading one warp's instructions at any warp size.

use std::sync::Arc;

use crate::launch::Body;
use crate::stream::Stream;
use crate::{Block, Error, Instruction, Kind, MAX_WARP_SIZE, Result, STORED_WARP_SIZE};

/// Gives the instructions of one warp in program order. It holds about 8 KiB however long the warp
/// is, and can be started again on another warp without allocating.
#[derive(Debug, Default)]
#[repr(C)]
pub struct WarpCursor {
    body: Option<Arc<Body>>,
    /// The stored warps that overlap a warp of another size. Empty at the stored size.
    parts: Vec<Part>,
    stream: Stream,
}

#[derive(Debug, Default)]
struct Part {
    stream: Stream,
    /// Which of the stored warp's lanes belong to our warp.
    lanes: u64,
    /// Our lane number for the stored warp's lane 0.
    origin: i64,
    /// The next instruction with one of those lanes, unless `lanes` has become 0.
    ahead: Instruction,
}

impl WarpCursor {
    /// Moves to the start of a warp of `block`, taking `warp_size` consecutive threads to a warp.
    pub fn start(&mut self, block: &Block, warp: u32, warp_size: u32) -> Result<()> {
        let body = &block.segment.body;
        if !self.body.as_ref().is_some_and(|held| Arc::ptr_eq(held, body)) {
            self.body = Some(body.clone());
        }
        if warp_size == STORED_WARP_SIZE {
            self.parts.clear();
            return block.start_stream(warp, &mut self.stream);
        }
        if !(1..=MAX_WARP_SIZE).contains(&warp_size) {
            return Err(Error::new(format_args!("a warp has from 1 to {MAX_WARP_SIZE} lanes")));
        }
        let width = i64::from(STORED_WARP_SIZE);
        let first = i64::from(warp) * i64::from(warp_size);
        let end = first + i64::from(warp_size);
        let stored = first / width..(end + width - 1) / width;
        self.parts.resize_with(stored.clone().count(), Part::default);
        for (part, stored) in self.parts.iter_mut().zip(stored) {
            let below = |thread: i64| (1_u64 << (thread - stored * width).clamp(0, width)) - 1;
            (part.lanes, part.origin) = (below(end) & !below(first), stored * width - first);
            block.start_stream(stored.try_into().unwrap_or(u32::MAX), &mut part.stream)?;
            part.advance(body)?;
        }
        Ok(())
    }

    /// The encoded bytes that come next, for prefetching.
    #[doc(hidden)]
    #[inline(always)]
    pub fn upcoming(&self) -> &[u8] {
        self.stream.upcoming()
    }

    /// The site that the next instruction names, if there is one. A damaged trace may have no such site.
    #[doc(hidden)]
    #[inline(always)]
    pub fn peek(&mut self) -> Result<Option<usize>> {
        Ok(match &self.body {
            Some(body) if self.parts.is_empty() => {
                self.stream.peek(body)?.map(|site| site as usize)
            }
            Some(body) => {
                // Of barriers that meet, the last gives the site.
                let waiting = self.parts.iter().rev().filter(|part| part.lanes != 0);
                waiting.min_by_key(|part| part.rank(body)).map(|part| part.ahead.site as usize)
            }
            None => None,
        })
    }

    /// Fills in the next instruction, or gives false at the end of the warp.
    #[inline(always)]
    pub fn next(&mut self, instruction: &mut Instruction) -> Result<bool> {
        match &self.body {
            Some(body) if self.parts.is_empty() => self.stream.next(body, instruction),
            Some(body) => regroup(&mut self.parts, body, instruction),
            None => Ok(false),
        }
    }
}

impl Part {
    fn advance(&mut self, body: &Body) -> Result<()> {
        while self.stream.next(body, &mut self.ahead)? {
            if self.ahead.mask & self.lanes != 0 {
                return Ok(());
            }
        }
        self.lanes = 0;
        Ok(())
    }

    /// Earlier steps go first. A barrier waits for the other parts, whatever their steps.
    fn rank(&self, body: &Body) -> Option<(u64, u32)> {
        let Instruction { step, site, .. } = self.ahead;
        let is_barrier = || body.sites[site as usize].kind == Kind::Barrier;
        (self.lanes != 0).then(|| if is_barrier() { (u64::MAX, u32::MAX) } else { (step, site) })
    }
}

#[inline(never)]
fn regroup(parts: &mut [Part], body: &Body, out: &mut Instruction) -> Result<bool> {
    let Some(earliest) = parts.iter().filter_map(|part| part.rank(body)).min() else {
        return Ok(false);
    };
    (out.mask, out.breaks, out.stride) = (0, 0, 0);
    for part in parts.iter_mut().filter(|part| part.rank(body) == Some(earliest)) {
        let lanes = part.ahead.mask & part.lanes;
        (out.site, out.step) = (part.ahead.site, part.ahead.step);
        out.mask |= if part.origin < 0 { lanes >> -part.origin } else { lanes << part.origin };
        for (lane, address) in part.ahead.addresses().filter(|(lane, _)| lanes >> lane & 1 != 0) {
            out.starts[out.breaks.count_ones() as usize] = address;
            out.breaks |= 1 << (i64::from(lane) + part.origin);
        }
        part.advance(body)?;
    }
    if out.breaks != out.mask {
        out.breaks = 0;
    }
    Ok(true)
}

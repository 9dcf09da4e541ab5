//! Deals a launch's blocks to the cores in batches, and runs each batch in every run.

use cachesim_trace::{Block, Error, Instruction, Launch, Result};
use rayon::prelude::*;

use crate::batch::{Batch, Warp, WarpReader};
use crate::model::{Model, Role};
use crate::run::{Run, Tally, Variation};
use crate::timing::Latency;
use crate::variant::Variant;

/// Blocks are dealt out about this many encoded bytes at a time.
const DEALT_BYTES: u64 = 4 << 20;
/// Batches are gathered until they have this many rows and loads, so that threads have enough to do.
const GATHERED: usize = 1 << 16;

/// Each run's tally, summed over the cores.
pub fn run_all(launch: &Launch, model: &Model) -> Result<Vec<Tally>> {
    let threads = loading_threads(launch, model)?;
    let blocks = threads.div_ceil(model.block_threads.into());
    let no_latency = Latency::default();
    let new_run = |core, variation| {
        let run = Run::new(model, variation, core, &no_latency);
        (Variant::new(&run), run)
    };
    let new_core = |core| Core {
        number: core,
        dealt: Vec::new(),
        next_batch: 0,
        reader: WarpReader::default(),
        runs: Variation::all(model).iter().map(|&variation| new_run(core, variation)).collect(),
    };
    let mut cores: Vec<_> = (0..blocks.clamp(1, model.cores.into()) as u64).map(new_core).collect();
    let run_dealt = |cores: &mut [Core]| {
        let outcomes: Vec<_> =
            cores.par_iter_mut().map(|core| core.run_dealt(model, threads)).collect();
        outcomes.into_iter().collect::<Result<()>>()
    };

    let block_bytes = launch.encoded_bytes() / launch.block_count().max(1) + 64;
    let (mut dealt_bytes, mut round, mut latest) = (0, 0, None);
    for block in launch.blocks() {
        let index = block.index()?;
        if latest.replace(index) >= Some(index) {
            return Err(Error::new("the trace is damaged: its blocks are out of order"));
        }
        if u128::from(index) >= blocks {
            break;
        }
        let earlier_round = std::mem::replace(&mut round, model.batch_of(index));
        if round != earlier_round && dealt_bytes >= DEALT_BYTES {
            run_dealt(&mut cores)?;
            dealt_bytes = 0;
        }
        cores[(index % model.cores) as usize].dealt.push((index, block));
        dealt_bytes += block_bytes;
    }
    run_dealt(&mut cores)?;

    let tallies =
        cores.into_iter().map(|core| core.runs.into_iter().map(|(_, run)| run.tally).collect());
    let sum =
        |sum: Vec<Tally>, more: Vec<Tally>| sum.into_iter().zip(more).map(|(a, b)| a + b).collect();
    Ok(tallies.reduce(sum).unwrap_or_default())
}

/// The model has threads only up to the last one that loads.
fn loading_threads(launch: &Launch, model: &Model) -> Result<u128> {
    let (mut end, mut window) = (launch.block_count() as usize, 256);
    let mut instruction = Instruction::default();
    while end > 0 && model.sites.iter().any(|&role| role != Role::Ignored) {
        let start = end.saturating_sub(window);
        let blocks: Vec<Block> = launch.blocks().take(end).skip(start).collect();
        for block in blocks.into_iter().rev() {
            for warp in (0..model.warps_per_block()).rev() {
                let (mut cursor, mut lanes) = (block.warp(warp, 32)?, 0);
                while cursor.next(&mut instruction)? {
                    if model.sites[instruction.site as usize] != Role::Ignored {
                        lanes |= instruction.mask;
                    }
                }
                if let Some(lane) = lanes.checked_ilog2() {
                    let first = u128::from(block.index()?) * u128::from(model.block_threads);
                    return Ok(first + u128::from(model.block_threads.min(32 * warp + lane + 1)));
                }
            }
        }
        end = start;
        window *= 2;
    }
    Ok(0)
}

struct Core<'a> {
    number: u64,
    /// Blocks still to run, with their indexes. No batch is split between two deals.
    dealt: Vec<(u64, Block)>,
    next_batch: u64,
    reader: WarpReader,
    runs: Vec<(Variant, Run<'a>)>,
}

impl Core<'_> {
    fn run_dealt(&mut self, model: &Model, threads: u128) -> Result<()> {
        let dealt = std::mem::take(&mut self.dealt);
        let mut batches =
            dealt.chunk_by(|a, b| model.batch_of(a.0) == model.batch_of(b.0)).peekable();
        let (mut gathered, mut size) = (Vec::new(), 0);
        while let Some(blocks) = batches.next() {
            let batch = self.read_batch(model, threads, model.batch_of(blocks[0].0), blocks)?;
            size += batch
                .warps
                .iter()
                .map(|warp| 1 + warp.rows.len() + warp.loads.len())
                .sum::<usize>();
            gathered.push(batch);
            if size >= GATHERED || batches.peek().is_none() {
                let lines = &self.reader.lines;
                self.runs.par_iter_mut().for_each(|(variant, run)| {
                    for batch in &gathered {
                        run.start(batch, lines);
                        variant.run(run, batch, lines);
                    }
                });
                gathered.clear();
                size = 0;
            }
        }
        Ok(())
    }

    fn read_batch(
        &mut self,
        model: &Model,
        threads: u128,
        number: u64,
        mut stored: &[(u64, Block)],
    ) -> Result<Batch> {
        let skipped = number - std::mem::replace(&mut self.next_batch, number.saturating_add(1));
        let skipped_warps =
            skipped.saturating_mul(model.batch_blocks * u64::from(model.warps_per_block()));
        let mut batch = Batch { skipped_warps, warps: Vec::new() };
        for position in 0..model.batch_blocks {
            let on_core =
                u128::from(number) * u128::from(model.batch_blocks) + u128::from(position);
            let index = on_core * u128::from(model.cores) + u128::from(self.number);
            let is_stored = stored.first().is_some_and(|first| u128::from(first.0) == index);
            let block = if is_stored { stored.split_off_first() } else { None };
            let later_threads = threads.saturating_sub(index * u128::from(model.block_threads));
            let block_threads = later_threads.min(model.block_threads.into()) as u32;
            for warp in 0..block_threads.div_ceil(32) {
                let lanes = u32::MAX >> (32 - (block_threads - 32 * warp).min(32));
                batch.warps.push(match block {
                    Some((_, block)) => self.reader.read(model, block, warp, lanes)?,
                    None => Warp { lanes, ..Warp::default() },
                });
            }
        }
        Ok(batch)
    }
}

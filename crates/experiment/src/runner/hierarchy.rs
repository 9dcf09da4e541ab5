//! One launch through the hierarchy model, with the probes watching.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use cachesim_model::internal::L1Use;
use cachesim_model::{Bounds, Observer, Simulator, Tally};
use cachesim_trace::{Launch, Result};
use hashbrown::HashMap;

use super::sampling::{Sample, Sampler};
use super::{Replayed, Runner};
use crate::{Job, Probe};

/// The most launches that are remembered for their repeats.
const MAX_REMEMBERED: usize = 10_000;

#[derive(Clone, Default)]
pub(super) struct Replay {
    pub tally: Tally,
    pub cycles: u64,
    pub bounds: Bounds,
    pub dirty_bytes: u64,
    /// The partly written sectors that wait in L2. Only samples count them.
    pub partial_sectors: u64,
    pub bypassed: Vec<String>,
    pub plugin_counts: BTreeMap<&'static str, u64>,
    /// Where these figures come from the launch's first blocks alone.
    pub sample: Option<Sample>,
}

/// What launches gave, by their digests. Iterating programs often repeat a launch address for
/// address, and from a cold L2 a repeat gives what the first one gave.
#[derive(Default)]
pub(super) struct Repeats(Mutex<HashMap<u128, Arc<Replay>>>);

impl Repeats {
    fn get(&self, digest: u128) -> Option<Arc<Replay>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&digest).cloned()
    }

    fn insert(&self, digest: u128, replay: Arc<Replay>) {
        let mut replays = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if replays.len() == MAX_REMEMBERED {
            replays.clear();
        }
        replays.insert(digest, replay);
    }
}

impl Runner<'_> {
    pub(super) fn replay_hierarchy(
        &self,
        job: Job,
        simulator: &mut Simulator,
        Replayed { result, caveats }: &mut Replayed,
    ) -> Result<()> {
        let replay = self.recall_or_replay(job, simulator)?;
        if job.is_picked {
            let mut bypassed = self.bypassed.lock().unwrap_or_else(PoisonError::into_inner);
            bypassed.extend(replay.bypassed.iter().cloned());
        }
        result.figures.tally = replay.tally.clone();
        result.figures.cycles = replay.cycles;
        result.bounds = replay.bounds.clone();
        result.figures.dirty_bytes = replay.dirty_bytes;
        result.figures.plugin_counts = replay.plugin_counts.clone();
        if let Some(sample) = &replay.sample {
            result.sampled_blocks = Some(sample.blocks);
            caveats.push(sample.caveat(&job.id.kernel));
        }
        Ok(())
    }

    /// What an equal launch gave in this run, or with another L1; else a replay.
    fn recall_or_replay(&self, job: Job, simulator: &mut Simulator) -> Result<Arc<Replay>> {
        let is_observed = self.options.classifies || !self.probes.is_empty();
        let other_l1s = self.options.other_l1s.as_deref().filter(|_| !is_observed);
        let may_recur = job.benchmark.trace.launches.len() > 1 || other_l1s.is_some();
        // Of several probes, one might count a repeat that another then has to watch.
        if !may_recur || self.probes.len() > 1 || self.options.carries_l2() {
            return Ok(Arc::new(self.sample_or_simulate(job, simulator, false)?.0));
        }
        let digest = job.launch.digest()?;
        let job = Job { digest: Some(digest), ..job };
        if let Some(earlier) = self.repeats.get(digest)
            && self.probes.iter().all(|probe| probe.recall(job))
        {
            return Ok(earlier);
        }
        let replay = match other_l1s.and_then(|it| it.recall(digest, job.launch, simulator)) {
            Some(replay) => Arc::new(replay),
            None => {
                let (replay, l1_use) =
                    self.sample_or_simulate(job, simulator, other_l1s.is_some())?;
                let replay = Arc::new(replay);
                if let Some((others, l1_use)) = other_l1s.zip(l1_use) {
                    others.remember(digest, replay.clone(), l1_use);
                }
                replay
            }
        };
        self.repeats.insert(digest, replay.clone());
        Ok(replay)
    }

    fn sample_or_simulate(
        &self,
        job: Job,
        simulator: &mut Simulator,
        wants_l1_use: bool,
    ) -> Result<(Replay, Option<L1Use>)> {
        let sampler = Sampler::new(job.launch, job.config, self.options, !self.probes.is_empty());
        let sampled = sampler.run(|launch: &Launch, is_watched| {
            let job = Job { launch, scale: sampler.scale(launch), ..job };
            let probes = if is_watched { &self.probes[..] } else { &[] };
            Ok(self.simulate(job, probes, simulator, false)?.0)
        })?;
        match sampled {
            Some(replay) => Ok((replay, None)),
            None => self.simulate(job, &self.probes, simulator, wants_l1_use),
        }
    }

    fn simulate(
        &self,
        job: Job,
        probes: &[&dyn Probe],
        simulator: &mut Simulator,
        wants_l1_use: bool,
    ) -> Result<(Replay, Option<L1Use>)> {
        let mut watches = Vec::new();
        for probe in probes {
            watches.extend(probe.watch(job)?);
        }
        // The simulator keeps the counts itself, but only observers hear of miss classes.
        let mut tally = Tally::default();
        let mut observers: Vec<&mut dyn Observer> =
            watches.iter_mut().map(|watch| watch.observer()).collect();
        if self.options.classifies {
            observers.push(&mut tally);
        }
        let (outcome, l1_use) = match &mut observers[..] {
            [] if wants_l1_use => simulator.replay_for_l1_use(job.launch)?,
            [] => (simulator.replay(job.launch)?, None),
            [only] => (simulator.observe(job.launch, *only)?, None),
            _ => (simulator.observe(job.launch, &mut observers)?, None),
        };
        watches.into_iter().try_for_each(|watch| watch.finish(&outcome))?;

        let partial_sectors = if job.scale > 1.0 { simulator.partial_sectors(&outcome) } else { 0 };
        tally.counters = outcome.counters;
        let replay = Replay {
            partial_sectors,
            tally,
            cycles: outcome.cycles,
            bounds: outcome.bounds,
            dirty_bytes: outcome.dirty_bytes,
            bypassed: outcome.bypassed,
            plugin_counts: outcome.plugin_counts,
            sample: None,
        };
        Ok((replay, l1_use))
    }
}

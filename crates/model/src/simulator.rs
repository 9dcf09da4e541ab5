//! The hierarchy model: SMs, their L1s, a sliced L2 and DRAM, timed but not cycle-level.
//! `docs/model.md` gives its rules.

pub(crate) mod l1_use;

use std::collections::BTreeMap;
use std::sync::Arc;

use cachesim_trace::{Launch, Result};

use crate::SECTOR_BYTES;
use crate::config::{Config, ConfigError, Occupancy};
use crate::engine::{Engine, Replayed};
use crate::memory::{HostWrite, Router, Slice};
use crate::observe::counters::Counters;
use crate::observe::events::{Classifiers, EventSink};
use crate::observe::observer::Observer;
use crate::plan::{Plan, Structure, bypassed_names};
use crate::plugin::ledger::Ledger;
use crate::plugin::plugged::Maker;
use crate::sm::Sm;
use crate::time::{Bounds, SliceBusy, Work};

/// What one launch did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Its counts.
    pub counters: Counters,
    /// An estimate of its duration in SM cycles.
    pub cycles: u64,
    /// What bounds that duration.
    pub bounds: Bounds,
    /// How it occupied an SM.
    pub occupancy: Occupancy,
    /// The entries of `l1.bypass_sites` and `l1.bypass_buffers` that it has a site or buffer for.
    pub bypassed: Vec<String>,
    /// What L2 holds at its end that DRAM still lacks, in whole sectors.
    pub dirty_bytes: u64,
    /// What its plug-ins counted, and what was counted of its prefetches, by column.
    pub plugin_counts: BTreeMap<&'static str, u64>,
}

/// A GPU that replays launches one after another. It keeps its memory between them, so reuse it.
///
/// A large launch runs on the threads of the current rayon pool. Results never depend on their number.
pub struct Simulator {
    config: Config,
    sms: Vec<Sm>,
    slices: Vec<Slice>,
    /// When the next launch starts. It runs on, so that old times need no clearing.
    clock: u64,
    /// Whether L2 holds what the launch before left there.
    is_warm: bool,
    keeps_l2: bool,
    max_threads: usize,
    classifiers: Option<Classifiers>,
    ledger: Arc<Ledger>,
    progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
}

impl Simulator {
    /// A GPU with cold caches.
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        config.check()?;
        Ok(Self {
            config: config.clone(),
            sms: Vec::new(),
            slices: Vec::new(),
            clock: 1,
            is_warm: false,
            keeps_l2: false,
            max_threads: usize::MAX,
            classifiers: None,
            ledger: Arc::default(),
            progress: None,
        })
    }

    /// Becomes another GPU, with cold caches. That is much cheaper than a new simulator, whose memory
    /// would have to be cleared.
    ///
    /// Like a new simulator, it then has the defaults of [`Self::keep_l2`], [`Self::classify`],
    /// [`Self::limit_threads`] and [`Self::report_progress`], so set those afterwards. If the config is
    /// refused, nothing changes.
    pub fn reconfigure(&mut self, config: &Config) -> Result<(), ConfigError> {
        let fresh = Self::new(config)?;
        let Self { sms, slices, clock, .. } = std::mem::replace(self, fresh);
        self.sms = sms;
        self.slices = slices;
        self.clock = clock;
        Ok(())
    }

    /// The GPU that it models.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Whether L2 keeps its lines from one launch to the next; by default it starts cold. Either way
    /// the next launch finds it cold.
    pub fn keep_l2(&mut self, keeps: bool) {
        self.keeps_l2 = keeps;
        self.is_warm = false;
    }

    /// Whether observers are told the class of each miss.
    pub fn classify(&mut self, classifies: bool) {
        self.classifiers = classifies.then(Default::default);
        self.is_warm = false;
    }

    /// The most threads that one launch may use; by default, all of the pool's. A caller that keeps
    /// some busy with other launches saves a little by saying so.
    pub fn limit_threads(&mut self, threads: usize) {
        self.max_threads = threads;
    }

    /// Calls `progress` now and then with the share of the current launch that is done.
    pub fn report_progress(&mut self, progress: Arc<dyn Fn(f64) + Send + Sync>) {
        self.progress = Some(progress);
    }

    /// Replays a launch. Fails only where its trace cannot be read, or a plug-in is at fault.
    pub fn replay(&mut self, launch: &Launch) -> Result<Outcome> {
        self.run(launch, None, 0)
    }

    /// Replays a launch, and tells `observer` of every access.
    pub fn observe(&mut self, launch: &Launch, observer: &mut dyn Observer) -> Result<Outcome> {
        self.run(launch, Some(observer), 0)
    }

    /// The partly written sectors that a launch, the last one replayed, has left waiting in L2.
    #[doc(hidden)]
    pub fn partial_sectors(&self, outcome: &Outcome) -> u64 {
        let level = Structure::new(&self.config, outcome.occupancy.l1).l2;
        self.slices.iter().map(|slice| slice.partial_sectors(level)).sum()
    }

    fn run(
        &mut self,
        launch: &Launch,
        observer: Option<&mut dyn Observer>,
        journal_room: usize,
    ) -> Result<Outcome> {
        let maker = Maker { config: &self.config, ledger: &self.ledger };
        let mut plan = Plan::new(maker, launch, self.clock, observer.as_deref());
        plan.journal_room = journal_room;
        let router = Router::new(maker);
        self.prepare_l2(launch, &plan, &router);
        let Self { config, sms, slices, classifiers, ledger, progress, .. } = self;
        sms.resize_with(config.gpu.sms as usize, Sm::default);
        if let Some(classifiers) = classifiers {
            classifiers.l1.reset(config.gpu.sms, plan.occupancy.l1, 1);
        }
        let sink =
            observer.map(|observer| EventSink { observer, classifiers: classifiers.as_mut() });
        let blocks = launch.block_count() as f64;
        let report = |ended: u64| {
            if let Some(progress) = progress.as_deref() {
                progress(ended as f64 / blocks);
            }
        };
        let threads = rayon::current_num_threads().min(self.max_threads);
        let result = Engine::new(launch, &plan, &router, sms, slices, threads).run(sink, &report);
        let plugin_counts = ledger.close();
        let result = result.and_then(|replayed| Ok((replayed, plugin_counts?)));
        self.is_warm = self.keeps_l2 && result.is_ok();
        // A launch that failed has left its blocks and requests behind.
        let (Replayed { mut counters, busy, last_end }, plugin_counts) =
            result.inspect_err(|_| {
                sms.clear();
                slices.clear();
            })?;
        counters.set_instructions(&launch.info().instructions);
        let end = slices.iter().map(Slice::idle_from).fold(last_end, u64::max);
        // Nothing of this launch may still be in flight when the next starts.
        let round_trip = config.l2.cache.latency + config.l2.crossing_latency + config.dram.latency;
        self.clock = end + 1 + u64::from(round_trip);
        let work = Work {
            counters: &counters,
            sms: sms.iter_mut().fold(busy, |sum, sm| sum + sm.unit.take_busy()),
            slices: slices
                .iter_mut()
                .map(Slice::end_launch)
                .fold(SliceBusy::default(), SliceBusy::max),
            blocks: launch.block_count(),
        };
        Ok(Outcome {
            bounds: Bounds::new(config, &work, end - plan.start),
            counters,
            cycles: end - plan.start + u64::from(config.gpu.launch_cycles),
            occupancy: plan.occupancy,
            bypassed: bypassed_names(config, launch),
            dirty_bytes: slices.iter().map(Slice::dirty_sectors).sum::<u64>() * SECTOR_BYTES,
            plugin_counts,
        })
    }

    /// Brings L2 and its shadows to the state that a launch finds: empty, or as the launch before and
    /// the host's copies and fills since have left it.
    fn prepare_l2(&mut self, launch: &Launch, plan: &Plan, router: &Router) {
        let Self { config, slices, classifiers, .. } = self;
        if !config.l2.enabled {
            return slices.clear();
        }
        if !self.is_warm {
            slices.resize_with(router.slices, Slice::default);
            for (number, slice) in slices.iter_mut().enumerate() {
                slice.reset(number, plan.maker());
            }
            if let Some(classifiers) = classifiers {
                let (geometry, slices) = (config.l2_geometry(), router.slices as u32);
                classifiers.l2.reset(config.l2.partitions, geometry, slices);
            }
        }
        slices.iter_mut().for_each(|slice| slice.begin_launch(plan));
        if self.keeps_l2 {
            for (addresses, write) in HostWrite::before(launch.info()) {
                write.apply(slices, &addresses, plan, router);
                if let Some(classifiers) = classifiers {
                    classifiers.l2.overwrite(&addresses);
                }
            }
        }
    }
}

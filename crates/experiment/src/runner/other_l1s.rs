//! Sparing a sweep the replays of launches that go as they did with another L1.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cachesim_model::Simulator;
use cachesim_model::internal::L1Use;
use cachesim_trace::Launch;
use hashbrown::HashMap;

use super::hierarchy::Replay;

/// So many of a launch's latest replays are kept. Neighbouring points are the likeliest to be alike.
const REPLAYS_KEPT: usize = 4;

/// What launches gave with other L1s. Runs may share one only if
/// [`cachesim_model::internal::without_l1_shape`] makes their configs equal.
pub struct OtherL1s {
    /// By the launches' digests, the latest first.
    launches: Mutex<HashMap<u128, Vec<Arc<Remembered>>>>,
    /// The bytes that are left for this and others.
    memory: Arc<AtomicU64>,
}

struct Remembered {
    replay: Arc<Replay>,
    l1_use: L1Use,
}

impl Remembered {
    fn bytes(&self) -> u64 {
        self.l1_use.bytes() + size_of::<Replay>() as u64
    }
}

impl OtherL1s {
    /// An empty one, which takes what it needs out of `memory`.
    pub fn new(memory: Arc<AtomicU64>) -> Self {
        Self { launches: Mutex::default(), memory }
    }

    fn launches(&self) -> MutexGuard<'_, HashMap<u128, Vec<Arc<Remembered>>>> {
        self.launches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the launch would give on this GPU, if it would go as it did with another L1.
    pub(super) fn recall(
        &self,
        digest: u128,
        launch: &Launch,
        simulator: &Simulator,
    ) -> Option<Replay> {
        let all = self.launches().get(&digest).cloned()?;
        all.iter().find_map(|earlier| {
            let evictions = simulator.evictions_if_alike(launch, &earlier.l1_use)?;
            let mut replay = Replay::clone(&earlier.replay);
            replay.tally.counters.l1_evictions = evictions;
            Some(replay)
        })
    }

    pub(super) fn remember(&self, digest: u128, replay: Arc<Replay>, l1_use: L1Use) {
        let (new, mut launches) = (Remembered { replay, l1_use }, self.launches());
        let bytes = new.bytes();
        if self.memory.try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok() {
            let all = launches.entry(digest).or_default();
            all.insert(0, Arc::new(new));
            for oldest in all.drain(all.len().min(REPLAYS_KEPT)..) {
                self.memory.fetch_add(oldest.bytes(), Relaxed);
            }
        }
    }
}

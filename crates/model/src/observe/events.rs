//! Collecting what happens in an epoch, and telling an observer of it in order.

use super::access::{Access, SharedAccess, Transfer};
use super::classify::Classifier;
use super::observer::Observer;

/// An observer that takes the caches apart is told of so many events of one SM at once. What it knows
/// of that SM then stays in the host's cache meanwhile. More is faster, but every SM holds as many.
pub(crate) const EVENTS_AT_ONCE: usize = 1200;

/// An event's place in the order in which observers are told.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Order {
    pub time: u64,
    pub sm: u32,
    /// Counts the SM's events and requests within the epoch.
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    L1(Access),
    L2(Access),
    Dram(Transfer),
    Shared(SharedAccess),
    L1Emptied,
}

pub(crate) type Events = Vec<(Order, Event)>;

/// The shadows of both levels.
#[derive(Default)]
pub(crate) struct Classifiers {
    pub l1: Classifier,
    pub l2: Classifier,
}

/// Where events go: to an observer, by way of the classifiers where misses are classified.
pub(crate) struct EventSink<'a> {
    pub observer: &'a mut dyn Observer,
    pub classifiers: Option<&'a mut Classifiers>,
}

impl EventSink<'_> {
    /// Tells the events of the epoch that began at `start`, and empties the list. Events of equal
    /// order come from one request, and stay in sequence.
    pub fn tell(&mut self, events: &mut Events, start: u64) {
        let mut keys = Vec::new();
        for (index, (order, _)) in (0_u32..).zip(events.iter()) {
            let place = (order.time - start) << 16 | u64::from(order.sm);
            keys.push(u128::from(place) << 64 | u128::from(order.count) << 32 | u128::from(index));
        }
        // The stable sort is the quicker here: it merges the runs that SMs and slices have made.
        keys.sort();
        // A request to L2 does not carry its warp, but comes straight after the L1 access behind it.
        let mut warp = 0;
        for key in keys {
            let (order, event) = &mut events[key as u32 as usize];
            match event {
                Event::L1(access) => warp = access.warp,
                Event::L2(access) => access.warp = warp,
                Event::Dram(_) | Event::Shared(_) | Event::L1Emptied => {}
            }
            self.tell_one(order.sm, event);
        }
        events.clear();
    }

    /// Tells the events that an SM has kept, and empties the list.
    pub fn tell_of_sm(&mut self, sm: u32, events: &mut Vec<Event>) {
        events.iter_mut().for_each(|event| self.tell_one(sm, event));
        events.clear();
    }

    #[inline(always)]
    fn tell_one(&mut self, sm: u32, event: &mut Event) {
        self.classify(sm, event);
        match event {
            Event::L1(access) => self.observer.l1(access),
            Event::L2(access) => self.observer.l2(access),
            Event::Dram(transfer) => self.observer.dram(transfer),
            Event::Shared(access) => self.observer.shared(access),
            Event::L1Emptied => self.observer.l1_emptied(sm),
        }
    }

    #[inline(always)]
    fn classify(&mut self, sm: u32, event: &mut Event) {
        let Some(Classifiers { l1, l2 }) = &mut self.classifiers else { return };
        match event {
            Event::L1(access) => l1.classify(access),
            Event::L2(access) => l2.classify(access),
            Event::L1Emptied => l1.empty(sm),
            Event::Dram(_) | Event::Shared(_) => {}
        }
    }
}

//! One thread's share of L2's slices: every n-th, for a power of two n.

use super::epoch::{Epoch, Mailbox};
use crate::host::prefetch::host_prefetch_one;
use crate::host::warming::{REQUESTS_AT_ONCE, prefetch_lines, prefetch_sets};
use crate::memory::{L2Transaction, Request, Route, Router, Slice};
use crate::observe::counters::Counters;
use crate::observe::events::Events;
use crate::plan::Plan;

/// Below this many requests, sorting beats counting into a bucket per cycle.
const FEW_REQUESTS: usize = 48;

pub(super) struct SliceShard<'a> {
    pub slices: Vec<&'a mut Slice>,
    pub counters: Counters,
    pub events: Events,
    /// So many low bits of a slice's number say which shard has it.
    shard_bits: u32,
    router: Router,
    /// The requests of each shard of SMs.
    inboxes: Vec<Vec<Request>>,
    /// For each cycle of the epoch, where its next request goes in the queue.
    starts: Vec<u32>,
}

/// An epoch's requests, in the order in which they are served. Every place has one.
type Queue<'a> = [Option<&'a mut Request>];

impl SliceShard<'_> {
    /// One of so many shards, with no slices yet, that serves `sm_shards`.
    pub fn new(router: &Router, shards: usize, sm_shards: usize) -> Self {
        Self {
            slices: Vec::new(),
            counters: Counters::default(),
            events: Events::new(),
            shard_bits: shards.ilog2(),
            router: router.clone(),
            inboxes: vec![Vec::new(); sm_shards],
            starts: Vec::new(),
        }
    }

    /// Answers an epoch's requests in place. `mailboxes` has one entry for each shard of SMs.
    pub fn run<'m>(
        &mut self,
        epoch: Epoch,
        plan: &Plan,
        mailboxes: impl Iterator<Item = &'m Mailbox> + Clone,
    ) {
        self.exchange(mailboxes.clone());
        let mut inboxes = std::mem::take(&mut self.inboxes);
        let mut queue = &mut line_up(&mut inboxes, epoch, &mut self.starts)[..];
        let mut routes = [Route::default(); REQUESTS_AT_ONCE];
        while !queue.is_empty() {
            let (requests, later) = queue.split_at_mut(queue.len().min(REQUESTS_AT_ONCE));
            later.iter().take(REQUESTS_AT_ONCE).flatten().for_each(|it| host_prefetch_one(*it));
            self.route(requests, &mut routes, plan);
            self.serve(requests, &routes, epoch, plan);
            queue = later;
        }
        self.inboxes = inboxes;
        self.exchange(mailboxes);
    }

    fn exchange<'m>(&mut self, mailboxes: impl Iterator<Item = &'m Mailbox>) {
        for (inbox, mailbox) in self.inboxes.iter_mut().zip(mailboxes) {
            std::mem::swap(inbox, &mut mailbox.lock());
        }
    }

    /// Works out where some requests go, and has the host fetch what they will need there.
    fn route(&mut self, requests: &Queue, routes: &mut [Route; REQUESTS_AT_ONCE], plan: &Plan) {
        plan.general().run_router(
            self,
            routes,
            #[inline(always)]
            |plan, Self { slices, router, shard_bits, .. }, routes| {
                for (request, route) in requests.iter().flatten().zip(&mut *routes) {
                    *route = router.route(&plan.structure, request.line, request.sm);
                    route.slice >>= *shard_bits;
                    prefetch_sets(slices[usize::from(route.slice)], *route, request, plan);
                }
                for (request, &route) in requests.iter().flatten().zip(&*routes) {
                    prefetch_lines(slices[usize::from(route.slice)], route, request, plan);
                }
            },
        );
    }

    fn serve(&mut self, requests: &mut Queue, routes: &[Route], epoch: Epoch, plan: &Plan) {
        plan.general().run_slices(
            self,
            &mut (),
            #[inline(always)]
            move |plan, Self { slices, counters, events, router, .. }, ()| {
                for (request, &route) in requests.iter_mut().flatten().zip(routes) {
                    let answer = slices[usize::from(route.slice)].serve(&mut L2Transaction {
                        request: **request,
                        route,
                        epoch_start: epoch.start,
                        plan,
                        router,
                        counters,
                        events,
                    });
                    request.time = (answer - epoch.start).min(u32::MAX.into()) as u32;
                }
            },
        );
    }
}

/// Orders the requests by time. The inboxes and their SMs come in order, so ties go by SM.
fn line_up<'a>(
    inboxes: &'a mut [Vec<Request>],
    epoch: Epoch,
    starts: &mut Vec<u32>,
) -> Vec<Option<&'a mut Request>> {
    let count = inboxes.iter().map(Vec::len).sum();
    let mut queue = Vec::with_capacity(count);
    if count < FEW_REQUESTS {
        queue.extend(inboxes.iter_mut().flatten().map(Some));
        queue.sort_by_key(|request| request.as_ref().map(|request| request.tick));
        return queue;
    }
    starts.clear();
    starts.resize((epoch.end - epoch.start) as usize, 0);
    let starts = &mut starts[..];
    inboxes.iter().flatten().for_each(|request| starts[usize::from(request.tick)] += 1);
    starts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
    queue.resize_with(count, || None);
    inboxes.iter_mut().flatten().for_each(|request| {
        let next = &mut starts[usize::from(request.tick)];
        queue[std::mem::replace(next, *next + 1) as usize] = Some(request);
    });
    queue
}

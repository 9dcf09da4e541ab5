//! One thread's share of each phase: a team of SMs, and a group of slices.

use std::sync::{Mutex, MutexGuard};

use cachesim_trace::Error;
use multiversion::multiversion;

use super::crew::Padded;
use super::events::Events;
use super::l2::{Route, Slice, Visit};
use super::plan::Plan;
use super::port::Request;
use super::sm::{Sm, Workspace};
use crate::Counters;

/// Below this many requests, sorting beats counting into a bucket per cycle.
const FEW_REQUESTS: usize = 48;
/// How many requests ahead each step of prefetching runs.
const PREFETCH_DISTANCE: usize = 6;

pub(super) fn lock<T>(shared: &Padded<Mutex<T>>) -> MutexGuard<'_, T> {
    shared.0.lock().expect("another thread of this replay panicked")
}

/// The cycles that SMs run without hearing from L2.
#[derive(Clone, Copy, Default)]
pub(super) struct Epoch {
    pub start: u64,
    pub end: u64,
    /// Whether it is the one after the last, in which L1 gives up its written lines.
    pub is_flush: bool,
}

/// Holds the requests of one team for one group between phases.
pub(super) type Mailbox = Padded<Mutex<Vec<Request>>>;

/// SMs with rising numbers.
pub(super) struct Team<'a> {
    pub sms: Vec<&'a mut Sm>,
    pub workspace: Workspace,
    pub next_event: u64,
    pub error: Option<Error>,
}

impl<'a> Team<'a> {
    pub fn new(sms: Vec<&'a mut Sm>, groups: usize) -> Self {
        let mut workspace = Workspace::default();
        (workspace.answered, workspace.output.requests) =
            (vec![Vec::new(); groups], vec![Vec::new(); groups]);
        Self { sms, workspace, next_event: 0, error: None }
    }
}

/// Runs a team's SMs through an epoch. `mailboxes` has one entry per group.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(super) fn run_team(team: &mut Team, epoch: Epoch, plan: &Plan, mailboxes: &[Mailbox]) {
    let Team { sms, workspace, next_event, error } = team;
    for (answered, mailbox) in workspace.answered.iter_mut().zip(mailboxes) {
        answered.clear();
        std::mem::swap(answered, &mut lock(mailbox));
    }
    workspace.answered_start = std::mem::replace(&mut workspace.output.epoch_start, epoch.start);
    *next_event = u64::MAX;
    for sm in sms {
        if epoch.is_flush {
            sm.flush(plan, &mut workspace.output);
        } else if sm.next_event < epoch.end
            && let Err(failure) = sm.run(epoch.end, plan, workspace)
        {
            error.get_or_insert(failure);
        }
        *next_event = sm.next_event.min(*next_event);
    }
    for (requests, mailbox) in workspace.output.requests.iter_mut().zip(mailboxes) {
        std::mem::swap(requests, &mut lock(mailbox));
    }
}

/// Every n-th slice.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub slices: Vec<&'a mut Slice>,
    pub counters: Counters,
    pub events: Events,
    /// The requests of each team.
    inboxes: Vec<Vec<Request>>,
    queue: Vec<Waiting>,
    starts: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Waiting {
    team: u32,
    index: u32,
    route: Route,
}

impl Group<'_> {
    /// Orders the requests by time. Teams and their SMs come in order, so ties go by SM.
    #[inline(always)]
    fn line_up(&mut self, epoch: Epoch, plan: &Plan) {
        let Self { inboxes, queue, starts, .. } = self;
        let count = inboxes.iter().map(Vec::len).sum();
        let is_few = count < FEW_REQUESTS;
        queue.resize(count, Waiting::default());
        starts.clear();
        starts.resize(if is_few { 1 } else { (epoch.end - epoch.start) as usize + 1 }, 0);
        if !is_few {
            inboxes.iter().flatten().for_each(|request| starts[usize::from(request.tick) + 1] += 1);
            (1..starts.len()).for_each(|tick| starts[tick] += starts[tick - 1]);
        }
        for (team, inbox) in (0..).zip(inboxes.iter()) {
            for (index, request) in (0..).zip(inbox) {
                let next = &mut starts[if is_few { 0 } else { usize::from(request.tick) }];
                queue[*next as usize] =
                    Waiting { team, index, route: plan.router.route(request.line, request.sm) };
                *next += 1;
            }
        }
        if is_few {
            queue
                .sort_by_key(|waiting| inboxes[waiting.team as usize][waiting.index as usize].tick);
        }
    }
}

/// Serves what every team asked of group `number` in an epoch. `mailboxes` goes team by team.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(super) fn run_group(
    group: &mut Group,
    number: usize,
    groups: usize,
    epoch: Epoch,
    plan: &Plan,
    mailboxes: &[Mailbox],
) {
    let exchange = |inboxes: &mut [Vec<Request>]| {
        for (inbox, mailbox) in inboxes.iter_mut().zip(mailboxes[number..].iter().step_by(groups)) {
            std::mem::swap(inbox, &mut lock(mailbox));
        }
    };
    group.inboxes.resize_with(mailboxes.len() / groups, Vec::new);
    exchange(&mut group.inboxes);
    group.line_up(epoch, plan);
    let Group { slices, counters, events, inboxes, queue, .. } = group;
    let slice = |route: Route| usize::from(route.slice) >> groups.trailing_zeros();
    for (position, &Waiting { team, index, route }) in queue.iter().enumerate() {
        if let Some(&Waiting { team, index, route }) = queue.get(position + 2 * PREFETCH_DISTANCE) {
            slices[slice(route)].prefetch_sets(
                route,
                &inboxes[team as usize][index as usize],
                &plan.router,
            );
        }
        if let Some(&Waiting { team, index, route }) = queue.get(position + PREFETCH_DISTANCE) {
            slices[slice(route)].prefetch_ways(route, &inboxes[team as usize][index as usize]);
        }
        let request = &mut inboxes[team as usize][index as usize];
        let mut visit = Visit {
            request: *request,
            set: route.set as usize,
            epoch_start: epoch.start,
            plan,
            counters,
            events,
        };
        let answer = slices[slice(route)].serve(route, &mut visit);
        request.time = (answer - epoch.start).min(u32::MAX.into()) as u32;
    }
    exchange(inboxes);
}

//! One thread's share of each phase: a team of SMs, and a group of slices.

use std::sync::{Mutex, MutexGuard};

use cachesim_trace::Error;
use multiversion::multiversion;

use super::crew::Padded;
use super::events::Events;
use super::form::View;
use super::l2::{Route, Slice, Visit};
use super::plan::Plan;
use super::port::Request;
use super::sm::{Sm, Workspace};
use crate::{Counters, lanes};

/// Below this many requests, sorting beats counting into a bucket per cycle.
const FEW_REQUESTS: usize = 48;
/// How many requests ahead each step of prefetching runs.
const PREFETCH_DISTANCE: usize = 10;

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
pub(super) fn run_team(team: &mut Team, epoch: Epoch, plan: &Plan, mailboxes: &[Mailbox]) {
    let Team { sms, workspace, next_event, error } = team;
    for (answered, mailbox) in workspace.answered.iter_mut().zip(mailboxes) {
        answered.clear();
        std::mem::swap(answered, &mut lock(mailbox));
    }
    workspace.answered_start = std::mem::replace(&mut workspace.output.epoch_start, epoch.start);
    *next_event = u64::MAX;
    let run_sm = if plan.form.has_usual_sms() { run_sm::<true> } else { run_sm::<false> };
    for sm in sms {
        if epoch.is_flush {
            sm.flush(plan, &mut workspace.output);
        } else if sm.next_event < epoch.end
            && let Err(failure) = run_sm(sm, epoch.end, plan, workspace)
        {
            error.get_or_insert(failure);
        }
        *next_event = sm.next_event.min(*next_event);
    }
    for (requests, mailbox) in workspace.output.requests.iter_mut().zip(mailboxes) {
        std::mem::swap(requests, &mut lock(mailbox));
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn run_sm<const IS_USUAL: bool>(
    sm: &mut Sm,
    end: u64,
    plan: &Plan,
    workspace: &mut Workspace,
) -> Result<(), Error> {
    let plan = &View { form: if IS_USUAL { plan.form.with_usual_sms() } else { plan.form }, plan };
    sm.run(end, plan, workspace)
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
    line: u64,
    index: u32,
    team: u16,
    route: Route,
}

impl Group<'_> {
    /// Orders the requests by time. Teams and their SMs come in order, so ties go by SM.
    #[inline(always)]
    fn line_up(&mut self, epoch: Epoch, plan: &View) {
        let Self { inboxes, queue, starts, .. } = self;
        let count = inboxes.iter().map(Vec::len).sum();
        let is_few = count < FEW_REQUESTS;
        queue.resize(count, Waiting::default());
        starts.clear();
        starts.resize(if is_few { 1 } else { (epoch.end - epoch.start) as usize + 1 }, 0);
        if !is_few {
            let counts = &mut starts[1..];
            for inbox in inboxes.iter() {
                for request in inbox {
                    counts[usize::from(request.tick)] += 1;
                }
            }
            let mut sum = 0;
            for count in counts {
                sum += *count;
                *count = sum;
            }
        }
        for (team, inbox) in (0..).zip(inboxes.iter()) {
            for (index, request) in (0..).zip(inbox) {
                let next = &mut starts[if is_few { 0 } else { usize::from(request.tick) }];
                let (line, route) =
                    (request.line, plan.router.route(&plan.form, request.line, request.sm));
                lanes::prefetch(queue.as_ptr().wrapping_add(*next as usize + 4));
                queue[*next as usize] = Waiting { line, team, index, route };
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
    let serve = if plan.form.has_usual_l2() { serve::<true> } else { serve::<false> };
    serve(group, groups.trailing_zeros(), epoch, plan);
    exchange(&mut group.inboxes);
}

/// There are 2 to the `group_bits` groups.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn serve<const IS_USUAL: bool>(group: &mut Group, group_bits: u32, epoch: Epoch, plan: &Plan) {
    let plan = &View { form: if IS_USUAL { plan.form.with_usual_l2() } else { plan.form }, plan };
    group.line_up(epoch, plan);
    let Group { slices, counters, events, inboxes, queue, .. } = group;
    let slice = |route: Route| usize::from(route.slice) >> group_bits;
    for (position, &Waiting { team, index, route, .. }) in queue.iter().enumerate() {
        if let Some(later) = queue.get(position + 2 * PREFETCH_DISTANCE) {
            slices[slice(later.route)].prefetch_sets(plan.form.l2.tags, later.route, later.line);
            lanes::prefetch(
                inboxes[later.team as usize].as_ptr().wrapping_add(later.index as usize),
            );
        }
        if let Some(next) = queue.get(position + PREFETCH_DISTANCE) {
            slices[slice(next.route)].prefetch_lines(plan.form.l2.tags, next.route, next.line);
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
}

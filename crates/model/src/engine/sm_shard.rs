//! One thread's share of the SMs.

use cachesim_trace::{Error, Result};

use super::epoch::{Epoch, Mailbox};
use crate::host::warming::{warm_due_warps, warm_sm};
use crate::plan::Plan;
use crate::sm::{Sm, Workspace};

pub(super) struct SmShard<'a> {
    /// By rising number.
    pub sms: Vec<&'a mut Sm>,
    pub workspace: Workspace,
    /// None of its SMs has anything to do before this time.
    pub next_event: u64,
    /// The first failure to read the trace.
    pub error: Option<Error>,
    /// Scratch space for [`warm_due_warps`].
    due: Vec<u32>,
}

impl SmShard<'_> {
    pub fn new(workspace: Workspace) -> Self {
        Self { sms: Vec::new(), workspace, next_event: 0, error: None, due: Vec::new() }
    }

    /// Runs its SMs through an epoch. `mailboxes` has one entry for each shard of slices.
    pub fn run(&mut self, epoch: Epoch, plan: &Plan, mailboxes: &[Mailbox]) {
        let Self { sms, workspace, next_event, error, due } = self;
        for (answered, mailbox) in workspace.answered.iter_mut().zip(mailboxes) {
            answered.clear();
            std::mem::swap(answered, &mut mailbox.lock());
        }
        workspace.answered_start = workspace.output.epoch_start;
        workspace.output.epoch_start = epoch.start;
        *next_event = u64::MAX;
        for sm in sms {
            if epoch.is_flush {
                sm.unit.lookups.l1.flush(plan, &mut workspace.output);
            } else if sm.next_event < epoch.end
                && let Err(failure) = run_sm(sm, epoch.end, plan, workspace, due)
            {
                error.get_or_insert(failure);
            }
            *next_event = sm.next_event.min(*next_event);
        }
        for (requests, mailbox) in workspace.output.requests.iter_mut().zip(mailboxes) {
            std::mem::swap(requests, &mut mailbox.lock());
        }
    }
}

fn run_sm(
    sm: &mut Sm,
    end: u64,
    plan: &Plan,
    workspace: &mut Workspace,
    due: &mut Vec<u32>,
) -> Result<()> {
    plan.general().run_sm(
        sm,
        workspace,
        #[inline(always)]
        move |plan, sm, workspace| {
            warm_sm(sm);
            sm.take_answers(workspace);
            warm_due_warps(sm, end, plan, due);
            sm.run(end, plan, workspace)
        },
    )
}

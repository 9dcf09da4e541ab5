//! The way of each kind of request through a slice.

use super::merge::Candidate;
use super::partition::PartitionSlice;
use super::queue::FRACTION_BITS;
use super::slice::Slice;
use super::transaction::{L2Transaction, Stop};
use crate::cache::Finding;
use crate::observe::access::{Action, Lookup};

impl Slice {
    /// Serves a request, and gives the time at which the SM has its answer.
    #[inline(always)]
    pub fn serve(&mut self, transaction: &mut L2Transaction) -> u64 {
        let now = transaction.epoch_start + u64::from(transaction.request.time);
        match transaction.request.action {
            Action::Read => self.serve_read(now, transaction),
            Action::Prefetch => {
                transaction.out_of_line(|transaction| self.read(now, transaction));
                now
            }
            Action::Atomic => self.serve_atomic(now, transaction),
            Action::Write | Action::WriteBack => {
                self.serve_write(now, transaction);
                now
            }
        }
    }

    /// A read joins an equal one if it can, and else leads those that follow.
    #[inline(always)]
    fn serve_read(&mut self, now: u64, transaction: &mut L2Transaction) -> u64 {
        let l2 = &transaction.plan.config.l2;
        let (part, cluster) = (transaction.request.part(), transaction.route.cluster);
        let read = Candidate::new(cluster, part, transaction.plan.structure.merge_entries);
        let sectors = transaction.plan.structure.l2.shape.sectors.count(part.granules);
        let merges = l2.merge_limit > 1;
        if merges && let Some(answer) = self.merger.join(read, now, l2.merge_limit) {
            let merged = Finding { part, lookup: Lookup::Merged, ..Finding::default() };
            transaction.count(transaction.near(), merged);
            return answer;
        }
        let ready = self.read(now, transaction);
        let answers = &mut self.partitions[transaction.near().partition].answers;
        let ready = ready.max(answers.join(now, transaction.router.rates.answer(sectors)));
        let answer = ready + u64::from(l2.cache.latency);
        if merges {
            let closes = match l2.narrow_merge_cycles {
                Some(cycles) if sectors == 1 => answer.min(now + u64::from(cycles)),
                _ => answer,
            };
            self.merger.lead(read, answer, closes);
        }
        answer
    }

    /// An atomic passes through the SM's own partition to the line's home, and reads and writes its sectors there.
    #[inline(always)]
    fn serve_atomic(&mut self, now: u64, transaction: &mut L2Transaction) -> u64 {
        let (plan, home) = (transaction.plan, transaction.home());
        let sectors = plan.structure.l2.shape.sectors.whole(transaction.request.granules);
        if home.crossed {
            let passing =
                transaction.router.rates.read(plan.structure.l2.shape.sectors.count(sectors));
            self.partitions[transaction.near().partition].queue.join(now, passing);
        }
        let PartitionSlice { queue, atomics, .. } = &mut self.partitions[home.partition];
        let charge = atomics.cost(now, queue.idle_from().max(now), transaction);
        let turn = queue.join(now, charge.cost);
        let done = charge.ends.max(turn + (charge.cost >> FRACTION_BITS)).saturating_sub(1);
        let line = self.read_at_home(Stop { crossed: false, ..home }, sectors, now, transaction);
        self.mark_written(line.slot.expect("an atomic is always admitted"), now, transaction);
        self.drop_stale_copies(transaction);
        let crossing = if home.crossed { plan.config.l2.crossing_latency } else { 0 };
        line.ready.max(done) + u64::from(crossing + plan.config.l2.cache.latency)
    }

    /// A write passes through the SM's own partition on its way to the line's home.
    #[inline(always)]
    fn serve_write(&mut self, now: u64, transaction: &mut L2Transaction) {
        if transaction.home().crossed {
            self.write_copy(now, transaction);
        }
        self.write_at_home(now, transaction);
        self.drop_stale_copies(transaction);
    }
}

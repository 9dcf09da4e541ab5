//! When the answers to an SM's reads arrive.
//!
//! Reads are answered in the order that they were sent, so each takes a *ticket*, counted from 1, and
//! whatever waits for several needs only the highest. L2 gives the times between epochs.

use crate::host::prefetch::host_prefetch;
use crate::memory::Request;

/// A ticket that is always there.
pub(super) const NO_TICKET: u64 = 0;
const FORGOTTEN_AT_ONCE: u64 = 16;

#[derive(Default)]
pub(super) struct Tickets {
    /// What has come by this time is here. Every other ticket holds an MSHR.
    now: u64,
    /// The tickets up to this one are here, and have given up their entries.
    forgotten: u64,
    /// The highest ticket whose time is known.
    known: u64,
    /// The highest ticket that has been given out.
    pub sent: u64,
    /// A ring with an entry for each later ticket: its time if that is known, and else the
    /// [`RequestId`] to find it under.
    entries: Vec<u64>,
}

/// Where a request is among those of its epoch.
#[derive(Clone, Copy)]
pub(super) struct RequestId {
    pub shard: usize,
    pub index: usize,
}

impl RequestId {
    #[inline(always)]
    fn pack(self) -> u64 {
        (self.shard as u64) << 32 | self.index as u64
    }

    #[inline(always)]
    fn unpack(entry: u64) -> Self {
        Self { shard: (entry >> 32) as usize, index: entry as u32 as usize }
    }
}

impl Tickets {
    pub fn reset(&mut self) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.resize(entries.len().max(64), 0);
        *self = Self { entries, ..Self::default() };
    }

    #[inline(always)]
    fn place(&self, ticket: u64) -> usize {
        ticket as usize & (self.entries.len() - 1)
    }

    #[inline(always)]
    pub fn move_to(&mut self, now: u64) {
        self.now = now;
    }

    /// When a ticket's data comes: 0 if it is here, and `None` if L2 has yet to say.
    #[inline(always)]
    pub fn time_of(&self, ticket: u64) -> Option<u64> {
        if ticket <= self.forgotten {
            return Some(0);
        }
        let time = (ticket <= self.known).then(|| self.entry(ticket))?;
        Some(if time > self.now { time } else { 0 })
    }

    /// The time that L2 has given for a ticket that has not been forgotten.
    #[inline(always)]
    pub fn entry(&self, ticket: u64) -> u64 {
        self.entries[self.place(ticket)]
    }

    #[inline(always)]
    pub fn has_arrived(&self, ticket: u64) -> bool {
        self.time_of(ticket) == Some(0)
    }

    /// Whether L2 has yet to say when some ticket's data comes.
    pub fn awaits_answers(&self) -> bool {
        self.known < self.sent
    }

    /// Gives out the next ticket, for a request that L2 will answer.
    #[inline(always)]
    pub fn issue(&mut self, request: RequestId) {
        self.push(request.pack());
    }

    /// Gives out the next ticket, for data whose time is known, as is that of all before it.
    #[inline(always)]
    pub fn issue_answered(&mut self, time: u64) {
        self.push(time);
        self.known = self.sent;
    }

    #[inline(always)]
    fn push(&mut self, entry: u64) {
        if self.sent - self.forgotten == self.entries.len() as u64 {
            self.make_room();
        }
        self.sent += 1;
        let place = self.place(self.sent);
        self.entries[place] = entry;
        host_prefetch(&self.entries, place + 16);
    }

    /// Forgets what has arrived. A ring that is still nearly full is doubled, which puts each entry in
    /// both of the places that its ticket could have.
    #[cold]
    fn make_room(&mut self) {
        let mut step = self.entries.len() as u64;
        while step > 0 {
            if self.has_arrived(self.forgotten + step) {
                self.forgotten += step;
            }
            step /= 2;
        }
        if 4 * (self.sent - self.forgotten) > 3 * self.entries.len() as u64 {
            self.entries.extend_from_within(..);
        }
    }

    /// Takes in the answers to the requests of the epoch that began at `start`. None arrives before
    /// one that was sent ahead of it.
    #[inline(always)]
    pub fn take_answers(&mut self, answered: &[Vec<Request>], start: u64) {
        // Asking after a ticket that is forgotten reads no entry.
        while self.has_arrived(self.forgotten + FORGOTTEN_AT_ONCE) {
            self.forgotten += FORGOTTEN_AT_ONCE;
        }
        let mut latest = self.time_of(self.known).unwrap_or(0);
        let (first, count) = (self.place(self.known + 1), (self.sent - self.known) as usize);
        let (wrapped, from_first) = self.entries.split_at_mut(first);
        let before_end = count.min(from_first.len());
        for entries in [&mut from_first[..before_end], &mut wrapped[..count - before_end]] {
            for entry in entries {
                let RequestId { shard, index } = RequestId::unpack(*entry);
                latest = latest.max(start + u64::from(answered[shard][index].time));
                *entry = latest;
            }
        }
        self.known = self.sent;
    }
}

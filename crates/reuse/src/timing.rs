//! How long a miss takes, and the misses that are on their way.

use cachesim_model::internal::Random;

/// Jitter past this many deviations has a chance of two in a billion, and is left out.
const DEVIATIONS: f64 = 6.0;
/// Probabilities are out of this.
const CERTAIN: u64 = 1 << 32;
const GUIDE_STEP: u64 = CERTAIN / 512;

/// A fixed time plus the size of a rounded normal sample.
#[derive(Default)]
pub struct Latency {
    least: u32,
    /// The chance that the jitter is at most 0, at most 1, and so on. Empty for no jitter.
    cumulative: Vec<u64>,
    /// The jitter at each multiple of a small chance, which settles most draws without a search.
    guide: Vec<u32>,
}

impl Latency {
    pub fn new(least: u32, deviation: f64) -> Self {
        /// Steps to each half of a tick, in integrating the density.
        const STEPS: u32 = 16;
        let density = |step: u32| {
            let ticks = (f64::from(step) + 0.5) / f64::from(2 * STEPS);
            (-0.5 * (ticks / deviation).powi(2)).exp()
        };
        let mut sum = 0.0;
        let up_to = |jitter: u32| {
            let steps = (2 * jitter).saturating_sub(1) * STEPS..(2 * jitter + 1) * STEPS;
            sum += steps.map(density).sum::<f64>();
            sum
        };
        let mut sums: Vec<f64> = (0..=(DEVIATIONS * deviation).round() as u32).map(up_to).collect();
        let whole = sums.pop().unwrap_or(1.0);
        let cumulative: Vec<_> =
            sums.iter().map(|sum| (sum / whole * CERTAIN as f64) as u64).collect();
        let chances = (0..=CERTAIN).step_by(GUIDE_STEP as usize);
        let guide = chances.map(|chance| jitter(&cumulative, chance)).collect();
        Self { least, cumulative, guide }
    }

    #[inline(always)]
    pub fn draw(&self, random: &mut Random) -> u32 {
        if self.cumulative.is_empty() {
            return self.least;
        }
        let chance = random.below(CERTAIN);
        let [low, high] = [0, 1].map(|step| self.guide[(chance / GUIDE_STEP) as usize + step]);
        self.least + low + jitter(&self.cumulative[low as usize..high as usize], chance)
    }

    pub fn longest(&self) -> u32 {
        self.least + self.cumulative.len() as u32
    }
}

#[inline(always)]
fn jitter(cumulative: &[u64], chance: u64) -> u32 {
    cumulative.partition_point(|&up_to| up_to <= chance) as u32
}

/// Things that fall due at given ticks, in a ring with a slot per tick. Where the ring is shorter
/// than the wait, they stay for another round.
pub struct Wheel<T> {
    slots: Vec<Vec<(u64, T)>>,
    /// A bit for each slot that holds anything.
    occupied: Vec<u64>,
    length: usize,
}

impl<T: Copy> Wheel<T> {
    pub fn new(longest_wait: u32) -> Self {
        let slots = (longest_wait as usize + 1).next_power_of_two().clamp(64, 1 << 14);
        Self { slots: vec![Vec::new(); slots], occupied: vec![0; slots / 64], length: 0 }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub fn push(&mut self, due: u64, item: T) {
        let slot = self.slot(due);
        self.slots[slot].push((due, item));
        self.occupied[slot / 64] |= 1 << (slot % 64);
        self.length += 1;
    }

    /// Takes what is due by `now` from its slot, in the order that it came. True if there was any.
    #[inline(always)]
    pub fn take(&mut self, now: u64, mut visit: impl FnMut(T)) -> bool {
        let (slot, before) = (self.slot(now), self.length);
        if self.occupied[slot / 64] >> (slot % 64) & 1 == 0 {
            return false;
        }
        let (entries, mut kept) = (&mut self.slots[slot], 0);
        for index in 0..entries.len() {
            match entries[index] {
                (due, item) if due <= now => visit(item),
                later => (entries[kept], kept) = (later, kept + 1),
            }
        }
        self.length -= entries.len() - kept;
        entries.truncate(kept);
        self.occupied[slot / 64] ^= u64::from(kept == 0) << (slot % 64);
        self.length < before
    }

    /// A tick from `now` on before which nothing is due.
    #[inline]
    pub fn next(&self, mut now: u64) -> Option<u64> {
        if self.length == 0 {
            return None;
        }
        loop {
            let slot = self.slot(now);
            match self.occupied[slot / 64] >> (slot % 64) {
                0 => now = (now | 63) + 1,
                ahead => return Some(now + u64::from(ahead.trailing_zeros())),
            }
        }
    }

    #[inline]
    fn slot(&self, tick: u64) -> usize {
        tick as usize & (self.slots.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jitter_is_half_normal() {
        let (latency, mut random) = (Latency::new(100, 5.0), Random::new(1));
        let draws: Vec<f64> =
            (0..200_000).map(|_| f64::from(latency.draw(&mut random) - 100)).collect();
        let mean =
            |of: fn(f64) -> f64| draws.iter().copied().map(of).sum::<f64>() / draws.len() as f64;
        // E|r| = σ √(2/π); rounding adds 1/12 to the variance; P(|r| < 0.5) = 0.0797.
        assert!((mean(|jitter| jitter) - 3.989).abs() < 0.03);
        assert!((mean(|jitter| jitter * jitter) - 25.083).abs() < 0.3);
        assert!((mean(|jitter| f64::from(jitter == 0.0)) - 0.0797).abs() < 0.003);
        assert_eq!(Latency::new(7, 0.0).longest(), 7);
    }
}

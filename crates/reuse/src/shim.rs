//! Set indexing and random numbers, until the model crate exports its own.

pub fn fermi_set(line: u64, sets: u32) -> u32 {
    let high = (line >> 6 & 7) | (line >> 7 & 8) | (line >> 8 & 16);
    ((line & 63 ^ high) as u32) % sets
}

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((u128::from(self.0) * u128::from(limit)) >> 64) as u64
    }
}

//! The contents of a lone kernel's buffers.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Debug)]
pub enum Contents {
    File(PathBuf),
    /// This many elements.
    Generated(u64, Pattern),
}

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Zeros,
    Reals(Format),
    Uniform { limit: u64 },
    Skewed { limit: u64 },
    Banded { row_length: u64, reach: u64 },
    Rising { step_limit: u64 },
}

/// A floating-point format.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    Half,
    Bfloat,
    Single,
    Double,
}

impl Format {
    /// The bits of `numerator` / 4096. They are rounded down, so that it stays below 1.
    fn bits(self, numerator: u64) -> u64 {
        let value = numerator as f32 / 4096.0;
        match self {
            Self::Half => half::f16::from_f32((numerator & !1) as f32 / 4096.0).to_bits().into(),
            Self::Bfloat => (value.to_bits() >> 16).into(),
            Self::Single => value.to_bits().into(),
            Self::Double => f64::from(value).to_bits(),
        }
    }
}

impl Pattern {
    fn element_bytes(self) -> usize {
        match self {
            Self::Reals(Format::Half | Format::Bfloat) => 2,
            Self::Reals(Format::Double) => 8,
            _ => 4,
        }
    }
}

/// A linear congruential generator that runs on from one argument to the next. The hardware
/// counters that the model is checked against were measured on this data, so it must never change.
pub struct Generator(u64);

impl Default for Generator {
    fn default() -> Self {
        Self(1)
    }
}

impl Generator {
    fn draw(&mut self) -> u64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 >> 33
    }

    pub fn fill(&mut self, contents: &Contents) -> Result<Vec<u8>> {
        let (count, pattern) = match contents {
            Contents::Generated(count, pattern) => (*count, *pattern),
            Contents::File(path) => {
                let bytes = std::fs::read(path)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                ensure!(!bytes.is_empty(), "{} is empty, and a buffer cannot be", path.display());
                return Ok(bytes);
            }
        };
        let (mut bytes, width) = (Vec::new(), pattern.element_bytes());
        bytes
            .try_reserve_exact(count as usize * width)
            .with_context(|| format!("no memory for {count} elements"))?;
        let mut word = 0;
        for index in 0..count {
            word = match pattern {
                Pattern::Zeros => 0,
                Pattern::Reals(format) => format.bits(self.draw() % 4096),
                Pattern::Uniform { limit } => self.draw() % limit,
                Pattern::Skewed { limit } => {
                    self.draw() % (1 + (limit >> (self.draw() % 12))) % limit
                }
                Pattern::Banded { row_length, reach } => {
                    let rows = count / row_length;
                    (index / row_length + rows - reach + self.draw() % (2 * reach)) % rows
                }
                Pattern::Rising { step_limit } => {
                    (word + self.draw() % step_limit) * u64::from(index > 0)
                }
            };
            bytes.extend_from_slice(&word.to_le_bytes()[..width]);
        }
        Ok(bytes)
    }
}

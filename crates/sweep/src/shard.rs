//! A share of a sweep's points.

use std::str::FromStr;

/// Every Nth point. Parses from `I/N`, where `N/N` is `0/N`, so that I can count from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The share that has every point.
    pub const ALL: Self = Self { index: 0, count: 1 };

    pub(crate) fn holds(self, point: usize) -> bool {
        point % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').map(|(index, count)| (index.parse::<usize>(), count.parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if count > 0 && index <= count => {
                Ok(Self { index: index % count, count })
            }
            _ => Err("write I/N with I no greater than N, as in 3/8".into()),
        }
    }
}

//! The choice between the model's two ways to time its misses.

use crate::batch::Batch;
use crate::five_column::Countdowns;
use crate::four_column::Deliveries;
use crate::lines::Lines;
use crate::run::Run;

pub enum Variant {
    FourColumn(Deliveries),
    FiveColumn(Countdowns),
}

impl Variant {
    pub fn new(run: &Run) -> Self {
        match run.model.is_five_column {
            false => Self::FourColumn(Deliveries::new(run.latency)),
            true => Self::FiveColumn(Countdowns::new(run.latency)),
        }
    }

    /// Goes on until all of the batch's warps have retired.
    pub fn run(&mut self, run: &mut Run, batch: &Batch, lines: &Lines) {
        match self {
            Self::FourColumn(deliveries) => deliveries.run(run, batch, lines),
            Self::FiveColumn(countdowns) => countdowns.run(run, batch),
        }
    }
}

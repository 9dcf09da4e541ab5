//! Curves as rows, and as a drawing for a terminal.

use std::collections::BTreeSet;

use cachesim_report::{Cell, Table};

use super::{Curves, KernelCurve};

/// The characters of a bar that stands for 100%.
const BAR: f64 = 40.0;
/// A drawing begins this many doublings below the GPU's own size, unless it has a knee there.
const DOUBLINGS_BELOW: u32 = 6;

impl KernelCurve {
    fn names(&self) -> Vec<(&'static str, Cell)> {
        let id = &self.id;
        vec![
            ("suite", (*id.suite).into()),
            ("benchmark", (*id.benchmark).into()),
            ("kernel", (*id.kernel).into()),
        ]
    }

    /// The ladder, the knees and the GPU's own size.
    fn usual_sizes(&self, max_bytes: u64) -> BTreeSet<u64> {
        let knees = self.curve.knees().into_iter().map(|knee| knee.bytes);
        let sizes = self.curve.ladder(2 * self.configured_bytes).chain(knees);
        sizes.chain([self.configured_bytes]).filter(|&size| size <= max_bytes).collect()
    }
}

impl Curves {
    /// A row per kernel and size. The sizes are `sizes`; or else a ladder with the knees, and with
    /// `every_step` also each size at which the misses change.
    pub fn table(&self, sizes: &[u64], every_step: bool) -> Table {
        let mut table = Table::default();
        for kernel in &self.kernels {
            let (curve, knees) = (&kernel.curve, kernel.curve.knees());
            let mut sizes: BTreeSet<u64> = sizes.iter().copied().collect();
            if sizes.is_empty() {
                sizes = kernel.usual_sizes(self.max_bytes);
            }
            sizes.extend(curve.steps().filter(|_| every_step));
            for size in sizes {
                let (sectors, misses) = (curve.sectors(), curve.misses(size));
                let knee = knees.iter().position(|knee| knee.bytes == size);
                table.push_named(kernel.names().into_iter().chain([
                    ("level", self.level.name().to_lowercase().into()),
                    ("size_bytes", Cell::Bytes(size)),
                    ("sectors", sectors.into()),
                    ("misses", misses.into()),
                    ("miss_ratio", Cell::Number(misses as f64 / sectors.max(1) as f64)),
                    ("knee", knee.map_or(0, |index| index as u64 + 1).into()),
                ]));
            }
        }
        table
    }

    /// A row per knee.
    pub fn knee_table(&self) -> Table {
        let mut table = Table::default();
        for kernel in &self.kernels {
            for (number, knee) in (1..).zip(kernel.curve.knees()) {
                table.push_named(kernel.names().into_iter().chain([
                    ("knee", Cell::Count(number)),
                    ("size_bytes", knee.bytes.into()),
                    ("sectors", kernel.curve.sectors().into()),
                    ("misses_before", knee.misses_before.into()),
                    ("misses", knee.misses.into()),
                ]));
            }
        }
        table
    }

    /// One kernel's curve as bars, at `sizes` or else at powers of two, with its knees named.
    #[doc(hidden)]
    pub fn drawing(&self, kernel: &KernelCurve, sizes: &[u64]) -> Table {
        let (curve, knees, own) = (&kernel.curve, kernel.curve.knees(), kernel.configured_bytes);
        let knee_at = |size: u64| (1..).zip(&knees).find(|(_, knee)| knee.bytes == size);
        let mut sizes: BTreeSet<u64> = sizes.iter().copied().collect();
        if sizes.is_empty() {
            let least =
                knees.iter().map(|knee| knee.bytes / 2).fold(own >> DOUBLINGS_BELOW, u64::min);
            sizes = kernel.usual_sizes(self.max_bytes);
            sizes.retain(|&size| {
                size >= least && (size.is_power_of_two() || size == own || knee_at(size).is_some())
            });
        }
        let share = |misses: u64| Cell::share(misses, curve.sectors());
        let mut table = Table::new([&format!("{} size", self.level.name()), "Misses", "", ""]);
        for size in sizes {
            let misses = share(curve.misses(size));
            let length = (misses.number().unwrap_or(0.0) / 100.0 * BAR).round() as usize;
            let knee = knee_at(size).map(|(number, knee)| {
                format!(
                    "knee {number}: a working set fits, down from {}",
                    share(knee.misses_before)
                )
            });
            let here = (size == own)
                .then(|| format!("this GPU; the model misses {}", share(kernel.modelled_misses)));
            let remark = knee.into_iter().chain(here).collect::<Vec<_>>().join("; ");
            table.push(vec![Cell::Bytes(size), misses, "#".repeat(length).into(), remark.into()]);
        }
        table
    }
}

//! Self-contained HTML pages, and the SVG plots in them. All text that is passed in is escaped.
//!
//! ```
//! use cachesim_html::plot::{Axis, Plot, Series};
//! use cachesim_html::{document, table};
//! use cachesim_report::Table;
//!
//! let plot = Plot::new("Hits by size", Axis::bytes("L1 size"), Axis::percent("Hit rate (%)"))
//!     .with(Series::line("scan<int>", [(16384.0, 12.5), (65536.0, 80.0)]));
//! let page = document("A study", &(plot.svg() + &table(&Table::new(["kernel"]))));
//! assert!(page.contains("scan&lt;int&gt;") && page.contains("64 KiB"));
//! ```

pub mod plot;
mod report;
mod shell;

pub use report::report;
pub use shell::{document, escape, table};

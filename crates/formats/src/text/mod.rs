//! What the text formats share: lines, their fields, and scanning them on several threads.

mod fields;
mod lines;
mod scan;

pub use fields::{Fields, is_blank, quoted};
pub use lines::{Lines, is_comment};
pub use scan::{Scanner, each_line, scan};

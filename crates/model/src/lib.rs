//! GPU configurations and the cache hierarchy model.

pub mod config;
mod lanes;
pub mod policy;
mod random;

pub use config::{Config, ConfigError, Geometry, Occupancy, Settings};

//! Finds suites and replays them.

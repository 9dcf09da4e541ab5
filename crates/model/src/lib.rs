//! GPU configurations and the cache hierarchy model.

//! The reuse-distance cache model of Nugteren et al.

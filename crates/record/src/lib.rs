//! Traces one OpenCL launch by two instrumented runs.

//! Turns optimised LLVM IR into OpenCL C that records its memory accesses.

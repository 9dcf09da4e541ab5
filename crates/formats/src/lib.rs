//! Readers for .trc, Accel-Sim and NVBit traces.

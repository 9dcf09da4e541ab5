//! Resumable parameter sweeps, on one machine or Slurm.

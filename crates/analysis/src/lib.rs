//! Findings, miss-ratio curves and comparisons of cache results.

//! Tables, CSV and JSON of cache results.

//! Runs an OpenCL program under the layer, to trace or time its launches.

//! The OpenCL layer that describes and times a program's launches.

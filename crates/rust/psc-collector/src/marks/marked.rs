//! A function whose marks are in the build.

use lab_syntax::{Branching, Function, ObservationPoints, Source};

/// A compiled function with marks: inserted calls that record decisions, paths and data flow.
pub struct MarkedFunction<'a> {
    /// The name of the function's file in reports.
    pub file: &'a str,
    /// The parsed file that holds the function.
    pub source: &'a Source,
    /// The function's syntax.
    pub function: &'a Function,
    /// The points at which the function has probes.
    pub flow: &'a ObservationPoints,
    /// The function's control-flow graph, without the code that a `cfg` leaves out.
    pub branching: Branching,
    /// The slot in shared memory of the function's first probe.
    pub first_probe: u32,
    /// The slot in shared memory of the function's first mark.
    pub first_slot: u32,
}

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
    /// The places in the function at which the program state is recorded.
    pub flow: &'a ObservationPoints,
    /// The function's control-flow graph, without the code that a `cfg` leaves out.
    pub branching: Branching,
    /// The index in shared memory of the function's first call that records the program state.
    pub first_probe: u32,
    /// The index in shared memory of the function's first call that records a branch.
    pub first_slot: u32,
}

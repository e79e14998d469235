//! Finds what a test does on the unchanged code: its firings, their causes, and their states.
//!
//! A test is traced in two runs, and neither is the one whose output is judged. The first has
//! probes in the rules. The second also has the engine's `watch`, which prints among the program's
//! own output and cannot be sent elsewhere. Whatever the first run printed too is the program's.

pub mod chains;
pub mod firings;
pub mod probes;

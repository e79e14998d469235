//! Mutants of Rust source, and the switches that put them all in one build.

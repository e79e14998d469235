//! Probes that record the program state at each line of Rust source.

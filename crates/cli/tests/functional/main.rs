//! End-to-end tests: each makes a throw-away project, and runs the real binary on it.

mod bad_input;
mod fixture;
mod misbehaving;
mod operators;
mod paper;
mod sampling;
mod states;
mod stored;

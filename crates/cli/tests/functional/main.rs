//! End-to-end tests: each makes a throw-away project, and runs the real binary on it.

mod bad_input;
mod changes;
mod cluster;
mod criteria;
mod fixture;
mod flow_shapes;
mod generated;
mod interruption;
mod limits;
mod misbehaving;
mod operators;
mod outside;
mod paper;
mod project_shapes;
mod reuse;
mod sampling;
mod scheduling;
mod selection;
mod shards;
mod shortcuts;
mod source_shapes;
mod states;
mod stored;
mod studies;
mod test_shapes;
mod verify;

//! Compares criteria by how well they predict the mutation score.
//!
//! Results serialise to the JSON that `lab` prints. This crate does no I/O.

mod benchmark;
mod comparison;
mod contrast;
mod controls;
mod coupling;
mod detection;
mod figure;
mod findings;
mod gap;
mod guidance;
mod replication;
mod subject;

pub use benchmark::{Benchmark, CoupledShare, Predictor, SubjectFaults};
pub use comparison::{Comparison, Overall, OverallCell};
pub use contrast::Contrast;
pub use controls::{Controls, Lead, RepeatedGap, StatesAndHits};
pub use coupling::{Coupling, Link};
pub use detection::{Curve, CurvePoint, curves};
pub use figure::{Bounds, Figure};
pub use findings::{FaultFindings, Variation};
pub use gap::Gap;
pub use guidance::{Guidance, guidance};
pub use lab_statistics::Verdict;
pub use replication::{Replication, replicate};
pub use subject::{Cell, REPEAT_COUNT, Repeat, SubjectCorrelations, TABLE_III};

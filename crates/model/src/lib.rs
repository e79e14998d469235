//! Measurements, suites and their scores.
//!
//! A [`Measurement`] says, for each test, what it shows of the unchanged code and which mutants it
//! kills. A suite is a union of tests, so [`Scorer`] scores any suite without running anything.
//! This crate does no I/O and knows no programming language.

mod completeness;
mod coverage;
mod criteria;
mod graph;
mod inputs;
mod kill_matrix;
mod measurement;
mod observations;
mod omission;
mod operator_set;
mod partial;
mod progress;
mod provenance;
mod real_faults;
mod scoring;
mod shard;
mod survival;
pub mod text;

pub use completeness::Completeness;
pub use coverage::{Coverage, Line, LineId, Reads, States, TestStates};
pub use criteria::{
    CRITERIA, Criterion, Definition, Evidence, Gain, Goals, Metric, Role, Sum, Tally, UnmetGoal,
};
pub use graph::{Edge, Graph, Taken};
pub use inputs::{Input, InputKind, Inputs};
pub use kill_matrix::{Cell, KillMatrix, Mutant, MutantId, Outcome, Status, TestId, Viability};
pub use measurement::Measurement;
pub use observations::{Evaluation, Observation, Observations, Observed, Site, kind};
pub use omission::{Omission, Omitted};
pub use operator_set::OperatorSet;
pub use partial::{MutantCounts, PartialMatrix};
pub use progress::{Progress, Silent};
pub use provenance::{LAB_VERSION, Provenance};
pub use real_faults::{ChangedItem, Dismissal, DismissedChange, RealFault, RealFaults, Trigger};
pub use scoring::faults::{Equivalence, Fault, Faults, KillRule};
pub use scoring::paf::{Paf, PafError};
pub use scoring::ratio::Ratio;
pub use scoring::scorer::{Scorer, Scoring};
pub use scoring::state_mutants::StateAccesses;
pub use scoring::suite::{Column, Scores, Suite, SuiteTable};
pub use shard::{Shard, join_shards};
pub use survival::{Survival, SurvivalCause};

/// Adds `name()` to enums that derive [`strum::IntoStaticStr`], so that callers need no conversion.
macro_rules! impl_name {
    ($($type:ty),+) => {$(
        impl $type {
            /// The name of this variant in stored files and in reports.
            pub fn name(self) -> &'static str {
                self.into()
            }
        }
    )+};
}
impl_name!(Completeness, Equivalence, KillRule, InputKind, Omitted);
impl_name!(Outcome, Status, SurvivalCause, Viability);

//! Criteria: each turns the observations of a suite's tests into a score.

mod contributions;
mod counts;
mod criterion;
mod goals;
mod kill_chance;
mod pairs;
mod registry;
mod sum;
mod unmet;

pub use criterion::{Criterion, Gain, Metric, Tally};
pub use goals::Goals;
pub use registry::{CRITERIA, Definition, Evidence, Role};
pub use sum::Sum;
pub use unmet::UnmetGoal;

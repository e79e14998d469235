//! Rank correlations, their intervals, and verdicts on their gaps. This crate does no I/O.

mod bootstrap;
mod correlation;
mod detection;
mod estimate;
mod fenwick;
mod kendall;
mod linear;
mod normal;
mod random;
mod ranks;
mod summary;
mod verdict;

pub use correlation::{Coefficients, Correlation, Scope, Strata};
pub use detection::{Detection, chance_of_detection, detection_curve, wilson};
pub use estimate::{Estimate, Interval};
pub use kendall::{Kendall, kendall};
pub use random::Stream;
pub use ranks::{Ranks, break_ties};
pub use summary::Summary;
pub use verdict::{Judged, Verdict, holm, judge};

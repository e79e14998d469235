//! What an experiment is: its subjects, which suites are drawn, how they are scored, and the sweep.

mod experiment;
mod pair;
mod settings;
mod size;
mod sweep;

pub use experiment::{
    DEFAULT_COUNT, DEFAULT_DEPTH, DEFAULT_RESAMPLES, DEFAULT_SEED, Experiment, FaultStudy,
    MAX_DEPTH, RESAMPLES,
};
pub use pair::Pair;
pub use settings::Settings;
pub use size::Size;
pub(crate) use sweep::Alternative;
pub use sweep::{Reading, Sweep};

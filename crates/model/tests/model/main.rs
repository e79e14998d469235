//! Scores against their definitions, on random measurements.

mod criteria;
mod made_up;
mod narrowing;
mod scores;

//! Runs the pairs of a test and a mutant, spread over the cores.
//!
//! `rows` and `table` hold the pairs and their results, `tasks` puts them in order, `job` works them
//! off, and `verdict` runs one in a `trial` and makes sure of a kill by its `repeats`.

mod branching;
mod job;
mod repeats;
mod request;
mod rows;
mod table;
mod tasks;
mod trial;
mod verdict;

pub(super) use self::job::{Job, Listener};
pub(super) use self::request::{MutantOutcomes, PairOutcomes, PairRequest, RUNNING_MUTANTS};

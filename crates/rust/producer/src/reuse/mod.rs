//! Keeps the results of the last run on a subject, so that only what an edit affects is run again.
//!
//! An `Outline` splits the sources into function bodies and the frame around them. A change to the
//! frame voids everything, and a change to a body voids the runs that entered that function.

mod history;
mod line_numbers;
mod outline;
mod stored;

pub(crate) use history::History;
pub(crate) use stored::{EditOutcomes, MutantKey};

//! The cases that a search has found, from which the tests are chosen.

use std::collections::BTreeSet;

use crate::results::{Place, Target};
use crate::search::case::Case;

/// The most characters of each piece of code that the description of a target quotes.
const MAX_CODE_CHARACTERS: usize = 72;

/// The targets of one run of test generation, and the calls and inputs found to meet them.
#[derive(Default)]
pub struct Candidates {
    pub objectives: Vec<Objective>,
    /// When new program states are sought, the number of states of each line that is no target.
    pub other_lines: Option<Vec<u32>>,
    /// How many distinct values a target needs: the cap on a line's program states, or else 1.
    pub enough: usize,
    pub cases: Vec<Candidate>,
}

/// A target, with what is needed to choose and to name a test for it.
pub struct Objective {
    pub target: Target,
    pub topic: String,
    /// How many states the target's line has from the subject's own tests.
    pub initial_count: usize,
    pub is_listed: bool,
}

/// A call and input that may become a test, with the targets that it meets.
pub struct Candidate {
    pub case: Case,
    /// The index of each target that the input meets, with each value that it gives that target. A
    /// value is the hash of a new program state, or 0 for a branch or a kill.
    pub values: BTreeSet<(usize, u64)>,
}

impl Candidates {
    pub fn new(enough: usize) -> Self {
        Self {
            enough,
            ..Self::default()
        }
    }

    pub fn add(&mut self, case: Case, values: impl IntoIterator<Item = (usize, u64)>) {
        let values = values.into_iter().collect();
        self.cases.push(Candidate { case, values });
    }
}

impl Objective {
    pub fn new(place: Place, description: String, topic: String) -> Self {
        let shorten =
            |(at, piece): (usize, &str)| match piece.char_indices().nth(MAX_CODE_CHARACTERS) {
                Some((end, _)) if at % 2 == 1 => format!("{}...", &piece[..end]),
                _ => piece.to_owned(),
            };
        let target = Target {
            description: Vec::from_iter(description.split('`').enumerate().map(shorten)).join("`"),
            place,
            ..Target::default()
        };
        Self {
            target,
            topic,
            initial_count: 0,
            is_listed: true,
        }
    }
}

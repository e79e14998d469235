//! What the tests make of the fixed version with some old code put back.

use std::collections::BTreeMap;

use lab_model::{Dismissal, Outcome};
use lab_syntax::ChangeSet;

/// The tests that always fail on some old code, by their names, each with how it ends.
pub(super) type Failures = BTreeMap<String, Outcome>;

/// The result of building and testing the fixed version with some changes undone.
#[derive(Clone)]
pub(super) enum Trial {
    /// The code compiles, and the tests have run.
    Tested {
        failures: Failures,
        /// The tests that say nothing, by their names, each with the reason.
        gaps: BTreeMap<String, (Dismissal, String)>,
    },
    /// The code does not compile.
    Unviable {
        /// The first line of the compiler's first error.
        error: String,
        /// The further changes that may have to be undone for it to compile.
        companions: ChangeSet,
    },
    /// The code could not be built within the sandbox, for this reason.
    Denied(String),
}

impl Trial {
    /// Whether the test with this name has run and passed.
    pub fn passes(&self, test: &str) -> bool {
        match self {
            Self::Tested { failures, gaps } => {
                !failures.contains_key(test) && !gaps.contains_key(test)
            }
            Self::Unviable { .. } | Self::Denied(_) => false,
        }
    }

    /// The tests that fail. `None` if none was run.
    pub fn failures(&self) -> Option<&Failures> {
        match self {
            Self::Tested { failures, .. } => Some(failures),
            Self::Unviable { .. } | Self::Denied(_) => None,
        }
    }
}

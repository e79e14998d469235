//! What the compiler makes of mutants.

use serde::{Deserialize, Serialize};

use super::switch::Switch;

/// What became of a mutant when all mutants were compiled into one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The mutant is in the build, behind this switch.
    Built(Switch),
    /// The mutant does not compile.
    Unviable,
    /// The mutant may compile alone, but not in the one build that holds all mutants.
    Unmeasured(Obstacle),
    /// The source asks to leave the mutant out. The text tells the user how.
    Skipped(&'static str),
    /// The edit lies in the input of a macro that does not compile it as code.
    Absent,
}

/// Why a mutant cannot be put in the one build that holds all mutants behind run-time switches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// The mutant's function does not compile with any run-time switch in it.
    Function,
    /// The mutant needs a copy of its function's body, which would repeat an impl.
    Items,
    /// The mutant needs a copy of its function's body, which would return another `impl Trait`
    /// type.
    HiddenType,
    /// The mutant needs a copy of its function's body, but the copies are past their limit in
    /// bytes.
    Size,
    /// The mutant lies in an initialiser that the compiler evaluates.
    Constant,
    /// The mutant needs a copy of its function's body, but stands in no function.
    NoFunction,
}

/// What the compiler made of one function's mutants. A later build can start from it, as long as
/// that function and all items are unchanged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    /// Whether the function is left with no instrumentation at all.
    pub is_untouched: bool,
    pub(crate) verdicts: Vec<Verdict>,
    /// The positions of the inputs of macros that must keep their tokens.
    pub(crate) closed_inputs: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Verdict {
    AsPlanned,
    Copied,
    /// The mutant does not compile, with this error.
    Unviable(String),
    Unmeasured(Obstacle),
    Absent,
}

impl Fate {
    /// Why the mutant is left out of the mutation score, as a clause for the user. `None` if it is
    /// built or does not compile.
    pub fn reason(self) -> Option<&'static str> {
        Some(match self {
            Self::Built(_) | Self::Unviable | Self::Absent => return None,
            Self::Skipped(reason) => reason,
            Self::Unmeasured(Obstacle::Function) => "its function does not compile with switches",
            Self::Unmeasured(Obstacle::Items) => "its function holds items that cannot be copied",
            Self::Unmeasured(Obstacle::HiddenType) => "it may change the type behind `impl Trait`",
            Self::Unmeasured(Obstacle::Size) => "its function is too large to copy again",
            Self::Unmeasured(Obstacle::Constant) => {
                "it is in a constant, which only a rebuild changes"
            }
            Self::Unmeasured(Obstacle::NoFunction) => {
                "it stands in no function that could be copied"
            }
        })
    }
}

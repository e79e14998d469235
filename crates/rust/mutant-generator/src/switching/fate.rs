//! What the compiler makes of mutants.

use serde::{Deserialize, Serialize};

use crate::Switch;

/// What became of a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is in the build.
    Built(Switch),
    /// The edit does not compile.
    Unviable,
    /// The edit may compile, but not behind a switch.
    Unmeasured(Obstacle),
    /// The source asks to leave it out, in this way.
    Skipped(&'static str),
}

/// Why an edit cannot be put behind a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// No switch compiles in its function.
    Function,
    /// A copy of the body would repeat an impl.
    Items,
    /// A copy of the body would have a type of its own.
    HiddenType,
    /// The function is past the limit on copies.
    Size,
}

/// How the rounds ended for one function. It holds as long as that function and all items do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    /// Whether it is left with no instrumentation at all.
    pub is_untouched: bool,
    pub(crate) verdicts: Vec<Verdict>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Verdict {
    AsPlanned,
    Copied,
    Unviable,
    Unmeasured(Obstacle),
}

impl Fate {
    /// Why it is in no score, unless it is built or unviable.
    pub fn reason(self) -> Option<&'static str> {
        Some(match self {
            Self::Built(_) | Self::Unviable => return None,
            Self::Skipped(reason) => reason,
            Self::Unmeasured(Obstacle::Function) => "its function does not compile with switches",
            Self::Unmeasured(Obstacle::Items) => "its function holds items that cannot be copied",
            Self::Unmeasured(Obstacle::HiddenType) => "it may change the type behind `impl Trait`",
            Self::Unmeasured(Obstacle::Size) => "its function is too large to copy again",
        })
    }
}

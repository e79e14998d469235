//! How much a kill matrix says about each pair of a test and a mutant.

use strum::{EnumString, IntoStaticStr};

/// How much a stored kill matrix says about each pair of a test and a mutant. What lab measures is
/// [`Self::Full`]; an imported matrix may be less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Completeness {
    /// Each test that reaches a mutant has a cell.
    #[default]
    Full,
    /// Each test that kills a mutant has a cell. Which other tests reach it is unknown.
    AllKills,
    /// A killed mutant may have more killers than those with a cell, so no suite can be scored.
    FirstKills,
}

impl Completeness {
    /// Fails, with the cause and the fix, unless all killers of the mutants are known.
    pub fn require_all_kills(self) -> Result<(), &'static str> {
        match self {
            Self::Full | Self::AllKills => Ok(()),
            Self::FirstKills => Err(
                "it was imported with only the first kill of each mutant, so what a part of its \
                 tests kills is unknown; import a full matrix, as PIT writes with \
                 fullMutationMatrix=true and Stryker with --disableBail",
            ),
        }
    }
}

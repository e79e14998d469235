//! What the user should know about how a table was read.

/// A message for the user about how a table was read. It is displayed with its level in front.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// A harmless decision in reading a user's table, such as leaving out a row of totals.
    Note(String),
    /// A guess about the meaning of a user's table, which changes the results if it is wrong.
    Warning(String),
}

impl std::fmt::Display for Notice {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Note(text) => write!(out, "note: {text}"),
            Self::Warning(text) => write!(out, "warning: {text}"),
        }
    }
}

//! Why a request is refused.

use std::fmt;

use crate::{ContextId, Seconds};

/// Why a request is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A pattern, rule, source or sensor with this name exists already.
    Duplicate(String),
    /// No pattern has this name.
    UnknownPattern(String),
    /// No rule has this name.
    UnknownRule(String),
    /// No source has this name.
    UnknownSource(String),
    /// No context with this id is held.
    UnknownContext(ContextId),
    /// A formula uses this variable outside any quantifier that binds it.
    UnboundVariable(String),
    /// A formula binds this variable inside a quantifier that binds it already.
    ShadowedVariable(String),
    /// This term would become a kind of itself.
    CircularKind(String),
    /// A context claims to be sensed at this time, which the clock has not reached.
    FromTheFuture(Seconds),
    /// The clock is past this time.
    ClockGoesBack(Seconds),
    /// A simulation needs two rooms, so that a sensor can name the wrong one.
    TooFewRooms,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Duplicate(name) => write!(out, "the name `{name}` is taken"),
            Self::UnknownPattern(name) => write!(out, "there is no pattern `{name}`"),
            Self::UnknownRule(name) => write!(out, "there is no rule `{name}`"),
            Self::UnknownSource(name) => write!(out, "there is no source `{name}`"),
            Self::UnknownContext(id) => write!(out, "there is no context {}", id.0),
            Self::UnboundVariable(name) => write!(out, "no quantifier binds `{name}`"),
            Self::ShadowedVariable(name) => write!(out, "`{name}` is bound twice"),
            Self::CircularKind(term) => write!(out, "`{term}` would be a kind of itself"),
            Self::FromTheFuture(time) => write!(out, "the clock has not reached {time} s"),
            Self::ClockGoesBack(time) => write!(out, "the clock is past {time} s"),
            Self::TooFewRooms => write!(out, "a simulation needs two rooms at least"),
        }
    }
}

impl std::error::Error for Error {}

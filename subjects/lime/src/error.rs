//! What can go wrong.

use std::fmt;

use crate::ids::{AgentId, HostId, ReactionId, SpaceId};

/// The result of an operation or of a callback.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an operation was refused. A refused operation changes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The system has no such host.
    UnknownHost(HostId),
    /// The system has no such agent.
    UnknownAgent(AgentId),
    /// The system has no such space.
    UnknownSpace(SpaceId),
    /// The agent already has a space of this name.
    DuplicateSpace(String),
    /// An agent cannot migrate to this host, as no path leads there.
    Unreachable(HostId),
    /// Callbacks have added as many tuples and reactions as one cascade may.
    Runaway,
    /// The application has a reason of its own.
    Application(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownHost(host) => write!(out, "there is no host {}", host.0),
            Self::UnknownAgent(agent) => write!(out, "there is no agent {}", agent.0),
            Self::UnknownSpace(space) => write!(out, "there is no space {}", space.0),
            Self::DuplicateSpace(name) => write!(out, "the agent already has a space `{name}`"),
            Self::Unreachable(host) => write!(out, "host {} cannot be reached", host.0),
            Self::Runaway => out.write_str("reactions keep setting each other off"),
            Self::Application(reason) => out.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}

/// An error that a callback returned, for which its reaction was cancelled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The reaction whose callback failed.
    pub reaction: ReactionId,
    /// What the callback returned.
    pub error: Error,
}

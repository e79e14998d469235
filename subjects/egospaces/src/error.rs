//! The reasons for which a call is refused.

use std::fmt::{Display, Formatter};

use crate::ids::{AgentId, HostId, ItemId, ViewId};

/// What calls and listeners return.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call had no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The host belongs to another network.
    NoHost(HostId),
    /// The agent belongs to another network.
    NoAgent(AgentId),
    /// The item was taken or retracted.
    NoItem(ItemId),
    /// The view was closed.
    NoView(ViewId),
    /// Only the owner of this item may alter it.
    NotOwner(ItemId),
    /// The item is not in the view through which it was to be taken.
    NotInView(ItemId),
    /// The owner's policy does not let the agent take this item.
    Denied(ItemId),
    /// Listeners have made as many changes in a row as they may.
    Feedback,
}

impl Display for Error {
    fn fmt(&self, text: &mut Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::NoHost(HostId(id)) => write!(text, "host {id} does not exist"),
            Self::NoAgent(AgentId(id)) => write!(text, "agent {id} does not exist"),
            Self::NoItem(ItemId(id)) => write!(text, "item {id} does not exist"),
            Self::NoView(ViewId(id)) => write!(text, "view {id} is not open"),
            Self::NotOwner(ItemId(id)) => write!(text, "item {id} belongs to another agent"),
            Self::NotInView(ItemId(id)) => write!(text, "item {id} is not in the view"),
            Self::Denied(ItemId(id)) => write!(text, "the owner of item {id} does not give it up"),
            Self::Feedback => write!(text, "listeners keep changing what they listen to"),
        }
    }
}

impl std::error::Error for Error {}

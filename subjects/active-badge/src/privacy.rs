//! What a wearer lets others know, and the record of who asked.

use std::collections::BTreeSet;

use crate::Seconds;

/// The askers who get an answer. Wearers always get one about themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// Anybody who asks.
    #[default]
    Everybody,
    /// The askers with these names.
    Only(BTreeSet<String>),
    /// Anybody but the askers with these names.
    Except(BTreeSet<String>),
    /// Nobody else.
    Nobody,
}

/// A wearer's choices. The default hides nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Privacy {
    /// Who may learn where the wearer is.
    pub location: Audience,
    /// Who, among those, may also learn where the wearer has been.
    pub history: Audience,
    /// The rooms in which no sighting of the wearer is kept.
    pub private_rooms: BTreeSet<String>,
}

/// A command that asks about one person by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Where is the person?
    Find,
    /// Who is with the person?
    With,
    /// Tell me when the person is next seen.
    Notify,
    /// Where has the person been?
    History,
}

/// Somebody has asked about a wearer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inquiry {
    /// Who asked.
    pub asker: String,
    /// What was asked.
    pub command: Command,
    /// When it was asked.
    pub time: Seconds,
    /// Whether the wearer's choices allowed it.
    pub was_allowed: bool,
}

impl Audience {
    fn includes(&self, asker: &str) -> bool {
        match self {
            Self::Everybody => true,
            Self::Only(names) => names.contains(asker),
            Self::Except(names) => !names.contains(asker),
            Self::Nobody => false,
        }
    }
}

impl Privacy {
    pub(crate) fn allows(&self, asker: &str, command: Command) -> bool {
        self.location.includes(asker)
            && (command != Command::History || self.history.includes(asker))
    }
}

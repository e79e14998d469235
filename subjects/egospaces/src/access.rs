//! What an owner lets other agents do with its items.

use crate::profile::{Constraint, Profile};

/// A use of another agent's item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Having the item in a view.
    Read,
    /// Removing an item that is in a view.
    Take,
}

/// A list of grants, beyond which all is denied. An owner is not bound by its own policy.
#[derive(Clone, Debug)]
pub struct Policy(Vec<(Operation, Constraint, Constraint)>);

impl Policy {
    /// Grants nothing.
    pub fn closed() -> Self {
        Self(Vec::new())
    }

    /// Lets everyone read everything. Each agent starts with this policy.
    pub fn read_only() -> Self {
        Self::closed().grant(Operation::Read, Constraint::Any, Constraint::Any)
    }

    /// Also allows an operation to the agents whose profile meets `who`, on items that meet `what`.
    pub fn grant(mut self, operation: Operation, who: Constraint, what: Constraint) -> Self {
        self.0.push((operation, who, what));
        self
    }

    pub(crate) fn allows(&self, wanted: Operation, requester: &Profile, item: &Profile) -> bool {
        self.0.iter().any(|(operation, who, what)| {
            *operation == wanted && who.admits(requester) && what.admits(item)
        })
    }
}

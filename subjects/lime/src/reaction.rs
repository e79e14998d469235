//! Registered reactions, and which of them fires next.

use std::collections::{BTreeMap, BTreeSet};

use crate::federation::Federations;
use crate::ids::{ReactionId, SpaceId, TupleId};
use crate::template::Template;
use crate::tuple::Entry;

/// How often a reaction fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// For the first matching tuple, after which the reaction ends.
    Once,
    /// For each matching tuple, but never twice for one, even if it leaves and returns.
    OncePerTuple,
}

pub(crate) struct Reaction<Callback> {
    pub(crate) space: SpaceId,
    pub(crate) template: Template,
    pub(crate) mode: Mode,
    /// Whether the tuple is removed before the callback gets it, as for `in`.
    pub(crate) takes: bool,
    pub(crate) callback: Callback,
}

pub(crate) struct Reactions<Callback> {
    active: BTreeMap<ReactionId, Reaction<Callback>>,
    fired: BTreeSet<(ReactionId, TupleId)>,
    registered: u64,
}

impl<Callback: Clone> Reactions<Callback> {
    pub(crate) fn new() -> Self {
        Self {
            active: BTreeMap::new(),
            fired: BTreeSet::new(),
            registered: 0,
        }
    }

    pub(crate) fn add(&mut self, reaction: Reaction<Callback>) -> ReactionId {
        let id = ReactionId(self.registered);
        self.registered += 1;
        self.active.insert(id, reaction);
        id
    }

    pub(crate) fn cancel(&mut self, id: ReactionId) -> bool {
        self.fired.retain(|(reaction, _)| *reaction != id);
        self.active.remove(&id).is_some()
    }

    /// Removes a tuple from its space, and with it the record of who has reacted to it.
    pub(crate) fn take(&mut self, federations: &mut Federations, id: TupleId) {
        federations.remove(id);
        self.fired.retain(|(_, tuple)| *tuple != id);
    }

    /// Commits the oldest enabled reaction to its oldest tuple. The caller runs the callback.
    pub(crate) fn fire_next(
        &mut self,
        federations: &mut Federations,
    ) -> Option<(ReactionId, Callback, Entry)> {
        let (id, reaction, entry) = self.active.iter().find_map(|(id, reaction)| {
            let mut visible = federations.visible(reaction.space, &reaction.template);
            let entry = visible.find(|entry| !self.fired.contains(&(*id, entry.id)))?;
            Some((*id, reaction, entry.clone()))
        })?;
        let (callback, takes) = (reaction.callback.clone(), reaction.takes);
        if reaction.mode == Mode::Once {
            self.active.remove(&id);
        } else {
            self.fired.insert((id, entry.id));
        }
        if takes {
            self.take(federations, entry.id);
        }
        Some((id, callback, entry))
    }
}

//! The operations of Linda on a space, and reactions.
//!
//! Where several tuples match, the oldest is chosen. Where several reactions are enabled, the
//! oldest fires first. With one thread nothing can block, so `rd` and `in` take a continuation.

use std::cell::RefCell;
use std::rc::Rc;

use crate::error::Result;
use crate::ids::{AgentId, ReactionId, SpaceId, TupleId};
use crate::reaction::{Mode, Reaction};
use crate::system::{Callback, Lime};
use crate::template::Template;
use crate::tuple::{Entry, Value};

impl Lime {
    /// Writes a tuple that stays with the owner of the space.
    pub fn out(&mut self, space: SpaceId, tuple: Vec<Value>) -> Result<TupleId> {
        let owner = self.federations.owner_of(space)?;
        self.out_to(space, owner, tuple)
    }

    /// Writes a tuple for another agent. It waits in `space`, where it can be read and taken, until
    /// the destination has a space in the same federation.
    pub fn out_to(
        &mut self,
        space: SpaceId,
        destination: AgentId,
        tuple: Vec<Value>,
    ) -> Result<TupleId> {
        self.spend_allowance()?;
        let id = self.federations.write(space, destination, tuple)?;
        self.cascade();
        Ok(id)
    }

    /// Copies a matching tuple, if the federation has one now.
    pub fn rdp(&self, space: SpaceId, template: &Template) -> Result<Option<Entry>> {
        self.federations.owner_of(space)?;
        Ok(self.federations.visible(space, template).next().cloned())
    }

    /// Copies all matching tuples, oldest first.
    pub fn rdg(&self, space: SpaceId, template: &Template) -> Result<Vec<Entry>> {
        self.federations.owner_of(space)?;
        Ok(self.federations.visible(space, template).cloned().collect())
    }

    /// Takes a matching tuple, if the federation has one now.
    pub fn inp(&mut self, space: SpaceId, template: &Template) -> Result<Option<Entry>> {
        let found = self.rdp(space, template)?;
        if let Some(entry) = &found {
            self.reactions.take(&mut self.federations, entry.id);
        }
        Ok(found)
    }

    /// Takes all matching tuples, oldest first.
    pub fn ing(&mut self, space: SpaceId, template: &Template) -> Result<Vec<Entry>> {
        let found = self.rdg(space, template)?;
        for entry in &found {
            self.reactions.take(&mut self.federations, entry.id);
        }
        Ok(found)
    }

    /// Waits for a matching tuple, and calls `then` with a copy of it.
    pub fn rd(
        &mut self,
        space: SpaceId,
        template: Template,
        then: impl FnOnce(&mut Lime, &Entry) -> Result<()> + 'static,
    ) -> Result<ReactionId> {
        self.register(space, template, Mode::Once, false, continuation(then))
    }

    /// Waits for a matching tuple, takes it, and calls `then` with it. This is Linda's `in`.
    pub fn in_(
        &mut self,
        space: SpaceId,
        template: Template,
        then: impl FnOnce(&mut Lime, &Entry) -> Result<()> + 'static,
    ) -> Result<ReactionId> {
        self.register(space, template, Mode::Once, true, continuation(then))
    }

    /// Calls back for matching tuples, be they there already, written later, or brought by a host.
    /// If the callback fails, the reaction ends, and [`Lime::take_failures`] has the error.
    pub fn react(
        &mut self,
        space: SpaceId,
        template: Template,
        mode: Mode,
        callback: impl FnMut(&mut Lime, &Entry) -> Result<()> + 'static,
    ) -> Result<ReactionId> {
        self.register(
            space,
            template,
            mode,
            false,
            Rc::new(RefCell::new(callback)),
        )
    }

    /// Ends a reaction, or a waiting `rd` or `in`. Returns whether it was still active.
    pub fn cancel(&mut self, reaction: ReactionId) -> bool {
        self.reactions.cancel(reaction)
    }

    fn register(
        &mut self,
        space: SpaceId,
        template: Template,
        mode: Mode,
        takes: bool,
        callback: Callback,
    ) -> Result<ReactionId> {
        self.federations.owner_of(space)?;
        self.spend_allowance()?;
        let id = self.reactions.add(Reaction {
            space,
            template,
            mode,
            takes,
            callback,
        });
        self.cascade();
        Ok(id)
    }
}

fn continuation(then: impl FnOnce(&mut Lime, &Entry) -> Result<()> + 'static) -> Callback {
    let mut pending = Some(then);
    Rc::new(RefCell::new(move |lime: &mut Lime, entry: &Entry| {
        pending.take().map_or(Ok(()), |then| then(lime, entry))
    }))
}

//! The contexts that are held, and the members of each pattern, kept up to date change by change.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Context, ContextId, Error, Ontology, Pattern, Seconds};

/// One context has joined or left some patterns.
pub struct Change {
    pub context: ContextId,
    pub patterns: Vec<String>,
    pub is_addition: bool,
}

struct Group {
    pattern: Pattern,
    members: BTreeSet<ContextId>,
}

#[derive(Default)]
pub struct Pool {
    ontology: Ontology,
    contexts: BTreeMap<ContextId, Context>,
    groups: BTreeMap<String, Group>,
    next_id: u64,
    now: Seconds,
}

impl Pool {
    pub fn new(ontology: Ontology) -> Self {
        Self {
            ontology,
            ..Self::default()
        }
    }

    pub fn now(&self) -> Seconds {
        self.now
    }

    pub fn context(&self, id: ContextId) -> Option<&Context> {
        self.contexts.get(&id)
    }

    pub fn require_pattern(&self, name: &str) -> Result<(), Error> {
        if !self.groups.contains_key(name) {
            return Err(Error::UnknownPattern(name.into()));
        }
        Ok(())
    }

    pub fn members(&self, pattern: &str) -> impl Iterator<Item = (ContextId, &Context)> {
        let ids = self
            .groups
            .get(pattern)
            .into_iter()
            .flat_map(|group| &group.members);
        ids.map(|id| (*id, &self.contexts[id]))
    }

    pub fn define(&mut self, name: &str, pattern: Pattern) -> Result<(), Error> {
        if self.groups.contains_key(name) {
            return Err(Error::Duplicate(name.into()));
        }
        let mut members = BTreeSet::new();
        for (id, context) in &self.contexts {
            if pattern.matches(context, &self.ontology, self.now) {
                members.insert(*id);
            }
        }
        self.groups.insert(name.into(), Group { pattern, members });
        Ok(())
    }

    pub fn add(&mut self, context: Context) -> Result<Change, Error> {
        if context.time > self.now {
            return Err(Error::FromTheFuture(context.time));
        }
        let id = ContextId(self.next_id);
        self.next_id += 1;
        let mut patterns = Vec::new();
        for (name, group) in &mut self.groups {
            if group.pattern.matches(&context, &self.ontology, self.now) {
                group.members.insert(id);
                patterns.push(name.clone());
            }
        }
        self.contexts.insert(id, context);
        Ok(Change {
            context: id,
            patterns,
            is_addition: true,
        })
    }

    pub fn remove(&mut self, id: ContextId) -> Result<Change, Error> {
        self.contexts.remove(&id).ok_or(Error::UnknownContext(id))?;
        Ok(withdraw(&mut self.groups, id, |_| true))
    }

    /// Sets the clock, and returns the contexts that must each go through [`Self::expire`].
    pub fn advance_to(&mut self, now: Seconds) -> Result<Vec<ContextId>, Error> {
        if now < self.now {
            return Err(Error::ClockGoesBack(now));
        }
        self.now = now;
        Ok(self.contexts.keys().copied().collect())
    }

    /// Takes a context out of the patterns that it is too old for, and forgets it if it is in none.
    pub fn expire(&mut self, id: ContextId) -> Change {
        let (context, now) = (&self.contexts[&id], self.now);
        let change = withdraw(&mut self.groups, id, |pattern| {
            !pattern.is_fresh(context, now)
        });
        if !self
            .groups
            .values()
            .any(|group| group.members.contains(&id))
        {
            self.contexts.remove(&id);
        }
        change
    }
}

fn withdraw(
    groups: &mut BTreeMap<String, Group>,
    context: ContextId,
    must_leave: impl Fn(&Pattern) -> bool,
) -> Change {
    let mut patterns = Vec::new();
    for (name, group) in groups {
        if must_leave(&group.pattern) && group.members.remove(&context) {
            patterns.push(name.clone());
        }
    }
    Change {
        context,
        patterns,
        is_addition: false,
    }
}

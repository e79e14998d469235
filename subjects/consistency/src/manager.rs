//! Stands between sources and applications, and resolves inconsistencies before those see them.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Action, Checker, Context, ContextId, Error, Inconsistency, Instruction, Link, Seconds,
};

type Trigger = Box<dyn FnMut(&Inconsistency)>;
type Policy = Box<dyn FnMut(&Inconsistency) -> Vec<Action>>;

/// What became of a context that a source submitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// It is held under this id.
    Accepted(ContextId),
    /// A policy discarded the context, and no subscriber has seen it.
    Discarded,
    /// The context's source is suspended, so the context was not even checked.
    Refused,
}

/// What a subscriber is told of its pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// This context is a member now.
    Entered(Context),
    /// This context was discarded, or has grown too old.
    Left(Context),
}

struct Source {
    suspended_until: Seconds,
    obey: Box<dyn FnMut(Instruction)>,
}

struct Subscriber {
    pattern: String,
    delivered: BTreeMap<ContextId, Context>,
    notify: Box<dyn FnMut(Event)>,
}

/// Checks what sources submit, resolves each inconsistency, and tells subscribers what remains.
/// Callbacks run during [`Self::submit`] and [`Self::advance_to`].
pub struct Manager {
    checker: Checker,
    sources: BTreeMap<String, Source>,
    triggers: Vec<(String, Trigger)>,
    policies: BTreeMap<String, Policy>,
    subscribers: Vec<Subscriber>,
    /// The violations that were handled and still stand, which must not fire again.
    handled: BTreeSet<(String, Link)>,
}

impl Manager {
    /// Manages the patterns and rules of a checker.
    pub fn new(checker: Checker) -> Self {
        Self {
            checker,
            sources: BTreeMap::new(),
            triggers: Vec::new(),
            policies: BTreeMap::new(),
            subscribers: Vec::new(),
            handled: BTreeSet::new(),
        }
    }

    /// The checker, with the contexts and verdicts of the moment.
    pub fn checker(&self) -> &Checker {
        &self.checker
    }

    /// Admits a source. `obey` gets the instructions that policies send it.
    pub fn add_source(
        &mut self,
        name: &str,
        obey: impl FnMut(Instruction) + 'static,
    ) -> Result<(), Error> {
        if self.sources.contains_key(name) {
            return Err(Error::Duplicate(name.into()));
        }
        let source = Source {
            suspended_until: 0,
            obey: Box::new(obey),
        };
        self.sources.insert(name.into(), source);
        Ok(())
    }

    /// Has `trigger` called once for each new violation of a rule, before it is resolved.
    pub fn on_inconsistency(
        &mut self,
        rule: &str,
        trigger: impl FnMut(&Inconsistency) + 'static,
    ) -> Result<(), Error> {
        self.checker.verdict(rule)?;
        self.triggers.push((rule.into(), Box::new(trigger)));
        Ok(())
    }

    /// Sets or replaces the policy of a rule. The violations of a rule without one are tolerated.
    pub fn resolve_with(
        &mut self,
        rule: &str,
        policy: impl FnMut(&Inconsistency) -> Vec<Action> + 'static,
    ) -> Result<(), Error> {
        self.checker.verdict(rule)?;
        self.policies.insert(rule.into(), Box::new(policy));
        Ok(())
    }

    /// Has `notify` told of each context that enters or leaves a pattern. It learns of the present
    /// members with the next submission or step of the clock.
    pub fn subscribe(
        &mut self,
        pattern: &str,
        notify: impl FnMut(Event) + 'static,
    ) -> Result<(), Error> {
        self.checker.members(pattern)?;
        self.subscribers.push(Subscriber {
            pattern: pattern.into(),
            delivered: BTreeMap::new(),
            notify: Box::new(notify),
        });
        Ok(())
    }

    /// Takes a context from its source. If a policy instructs an unknown source, all else is still
    /// done, and that error is returned.
    pub fn submit(&mut self, context: Context) -> Result<Admission, Error> {
        if self.checker.now() < self.source(&context.source)?.suspended_until {
            return Ok(Admission::Refused);
        }
        let id = self.checker.add(context)?;
        self.settle()?;
        Ok(match self.checker.context(id) {
            Some(_) => Admission::Accepted(id),
            None => Admission::Discarded,
        })
    }

    /// Sets the clock, and resolves what the expiry of contexts makes inconsistent.
    pub fn advance_to(&mut self, now: Seconds) -> Result<(), Error> {
        self.checker.advance_to(now)?;
        self.settle()
    }

    /// Handles one violation at a time, as resolving it may end others or cause new ones. Actions
    /// add no context, so this ends.
    fn settle(&mut self) -> Result<(), Error> {
        let mut outcome = Ok(());
        while let Some(found) = self.next_inconsistency() {
            for (rule, trigger) in &mut self.triggers {
                if *rule == found.rule {
                    trigger(&found);
                }
            }
            let policy = self.policies.get_mut(&found.rule);
            for action in policy.map(|policy| policy(&found)).unwrap_or_default() {
                outcome = outcome.and(self.perform(action));
            }
        }
        for subscriber in &mut self.subscribers {
            subscriber.catch_up(&self.checker)?;
        }
        outcome
    }

    fn next_inconsistency(&mut self) -> Option<Inconsistency> {
        let violations = self.checker.violations();
        self.handled.retain(|known| violations.contains(known));
        let (rule, link) = violations
            .into_iter()
            .find(|found| !self.handled.contains(found))?;
        self.handled.insert((rule.clone(), link.clone()));
        let held = link
            .iter()
            .filter_map(|(_, id)| Some((*id, self.checker.context(*id)?.clone())));
        Some(Inconsistency {
            contexts: held.collect(),
            time: self.checker.now(),
            rule,
            link,
        })
    }

    fn perform(&mut self, action: Action) -> Result<(), Error> {
        match action {
            Action::Discard(id) if self.checker.context(id).is_none() => Ok(()),
            Action::Discard(id) => self.checker.remove(id),
            Action::Instruct(name, instruction) => {
                let source = self.source(&name)?;
                if let Instruction::SuspendUntil(time) = instruction {
                    source.suspended_until = time;
                }
                (source.obey)(instruction);
                Ok(())
            }
        }
    }

    fn source(&mut self, name: &str) -> Result<&mut Source, Error> {
        self.sources
            .get_mut(name)
            .ok_or_else(|| Error::UnknownSource(name.into()))
    }
}

impl Subscriber {
    fn catch_up(&mut self, checker: &Checker) -> Result<(), Error> {
        let members = BTreeMap::from_iter(checker.members(&self.pattern)?);
        self.delivered.retain(|id, context| {
            let stays = members.contains_key(id);
            if !stays {
                (self.notify)(Event::Left(context.clone()));
            }
            stays
        });
        for (id, context) in members {
            if self.delivered.insert(id, context.clone()).is_none() {
                (self.notify)(Event::Entered(context.clone()));
            }
        }
        Ok(())
    }
}

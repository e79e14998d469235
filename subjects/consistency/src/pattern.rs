//! Descriptions of the contexts that a quantifier ranges over.

use crate::{Context, Ontology, Seconds};

/// What a pattern asks of one field of a context.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Term {
    /// Any value.
    #[default]
    Any,
    /// Just this value.
    Exactly(String),
    /// This value, or one that the ontology declares a kind of it.
    KindOf(String),
}

/// A description of contexts. The default matches all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern {
    /// What the subject must be.
    pub subject: Term,
    /// What the predicate must be.
    pub predicate: Term,
    /// What the object must be.
    pub object: Term,
    /// The greatest age at which a context still matches, if there is one.
    pub freshness: Option<Seconds>,
}

impl Term {
    fn matches(&self, value: &str, ontology: &Ontology) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(wanted) => value == wanted,
            Self::KindOf(kind) => ontology.is_a(value, kind),
        }
    }
}

impl Pattern {
    /// Matches the contexts that have just this predicate.
    pub fn of(predicate: &str) -> Self {
        Self {
            predicate: Term::Exactly(predicate.into()),
            ..Self::default()
        }
    }

    /// Narrows the pattern to the contexts that are at most this old.
    pub fn within(self, age: Seconds) -> Self {
        Self {
            freshness: Some(age),
            ..self
        }
    }

    /// Whether a context matches at the time `now`.
    pub fn matches(&self, context: &Context, ontology: &Ontology, now: Seconds) -> bool {
        self.is_fresh(context, now)
            && self.subject.matches(&context.subject, ontology)
            && self.predicate.matches(&context.predicate, ontology)
            && self.object.matches(&context.object, ontology)
    }

    pub(crate) fn is_fresh(&self, context: &Context, now: Seconds) -> bool {
        let age = now.saturating_sub(context.time);
        self.freshness.is_none_or(|limit| age <= limit)
    }
}

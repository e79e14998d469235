//! Named properties of hosts, agents and items, and conditions on them.

use std::collections::BTreeMap;

/// The value of a property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A quantity, which constraints can bound.
    Number(i64),
    /// A word, which is only compared for equality.
    Word(String),
}

impl From<&str> for Value {
    fn from(word: &str) -> Self {
        Self::Word(word.into())
    }
}

impl From<i64> for Value {
    fn from(quantity: i64) -> Self {
        Self::Number(quantity)
    }
}

/// A set of named properties.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile(BTreeMap<String, Value>);

impl Profile {
    /// A profile with one property.
    pub fn of(name: &str, value: impl Into<Value>) -> Self {
        Self::default().with(name, value)
    }

    /// Adds a property, or replaces the one of that name.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// The value of a property.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }
}

/// A condition on a profile. A comparison with a missing property is false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Holds for every profile.
    Any,
    /// The property has this value.
    Is(&'static str, Value),
    /// The property is a number in this range.
    Within(&'static str, std::ops::RangeInclusive<i64>),
    /// Each of these holds.
    All(Vec<Constraint>),
    /// At least one of these holds.
    OneOf(Vec<Constraint>),
    /// This does not hold.
    Not(Box<Constraint>),
}

impl Constraint {
    /// The property has this value, be it a number or a word.
    pub fn is(name: &'static str, value: impl Into<Value>) -> Self {
        Self::Is(name, value.into())
    }

    /// Whether a profile meets the condition.
    pub fn admits(&self, profile: &Profile) -> bool {
        match self {
            Self::Any => true,
            Self::Is(name, value) => profile.get(name) == Some(value),
            Self::Within(name, range) => match profile.get(name) {
                Some(Value::Number(quantity)) => range.contains(quantity),
                _ => false,
            },
            Self::All(parts) => parts.iter().all(|part| part.admits(profile)),
            Self::OneOf(parts) => parts.iter().any(|part| part.admits(profile)),
            Self::Not(part) => !part.admits(profile),
        }
    }
}

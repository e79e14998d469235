//! Tuples, and where they lie.

use crate::ids::{AgentId, SpaceId, TupleId};

/// One field of a tuple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A whole number.
    Int(i64),
    /// A string.
    Text(String),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// Makes a tuple of numbers and strings, as in `tuple!["job", 7]`.
#[macro_export]
macro_rules! tuple {
    ($($value:expr),* $(,)?) => { vec![$($crate::Value::from($value)),*] };
}

/// A written tuple with its location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Tells equal tuples apart.
    pub id: TupleId,
    /// The fields.
    pub tuple: Vec<Value>,
    /// The agent that carries the tuple now.
    pub holder: AgentId,
    /// The agent that the tuple is meant for.
    pub destination: AgentId,
    pub(crate) space: SpaceId,
}

impl Entry {
    /// Whether the tuple still waits to be delivered.
    pub fn is_misplaced(&self) -> bool {
        self.holder != self.destination
    }

    /// The field at this index, if it is a number.
    pub fn int(&self, index: usize) -> Option<i64> {
        match self.tuple.get(index)? {
            Value::Int(number) => Some(*number),
            Value::Text(_) => None,
        }
    }

    /// The field at this index, if it is a string.
    pub fn text(&self, index: usize) -> Option<&str> {
        match self.tuple.get(index)? {
            Value::Text(text) => Some(text),
            Value::Int(_) => None,
        }
    }
}

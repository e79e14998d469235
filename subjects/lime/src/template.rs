//! Patterns over the fields and the location of a tuple.

use crate::ids::{AgentId, HostId};
use crate::tuple::{Entry, Value};

/// What a template asks of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field {
    /// Exactly this value.
    Exact(Value),
    /// Any number.
    Int,
    /// Any string.
    Text,
    /// Any value.
    Any,
}

impl Field {
    fn matches(&self, value: &Value) -> bool {
        match self {
            Self::Exact(wanted) => wanted == value,
            Self::Int => matches!(value, Value::Int(_)),
            Self::Text => matches!(value, Value::Text(_)),
            Self::Any => true,
        }
    }
}

impl<T: Into<Value>> From<T> for Field {
    fn from(value: T) -> Self {
        Self::Exact(value.into())
    }
}

/// Makes a [`Template`] of values and wildcards, as in `template!["job", Field::Int]`.
#[macro_export]
macro_rules! template {
    ($($field:expr),* $(,)?) => { $crate::Template::new(vec![$($crate::Field::from($field)),*]) };
}

/// Selects tuples by their fields, and optionally by their location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    fields: Vec<Field>,
    holder: Option<AgentId>,
    host: Option<HostId>,
    destination: Option<AgentId>,
}

impl Template {
    /// Matches tuples of just these fields, anywhere in the federation.
    pub fn new(fields: Vec<Field>) -> Self {
        Self {
            fields,
            holder: None,
            host: None,
            destination: None,
        }
    }

    /// Matches only tuples that this agent carries.
    pub fn held_by(mut self, agent: AgentId) -> Self {
        self.holder = Some(agent);
        self
    }

    /// Matches only tuples whose holder is on this host.
    pub fn on_host(mut self, host: HostId) -> Self {
        self.host = Some(host);
        self
    }

    /// Matches only tuples that are meant for this agent, delivered or not.
    pub fn destined_for(mut self, agent: AgentId) -> Self {
        self.destination = Some(agent);
        self
    }

    pub(crate) fn matches(&self, entry: &Entry, host_of_holder: HostId) -> bool {
        let mut pairs = self.fields.iter().zip(&entry.tuple);
        self.fields.len() == entry.tuple.len()
            && self.holder.is_none_or(|agent| agent == entry.holder)
            && self.host.is_none_or(|host| host == host_of_holder)
            && self
                .destination
                .is_none_or(|agent| agent == entry.destination)
            && pairs.all(|(field, value)| field.matches(value))
    }
}

//! Tells whether a call of one of the subject's methods may change its receiver.

use std::collections::HashMap;

use lab_syntax::syn::{FnArg, ReceiverKind};
use lab_syntax::{Function, print};

/// Methods of std that only look. On a receiver of unknown type they win over the subject's namesakes.
#[rustfmt::skip]
const LOOKING: [&str; 16] = [
    "back", "clone", "contains", "contains_key", "find", "first", "front", "get", "is_empty", "iter",
    "keys", "last", "len", "map", "peek", "values",
];

/// The subject's methods, by their names.
#[derive(Default)]
pub(super) struct Methods(HashMap<String, Vec<Method>>);

struct Method {
    /// The name of the type.
    owner: Option<String>,
    takes_mut: bool,
    takes_shared: bool,
}

impl Methods {
    pub fn add(&mut self, function: &Function) {
        let signature = &function.signature;
        if let Some(FnArg::Receiver(receiver)) = signature.inputs.first() {
            let namesakes = self.0.entry(print(&signature.ident)).or_default();
            namesakes.push(Method {
                owner: function.owner.clone(),
                takes_mut: matches!(receiver.kind, ReceiverKind::Reference(_, _, Some(_))),
                takes_shared: matches!(receiver.kind, ReceiverKind::Reference(_, _, None)),
            });
        }
    }

    /// Whether some method with this name takes `&self`.
    pub fn may_share(&self, name: &str) -> bool {
        self.named(name).any(|method| method.takes_shared)
    }

    /// Whether a call takes `&mut self`, if its receiver has the type with this name. The name is
    /// empty if it is not known, and then every method that the call may mean must take it.
    pub fn mutates(&self, name: &str, receiver: &str) -> bool {
        let is_meant = |method: &&Method| match receiver {
            "" => !LOOKING.contains(&name),
            known => method.owner.as_deref() == Some(known),
        };
        let mut meant = self.named(name).filter(is_meant).peekable();
        meant.peek().is_some() && meant.all(|method| method.takes_mut)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Method> {
        self.0.get(name).into_iter().flatten()
    }
}

//! The graph from the names that constants mention to the functions that they lead to.

use std::collections::{HashMap, HashSet};

use crate::macros::standard::is_plain_macro;

/// The types of the standard library whose `new` often initialises a static.
#[rustfmt::skip]
const STANDARD_TYPES: [&str; 20] = [
    "AtomicBool", "AtomicI32", "AtomicI64", "AtomicIsize", "AtomicPtr", "AtomicU32", "AtomicU64",
    "AtomicU8", "AtomicUsize", "Cell", "Duration", "LazyLock", "Mutex", "Once", "OnceLock",
    "RefCell", "RwLock", "String", "UnsafeCell", "Vec",
];

/// The stand-in name of a function in a macro whose real name the macro's caller chooses.
pub(super) const ANY_NAME: &str = "$";

/// Finds the functions that may be evaluated at compile time, from the names that constants
/// mention. Add all of a project's code, then call [`Self::called_functions`].
#[derive(Default)]
pub struct ConstGraph {
    /// The names mentioned in code that is evaluated at compile time.
    pub(super) roots: Vec<Mention>,
    definitions: HashMap<String, Vec<Referent>>,
    /// The names of the structs, enums and unions.
    pub(super) types: HashSet<String>,
    /// The names that stand for something with another name: type aliases and renamed imports.
    pub(super) aliases: HashSet<String>,
    pub(super) defined_macros: HashSet<String>,
    pub(super) called_macros: HashSet<String>,
}

/// Identifies a function among all the sources of a [`ConstGraph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionPosition {
    /// The number under which the function's file was added.
    pub source: usize,
    /// The byte offset just after the function's body.
    pub end: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Mention {
    /// The `Type` of `Type::name`.
    pub qualifier: Option<String>,
    pub name: String,
}

/// What a name may refer to: a `const fn`, a macro, a macro's input or a renamed import.
#[derive(Default)]
pub(super) struct Referent {
    /// The type in whose impl the function stands.
    pub owner: Option<String>,
    pub mentions: Vec<Mention>,
    pub position: Option<FunctionPosition>,
}

impl ConstGraph {
    /// The functions of the added files that may be evaluated at compile time.
    pub fn called_functions(&self) -> HashSet<FunctionPosition> {
        let mut pending = self.roots.clone();
        pending.push(Mention::bare(ANY_NAME));
        for name in self.called_macros.difference(&self.defined_macros) {
            if !is_plain_macro(name) && name != "cfg_if" && name != "cfg_select" {
                pending.push(Mention::input_of(name));
            }
        }
        let (mut seen, mut called) = (HashSet::new(), HashSet::new());
        while let Some(mention) = pending.pop() {
            if !seen.insert(mention.clone()) {
                continue;
            }
            for definition in self.definitions.get(&mention.name).into_iter().flatten() {
                if !self.are_other_types(&mention.qualifier, &definition.owner) {
                    called.extend(definition.position);
                    pending.extend_from_slice(&definition.mentions);
                }
            }
        }
        called
    }

    /// Whether both names are known, and surely stand for different types.
    fn are_other_types(&self, one: &Option<String>, other: &Option<String>) -> bool {
        let is_type = |name: &String| {
            (self.types.contains(name) || STANDARD_TYPES.contains(&name.as_str()))
                && !self.aliases.contains(name)
        };
        matches!((one, other), (Some(one), Some(other))
            if one != other && is_type(one) && is_type(other))
    }

    pub(super) fn define(&mut self, name: &str, definition: Referent) {
        let namesakes = self.definitions.entry(name.into()).or_default();
        namesakes.push(definition);
    }
}

impl Mention {
    pub fn bare(name: &str) -> Self {
        Self {
            qualifier: None,
            name: name.into(),
        }
    }

    /// The made-up name that stands for all input ever passed to the macro with this name.
    pub fn input_of(macro_name: &str) -> Self {
        Self::bare(&format!("{macro_name}!"))
    }
}

//! Which terms are kinds of which.

use std::collections::{BTreeMap, BTreeSet};

use crate::Error;

/// A hierarchy of terms, by which a pattern for any `room` also matches the `kitchen`.
#[derive(Clone, Debug, Default)]
pub struct Ontology {
    parents: BTreeMap<String, Vec<String>>,
}

impl Ontology {
    /// Declares that `term` is a kind of `kind`. A term may be of several kinds.
    pub fn declare(&mut self, term: &str, kind: &str) -> Result<(), Error> {
        if self.is_a(kind, term) {
            return Err(Error::CircularKind(term.into()));
        }
        self.parents
            .entry(term.into())
            .or_default()
            .push(kind.into());
        Ok(())
    }

    /// Whether `term` is `kind`, or a kind of it at any remove.
    pub fn is_a(&self, term: &str, kind: &str) -> bool {
        let (mut open, mut seen) = (vec![term], BTreeSet::new());
        while let Some(next) = open.pop() {
            if next == kind {
                return true;
            }
            if seen.insert(next) {
                open.extend(
                    self.parents
                        .get(next)
                        .into_iter()
                        .flatten()
                        .map(String::as_str),
                );
            }
        }
        false
    }
}

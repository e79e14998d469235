//! Truth values with the links that explain them, and how those of sub-formulae combine.

use std::collections::BTreeSet;

use crate::formula::Quantifier;
use crate::ContextId;

/// Contexts that together explain a truth value, each with the variable that it stood for. A link
/// is empty if no context in particular is the cause, as when none exists.
pub type Link = BTreeSet<(String, ContextId)>;

/// Whether a formula holds, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The truth value.
    pub holds: bool,
    /// Each explanation of the truth value. There is one at least.
    pub links: BTreeSet<Link>,
}

impl Verdict {
    pub(crate) fn plain(holds: bool) -> Self {
        let links = BTreeSet::from([Link::new()]);
        Self { holds, links }
    }

    pub(crate) fn negated(&self) -> Self {
        Self {
            holds: !self.holds,
            links: self.links.clone(),
        }
    }

    /// Each decisive operand explains a junction by itself. Without one, it takes both together.
    pub(crate) fn of_junction(decisive: bool, left: &Self, right: &Self) -> Self {
        let mut links = BTreeSet::new();
        for operand in [left, right] {
            if operand.holds == decisive {
                links.extend(operand.links.iter().cloned());
            }
        }
        if !links.is_empty() {
            return Self {
                holds: decisive,
                links,
            };
        }
        for link in &left.links {
            links.extend(right.links.iter().map(|other| link | other));
        }
        Self {
            holds: !decisive,
            links,
        }
    }

    /// Each decisive member explains a quantifier, together with what explains the body for it.
    pub(crate) fn of_quantifier<'a>(
        quantifier: &Quantifier,
        members: impl Iterator<Item = (ContextId, &'a Self)>,
    ) -> Self {
        let mut links = BTreeSet::new();
        for (id, body) in members.filter(|(_, body)| body.holds == quantifier.decisive) {
            for mut link in body.links.iter().cloned() {
                link.insert((quantifier.variable.clone(), id));
                links.insert(link);
            }
        }
        if links.is_empty() {
            return Self::plain(!quantifier.decisive);
        }
        Self {
            holds: quantifier.decisive,
            links,
        }
    }
}

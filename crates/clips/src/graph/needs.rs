//! What the left-hand side of a rule asks of the facts.

use super::shape::{Facts, Shape, Templates};
use crate::syntax::rule::{Condition, Kind, Rule};

/// The patterns of a rule, by the change that helps it.
pub struct Needs {
    /// The patterns whose match helps the rule, as under no `not` or under two.
    pub wanted: Vec<Shape>,
    /// The patterns whose match hinders the rule.
    unwanted: Vec<Shape>,
    /// The patterns within `logical`, on which the facts that the rule asserts depend.
    support: Option<Box<Needs>>,
    required: Required,
}

/// The facts without which some conditions cannot hold.
enum Required {
    Fact(Shape),
    All(Vec<Required>),
    Any(Vec<Required>),
}

impl Needs {
    pub fn of(rule: &Rule, templates: &Templates) -> Self {
        let mut needs = Self::of_all(rule.conditions.iter(), templates);
        let mut logical = rule.all_conditions();
        logical.retain(|condition| condition.kind == Kind::Logical);
        if !logical.is_empty() {
            needs.support = Some(Box::new(Self::of_all(logical.into_iter(), templates)));
        }
        needs
    }

    /// Whether adding and removing these facts can help the conditions to hold.
    pub fn are_helped_by(&self, added: &Facts, removed: &Facts) -> bool {
        self.wanted.iter().any(|shape| added.overlap(shape))
            || self.unwanted.iter().any(|shape| removed.overlap(shape))
    }

    /// Whether adding and removing these facts can take the logical support from the rule's facts.
    pub fn lose_support_by(&self, added: &Facts, removed: &Facts) -> bool {
        let support = self.support.as_ref();
        support.is_some_and(|support| support.are_helped_by(removed, added))
    }

    /// Whether the conditions may hold with no other facts than these.
    pub fn are_met_by(&self, facts: &Facts) -> bool {
        self.required.is_among(facts)
    }

    fn of_all<'a>(
        conditions: impl Iterator<Item = &'a Condition<'a>>,
        templates: &Templates,
    ) -> Self {
        let mut needs = Self {
            wanted: Vec::new(),
            unwanted: Vec::new(),
            support: None,
            required: Required::All(Vec::new()),
        };
        let each = conditions.map(|condition| needs.add(condition, true, templates));
        needs.required = Required::All(each.collect());
        needs
    }

    /// Notes the patterns of a condition that must hold, or must fail. Returns what that requires.
    fn add(&mut self, condition: &Condition, must_hold: bool, templates: &Templates) -> Required {
        let mut parts = Vec::new();
        for (position, part) in condition.parts.iter().enumerate() {
            // `(forall a b)` is `(not (and a (not b)))`.
            let is_negated =
                condition.kind == Kind::Not || condition.kind == Kind::Forall && position == 0;
            parts.push(self.add(part, must_hold != is_negated, templates));
        }
        match (condition.kind, must_hold) {
            (Kind::Pattern, true) => {
                let shape = Shape::of_pattern(condition.form, templates);
                self.wanted.push(shape.clone());
                Required::Fact(shape)
            }
            (Kind::Pattern, false) => {
                let shape = Shape::of_pattern(condition.form, templates);
                self.unwanted.push(shape);
                Required::All(Vec::new())
            }
            (Kind::Or | Kind::Forall, true) => Required::Any(parts),
            (Kind::And | Kind::Exists | Kind::Logical, false) => Required::Any(parts),
            (Kind::Forall, false) => Required::All(parts.into_iter().take(1).collect()),
            _ => Required::All(parts),
        }
    }
}

impl Required {
    fn is_among(&self, facts: &Facts) -> bool {
        match self {
            Self::Fact(shape) => facts.overlap(shape),
            Self::All(parts) => parts.iter().all(|part| part.is_among(facts)),
            Self::Any(parts) => parts.iter().any(|part| part.is_among(facts)),
        }
    }
}

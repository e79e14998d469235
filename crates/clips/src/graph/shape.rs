//! What is known of a fact without running anything. A pattern and an `assert` each give a shape,
//! and the pattern can match the fact only if the two overlap.

use std::collections::{BTreeMap, BTreeSet};

use crate::syntax::form::{Form, unqualified};

/// The relation of all instances, whose classes and slots are not told apart.
const OBJECT: &str = "object";
/// The name under which the fields of an ordered fact are kept like a slot.
const ORDERED: &str = "";

/// The names of the slots of each template.
pub type Templates = BTreeMap<String, BTreeSet<String>>;

/// A set of facts of one relation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub relation: String,
    /// The fields of each slot of which something is known.
    pub slots: BTreeMap<String, Vec<Field>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// Any number of unknown values.
    Many,
    /// One value, which passes all the terms of at least one of these alternatives.
    One(Vec<Vec<Term>>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    constant: String,
    is_negated: bool,
}

/// A union of shapes.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Whether it holds every fact and instance.
    pub is_all: bool,
    by_relation: BTreeMap<String, BTreeSet<Shape>>,
}

impl Shape {
    /// All facts of a relation.
    pub fn of_relation(relation: &str) -> Self {
        Self {
            relation: unqualified(relation).into(),
            slots: BTreeMap::new(),
        }
    }

    pub fn object() -> Self {
        Self::of_relation(OBJECT)
    }

    pub fn is_object(&self) -> bool {
        self.relation == OBJECT
    }

    /// The shape of a pattern or of an asserted fact. `fields` reads the items of one slot.
    pub fn of(form: &Form, templates: &Templates, fields: impl Fn(&[Form]) -> Vec<Field>) -> Self {
        let mut shape = Self::of_relation(form.head());
        if let Some(known) = templates.get(&shape.relation) {
            for slot in form.arguments() {
                if known.contains(slot.head()) {
                    let name = slot.head().into();
                    shape.slots.insert(name, fields(slot.arguments()));
                }
            }
        } else if !shape.is_object() {
            shape.slots.insert(ORDERED.into(), fields(form.arguments()));
        }
        shape
    }

    /// The facts that a pattern can match, going by its constants alone.
    pub fn of_pattern(form: &Form, templates: &Templates) -> Self {
        Self::of(form, templates, constraints)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.slots.iter().all(|(name, fields)| {
            let theirs = other.slots.get(name);
            theirs.is_none_or(|theirs| can_line_up(fields, theirs))
        })
    }
}

impl Field {
    pub fn unknown() -> Self {
        Self::One(vec![Vec::new()])
    }

    pub fn exactly(constant: String) -> Self {
        let is_negated = false;
        Self::One(vec![vec![Term {
            constant,
            is_negated,
        }]])
    }

    fn can_equal(&self, other: &Self) -> bool {
        let (Self::One(ours), Self::One(theirs)) = (self, other) else {
            return true;
        };
        let agree = |one: &Vec<Term>, other: &Vec<Term>| {
            let mut terms = one.iter().chain(other);
            let required = terms.clone().find(|term| !term.is_negated);
            required.is_none_or(|required| {
                terms.all(|term| (term.constant == required.constant) != term.is_negated)
            })
        };
        let mut alternatives = ours.iter();
        alternatives.any(|one| theirs.iter().any(|other| agree(one, other)))
    }
}

impl Facts {
    /// Adds a shape, and tells whether it is new.
    pub fn add(&mut self, shape: Shape) -> bool {
        let shapes = self.by_relation.entry(shape.relation.clone());
        shapes.or_default().insert(shape)
    }

    /// Adds all shapes of another union, and tells whether any is new.
    pub fn add_all(&mut self, other: &Self) -> bool {
        let mut has_grown = other.is_all && !self.is_all;
        self.is_all |= other.is_all;
        for shape in other.by_relation.values().flatten() {
            has_grown |= self.add(shape.clone());
        }
        has_grown
    }

    /// Whether one of these facts may have this shape.
    pub fn overlap(&self, shape: &Shape) -> bool {
        let own = self.by_relation.get(&shape.relation);
        self.is_all || own.is_some_and(|own| own.iter().any(|other| other.overlaps(shape)))
    }
}

/// Reads the constraints on the fields of one slot. Variables and calls let any value pass.
fn constraints(items: &[Form]) -> Vec<Field> {
    let (mut fields, mut items) = (Vec::new(), items.iter().peekable());
    while items.peek().is_some() {
        let (mut alternatives, mut terms, mut is_many) = (Vec::new(), Vec::new(), false);
        loop {
            let is_negated = items.next_if(|item| item.is("~")).is_some();
            let Some(item) = items.next() else { break };
            let is_sign = item.is(":") || item.is("=");
            let is_call = is_sign && items.next_if(|call| call.is_list()).is_some();
            // A list with no sign is the slot of a template that was defined out of sight.
            is_many |= item.token().is_none_or(|token| token.starts_with("$?"));
            if let Some(constant) = item.constant().filter(|_| !is_call) {
                terms.push(Term {
                    constant,
                    is_negated,
                });
            }
            if items.next_if(|item| item.is("|")).is_some() {
                alternatives.push(std::mem::take(&mut terms));
            } else if items.next_if(|item| item.is("&")).is_none() {
                break;
            }
        }
        alternatives.push(terms);
        fields.push(if is_many {
            Field::Many
        } else {
            Field::One(alternatives)
        });
    }
    fields
}

/// Whether some sequence of values fits both lists of fields.
fn can_line_up(left: &[Field], right: &[Field]) -> bool {
    let is_single = |field: &&Field| **field != Field::Many;
    let agree = |(one, other): (&Field, &Field)| one.can_equal(other);
    match [left, right].map(|fields| fields.contains(&Field::Many)) {
        [false, false] => left.len() == right.len() && left.iter().zip(right).all(agree),
        // Each can take up the other's middle, so only the ends must agree.
        [true, true] => {
            let starts = [left, right].map(|fields| fields.iter().take_while(is_single));
            let ends = [left, right].map(|fields| fields.iter().rev().take_while(is_single));
            let ([left_start, right_start], [left_end, right_end]) = (starts, ends);
            left_start.zip(right_start).all(agree) && left_end.zip(right_end).all(agree)
        }
        [false, true] => can_line_up(right, left),
        [true, false] => {
            // For each count of the right fields, whether the left ones so far can take up so many.
            let mut fits = vec![false; right.len() + 1];
            fits[0] = true;
            for field in left {
                if *field == Field::Many {
                    let first = fits.iter().position(|fits| *fits).unwrap_or(fits.len());
                    fits[first..].fill(true);
                } else {
                    for (position, other) in right.iter().enumerate().rev() {
                        fits[position + 1] = fits[position] && field.can_equal(other);
                    }
                    fits[0] = false;
                }
            }
            fits[right.len()]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::reader::read;

    #[track_caller]
    fn check(pair: &str, expected: bool) {
        let templates = Templates::from([("p".into(), ["x".into(), "y".into()].into())]);
        let forms = read(pair).unwrap();
        let [one, other] = [0, 1].map(|index| Shape::of_pattern(&forms[index], &templates));
        assert_eq!([one.overlaps(&other), other.overlaps(&one)], [expected; 2]);
    }

    #[test]
    fn constants_and_their_connectives_keep_patterns_apart() {
        check("(a red) (a red)", true);
        check("(a red) (a \"red\")", false);
        check("(a 1) (a 1.0)", false);
        check("(a ?x&red|blue) (a ~red)", true);
        check("(a red|blue) (a ~red&~blue)", false);
        check("(a ~red) (a ~red)", true);
        check("(a ?x&:(> ?x 1) b) (a 0 b)", true);
        check("(a ~=(+ 1 1) b) (a 2 c)", false);
    }

    #[test]
    fn only_a_multifield_lets_lengths_differ() {
        check("(a ? ?) (a 1)", false);
        check("(a $?) (a)", true);
        check("(a $? b $? c) (a x b c c)", true);
        check("(a $? b $? c) (a c b)", false);
        check("(a x $? y) (a $? z y)", true);
        check("(a x $? y) (a $? z)", false);
    }

    #[test]
    fn a_slot_that_one_side_leaves_open_fits_anything() {
        check("(p (x 1)) (p (y 2))", true);
        check("(p (x 1) (y 2)) (p (y 2) (x 3))", false);
    }
}

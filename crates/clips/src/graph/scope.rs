//! What is known of the variables in some actions.

use std::collections::{BTreeMap, BTreeSet};

use super::shape::{Field, Shape};
use crate::syntax::form::Form;
use crate::syntax::source::Source;

/// The functions that give one number, whatever their arguments are.
const ARITHMETIC: [&str; 9] = ["+", "-", "*", "/", "div", "mod", "abs", "min", "max"];

/// The place of some actions, and what is known of the variables there.
pub struct Scope<'a> {
    pub source: &'a Source,
    /// The shapes of the fact whose address a variable holds.
    pub addresses: BTreeMap<&'a str, Vec<Shape>>,
    /// The variables that hold one value, and no multifield.
    pub singles: BTreeSet<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            addresses: BTreeMap::new(),
            singles: BTreeSet::new(),
        }
    }

    /// Learns the variables of the queries in some actions, and forgets those that they bind anew.
    pub fn with_body(mut self, body: &'a [Form]) -> Self {
        let (mut rebound, mut members) = (BTreeSet::new(), BTreeSet::new());
        for form in body.iter().flat_map(Form::descendants) {
            if form.head().contains("do-for-") && form.head().contains("-fact") {
                for member in form.item(1).map_or(&[][..], |set| set.items_from(0)) {
                    let relations = member.arguments().iter().map(Form::constant);
                    let relations: Option<Vec<String>> = relations.collect();
                    let variable = member.item(0).and_then(Form::variable);
                    if let Some((variable, relations)) = variable.zip(relations) {
                        let shapes = relations.iter().map(|name| Shape::of_relation(name));
                        self.addresses.entry(variable).or_default().extend(shapes);
                        members.insert(member.span.start);
                    }
                }
            } else if ["bind", "foreach"].contains(&form.head()) {
                rebound.extend(form.item(1).and_then(Form::variable));
            } else if form.head().starts_with(['?', '$']) && !members.contains(&form.span.start) {
                // Such a list declares parameters, or the variable of a loop.
                rebound.extend(form.items_from(0).iter().filter_map(Form::variable));
            }
        }
        self.addresses.retain(|name, _| !rebound.contains(name));
        self.singles.retain(|name| !rebound.contains(name));
        self
    }

    pub fn addressed_by(&self, argument: &Form) -> Option<&Vec<Shape>> {
        self.addresses.get(argument.variable()?)
    }

    /// What is known of the values of some expressions, which fill a slot or an ordered fact.
    pub fn fields(&self, values: &[Form]) -> Vec<Field> {
        // An old spelling puts `=` before a call.
        if values.iter().any(|value| value.is("=")) {
            return vec![Field::Many];
        }
        let field = |value: &Form| {
            let variable = value.variable();
            let is_single = variable.is_some_and(|name| self.singles.contains(name));
            match value.constant() {
                Some(constant) => Field::exactly(constant),
                None if is_single || ARITHMETIC.contains(&value.head()) => Field::unknown(),
                None => Field::Many,
            }
        };
        values.iter().map(field).collect()
    }
}

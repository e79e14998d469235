//! First-order formulae over the members of patterns.

use std::ops::Not;
use std::rc::Rc;

use crate::pool::Pool;
use crate::{Context, Error};

type Test = dyn Fn(&[&Context]) -> bool;

/// The contexts that the enclosing quantifiers have chosen, each with its variable.
pub(crate) type Bindings<'a> = Vec<(&'a str, &'a Context)>;

/// A first-order formula. `!formula` is its negation.
#[derive(Clone)]
pub struct Formula(pub(crate) Rc<Shape>);

pub(crate) enum Shape {
    Atom(Atom),
    Not(Formula),
    /// One operand with the truth value `decisive` settles it: false for "and", true for "or".
    Junction {
        decisive: bool,
        operands: [Formula; 2],
    },
    Quantified(Quantifier),
}

pub(crate) struct Atom {
    variables: Vec<String>,
    test: Box<Test>,
}

pub(crate) struct Quantifier {
    /// The truth value with which one member settles it: false for "for all", true for "exists".
    pub decisive: bool,
    pub variable: String,
    pub pattern: String,
    pub body: Formula,
}

impl Formula {
    /// Holds if `test` accepts the contexts of these variables. It must depend on nothing else.
    pub fn atom<const N: usize>(
        variables: [&str; N],
        test: impl Fn([&Context; N]) -> bool + 'static,
    ) -> Self {
        Self(Rc::new(Shape::Atom(Atom {
            variables: variables.map(String::from).into(),
            test: Box::new(move |contexts| contexts.try_into().is_ok_and(&test)),
        })))
    }

    /// Holds if `body` does with each member of the pattern as `variable`.
    pub fn forall(variable: &str, pattern: &str, body: Self) -> Self {
        Self::quantified(false, variable, pattern, body)
    }

    /// Holds if `body` does with some member of the pattern as `variable`.
    pub fn exists(variable: &str, pattern: &str, body: Self) -> Self {
        Self::quantified(true, variable, pattern, body)
    }

    /// Holds if both formulae do.
    pub fn and(self, other: Self) -> Self {
        self.junction(false, other)
    }

    /// Holds if either formula does.
    pub fn or(self, other: Self) -> Self {
        self.junction(true, other)
    }

    /// Holds unless this formula does and `consequence` does not.
    pub fn implies(self, consequence: Self) -> Self {
        (!self).or(consequence)
    }

    fn junction(self, decisive: bool, other: Self) -> Self {
        let operands = [self, other];
        Self(Rc::new(Shape::Junction { decisive, operands }))
    }

    fn quantified(decisive: bool, variable: &str, pattern: &str, body: Self) -> Self {
        Self(Rc::new(Shape::Quantified(Quantifier {
            decisive,
            variable: variable.into(),
            pattern: pattern.into(),
            body,
        })))
    }

    /// Whether some quantifier in the formula ranges over one of these patterns.
    pub(crate) fn ranges_over(&self, patterns: &[String]) -> bool {
        match &*self.0 {
            Shape::Atom(_) => false,
            Shape::Not(operand) => operand.ranges_over(patterns),
            Shape::Junction { operands, .. } => {
                operands.iter().any(|operand| operand.ranges_over(patterns))
            }
            Shape::Quantified(quantifier) => {
                patterns.contains(&quantifier.pattern) || quantifier.body.ranges_over(patterns)
            }
        }
    }

    /// Checks that each pattern is defined, and that each variable is bound exactly once.
    pub(crate) fn validate(&self, pool: &Pool, bound: &[&String]) -> Result<(), Error> {
        match &*self.0 {
            Shape::Atom(atom) => match atom.variables.iter().find(|name| !bound.contains(name)) {
                Some(name) => Err(Error::UnboundVariable(name.clone())),
                None => Ok(()),
            },
            Shape::Not(operand) => operand.validate(pool, bound),
            Shape::Junction { operands, .. } => operands
                .iter()
                .try_for_each(|operand| operand.validate(pool, bound)),
            Shape::Quantified(quantifier) => {
                pool.require_pattern(&quantifier.pattern)?;
                if bound.contains(&&quantifier.variable) {
                    return Err(Error::ShadowedVariable(quantifier.variable.clone()));
                }
                quantifier
                    .body
                    .validate(pool, &[bound, &[&quantifier.variable]].concat())
            }
        }
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self(Rc::new(Shape::Not(self)))
    }
}

impl Atom {
    pub fn holds(&self, bindings: &Bindings) -> bool {
        let mut contexts = Vec::new();
        for variable in &self.variables {
            let binding = bindings.iter().find(|(name, _)| name == variable);
            contexts.extend(binding.map(|(_, context)| *context));
        }
        (self.test)(&contexts)
    }
}

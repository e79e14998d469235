//! Spots the edits that take away something from which the compiler infers a type or a capture.
//!
//! Behind a small switch, the original beside such an edit still supplies it. Only a copy of the
//! body means what the edit means.

use std::collections::HashMap;

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{Expr, Local, Pat, PatIdent, Stmt};
use lab_syntax::{Function, macro_diverges, print, words};

use super::values;

/// Tokens of values whose type comes, wholly or in part, from their use.
#[rustfmt::skip]
const OPEN_ENDED: [&str; 14] = [
    "new ()", "default ()", "with_capacity (", "None", "[]", "collect ()", "into ()", "parse ()",
    "sum ()", "unzip ()", "channel (", "uninit ()", "zeroed ()", "null",
];
/// A variable set to a numeric literal is taken to have a fixed type past this many other uses.
const USES_THAT_FIX_A_NUMBER: usize = 3;

/// The variables of a function, by name.
pub(crate) struct Variables<'a> {
    function: &'a Function,
    variables: HashMap<String, Variable>,
    /// How often each word stands in the function's body.
    mentions: HashMap<&'a str, usize>,
    /// How far the declaration being visited leaves the types of its variables open.
    openness: Openness,
}

struct Variable {
    declared_at: usize,
    openness: Openness,
}

/// How far a `let` leaves the type of its variable to be inferred from later uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Openness {
    Fixed,
    Number,
    Open,
}

impl<'a> Variables<'a> {
    pub fn of(function: &'a Function, text: &'a str) -> Self {
        let mut variables = Self {
            function,
            variables: HashMap::new(),
            mentions: count_words(&text[function.inside.clone()]),
            openness: Openness::Fixed,
        };
        variables.visit_signature(&function.signature);
        variables.visit_block(&function.body);
        variables
    }

    /// Whether removing this code may change an inferred type or what a closure captures. `closure`
    /// is where the closure around the code starts.
    pub fn depend_on(&self, code: &str, closure: Option<usize>) -> bool {
        let matters = |(word, count): (&str, usize)| {
            let Some(variable) = self.variables.get(word) else {
                return word == "self" && closure.is_some();
            };
            let is_rare = |all: &usize| *all <= count + USES_THAT_FIX_A_NUMBER;
            closure.is_some_and(|start| variable.declared_at < start)
                || variable.openness == Openness::Open
                || variable.openness == Openness::Number
                    && self.mentions.get(word).is_some_and(is_rare)
        };
        count_words(code).into_iter().any(matters)
    }
}

impl Visit<'_> for Variables<'_> {
    fn visit_local(&mut self, local: &Local) {
        self.openness = match (&local.pat, local.init.as_ref().map(|init| &*init.expr)) {
            (Pat::Type(typed), _) if !print(&typed.ty).split(' ').any(|token| token == "_") => {
                Openness::Fixed
            }
            (Pat::Type(_), _) | (_, None | Some(Expr::Closure(_))) => Openness::Open,
            (_, Some(value)) => match print(value) {
                text if text.starts_with("String ::") => Openness::Fixed,
                text if OPEN_ENDED.iter().any(|open| text.contains(open)) => Openness::Open,
                text if values::is_constant(value) && text.contains(char::is_numeric) => {
                    Openness::Number
                }
                _ => Openness::Fixed,
            },
        };
        self.visit_pat(&local.pat);
        self.openness = Openness::Fixed;
        if let Some(init) = &local.init {
            visit::visit_local_init(self, init);
        }
    }

    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        let variable = self
            .variables
            .entry(binding.ident.to_string())
            .or_insert(Variable {
                declared_at: self.function.span_of(binding).start,
                openness: Openness::Fixed,
            });
        variable.openness = variable.openness.max(self.openness);
    }
}

/// Whether an expression ends in a jump or a panic, and so says nothing about the type of its value.
pub(crate) fn jumps(expression: &Expr) -> bool {
    match expression {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => macro_diverges(&call.mac),
        Expr::Block(block) => match block.block.stmts.last() {
            Some(Stmt::Expr(last, _)) => jumps(last),
            Some(Stmt::Macro(call)) => macro_diverges(&call.mac),
            _ => false,
        },
        _ => false,
    }
}

fn count_words(code: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for word in words(code) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

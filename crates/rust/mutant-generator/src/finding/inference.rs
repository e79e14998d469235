//! Spots the edits that take away something from which the compiler infers a type or a capture.
//!
//! Behind a small switch, the original beside such an edit still supplies it. Only a copy of the
//! body means what the edit means.

use std::collections::HashMap;

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{Expr, Local, Pat, PatIdent};
use lab_syntax::{Function, print, words};

use crate::values;

/// Tokens of values whose type comes, wholly or in part, from their use.
const OPEN_ENDED: [&str; 14] = [
    "new ()",
    "default ()",
    "with_capacity (",
    "None",
    "[]",
    "collect ()",
    "into ()",
    "parse ()",
    "sum ()",
    "unzip ()",
    "channel (",
    "uninit ()",
    "zeroed ()",
    "null",
];
/// A number with this many other uses gets its type from one of them.
const USES_THAT_FIX_A_NUMBER: usize = 3;

/// The variables of a function, by name.
pub(crate) struct Variables<'a> {
    function: &'a Function,
    variables: HashMap<String, Variable>,
    mentions: HashMap<&'a str, usize>,
    /// That of the pattern being visited.
    openness: Openness,
}

struct Variable {
    declared_at: usize,
    openness: Openness,
}

/// How far a declaration leaves the type open.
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

    /// Whether it may matter beyond this code if it goes. `closure` is where the closure around it
    /// starts.
    pub fn depend_on(&self, code: &str, closure: Option<usize>) -> bool {
        count_words(code)
            .into_iter()
            .any(|(word, count)| match self.variables.get(word) {
                None => word == "self" && closure.is_some(),
                Some(it) if closure.is_some_and(|start| it.declared_at < start) => true,
                Some(it) if it.openness == Openness::Number => self
                    .mentions
                    .get(word)
                    .is_some_and(|all| *all <= count + USES_THAT_FIX_A_NUMBER),
                Some(it) => it.openness == Openness::Open,
            })
    }
}

impl Visit<'_> for Variables<'_> {
    fn visit_local(&mut self, local: &Local) {
        self.openness = match (&local.pat, local.init.as_ref().map(|it| &*it.expr)) {
            (Pat::Type(it), _) if !print(&it.ty).split(' ').any(|it| it == "_") => Openness::Fixed,
            (Pat::Type(_), _) | (_, None | Some(Expr::Closure(_))) => Openness::Open,
            (_, Some(value)) => match print(value) {
                text if text.starts_with("String ::") => Openness::Fixed,
                text if OPEN_ENDED.iter().any(|it| text.contains(it)) => Openness::Open,
                text if values::is_constant(value) && text.contains(char::is_numeric) => {
                    Openness::Number
                }
                _ => Openness::Fixed,
            },
        };
        self.visit_pat(&local.pat);
        self.openness = Openness::Fixed;
        local
            .init
            .iter()
            .for_each(|it| visit::visit_local_init(self, it));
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

fn count_words(code: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for word in words(code) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

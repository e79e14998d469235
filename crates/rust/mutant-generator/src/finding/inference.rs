//! Spots the edits that take away something from which the compiler infers a type or a capture.
//!
//! Behind a small switch, the original beside such an edit still supplies it. Only a copy of the
//! body means what the edit means.

use std::collections::HashMap;

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{Block, Expr, Local, Pat, PatIdent, Stmt};
use lab_syntax::{Function, Span, macro_diverges, print, words};

use super::captures::PlainVariables;
use super::{returns, values};

/// Tokens of values whose type comes, wholly or in part, from their use.
#[rustfmt::skip]
const OPEN_ENDED: [&str; 14] = [
    "new ()", "default ()", "with_capacity (", "None", "[]", "collect ()", "into ()", "parse ()",
    "sum ()", "unzip ()", "channel (", "uninit ()", "zeroed ()", "null",
];
/// Calls that tell nothing about the type of their receiver.
const SIZE_QUERIES: [&str; 2] = [".len()", ".is_empty()"];
/// A variable set to a numeric literal is taken to have a fixed type past this many other uses.
const USES_THAT_FIX_A_NUMBER: usize = 3;

/// The variables of a function, by name.
pub(crate) struct Variables<'a> {
    function: &'a Function,
    variables: HashMap<String, Variable>,
    plain: PlainVariables,
    /// How often each word stands in the function's body.
    mentions: HashMap<&'a str, usize>,
    /// How far the declaration being visited leaves the types of its variables open.
    openness: Openness,
    /// Where the block being visited ends.
    block_end: usize,
}

struct Variable {
    declared_at: usize,
    openness: Openness,
    /// A span that holds the scopes of all the declarations that leave the type open.
    open_within: Option<Span>,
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
            plain: PlainVariables::of(function),
            mentions: count_words(&text[function.inside.clone()]),
            openness: Openness::Fixed,
            block_end: function.inside.end,
        };
        variables.visit_signature(&function.signature);
        variables.visit_block(&function.body);
        variables
    }

    /// Whether removing this code, which starts at this offset, may change an inferred type or when a
    /// captured value is dropped. `closure` is where the closure around the code starts.
    pub fn depend_on(&self, code: &str, offset: usize, closure: Option<usize>) -> bool {
        let matters = |(word, count): (&str, usize)| {
            let is_known = word == "self" || self.variables.contains_key(word);
            if !is_known || count == as_field(code, word) {
                return false;
            }
            let closure = closure.filter(|_| !self.plain.contains(word));
            let Some(variable) = self.variables.get(word) else {
                return word == "self" && closure.is_some();
            };
            if closure.is_some_and(|start| variable.declared_at < start) {
                return true;
            }
            let is_rare = |all: &usize| *all <= count + USES_THAT_FIX_A_NUMBER;
            let is_open = match variable.openness {
                Openness::Fixed => false,
                Openness::Number => self.mentions.get(word).is_some_and(is_rare),
                Openness::Open => count > size_queries(code, word),
            };
            is_open
                && variable
                    .open_within
                    .as_ref()
                    .is_some_and(|scope| scope.contains(&offset))
        };
        count_words(code).into_iter().any(matters)
    }
}

impl Visit<'_> for Variables<'_> {
    fn visit_block(&mut self, block: &Block) {
        let outer = self.block_end;
        if block
            .stmts
            .iter()
            .any(|statement| matches!(statement, Stmt::Local(_)))
        {
            self.block_end = self.function.span_of(&block.stmts.last()).end;
        }
        visit::visit_block(self, block);
        self.block_end = outer;
    }

    fn visit_local(&mut self, local: &Local) {
        self.openness = match (&local.pat, local.init.as_ref().map(|init| &*init.expr)) {
            (Pat::Type(typed), _) if !print(&typed.ty).split(' ').any(|token| token == "_") => {
                Openness::Fixed
            }
            (Pat::Type(_), _) | (_, None | Some(Expr::Closure(_))) => Openness::Open,
            (_, Some(value)) if is_fixed_by_branches(value) => Openness::Fixed,
            (_, Some(value)) => openness_of(value),
        };
        self.visit_pat(&local.pat);
        self.openness = Openness::Fixed;
        if let Some(init) = &local.init {
            visit::visit_local_init(self, init);
        }
    }

    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        let declared_at = self.function.span_of(binding).start;
        let entry = self.variables.entry(binding.ident.to_string());
        let variable = entry.or_insert(Variable {
            declared_at,
            openness: Openness::Fixed,
            open_within: None,
        });
        variable.openness = variable.openness.max(self.openness);
        if self.openness != Openness::Fixed {
            let scope = variable.open_within.get_or_insert(declared_at..declared_at);
            scope.end = scope.end.max(self.block_end);
        }
    }
}

/// How far a value leaves its type open, judged by its look.
fn openness_of(value: &Expr) -> Openness {
    match print(value) {
        text if text.starts_with("String ::") => Openness::Fixed,
        text if OPEN_ENDED.iter().any(|open| text.contains(open)) => Openness::Open,
        text if values::is_constant(value) && text.contains(char::is_numeric) => Openness::Number,
        _ => Openness::Fixed,
    }
}

/// Whether most branches of an `if` or a `match` tell its whole type, so that others need not.
fn is_fixed_by_branches(value: &Expr) -> bool {
    let (mut fixed, mut others) = (0, 0);
    returns::leaves(value, &mut |leaf| {
        // A variable may be open itself, and these variants leave out a part of their type.
        let is_partial = match leaf {
            Expr::Path(name) => name.path.segments.len() == 1,
            Expr::Call(call) => ["Ok", "Err", "Some"].contains(&print(&call.func).as_str()),
            _ => false,
        };
        if !is_partial && openness_of(leaf) == Openness::Fixed {
            fixed += 1;
        } else {
            others += 1;
        }
    });
    matches!(value, Expr::If(_) | Expr::Match(_)) && fixed > others
}

/// How often some code asks a variable for its size.
fn size_queries(code: &str, name: &str) -> usize {
    count_where(code, name, |_, after| {
        SIZE_QUERIES.iter().any(|query| after.starts_with(query))
    })
}

/// How often a name stands in some code for a field or a method, and so for no variable.
fn as_field(code: &str, name: &str) -> usize {
    count_where(code, name, |before, after| {
        // In a format string, `{name: >4}` is a variable.
        before.ends_with('.') && !before.ends_with("..") && !after.starts_with('$')
            || after.starts_with(": ") && !before.ends_with('{')
    })
}

/// How often a word stands in some code between two texts that `fit`.
fn count_where(code: &str, word: &str, fit: impl Fn(&str, &str) -> bool) -> usize {
    let is_letter = |sign: char| sign.is_alphanumeric() || sign == '_';
    let is_counted = |(start, _): &(usize, &str)| {
        let (before, after) = (&code[..*start], &code[start + word.len()..]);
        !before.ends_with(is_letter) && !after.starts_with(is_letter) && fit(before, after)
    };
    code.match_indices(word).filter(is_counted).count()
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
